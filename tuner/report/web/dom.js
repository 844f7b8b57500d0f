// Building elements. Strings only ever become text nodes or attribute values, so no data can turn into markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  return show(element, children);
}

/** Replaces an element's children. They may be nested in arrays, and null or false stands for none. */
function show(element, ...children) {
  const nodes = children.flat(Infinity).filter((child) => child !== null && child !== undefined && child !== false);
  element.replaceChildren(...nodes);
  return element;
}

/** An attribute whose value is a function is a listener for the event of that name. */
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const note = (...children) => html("p", {class: "note"}, children);
const warning = (...children) => html("p", {class: "warning"}, children);
const tag = (text, kind = "") => html("span", {class: `tag ${kind}`}, text);
const scrolling = (child) => html("div", {class: "scroll"}, child);
const linkButton = (text, click) => html("button", {class: "plain", click}, text);

/** A labelled drop-down of `texts`. `choose` gets the position of the one chosen. */
function dropDown(id, label, texts, chosen, choose) {
  const select = html("select", {id, change: () => choose(select.selectedIndex)});
  for (const text of texts) select.append(html("option", {}, text));
  select.selectedIndex = chosen;
  return html("label", {}, label, select);
}

/** Calls `draw`, and gives the focus back to the control that it replaced. */
function keepingFocus(draw) {
  const id = document.activeElement?.id;
  draw();
  if (id) document.getElementById(id)?.focus({preventScroll: true});
}

/** A table. A column is {title, cell(item), kind}, where `kind` is its cells' class. */
function listTable(columns, items, rowClass = () => null) {
  const head = columns.map((column) => html("th", {class: column.kind, scope: "col"}, column.title));
  const rows = items.map(
    (item) => html("tr", {class: rowClass(item)}, columns.map((c) => html("td", {class: c.kind}, c.cell(item)))));
  return scrolling(html("table", {class: "list"}, html("thead", {}, html("tr", {}, head)), html("tbody", {}, rows)));
}

/** Shows `draw(the first few items)`, with a button for more. */
function gradually(items, step, draw) {
  const box = html("div", {class: "stack"});
  const upTo = (count) => {
    const rest = items.length - count;
    const more =
      rest > 0 && html("button", {class: "more", click: () => upTo(count * 4)}, `Show more (${commas(rest)} left)`);
    return show(box, draw(items.slice(0, count)), more);
  };
  return upTo(step);
}

/** Preformatted text with a button that copies it. Where the clipboard is refused, the text is left selected. */
function snippet(text, kind = "") {
  const pre = html("pre", {tabindex: 0}, text);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(pre);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  const button = html("button", {click: copy}, "Copy");
  return html("div", {class: `snippet ${kind}`}, pre, button);
}

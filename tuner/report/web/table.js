// Every result, in a table that sorts and filters. Only one page of it is ever in the document.

const pageSize = 25;
const mostListedCauses = 30;

class ResultTable {
  constructor(tuning) {
    this.tuning = tuning;
    this.columns = resultColumns(tuning);
    this.sorting = {column: this.columns[0], descending: false};
    this.sorted = this.columns[0].order;
    this.input = html("input", {
      id: "filter",
      type: "search",
      spellcheck: "false",
      autocomplete: "off",
      placeholder: exampleQuery(tuning),
      input: () => this.filter(),
    });
    this.kinds = [
      {text: "Any", test: () => true},
      {text: `ok (${commas(tuning.correct.length)})`, test: (row) => tuning.isCorrect(row)},
      {text: `Failed (${commas(tuning.count - tuning.correct.length)})`, test: (row) => !tuning.isCorrect(row)},
      ...tuning.causes.slice(0, mostListedCauses).map((cause) => this.kindOf(cause)),
    ];
    const status = dropDown("status", "Status", this.kinds.map(({text}) => text), 0, () => this.filter());
    this.status = status.querySelector("select");
    this.page = html("div", {class: "stack"});
    const label =
      html("label", {class: "wide"}, "Filter: words, or comparisons with = != < <= > >= and low..high", this.input);
    this.body = [html("div", {class: "controls"}, label, tuning.causes.length > 0 && status), this.page];
    this.filter();
  }

  kindOf(cause) {
    const text = clipped(`${cause.status} (${commas(cause.rows.length)}): ${causeText(cause)}`, 70);
    return {cause, text, test: (row) => this.tuning.failure(row)?.cause === cause};
  }

  select(query, cause) {
    if (!this.kinds.some((kind) => kind.cause === cause)) {
      this.kinds.push(this.kindOf(cause));
      this.status.append(html("option", {}, this.kinds.at(-1).text));
    }
    this.input.value = query;
    this.status.selectedIndex = this.kinds.findIndex((kind) => kind.cause === cause);
    this.filter();
  }

  filter() {
    const {test, problems} = parseQuery(this.tuning, this.input.value);
    const kind = this.kinds[this.status.selectedIndex];
    this.problems = problems;
    this.rows = this.sorted.filter((row) => kind.test(row) && test(row));
    this.draw(0);
  }

  /** Equal keys stay in the order of rank, and rows without a key come last either way. */
  sort(column) {
    const descending = this.sorting.column === column ? !this.sorting.descending : Boolean(column.largestFirst);
    this.sorting = {column, descending};
    const keys = new Float64Array(this.tuning.count).map((_, row) => {
      const key = column.key(row);
      return Number.isNaN(key) ? Number.MAX_VALUE : descending ? -key : key;
    });
    this.sorted = this.columns[0].order.slice().sort((a, b) => keys[a] - keys[b]);
    this.filter();
  }

  heading(column, k) {
    const direction = this.sorting.descending ? "descending" : "ascending";
    return html("th", {class: column.kind, scope: "col", "aria-sort": this.sorting.column === column && direction},
      html("button", {id: `sort-${k}`, class: "plain", click: () => this.sort(column)}, column.title));
  }

  line(row) {
    let opened = null;
    const toggle = () => {
      opened?.remove();
      const details = () =>
        html("td", {colspan: this.columns.length + 1}, html("div", {class: "stack"}, rowDetails(this.tuning, row)));
      opened = opened ? null : html("tr", {class: "opened"}, details());
      if (opened) line.after(opened);
      show(button, opened ? "▾" : "▸").setAttribute("aria-expanded", Boolean(opened));
    };
    const button = html("button", {class: "plain opener", "aria-label": "Details", "aria-expanded": "false"}, "▸");
    const line = html("tr", {click: () => getSelection().type !== "Range" && toggle()}, html("td", {}, button),
      this.columns.map((column) => html("td", {class: column.kind}, column.cell(row))));
    return line;
  }

  draw(first) {
    const {rows} = this;
    const shown = rows.slice(first, first + pageSize);
    const last = Math.floor((rows.length - 1) / pageSize) * pageSize;
    const turn = (text, to) => html("button", {
      id: `page-${text.toLowerCase()}`,
      disabled: (to < 0 || to > last || to === first) && "",
      click: () => this.draw(to),
    },
      text);
    const range = rows.length ? `${commas(first + 1)} to ${commas(first + shown.length)} of ${commas(rows.length)}` :
                                "No result matches";
    keepingFocus(
      () => show(this.page, this.problems.length > 0 && warning(this.problems.join(" ")),
        scrolling(html("table", {class: "list"},
          html("thead", {}, html("tr", {}, html("th"), this.columns.map((column, k) => this.heading(column, k)))),
          html("tbody", {}, shown.map((row) => this.line(row))))),
        html("div", {class: "chips"},
          last > 0 &&
            [turn("First", 0), turn("Previous", first - pageSize), turn("Next", first + pageSize), turn("Last", last)],
          html("span", {id: "shown", class: "note", role: "status"}, range,
            rows.length < this.tuning.count && ` (${commas(this.tuning.count)} in all)`))));
  }
}

/** [{title, kind, key(row), cell(row)}]. The first is the rank, and its `order` lists every row by it. */
function resultColumns(tuning) {
  const {times, scores, errors, energies, best} = tuning;
  const isRanked = (row) => tuning.isCorrect(row) && !tuning.ruledOut.has(row);
  const order = tuning.correct.filter((row) => row !== best && isRanked(row)).sort((a, b) => scores[a] - scores[b]);
  if (best !== null && isRanked(best)) order.unshift(best);
  const ranks = new Float64Array(tuning.count).fill(NaN);
  order.forEach((row, k) => (ranks[row] = k + 1));
  for (let row = 0; row < tuning.count; ++row)
    if (!isRanked(row)) order.push(row);

  const number = (title, key, format, more) =>
    ({title, kind: "number", key, cell: (row) => !Number.isNaN(key(row)) && format(key(row)), ...more});
  const resource = (title, name, format) =>
    tuning.resources[name] && number(title, (row) => tuning.resources[name][row] ?? NaN, format);
  const limits = tuning.resources.occupancy_limit;
  const statuses = ["ok", ...new Set(tuning.causes.map(({status}) => status).sort())];
  const status = (row) => [tuning.isCorrect(row) ? "ok " : tag(tuning.status(row), "bad"), rowTags(tuning, row)];
  return [
    number("Rank", (row) => ranks[row], commas, {order}),
    tuning.objective && number("Objective", (row) => scores[row], fewDigits),
    number("Time", (row) => times[row], formatTime),
    errors && number("Error", (row) => errors[row], formatError),
    energies && number("Energy", (row) => energies[row], formatEnergy),
    number("÷ winner", (row) => tuning.slowDown(row), formatRatio),
    ...tuning.rates.map(({unit, of}) => number(unit, of, fourDigits, {largestFirst: true})),
    {title: "Status", key: (row) => statuses.indexOf(tuning.status(row)), cell: status},
    ...(tuning.varying.length ? tuning.varying : tuning.parameters).map((parameter) => ({
      title: parameter.name,
      kind: isNumeric(parameter) ? "number" : "value",
      key: (row) => parameter.codes[row],
      cell: (row) => parameter.labels[parameter.codes[row]],
    })),
    resource("Registers", "registers", commas),
    resource("Spilled bytes", "spill_bytes", commas),
    resource("Local bytes", "local_bytes", commas),
    resource("Private bytes", "private_bytes", commas),
    resource("Occupancy", "occupancy", formatShare),
    limits && {
      title: "Limited by",
      key: (row) => limits[row]?.charCodeAt(0) ?? NaN,
      cell: (row) => limits[row]?.replace("_", " "),
    },
  ].filter(Boolean);
}

function exampleQuery(tuning) {
  const [first] = tuning.varying;
  const limit = tuning.best === null ? "" : `time_ms<${Number((2 * tuning.times[tuning.best]).toPrecision(2))}`;
  return `such as ${first ? rangeTerm(first, 0) : "ok"} ${limit}`;
}

let resultTable = null;

/** Filters the table, and goes to it. */
function showResults(query, cause) {
  resultTable.select(query, cause);
  document.getElementById("results").scrollIntoView();
}

function resultsSection(tuning) {
  resultTable = new ResultTable(tuning);
  const fixed = tuning.varying.length ? tuning.parameters.filter(({labels}) => labels.length === 1) : [];
  return {
    title: "Results",
    body: [
      resultTable.body,
      fixed.length > 0 && note("In every row: ", html("code", {}, tuning.describe(0, fixed))),
      belowWinnerNote(tuning),
    ],
  };
}

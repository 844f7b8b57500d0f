// Failures by cause, with the parameter values that go with each.

/** All that is known of one row: a failure's detail and log, and the command that runs it again. */
function rowDetails(tuning, row) {
  const failure = tuning.failure(row);
  const command = tryCommand(tuning, row);
  return [
    failure && failure.detail !== "" && snippet(failure.detail, "detail wrapped"),
    failure?.log ? [html("h3", {}, "Log"), snippet(failure.log, "log wrapped")] : null,
    failure?.log === null &&
      [
        note("Its log was left out to keep this page small. This prints every log:"),
        snippet(shellLine(queryWords("results", tuning)), "wrapped"),
      ],
    command ? [html("h3", {}, "To run it again"), snippet(command, "command wrapped")] :
              snippet(tuning.describe(row, tuning.parameters), "wrapped"),
  ];
}

/** Steps through a cause's rows. */
function exampleViewer(tuning, {rows}) {
  const [position, details] = [html("span"), html("div", {class: "stack"})];
  let shown = 0;
  const move = (step) => {
    shown = (shown + step + rows.length) % rows.length;
    show(position, rows.length > 1 && `${commas(shown + 1)} of ${commas(rows.length)}: `,
      html("code", {}, tuning.describe(rows[shown])));
    show(details, rowDetails(tuning, rows[shown]));
  };
  move(0);
  const buttons = [
    html("button", {click: () => move(-1)}, "Previous"), html("button", {class: "next", click: () => move(1)}, "Next")
  ];
  return [html("div", {class: "chips"}, rows.length > 1 && buttons, position), details];
}

function causeBody(tuning, cause) {
  const found = cause.rows.length > 1 ? suspects(tuning, cause).slice(0, 8) : [];
  const chip = ({label, term, hits, count}) =>
    html("button", {class: "chip suspect", click: () => showResults(term, cause)}, html("b", {}, label),
      hits === count ? `: all ${commas(count)}` : `: ${commas(hits)} of ${commas(count)}`);
  return html("div", {class: "stack"},
    found.length > 0 &&
      [
        note("Most often with these values. Of the configurations that have each, this many failed in this way:"),
        html("div", {class: "chips"}, found.map(chip)),
      ],
    exampleViewer(tuning, cause),
    cause.rows.length > 1 && linkButton(`List all ${commas(cause.rows.length)}`, () => showResults("", cause)));
}

const causeText = (cause) => firstLine(dataset.texts[cause.details[0]]);

function causeItem(tuning, cause, open) {
  const summary = html("summary", {}, html("b", {}, `${commas(cause.rows.length)} × `), tag(cause.status, "bad"), " ",
    clipped(causeText(cause), 240));
  // Filled when it is first opened, since finding the suspects takes a pass over every row.
  const complete = () => item.children.length === 1 && item.append(causeBody(tuning, cause));
  const item = html("details", {open: open && "", toggle: complete}, summary);
  if (open) complete();
  return item;
}

function failuresSection(tuning) {
  if (!tuning.causes.length) return null;
  const {causes} = tuning;
  const failed = tuning.count - tuning.correct.length;
  return {
    title: "Failures",
    lead:
      `${commas(failed)} of ${countOf(tuning.count, "configuration")} failed, from ${countOf(causes.length, "cause")}.`,
    body: gradually(causes, 12, (some) => some.map((cause, k) => causeItem(tuning, cause, k === 0))),
  };
}

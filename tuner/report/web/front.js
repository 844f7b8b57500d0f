// The fronts of time against error and against energy: the results that no other result beats in both.

function frontChart(tuning, values, front, name, format) {
  const {times} = tuning;
  const rows = tuning.correct.filter((row) => !Number.isNaN(values[row]));
  const extremes =
    (column) => [Math.min, Math.max].map((pick) => rows.reduce((x, row) => pick(x, column[row]), column[rows[0]]));
  const across = {...timeAxis(...extremes(times)), title: "time (log scale)"};
  const up = valueAxis(...extremes(values), (value) => format(value, fewDigits));
  up.title = `${name}${up.log ? " (log scale)" : ""}`;
  return chart({label: `Time against ${name}`, height: 250, x: across, y: up}, (xScale, yScale) => {
    const [x, y] = [(row) => xScale(times[row]), (row) => yScale(values[row])];
    const steps = front.map((row, k) => (k ? `H${x(row)}V${y(row)}` : `M${x(row)} ${y(row)}`));
    return [
      svg("path", {class: "dots", d: dotPath(rows, x, y)}),
      svg("path", {class: "line", d: `${steps.join("")}H${xScale(across.high)}`}),
      front.map((row) => svg("circle", {class: "mark", cx: x(row), cy: y(row), r: 3.5},
                  svg("title", {}, `${formatTime(times[row])}, ${format(values[row])}\n${tuning.describe(row)}`))),
    ];
  });
}

function frontSection(tuning, values, front, column, format, remark) {
  if (front.length === 0) return null;
  const name = column.toLowerCase();
  const columns = [
    {title: "Time", kind: "number", cell: (row) => formatTime(tuning.times[row])},
    {title: column, kind: "number", cell: (row) => format(values[row])},
    {
      title: "Parameters",
      kind: "text",
      cell: (row) => [html("code", {}, tuning.describe(row)), " ", rowTags(tuning, row)]
    },
  ];
  return {
    title: `Time against ${name}`,
    link: column,
    lead: `The line joins the results that no other beats in both. ${remark}`,
    body: [frontChart(tuning, values, front, name, format), gradually(front, 10, (some) => listTable(columns, some))],
  };
}

const errorFrontSection = (tuning) => frontSection(tuning, tuning.errors, tuning.fronts.error, "Error", formatError,
  "An error is the largest difference from the reference. cltune best --max-error gives the fastest within one.");

const energyFrontSection = (tuning) => frontSection(tuning, tuning.energies, tuning.fronts.energy, "Energy",
  formatEnergy, "Energy is that of one launch. It was measured only for configurations that could win.");

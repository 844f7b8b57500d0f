// The results against the device's ceilings.

/** [{unit, of(row), ceiling, steady}] for each of the winner's rates that has a ceiling. */
function ratesUnderRoof(tuning) {
  const rates = tuning.rates.map((rate) => ({...rate, ...tuning.roof?.[rate.unit]}));
  return rates.filter(({of, ceiling}) => ceiling > 0 && of(tuning.best) > 0);
}

function ceilingFigure(tuning) {
  const share = ({of, ceiling}) => of(tuning.best) / ceiling;
  const [nearest] = ratesUnderRoof(tuning).sort((a, b) => share(b) - share(a));
  return nearest &&
    figureOf("ceiling", "Of the ceiling", `${Math.round(100 * share(nearest))}%`,
      `the device's ${nearest.unit === "GB/s" ? "bandwidth" : "arithmetic rate"} is ` +
        `${fourDigits(nearest.ceiling)} ${nearest.unit}${nearest.steady ? "" : " or more"}`);
}

const extremesOf = (values) => [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));

/** Each row is at `across.of(row)` and at its `rate`. `corners` gives the roof's points from the left to the right. */
function roofChart(tuning, rows, across, rate, corners) {
  const [low, high] = extremesOf([...rows.map(rate.of), ...corners.map(([, y]) => y)]);
  const up = {...valueAxis(low / 1.2, high * 1.2, fewDigits), title: `${rate.unit} (log scale)`};
  return chart({label: "Roofline", height: 280, x: across, y: up}, (xScale, yScale) => {
    const [x, y] = [(row) => xScale(across.of(row)), (row) => yScale(rate.of(row))];
    const [left, top] = [x(tuning.best), y(tuning.best)];
    return [
      svg("path", {class: "dots", d: dotPath(rows, x, y)}),
      svg("path", {class: "line", d: `M${corners.map(([at, height]) => `${xScale(at)} ${yScale(height)}`).join("L")}`}),
      svg("circle", {class: "mark", cx: left, cy: top, r: 4.5},
        svg("title", {}, `${fourDigits(rate.of(tuning.best))} ${rate.unit}\n${tuning.describe(tuning.best)}`)),
      svg("text", {x: left + 9, y: top + 14}, "winner"),
    ];
  });
}

function rooflineChart(tuning, rows, bandwidth, arithmetic) {
  const of = (row) => arithmetic.of(row) / bandwidth.of(row);
  const ridge = arithmetic.ceiling / bandwidth.ceiling;
  const [least, most] = extremesOf([ridge, ...rows.map(of)]);
  const across = {low: least / 4, high: most * 4, log: true, format: fewDigits, of};
  across.title = "operations for each byte (log scale)";
  const corners = [across.low, ridge, across.high].map((at) => [at, Math.min(at, ridge) * bandwidth.ceiling]);
  return roofChart(tuning, rows, across, arithmetic, corners);
}

/** With only one rate there is no intensity, so the results stand side by side, the best first. */
function flatRoofChart(tuning, rows, rate) {
  const ranks = new Map(rows.slice().sort((a, b) => rate.of(b) - rate.of(a)).map((row, k) => [row, k + 1]));
  const across = {low: 0, high: rows.length + 1, whole: true, format: commas, of: (row) => ranks.get(row)};
  across.title = `results, by their ${rate.unit}`;
  return roofChart(tuning, rows, across, rate, [[across.low, rate.ceiling], [across.high, rate.ceiling]]);
}

function rooflineSection(tuning) {
  const rates = tuning.best === null ? [] : ratesUnderRoof(tuning);
  if (rates.length === 0) return null;
  const rows = tuning.correct.filter((row) => rates.every(({of}) => of(row) > 0));
  return {
    title: "Roofline",
    lead: "The line is what cltune's own kernels reach on this device. A result above it runs from a cache or on " +
      "matrix units, or the space overstates its work.",
    body: rates.length > 1 ? rooflineChart(tuning, rows, ...rates) : flatRoofChart(tuning, rows, rates[0]),
  };
}

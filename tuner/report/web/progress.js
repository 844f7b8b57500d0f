// The best score so far against tuning time, or against the count of evaluations where no clock was kept.

let progressByCount = false;

const formatSeconds = (seconds) =>
  (seconds < 120 ? `${fewDigits(Number(seconds.toPrecision(3)))} s` : `${commas(Math.round(seconds / 60))} min`);

function progressChart(tuning, leaders, timed) {
  const {screeningScores: screening, correct} = tuning;
  const when = (row) => (timed ? tuning.elapsed_s[row] : row + 1);
  const end = when(tuning.count - 1);
  const [unit, unitName] = !timed || end < 600 ? [1, "seconds"] : end < 36000 ? [60, "minutes"] : [3600, "hours"];
  // A long start-up would leave most of the chart empty.
  const start = when(0) > end / 4 && when(0) < end ? when(0) - (end - when(0)) / 20 : 0;
  const across = timed ? {low: start / unit, high: end / unit, format: fewDigits, title: `tuning time in ${unitName}`} :
                         {low: 0, high: end, whole: true, format: commas, title: "configurations evaluated"};
  const worst = correct.reduce((most, row) => Math.max(most, screening[row]), -Infinity);
  const up = valueAxis(screening[leaders.at(-1)], worst, tuning.objective ? fewDigits : roundTime);
  up.title = `${tuning.origin ? "" : "screening "}${tuning.scoreName}${up.log ? " (log scale)" : ""}`;

  return chart({label: `The best ${tuning.scoreName} so far`, height: 250, x: across, y: up}, (xScale, yScale) => {
    const [x, y] = [(row) => xScale(when(row) / unit), (row) => yScale(screening[row])];
    const steps = leaders.map((row, k) => (k ? `H${x(row)}V${y(row)}` : `M${x(row)} ${y(row)}`));
    const resumed = tuning.runs.filter(({first, count}) => first > 0 && count > 0).map(({first}) => x(first - 1));
    return [
      svg("path", {class: "dots", d: dotPath(correct, x, y)}),
      resumed.slice(0, 50).map(
        (place) => svg("line", {class: "rule", x1: place, x2: place, y1: yScale(up.low), y2: yScale(up.high)})),
      svg("path", {class: "line", d: `${steps.join("")}H${xScale(across.high)}`}),
      leaders.slice(-100).map(
        (row) => svg("circle", {class: "mark", cx: x(row), cy: y(row), r: 3.5},
          svg("title", {},
            `${tuning.formatScore(screening[row])}, evaluation ${commas(row + 1)}\n${tuning.describe(row)}`))),
    ];
  });
}

function progressSection(tuning) {
  if (tuning.correct.length < 2) return null;
  const {screeningScores: screening, elapsed_s: elapsed} = tuning;
  const leaders = [];
  for (const row of tuning.correct)
    if (!leaders.length || screening[row] < screening[leaders.at(-1)]) leaders.push(row);
  const hasClock = elapsed?.at(-1) > 0;
  const near = leaders.find((row) => timesWorse(screening[row], screening[leaders.at(-1)]) <= 1.05);
  const runs = tuning.runs.filter(({count}) => count > 0).length;
  const box = html("div");
  const draw = () => show(box, progressChart(tuning, leaders, hasClock && !progressByCount));
  const choose = (k) => {
    progressByCount = k === 1;
    draw();
  };
  return {
    title: "Best so far",
    link: "Progress",
    half: true,
    lead:
      `Within 5% of the best ${tuning.scoreName} after ${commas(near + 1)} of ${countOf(tuning.count, "evaluation")}` +
      (hasClock ? ` (${formatSeconds(elapsed[near])} of ${formatSeconds(elapsed.at(-1))}).` : "."),
    body: [
      draw(),
      html("div", {class: "controls"},
        hasClock &&
          dropDown(
            "progress-axis", "", ["Against tuning time", "Against evaluations"], Number(progressByCount), choose),
        note("The line is the best so far, and each grey dot is a result.",
          hasClock && ` The first came after ${formatSeconds(elapsed[0])}.`, runs > 1 && " Dashes part the runs.",
          !hasClock && " The tuning time is not known.")),
    ],
  };
}

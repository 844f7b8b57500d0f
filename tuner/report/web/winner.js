// The winner: its parameters, its figures, and the finalists that it beat.

const leastSamplesForInterval = 6;

const hasInterval = (finalist) => finalist?.samples >= leastSamplesForInterval;
const intervalText = (finalist) => `${formatTime(finalist.low)} to ${formatTime(finalist.high)}`;

const figureOf = (id, title, value, remark) =>
  html("div", {id}, html("dt", {}, title), html("dd", {class: "value"}, value), html("dd", {class: "note"}, remark));

function speedUpFigure(tuning) {
  const figure = (value, remark) => figureOf("speed-up", tuning.objective ? "Gain" : "Speed-up", value, remark);
  if (tuning.default === null) {
    const scores = new Float64Array(tuning.correct).map((row) => tuning.scores[row]).sort();
    const median = (scores[scores.length >> 1] + scores[(scores.length - 1) >> 1]) / 2;
    return scores.length > 2 &&
      figure(formatRatio(timesWorse(median, tuning.scores[tuning.best])),
        `over the median result, ${tuning.formatScore(median)}`);
  }
  if (!tuning.isCorrect(tuning.default)) return figure("–", `the default failed: ${tuning.status(tuning.default)}`);
  if (tuning.finalist(tuning.default) && !hasInterval(tuning.finalist(tuning.default))) {
    return figure("–", "the default has too few samples; run again");
  }
  const over = `over the default, ${tuning.formatScore(tuning.scores[tuning.default])}`;
  const tied = tuning.finalist(tuning.default)?.tied;
  const remark = tuning.default === tuning.best ? "it is the default" : tied ? `${over}, which is a tie` : over;
  return figure(formatRatio(tuning.slowDown(tuning.default)), remark);
}

function occupancyFigure({resources, best}) {
  const limit = resources.occupancy_limit?.[best];
  return resources.occupancy?.[best] > 0 &&
    figureOf("occupancy", "Occupancy", formatShare(resources.occupancy[best]),
      `${resources.registers[best]} registers${limit ? `; limited by ${limit.replace("_", " ")}` : ""}`);
}

function winnerFigures(tuning) {
  const {best, count, correct} = tuning;
  const finalist = tuning.finalist(best);
  const ties = tuning.finalists.filter(({tied}) => tied).length;
  const failed = count - correct.length;
  const allWell = tuning.verified && !tuning.origin ? "all verified" : "none failed";
  const noInterval = tuning.origin ? "as imported" : "too few samples for an interval";
  const interval = hasInterval(finalist) ? `95% interval ${intervalText(finalist)}` : noInterval;
  const rates = tuning.rates.filter((rate) => !Number.isNaN(rate.of(best)));
  const tieRemark = ties ? "too close to the winner to tell apart" : "it is ahead of every other finalist";
  return html("dl", {class: "figures"}, [
    tuning.objective &&
      figureOf("objective", "Objective", fewDigits(tuning.scores[best]), `${tuning.objective}; lower is better`),
    figureOf("time", "Time", formatTime(tuning.times[best]), interval),
    tuning.energies?.[best] > 0 && figureOf("energy", "Energy", formatEnergy(tuning.energies[best]), "of one launch"),
    speedUpFigure(tuning),
    tuning.errors?.[best] > 0 &&
      figureOf("error", "Error", formatError(tuning.errors[best]), "the largest difference from the reference"),
    rates.map((rate) => figureOf(null, "Throughput", `${fourDigits(rate.of(best))} ${rate.unit}`, "")),
    ceilingFigure(tuning),
    occupancyFigure(tuning),
    tuning.finalists.length > 1 && hasInterval(finalist) && figureOf("ties", "Ties", String(ties || "None"), tieRemark),
    figureOf(
      "count", "Configurations", tuning.coverage ?? commas(count), failed ? `${commas(failed)} failed` : allWell),
  ]);
}

/** The finalist's median and interval, on a scale from `low` to `high`. What goes beyond it ends in an arrow. */
function intervalMark(finalist, low, high) {
  const x = (time) => 5 + (130 * (Math.min(time, high) - low)) / (high - low || 1);
  const marks = [
    svg("path", {class: "line", d: `M${x(finalist.low)} 7H${x(finalist.high)}`}),
    finalist.high > high && svg("path", {class: "mark", d: "M133 2l7 5l-7 5z"}),
    finalist.time <= high && svg("circle", {class: "mark", cx: x(finalist.time), cy: 7, r: 4}),
  ];
  return svg("svg", {width: 140, height: 14, "aria-hidden": "true"}, marks);
}

function finalistTable(tuning) {
  // A scale that reached a far slower finalist would shrink the close ones' intervals to dots.
  const near = tuning.finalists.filter((finalist) => finalist.tied || tuning.slowDown(finalist.row) <= 1.1);
  const low = Math.min(...tuning.finalists.map((f) => f.low));
  const high = Math.min(Math.max(...near.map((f) => f.high)), 2 * tuning.times[tuning.best]);
  const [winner, ...others] = tuning.finalists.map(({row}) => row);
  // A long list of parameters would hide the few in which the finalists differ.
  const brief = tuning.varying.length > 4;
  const differences = (row) => tuning.describe(row, tuning.varying.filter(({codes}) => codes[row] !== codes[winner]));
  return others.length > 0 &&
    listTable(
      [
        {title: "Finalist", cell: (f) => [`${tuning.finalists.indexOf(f) + 1} `, rowTags(tuning, f.row)]},
        ...(tuning.objective ? [{title: "Objective", kind: "number", cell: (f) => fewDigits(f.objective)}] : []),
        {title: "Time", kind: "number", cell: (f) => formatTime(f.time)},
        {title: "÷ winner", kind: "number", cell: (f) => formatRatio(tuning.slowDown(f.row))},
        {title: "95% interval", cell: (f) => hasInterval(f) && intervalText(f)},
        {title: "", cell: (f) => hasInterval(f) && intervalMark(f, low, high)},
        {title: "Samples", kind: "number", cell: (f) => String(f.samples)},
        {
          title: brief ? "Differs from the winner in" : "Parameters",
          kind: "text",
          cell: (f) => html("code", {}, brief ? differences(f.row) : tuning.describe(f.row))
        },
      ],
      tuning.finalists);
}

/** Why imported results with a time count as failures, and whether that changed the winner. */
function refutedWarning(tuning) {
  const {refuted, best} = tuning;
  if (!refuted.length) return null;
  const {row, time} = refuted.reduce((a, b) => (b.time < a.time ? b : a));
  const them = refuted.length > 1 ? "them" : "it";
  const wouldWin = best === null || time <= tuning.times[best];
  return warning(`cltune found ${countOf(refuted.length, "imported configuration")} wrong, so look-ups pass ${them} ` +
      `over and this page lists ${them} under `,
    html("a", {href: "#failures"}, "Failures"), ".", wouldWin && [
      " The import's fastest, ", html("code", {}, tuning.describe(row)),
      ` at ${formatTime(time)}, gave ${tuning.status(row)} ${firstLine(tuning.failure(row).detail)}`
    ]);
}

function caveats(tuning) {
  const {origin, verified} = tuning;
  const unfinished = tuning.runs.at(-1)?.unfinished;
  const resume = unfinished ? " The last run did not finish; run it again to resume." : "";
  return [
    !verified && !origin &&
      warning("UNVERIFIED: an output has no check that can fail, so the kernel's results may be wrong."),
    origin &&
      (verified ? note(`Imported from ${origin}, whose tuner checked the results.`) :
                  warning(`UNVERIFIED: imported from ${origin}, which shows no check of the results.`)),
    refutedWarning(tuning),
    tuning.caveats.length > 0 && warning(tuning.caveats.join(" ")),
    tuning.best !== null && !tuning.finalists.length && !origin &&
      warning(`No finals were held, so this rests on a few screening samples.${resume}`),
    tuning.best !== null && tuning.winner === null && warning("It has not been checked at the space's other problems."),
    unfinished && (tuning.finalists.length > 0 || tuning.best === null) && warning(resume.trim()),
  ];
}

function winnerSection(tuning) {
  if (tuning.best === null) {
    const failed = html("a", {href: "#failures"}, `${countOf(tuning.count, "configuration")} failed`);
    return {title: "No winner", body: [caveats(tuning), html("p", {}, "No configuration is correct: ", failed, ".")]};
  }
  const values = tuning.configuration(tuning.best).map(({name,
    label}) => html("span", {class: "chip"}, `${name}=`, html("b", {}, label)));
  return {
    title: tuning.finalists.length || tuning.origin ? "Winner" : "Best so far",
    body: [
      caveats(tuning),
      values.length ? html("div", {class: "chips large"}, values) : note("The space has no parameters."),
      winnerFigures(tuning),
      finalistTable(tuning),
    ],
  };
}

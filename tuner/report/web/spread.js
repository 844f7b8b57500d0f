// The spread of times, as a histogram.

function spreadSection(tuning) {
  if (tuning.correct.length < 2) return null;
  const times = tuning.sortedTimes;
  const across = {...timeAxis(times[0], times.at(-1)), title: "time (log scale)"};
  const counts = new Array(Math.min(48, Math.max(12, Math.round(3 * Math.sqrt(times.length))))).fill(0);
  // The bars reach just beyond the fastest and the slowest, so that rounded edges still hold both.
  const start = times[0] / 1.0001;
  const step = Math.log((1.0001 * times.at(-1)) / start) / counts.length;
  const edge = (k) => start * Math.exp(k * step);
  for (const time of times) ++counts[Math.floor(Math.log(time / start) / step)];
  const up = {low: 0, high: Math.max(...counts) * 1.2, whole: true, format: commas, title: "configurations"};

  const bar = (x, y, count, k) => count > 0 &&
    svg("rect", {
      class: "mark clickable",
      x: x(edge(k)),
      width: Math.max(1, x(edge(k + 1)) - x(edge(k)) - 1),
      y: Math.min(y(count), y(0) - 2),
      height: Math.max(2, y(0) - y(count)),
      click: () => showResults(`time_ms=${edge(k).toPrecision(7)}..${edge(k + 1).toPrecision(7)}`),
    },
      svg("title", {}, `${countOf(count, "configuration")} from ${formatTime(edge(k))} to ${formatTime(edge(k + 1))}`));
  const rule = (x, y, row, text, drop) => {
    const place = x(tuning.times[row]);
    const flipped = place > x(across.high) - 50;
    return [
      svg("line", {class: "rule", x1: place, x2: place, y1: y(0), y2: y(up.high)}),
      svg("text",
        {class: "label", x: place + (flipped ? -4 : 4), y: y(up.high) + drop, "text-anchor": flipped ? "end" : "start"},
        text),
    ];
  };
  const near = tuning.correct.filter((row) => tuning.slowDown(row) <= 1.1).length;
  return {
    title: "Spread of times",
    link: "Spread",
    half: true,
    lead:
      `Within 10% of the winner: ${commas(near)} of ${commas(times.length)} (${formatShare(near / times.length)}). ` +
      `The slowest takes ${formatRatio(times.at(-1) / tuning.times[tuning.best])} as long.`,
    body: chart({label: "A histogram of the times", height: 250, x: across, y: up},
      (x, y) => [counts.map((count, k) => bar(x, y, count, k)),
        tuning.isCorrect(tuning.default) && tuning.default !== tuning.best && rule(x, y, tuning.default, "default", 23),
        rule(x, y, tuning.best, "winner", 10),
  ]),
  };
}

// Statistics over a tuning's rows. Nothing here draws.

/**
 * Splits a parameter's values into at most `most` groups of neighbours: {groups: [{label, term}], of(row)}. Without a
 * parameter, all rows form one group.
 */
function groupValues(parameter, most) {
  if (!parameter) return {groups: [{label: "", term: ""}], of: () => 0};
  const {labels, codes} = parameter;
  const size = Math.ceil(labels.length / most);
  const groups = [];
  for (let first = 0; first < labels.length; first += size) {
    const last = Math.min(first + size, labels.length) - 1;
    const label = last > first ? `${labels[first]}–${labels[last]}` : labels[first];
    groups.push({label, term: rangeTerm(parameter, first, last)});
  }
  return {groups, of: (row) => Math.floor(codes[row] / size)};
}

/**
 * For each of `size` cells, {count, failed, best}: `best` is its best row, or null. `cellOf` may give -1 for none.
 * The winner is its own cell's best, whatever screening says.
 */
function tally(tuning, size, cellOf) {
  const cells = Array.from({length: size}, () => ({count: 0, failed: 0, best: null}));
  const {scores} = tuning;
  for (let row = 0; row < tuning.count; ++row) {
    const position = cellOf(row);
    if (position < 0) continue;
    const cell = cells[position];
    ++cell.count;
    if (Number.isNaN(scores[row])) ++cell.failed;
    else if (cell.best === null || scores[row] < scores[cell.best]) cell.best = row;
  }
  if (tuning.best !== null && cellOf(tuning.best) >= 0) cells[cellOf(tuning.best)].best = tuning.best;
  return cells;
}

/**
 * The share of the variance of log(score) that lies between a parameter's values, less what chance would put there
 * (Kelley's epsilon squared). Without that, a parameter would matter merely by having many values.
 */
function explainedShare(rows, centred, variation, {groups, of}) {
  const sums = new Float64Array(groups.length);
  const counts = new Uint32Array(groups.length);
  for (let k = 0; k < rows.length; ++k) {
    const group = of(rows[k]);
    sums[group] += centred[k];
    ++counts[group];
  }
  const used = counts.filter((count) => count > 0).length;
  const between = sums.reduce((total, sum, k) => total + (counts[k] ? (sum * sum) / counts[k] : 0), 0);
  if (variation < 1e-18) return 0;
  const noise = rows.length > used ? (variation - between) / (rows.length - used) : 0;
  return Math.min(1, Math.max(0, (between - (used - 1) * noise) / variation));
}

/** [{parameter, share}] for the parameters that vary, the one that matters most first. */
function importance(tuning) {
  if (tuning.importance) return tuning.importance;
  const rows = tuning.correct;
  // An objective that reaches zero has no logarithm, and is taken as it is.
  const warp = tuning.scores[tuning.lowest] > 0 ? Math.log : (score) => score;
  const logs = new Float64Array(rows).map((row) => warp(tuning.scores[row]));
  const mean = logs.reduce((total, x) => total + x, 0) / rows.length;
  const centred = logs.map((x) => x - mean);
  const variation = centred.reduce((total, x) => total + x * x, 0);
  // Neighbouring numbers are pooled until each group has a few rows to tell its effect from chance.
  const most = (parameter) => (isNumeric(parameter) ? Math.max(4, Math.min(256, Math.floor(rows.length / 3))) : 4096);
  tuning.importance =
    tuning.varying
      .map((parameter) =>
             ({parameter, share: explainedShare(rows, centred, variation, groupValues(parameter, most(parameter)))}))
      .sort((a, b) => b.share - a.share);
  return tuning.importance;
}

/**
 * The parameter values that correlate with a cause of failure, strongest first: [{label, term, hits, count}], where
 * `hits` of the `count` rows with that value failed from this cause.
 */
function suspects(tuning, cause) {
  const overall = cause.rows.length / tuning.count;
  const found = [];
  for (const parameter of tuning.varying) {
    const {groups, of} = groupValues(parameter, 64);
    const counts = new Uint32Array(groups.length);
    const hits = new Uint32Array(groups.length);
    for (let row = 0; row < tuning.count; ++row) ++counts[of(row)];
    for (const row of cause.rows) ++hits[of(row)];
    groups.forEach(({label, term}, k) => {
      const excess = hits[k] / counts[k] - overall;
      if (excess > 0.1 * Math.min(overall, 1 - overall)) {
        found.push({label: `${parameter.name}=${label}`, term, hits: hits[k], count: counts[k], excess});
      }
    });
  }
  return found.sort((a, b) => b.excess - a.excess || b.hits - a.hits);
}

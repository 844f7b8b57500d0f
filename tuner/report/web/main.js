// The frame: the choice of a tuning, and its sections.

/** Each function returns {title, body}, optionally with `lead`, `link` and `half`, or null to show nothing. */
const sections = {
  winner: winnerSection,
  roofline: rooflineSection,
  heatmap: heatMapSection,
  parameters: importanceSection,
  spread: spreadSection,
  progress: progressSection,
  "error-front": errorFrontSection,
  "energy-front": energyFrontSection,
  served: servedSection,
  comparison: comparisonSection,
  timeline: timelineSection,
  failures: failuresSection,
  results: resultsSection,
  code: codeSection,
};

const facets = [
  {id: "device", label: "Device", of: (tuning) => tuning.deviceText},
  {id: "problem", label: "Problem", of: (tuning) => tuning.problemText || "(no sizes)"},
  {id: "cache", label: "Cache", of: (tuning) => tuning.cache},
];

/** A drop-down of the values that fit the earlier facets' choices. Later facets keep their choices if possible. */
function facetChooser(current, facet, position) {
  const agree = (some) => (tuning) => some.every(({of}) => of(tuning) === of(current));
  const candidates = tunings.filter(agree(facets.slice(0, position)));
  const values = [...new Set(candidates.map(facet.of))].sort((a, b) => a.localeCompare(b, "en", {numeric: true}));
  const choose = (k) => {
    const matching = candidates.filter((tuning) => facet.of(tuning) === values[k]);
    const later = facets.slice(position + 1);
    showTuning(matching.find(agree(later)) ?? matching.find(agree(later.slice(-1))) ?? matching[0]);
  };
  return new Set(tunings.map(facet.of)).size > 1 &&
    dropDown(facet.id, facet.label, values, values.indexOf(facet.of(current)), choose);
}

function drawFrame(tuning) {
  const {space, runs} = tuning;
  const where = [tuning.device, tuning.problemText, `${tuning.cache} cache`].filter(Boolean).join(" · ");
  document.title = `${dataset.name}${tuning.verified ? "" : " (unverified)"} · ${where} · cltune`;
  show(document.getElementById("title"),
    html("h1", {}, dataset.name, " ", !tuning.verified && tag("unverified", "bad"), tuning.origin && tag("imported")),
    html("p", {}, where), space.description !== "" && note(space.description));
  show(document.getElementById("chooser"), facets.map((facet, position) => facetChooser(tuning, facet, position)));
  const strategies = [...new Set(runs.map(({strategy}) => strategy))].join(", ");
  show(document.querySelector("footer"), note([
    [tuning.device, tuning.platform, !tuning.origin && `driver ${tuning.driver}`].filter(Boolean).join(", "),
    runs.length > 0 &&
      `${countOf(runs.length, "run")} (${strategies}), the last on ${formatDate(runs.at(-1).started_at)}`,
    `Written by cltune ${dataset.version}`,
  ].filter(Boolean).join(" · ")));
}

function showTuning(tuning) {
  chooseShades(tuning);
  const drawn = Object.entries(sections).map(([id, make]) => ({id, ...make(tuning)})).filter(({title}) => title);
  keepingFocus(() => drawFrame(tuning));
  show(
    document.getElementById("contents"), drawn.map(({id, title, link}) => html("a", {href: `#${id}`}, link ?? title)));
  show(document.querySelector("main"),
    drawn.map(({id, title, lead, half, body}) => html("section", {id, class: half && "half"},
                html("div", {}, html("h2", {}, title), lead && note(lead)), body)));
  scrollTo(0, 0);
}

showTuning(tunings[dataset.opening]);

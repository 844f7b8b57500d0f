// Which parameters matter, on average and at best.

const mostStripSteps = 16;

function valueStrip(tuning, parameter) {
  const {groups, of} = groupValues(parameter, parameter.labels.length > mostStripSteps ? 8 : mostStripSteps);
  return html("div", {class: "strip"}, tally(tuning, groups.length, of).map((cell, k) => {
    const {shade, text, title} = cellLook(tuning, cell);
    return html(
      "button", {class: shade, title, click: () => showResults(groups[k].term)}, html("b", {}, groups[k].label), text);
  }));
}

const shareBar = (share) => html("span", {class: "bar"}, html("i", {style: `width: ${100 * share}%`}));

function importanceSection(tuning) {
  if (tuning.correct.length < 2 || tuning.varying.length < 2) return null;
  const columns = [
    {title: "Parameter", kind: "value", cell: ({parameter}) => html("code", {}, parameter.name)},
    {title: "Share of variance", cell: ({share}) => [shareBar(share), formatShare(share)]},
    {
      title: `Each value's best ${tuning.scoreName} ÷ the winner's`,
      cell: ({parameter}) => valueStrip(tuning, parameter),
    },
  ];
  return {
    title: "Which parameters matter",
    link: "Parameters",
    body: [
      gradually(importance(tuning), 20, (some) => listTable(columns, some)),
      note(`A share is how much of the variance of log(${tuning.scoreName}) the parameter explains alone, among the ` +
        "configurations that were measured. " +
        "The rest is noise, or lies in combinations. Shares overlap where constraints or " +
        "the search tie parameters together. " +
        "Beside a dominant parameter, one near 0% can still be worth choosing well: see its best results."),
    ],
  };
}

// What look-ups serve across the measured sizes, and how much that is likely to lose between them.

function servedChart(peers, position, numberOf) {
  const size = (peer) => Number(peer.problem[position][1]);
  const tested = peers.filter(({served}) => served.loss !== null);
  const across = {
    ...valueAxis(Math.min(...peers.map(size)), Math.max(...peers.map(size)), commas),
    title: peers[0].problem[position][0],
  };
  const up = {
    low: 0.99,
    high: 1.02 * Math.max(1.05, ...tested.map(({served}) => served.loss)),
    format: formatRatio,
    title: "loss; the numbers name the configurations below",
  };
  return chart({label: "The loss at each size", height: 250, x: across, y: up},
    (x, y) => tested.map(
      (peer) => [svg("circle", {class: "mark", cx: x(size(peer)), cy: y(peer.served.loss), r: 3.5},
                   svg("title", {}, `${peer.problemText}: ${formatRatio(peer.served.loss)}\n${peer.served.text}`)),
        svg("text", {class: "label", x: x(size(peer)), y: y(peer.served.loss) - 7, "text-anchor": "middle"},
          String(numberOf(peer))),
  ]));
}

function servedSection(tuning) {
  const peers =
    tunings.filter((peer) => peer.served && peer.deviceText === tuning.deviceText && peer.cache === tuning.cache);
  const losses = peers.map(({served}) => served.loss).filter((loss) => loss !== null);
  if (losses.length < 3) return null;
  const texts = [...new Set(peers.map(({served}) => served.text))];
  const numberOf = (peer) => texts.indexOf(peer.served.text) + 1;
  const varying =
    [...peers[0].problem.keys()].filter((k) => peers.some(({problem}) => problem[k][1] !== peers[0].problem[k][1]));
  const mean = Math.exp(losses.reduce((total, loss) => total + Math.log(loss), 0) / losses.length);
  const columns = [
    {title: "No.", kind: "number", cell: (text) => String(texts.indexOf(text) + 1)},
    {title: "Configuration", kind: "text", cell: (text) => html("code", {}, text)},
    {
      title: "Served at",
      kind: "text",
      cell: (text) => peers.filter(({served}) => served.text === text)
                        .map((peer) => [linkButton(peer.problemText, () => showTuning(peer)), " "]),
    },
  ];
  return {
    title: "What is served across the sizes",
    link: "Served",
    lead: `Between the measured sizes, a look-up loses about ${mean.toFixed(3)}×, and at worst ` +
      `${formatRatio(Math.max(...losses))}.`,
    body: [
      varying.map((position) => servedChart(peers, position, numberOf)),
      gradually(texts, 12, (some) => listTable(columns, some)),
      note(
        "Each point is what a look-up would choose at a measured size if it had to predict it from the others, against " +
        "the best result there. Where only a portfolio was measured, a search might find something faster still."),
    ],
  };
}

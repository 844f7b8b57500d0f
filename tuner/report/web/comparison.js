// Winners across sizes and devices, and what each loses elsewhere. Cold and warm results are never compared.

const mostCompared = 12;

function lossCell(from, to) {
  const row = to.find(from.configuration(from.best));
  if (row === null) return html("td", {class: "shade-empty", title: noResultText}, "–");
  if (!to.isCorrect(row))
    return html("td", {class: "shade-failed", title: to.failure(row).detail}, `✕ ${to.status(row)}`);
  const [score, winners] = [row, to.best].map((one) => to.formatScore(to.scores[one]));
  const title = `${score}, against the winner's ${winners}\n${to.describe(row)}`;
  return html("td", {class: shadeOf(to.slowDown(row)), title}, formatRatio(to.slowDown(row)));
}

/** A matrix of each tuning's winner timed in each other tuning. Of many tunings, it shows those nearest `current`. */
function lossMatrix(id, caption, current, all, nameOf) {
  if (all.length < 2) return null;
  const first = Math.max(0, Math.min(all.indexOf(current) - mostCompared / 2, all.length - mostCompared));
  const peers = all.slice(first, first + mostCompared);
  const heading = (scope, peer) =>
    html("th", {scope, title: nameOf(peer), class: peer === current && "current"}, html("span", {}, nameOf(peer)));
  return html("figure", {id, style: `max-width: ${17 + 14 * peers.length}rem`},
    html("figcaption", {}, caption, peers.length < all.length && ` (the nearest ${peers.length} of ${all.length})`),
    scrolling(html("table", {class: "heat losses"},
      html("tr", {}, html("th"), html("th", {class: "axis", colspan: peers.length}, "where it was timed")),
      html("tr", {}, html("th", {class: "axis down"}, "whose winner"), peers.map((peer) => heading("col", peer))),
      peers.filter((from) => from.best !== null)
        .map((from) => html("tr", {}, heading("row", from), peers.map((to) => lossCell(from, to)))))));
}

/** Imports and drivers can give one device several sets of results, and then "another device" would be untrue. */
function deviceMatrix(tuning, peers) {
  const devices = new Set(peers.map(({device}) => device)).size;
  const where = devices === peers.length ? "on another device" :
    devices === 1                        ? `in the other results for ${tuning.device}` :
                                           "on another device, or in other results for its own";
  const caption = `What a winner loses ${where}${tuning.problemText && `, at ${tuning.problemText}`}`;
  return lossMatrix(
    "across-devices", caption, tuning, peers, (peer) => (devices === 1 ? peer.sourceText : peer.deviceText));
}

function winnersTable(current, peers) {
  const units = [...new Set(peers.flatMap((peer) => peer.rates.map(({unit}) => unit)))];
  const rateText = (peer, unit) => {
    const rate = peer.best === null ? NaN : peer.rates.find((known) => known.unit === unit)?.of(peer.best);
    return rate >= 0 ? fourDigits(rate) : "";
  };
  // A parameter that has one and the same value throughout says nothing about any winner.
  const varying = new Set(peers.flatMap((peer) => peer.varying.map(({name}) => name)));
  const winnerText = (peer) =>
    peer.describe(peer.best, peer.parameters.filter(({name}) => !varying.size || varying.has(name)));
  const marks = (peer) => [!peer.verified && tag("unverified", "bad"),
    !peer.origin && peer.best !== null && !peer.finalists.length && tag("no finals"),
  ];
  const columns = [
    {title: "Device", cell: (peer) => [linkButton(peer.deviceText, () => showTuning(peer)), " ", marks(peer)]},
    peers.some((peer) => peer.problemText) && {title: "Problem", cell: (peer) => peer.problemText},
    {title: "Time", kind: "number", cell: (peer) => peer.best !== null && formatTime(peer.times[peer.best])},
    ...units.map((unit) => ({title: unit, kind: "number", cell: (peer) => rateText(peer, unit)})),
    {title: "Results", kind: "number", cell: (peer) => commas(peer.count)},
    {
      title: "Winner",
      kind: "text",
      cell: (peer) => (peer.best === null ? "none is correct" : html("code", {}, winnerText(peer)))
    },
  ];
  return gradually(
    peers, 25, (some) => listTable(columns.filter(Boolean), some, (peer) => peer === current && "current"));
}

function comparisonSection(tuning) {
  const peers = tunings.filter((other) => other.cache === tuning.cache);
  if (tunings.length < 2) return null;
  const apart = tunings.filter((other) => other.cache !== tuning.cache);
  const {deviceText, problemText} = tuning;
  const matrices = [
    deviceMatrix(tuning, peers.filter((peer) => peer.problemText === problemText)),
    lossMatrix("across-sizes", `What a winner loses at another size, on ${deviceText}`, tuning,
      peers.filter((peer) => peer.deviceText === deviceText), (peer) => peer.problemText || "(no sizes)"),
  ].filter(Boolean);
  return {
    title: "Winners across sizes and devices",
    link: "Sizes and devices",
    lead: apart.length > 0 && "Cold and warm times are listed apart, and never compared.",
    body: [
      apart.length > 0 && html("h3", {}, `With a ${tuning.cache} cache`),
      winnersTable(tuning, peers),
      matrices.length > 0 &&
        [
          html("div", {class: "columns"}, matrices),
          shadeLegend(`${tuning.objective ? "Objective" : "Time"} ÷ that of the column's own winner:`)
        ],
      apart.length > 0 &&
        html("div", {id: "other-cache", class: "stack"}, html("h3", {}, `With a ${apart[0].cache} cache`),
          winnersTable(tuning, apart)),
    ],
  };
}

// Numbers as text, spelt as the command line spells them.

const commas = (count) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");
const countOf = (count, noun) => `${commas(count)} ${noun}${count === 1 ? "" : "s"}`;
const fourDigits = (number) => number.toFixed(number >= 1000 ? 0 : number >= 100 ? 1 : number >= 10 ? 2 : 3);
const fewDigits = (number) => String(Number(number.toPrecision(4)));
const firstLine = (text) => text.split("\n", 1)[0];
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function formatTime(ms, digits = fourDigits) {
  if (ms < 1) return `${digits(ms * 1000)} µs`;
  return ms < 1000 ? `${digits(ms)} ms` : `${digits(ms / 1000)} s`;
}

const formatEnergy = (mj, digits) => `${formatTime(mj, digits).slice(0, -1)}J`;
const formatError = (error) =>
  (error === 0 || error >= 0.01 ? fewDigits(error) : Number(fewDigits(error)).toExponential());

/** For an axis: without trailing zeros. */
const roundTime = (ms) => (ms === 0 ? "0" : formatTime(ms, fewDigits));

const ratioDigits = (ratio) => (ratio === Infinity ? "∞" : ratio.toFixed(ratio >= 99.95 ? 0 : ratio >= 9.995 ? 1 : 2));
const formatRatio = (ratio) => `${ratioDigits(ratio)}×`;

function formatShare(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share < 0.99999 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
}

const formatDate = (iso) => `${iso.slice(0, 16).replace("T", " ")} UTC`;

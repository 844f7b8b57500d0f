// The table's filter: terms such as `pattern=blocked`, `local_size>=32`, `tile=8..64`, `time_ms<0.5` or a bare word.

/** A name or a value as a term spells it. */
const queryWord = (text) => (/^[^\s"<>=!]+$/.test(text) && !text.includes("..") ? text : JSON.stringify(text));

/** The term for a parameter's values from position `first` to `last`. */
function rangeTerm({name, labels}, first, last = first) {
  return `${queryWord(name)}=${queryWord(labels[first])}${last > first ? `..${queryWord(labels[last])}` : ""}`;
}

/** Removes a word's quotes. A quote that is still open, as it is during typing, runs to the end of the word. */
function unquoted(word) {
  if (!word.startsWith("\"")) return word;
  try {
    return JSON.parse(word);
  } catch {
    return word.replace(/^"|"$/g, "");
  }
}

const quotedPattern = String.raw`"(?:[^"\\]|\\.)*(?:"|\\?$)`;
const operatorPattern = String.raw`\s*([<>!=]=|[<>=])\s*`;
// Only a space ends a value, so it may hold signs that would be operators in a name.
const comparisonPattern = String.raw`(${quotedPattern}|[^\s"<>=!]+)${operatorPattern}((?:${quotedPattern}|[^\s"])+)`;
const termPattern = new RegExp(String.raw`${comparisonPattern}|(${quotedPattern}|\S+)`, "g");
const rangePattern = new RegExp(String.raw`^(${quotedPattern}|[^"]+?)\.\.(.+)$`);
const quotedComparisonPattern = new RegExp(String.raw`^([^\s"<>=!]+)${operatorPattern}(.+)$`, "s");

/** [from, to], where `to` is undefined for one value. A known value is no range, even with two dots in it. */
function boundsOf(value, labels = []) {
  const range = labels.includes(value) ? null : rangePattern.exec(value);
  return range ? range.slice(1).map(unquoted) : [unquoted(value), undefined];
}

/** A test of numbers, or null if the bounds are not numbers. */
function numberTest(operator, from, to) {
  const [low, high] = [Number(from), Number(to ?? from)];
  if (Number.isNaN(low) || Number.isNaN(high) || from === "") return null;
  const within = (x) => x >= low && x <= high;
  const tests = {"<": (x) => x < low, "<=": (x) => x <= low, ">": (x) => x > low, ">=": (x) => x >= low};
  return tests[operator] ?? (operator === "!=" ? (x) => !within(x) : within);
}

function parameterTest({labels, codes}, operator, from, to) {
  const [first, last] = [labels.indexOf(from), labels.lastIndexOf(to ?? from)];
  const test = numberTest(operator, from, to);
  let allowed;
  if (!/[<>]/.test(operator) && (!test || (first >= 0 && last >= 0))) {
    const within = (label, k) => (to === undefined ? label === from : first >= 0 && k >= first && k <= last);
    allowed = labels.map((label, k) => within(label, k) !== (operator === "!="));
  } else if (test) {
    allowed = labels.map((label) => test(Number(label)));
  }
  return allowed ? (row) => allowed[codes[row]] : null;
}

/** Rows that have the word in a parameter's value, their status, their detail or their log. */
function wordTest(tuning, word) {
  const has = (text) => text.toLowerCase().includes(word.toLowerCase());
  const hits = tuning.parameters.map(({labels, codes}) => ({codes, allowed: labels.map(has)}));
  const texts = dataset.texts.map(has);
  const failed = new Set();
  for (const {status, rows, details, logs} of tuning.causes) {
    rows.forEach((row, k) => (has(status) || texts[details[k]] || texts[logs[k]]) && failed.add(row));
  }
  const wantsCorrect = word === "ok";
  return (row) => failed.has(row) || (wantsCorrect && tuning.isCorrect(row)) ||
    hits.some((hit) => hit.allowed[hit.codes[row]]);
}

/** A predicate on rows, or an error message. A parameter named `status` or `time_ms` hides the built-in term. */
function comparisonTest(tuning, name, operator, value) {
  const parameter = tuning.parameters.find((known) => known.name === name);
  const bounds = boundsOf(value, parameter?.labels);
  const needsNumber = `${name}${operator}${value} needs a number.`;
  if (parameter) return parameterTest(parameter, operator, ...bounds) ?? needsNumber;
  if (name === "time_ms") {
    const test = numberTest(operator, ...bounds);
    return test ? (row) => test(tuning.times[row]) : needsNumber;
  }
  if (name !== "status") return `There is no parameter ${name}.`;
  if (/[<>]/.test(operator)) return "A status takes = or !=.";
  const wanted = unquoted(value);
  const has = (row) => (wanted === "failed" ? !tuning.isCorrect(row) : tuning.status(row) === wanted);
  return (row) => has(row) !== (operator === "!=");
}

/** A quoted comparison, as written for a shell, is still a comparison. Any other text is searched for. */
function textTest(tuning, text) {
  const [, name, operator, value] = quotedComparisonPattern.exec(text) ?? [];
  const test = name !== undefined && comparisonTest(tuning, name, operator, value);
  return typeof test === "function" ? test : wordTest(tuning, text);
}

/** {test(row), problems}: every term must hold. One that cannot be understood is named in `problems`, and skipped. */
function parseQuery(tuning, text) {
  const terms = [...text.matchAll(termPattern)].map(
    ([, name, operator, value, word]) => (
      word === undefined ? comparisonTest(tuning, unquoted(name), operator, value) : textTest(tuning, unquoted(word))));
  const tests = terms.filter((term) => typeof term === "function");
  return {test: (row) => tests.every((test) => test(row)), problems: terms.filter((term) => typeof term === "string")};
}

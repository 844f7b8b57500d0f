// The table's filter: terms such as `pattern=blocked`, `local_size>=32`, `tile=8..64`, `time_ms<0.5` or a bare word.

/** A name or a value as a term spells it. */
const queryWord = (text) => (/^[^\s"<>=!]+$/.test(text) && !text.includes("..") ? text : JSON.stringify(text));

/** The term for a parameter's values from position `first` to `last`. */
function rangeTerm({name, labels}, first, last = first) {
  return `${queryWord(name)}=${queryWord(labels[first])}${last > first ? `..${queryWord(labels[last])}` : ""}`;
}

function unquoted(word) {
  try {
    return word.startsWith("\"") ? JSON.parse(word) : word;
  } catch {
    return word;
  }
}

const wordPattern = String.raw`"(?:[^"\\]|\\.)*"|(?:(?!\.\.)[^\s<>=!])+`;
const comparisonPattern = String.raw`(${wordPattern})\s*([<>!=]=|[<>=])\s*(${wordPattern})(?:\.\.(${wordPattern}))?`;
const termPattern = new RegExp(String.raw`${comparisonPattern}|("(?:[^"\\]|\\.)*"|\S+)`, "g");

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

/** {test(row), problems}: every term must hold. One that cannot be understood is named in `problems`, and skipped. */
function parseQuery(tuning, text) {
  const tests = [];
  const problems = [];
  for (const [term, name, operator, from, to, word] of text.matchAll(termPattern)) {
    if (word !== undefined) {
      tests.push(wordTest(tuning, unquoted(word)));
      continue;
    }
    const comparison = [operator, unquoted(from), to === undefined ? undefined : unquoted(to)];
    const parameter = tuning.parameters.find((known) => known.name === unquoted(name));
    const timeTest = name === "time_ms" && numberTest(...comparison);
    const test =
      parameter ? parameterTest(parameter, ...comparison) : timeTest && ((row) => timeTest(tuning.times[row]));
    if (test) tests.push(test);
    else problems.push(parameter || name === "time_ms" ? `${term} needs a number.` : `There is no parameter ${name}.`);
  }
  return {test: (row) => tests.every((test) => test(row)), problems};
}

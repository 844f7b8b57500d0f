// Text for people to paste: shell commands, and C and Python literals, quoted so that any string survives.

const defaultTimeout = 10;

const shellWord = (word) => (/^[\w+=./:,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const shellLine = (words) => words.map(shellWord).join(" ");

/** Other bytes than plain ASCII are in octal, since a hexadecimal escape has no end. "??" would start a trigraph. */
function cString(text) {
  const spell = (byte) => {
    const character = String.fromCharCode(byte);
    if ("\"\\?".includes(character)) return `\\${character}`;
    return byte >= 32 && byte < 127 ? character : `\\${byte.toString(8).padStart(3, "0")}`;
  };
  return `"${Array.from(new TextEncoder().encode(text), spell).join("")}"`;
}

// Every escape that JSON writes is valid in Python too.
const pythonString = (text) => JSON.stringify(text);

/** The flags that choose this tuning's device, problem and cache mode. */
const tuningFlags = (tuning, cache = tuning.cache) => ["--device",
  tuning.device,
  ...tuning.problem.flatMap(([name, size]) => ["--set", `${name}=${size}`]),
  ...(cache ? ["--cache", cache] : []),
];

/** The command that runs one row again, or null where there is no space file to run. */
function tryCommand(tuning, row) {
  if (tuning.origin) return null;
  const values = tuning.configuration(row).map(({name, label}) => `${name}=${label}`);
  const timeout = tuning.failure(row)?.cause.timeout_s || defaultTimeout;
  return shellLine([
    "cltune", "try", tuning.space.path, ...values, ...tuningFlags(tuning, tuning.cache === "warm" ? "warm" : null),
    ...(timeout === defaultTimeout ? [] : ["--timeout", String(timeout)])
  ]);
}

/** The words of a query about this tuning. A name that starts like a flag has to come last. */
function queryWords(command, tuning) {
  const flags = [...tuningFlags(tuning), "--db", dataset.database, "--json"];
  return [
    "cltune", command, ...(dataset.name.startsWith("-") ? [...flags, "--", dataset.name] : [dataset.name, ...flags])
  ];
}

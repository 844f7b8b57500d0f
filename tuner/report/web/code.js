// The code that loads the winner, in each language.

/** The C++ type that holds every value of a parameter, or null if no one type does. */
function cppType({kinds, labels}) {
  if (/^b+$/.test(kinds)) return "bool";
  if (/^s+$/.test(kinds)) return "std::string";
  if (/^i+$/.test(kinds)) return labels.every((label) => Math.abs(Number(label)) < 2 ** 31) ? "int" : "std::int64_t";
  return /^[if]+$/.test(kinds) ? "double" : null;
}

// The prefix keeps a variable clear of keywords, and of the macros that the same parameter may be in host code.
const cppName = (name) => `p_${name.replace(/\W/g, "_")}`;

function cppCode(tuning) {
  const sizes = tuning.problem.map(([name, size]) => `{${cString(name)}, ${size}}`).join(", ");
  const cache = `cltune::CacheMode::${tuning.cache}`;
  const reads = tuning.parameters.filter(cppType).map(
    (parameter) =>
      `  const auto ${cppName(parameter.name)} = winner->get<${cppType(parameter)}>(${cString(parameter.name)});`);
  return [
    "#include <cltune/runtime.hpp>  // find_package(cltune), and link cltune::runtime",
    "",
    `cltune::Database results(${cString(dataset.database)});`,
    `const char* device = ${cString(tuning.device)};  // or a cl_device_id`,
    `if (auto winner = results.best(${cString(dataset.name)}, device, {${sizes}}, ${cache})) {`,
    ...reads,
    ...(tuning.origin ? [] : ["  // Build winner->source() with winner->options(), and launch winner->steps()."]),
    "}",
  ];
}

function cCode(tuning) {
  const sizes = tuning.problem.map(([name, size]) => `{${cString(name)}, ${size}}`);
  const use =
    tuning.origin ? "Read winner->parameters." : "Build winner->source with winner->options, and launch winner->steps.";
  return [
    "#include <cltune/runtime.h>  /* pkg-config --cflags --libs cltune-runtime */",
    "",
    "cltune_database* results = NULL;",
    "const cltune_winner* winner = NULL;",
    ...(sizes.length ? [`const cltune_size sizes[] = {${sizes.join(", ")}};`] : []),
    `if (cltune_open(${cString(dataset.database)}, &results) == CLTUNE_OK &&`,
    `    cltune_best(results, ${cString(dataset.name)}, device, ${sizes.length ? "sizes" : "NULL"}, ${sizes.length}, ` +
      `CLTUNE_CACHE_${tuning.cache.toUpperCase()}, &winner) == CLTUNE_OK) {`,
    `  /* device is a cl_device_id. ${use} */`,
    "}",
    "cltune_free_winner(winner);",
    "cltune_close(results);",
  ];
}

const pythonCode = (tuning) => ["import json",
  "import subprocess",
  "",
  `command = [${queryWords("best", tuning).map(pythonString).join(", ")}]`,
  "winner = json.loads(subprocess.check_output(command))",
  `parameters = winner["parameters"]${tuning.origin ? "" : "  # also \"source\", \"options\" and \"launch\""}`,
];

const languages = [
  {name: "C++", lines: cppCode},
  {name: "C", lines: cCode},
  {name: "Python", lines: pythonCode},
  {name: "Shell", lines: (tuning) => [shellLine(queryWords("best", tuning))]},
];
let language = languages[0];

/** Whether a look-up by space and device name would prefer another tuning. `tunings` is in the look-up's order. */
function isOvertaken(tuning) {
  const overtakes = (other) => other.device === tuning.device && other.cache === tuning.cache &&
    other.winner !== null && (other.problemText === tuning.problemText || (tuning.origin && !other.origin));
  return (!tuning.origin && !tuning.space.serving) || tunings.slice(0, tuning.index).some(overtakes);
}

function codeSection(tuning) {
  if (tuning.winner === null) return null;
  const box = html("div", {class: "stack"});
  const tab = (offered, k) => html("button", {
    id: `language-${k}`,
    "aria-pressed": String(offered === language),
    click: () => {
      language = offered;
      keepingFocus(draw);
    },
  },
    offered.name);
  const draw = () =>
    show(box, html("div", {class: "chips"}, languages.map(tab)), snippet(language.lines(tuning).join("\n"), "wrapped"));
  return {
    title: "Load the winner",
    link: "Code",
    body: [
      !tuning.verified && warning("UNVERIFIED: nothing shows this winner's results to be right."),
      isOvertaken(tuning) &&
        warning("Look-ups prefer another revision's or driver's results, so this code may give another winner."),
      draw(),
    ],
  };
}

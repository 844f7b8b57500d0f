// The heat map: slow-downs over two parameters, with a map for each value of a third.

const mostMapSteps = 20;
const mostMaps = 8;

// The chosen parameters are held by name, so that the choice survives a change of device or size.
let mapChoice = null;

/**
 * The default axes are the two parameters that matter most, with two-valued parameters last, since they make a poor
 * axis. The maps are split by a parameter that names a variant, or by a two-valued parameter that matters most of all.
 */
function firstMapChoice(tuning) {
  const ranked = importance(tuning).map(({parameter}) => parameter);
  const isSwitch = (parameter) => parameter.labels.length === 2;
  const isVariant = (parameter) => !isNumeric(parameter) && parameter.labels.length <= 4;
  const split = ranked.length > 2 ? ranked.find((p, k) => isVariant(p) || (k === 0 && isSwitch(p))) : undefined;
  const axes = ranked.filter((p) => p !== split).sort((a, b) => isSwitch(a) - isSwitch(b)).slice(0, 2);
  const [x, y] = axes.sort((a, b) => b.labels.length - a.labels.length);
  return {x: x.name, y: y?.name, split: split?.name, held: false};
}

function mapCell(tuning, cell, terms) {
  const {shade, text, title} = cellLook(tuning, cell);
  const click = () => showResults(terms().filter(Boolean).join(" "));
  return html("td", {class: cell.best === tuning.best ? `${shade} best` : shade, title},
    cell.count > 0 && html("button", {click}, text));
}

/** A search samples most densely near its best result, so those cells look better than cells it hardly visited. */
function coverageNote(cells) {
  const counts = cells.map(({count}) => count).filter((count) => count > 0);
  const [least, most] = [Math.min(...counts), Math.max(...counts)];
  return most > 2 * least &&
    note(`Cells hold from ${commas(least)} to ${commas(most)} results. One with few may look slower than it can be.`);
}

function drawMaps(tuning, x, y, split, held) {
  const [across, down, maps] =
    [groupValues(x, mostMapSteps), groupValues(y, mostMapSteps), groupValues(split, mostMaps)];
  const [width, height] = [across.groups.length, down.groups.length];
  const fixed = held ? tuning.varying.filter((parameter) => ![x, y, split].includes(parameter)) : [];
  const counts = (row) => fixed.every(({codes}) => codes[row] === codes[tuning.best]);
  const cellOf = (row) => (maps.of(row) * height + down.of(row)) * width + across.of(row);
  const cells = tally(tuning, maps.groups.length * width * height, (row) => (counts(row) ? cellOf(row) : -1));
  const fixedTerms = fixed.map((parameter) => rangeTerm(parameter, parameter.codes[tuning.best]));
  const heading = (scope, {label}) => html("th", {scope, title: label}, label);

  const line = (map, m, group, j) => {
    const terms = (column) => [column.term, group.term, map.term, ...fixedTerms];
    const cell = (column, i) => mapCell(tuning, cells[(m * height + j) * width + i], () => terms(column));
    return html("tr", {}, heading("row", group), across.groups.map(cell));
  };
  const figure = (map, m) => {
    const table = html("table", {class: `heat even${width > 12 || height > 12 ? " dense" : ""}`},
      html("tr", {}, html("th"), html("th", {class: "axis", colspan: width}, x.name)),
      html("tr", {}, html("th", {class: "axis down"}, y?.name), across.groups.map((group) => heading("col", group))),
      down.groups.map((group, j) => line(map, m, group, j)));
    const caption = split && html("figcaption", {}, `${split.name} = ${map.label}`);
    return html("figure", {style: `max-width: ${14 + 6 * width}rem`}, caption, scrolling(table));
  };
  return [
    html("div", {class: "maps"}, maps.groups.map(figure)),
    shadeLegend(`${tuning.objective ? "Objective" : "Time"} ÷ the winner's (★):`),
    coverageNote(cells),
  ];
}

function heatMapSection(tuning) {
  if (tuning.best === null || !tuning.varying.length) return null;
  const named = (name) => tuning.varying.find((parameter) => parameter.name === name);
  const fits =
    mapChoice && ["x", "y", "split"].every((role) => mapChoice[role] === undefined || named(mapChoice[role]));
  const choice = fits ? mapChoice : firstMapChoice(tuning);
  const box = html("div", {class: "stack"});

  const change = (edit) => {
    edit();
    mapChoice = choice;
    keepingFocus(draw);
  };
  // A parameter has one role at most, so taking one that is in use swaps the two.
  const assign = (role, name) => {
    const other = ["x", "y", "split"].find((known) => name !== undefined && choice[known] === name);
    if (other) choice[other] = choice[role];
    choice[role] = name;
    choice.x ??= tuning.varying.find((p) => p.name !== choice.y && p.name !== choice.split)?.name;
    if (choice.x === undefined) [choice.x, choice[role]] = [name, undefined];
  };
  const picker = (role, label) => {
    const names = [...(role === "x" ? [] : [undefined]), ...tuning.varying.map(({name}) => name)];
    return dropDown(`map-${role}`, label, names.map((name) => name ?? "(nothing)"), names.indexOf(choice[role]),
      (k) => change(() => assign(role, names[k])));
  };
  const draw = () => {
    const shown = [choice.x, choice.y, choice.split].map(named);
    const others = tuning.varying.length > shown.filter(Boolean).length;
    return show(box,
      tuning.varying.length > 1 &&
        html("div", {class: "controls"}, picker("x", "Across"), picker("y", "Down"),
          tuning.varying.length > 2 && picker("split", "A map for each"),
          others &&
            dropDown("map-held", "Other parameters", ["At their best for each cell", "As in the winner"],
              Number(choice.held), (k) => change(() => (choice.held = k === 1)))),
      drawMaps(tuning, ...shown, choice.held), belowWinnerNote(tuning));
  };
  return {
    title: "Heat map",
    lead: `Each cell is the best ${tuning.scoreName} found with its values, divided by the winner's: 2.00 ` +
      `${tuning.objective ? "is twice as bad" : "takes twice as long"}. Choose a cell to list its results.`,
    body: draw()
  };
}

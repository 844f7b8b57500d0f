// The commands of a finalist's median launch, queue by queue.

// As many as tuning/finals.cpp keeps.
const mostStoredEvents = 1200;

const commandKind = ({name}) => /^(write|read) /.exec(name)?.[1] ?? "kernel";
const endOf = (timeline) => timeline.reduce((end, event) => Math.max(end, event.end_ms), 0);

function timelineChart({timeline}, span) {
  // Each queue has a lane for each kind of command that it ran, so position tells them apart as well as colour.
  const kinds = ["write", "kernel", "read"];
  const laneKey = (event) => event.queue * kinds.length + kinds.indexOf(commandKind(event));
  const lanes = [...new Set(timeline.map(laneKey))].sort((a, b) => b - a);
  const laneName = (k) => `q${Math.floor(lanes[k] / kinds.length)} ${kinds[lanes[k] % kinds.length]}`;
  const up = {low: -0.5, high: lanes.length - 0.5, ticks: lanes.map((_, k) => k), format: laneName};
  const across = {low: 0, high: span || 1, format: roundTime, title: "since the first command began"};
  return chart({label: "A timeline of commands", height: 44 + 24 * lanes.length, x: across, y: up},
    (x, y) => timeline.map((event) => svg("rect", {
      class: `command-${commandKind(event)}`,
      x: x(event.start_ms),
      width: Math.max(1.5, x(event.end_ms) - x(event.start_ms)),
      y: y(lanes.indexOf(laneKey(event))) - 9,
      height: 18,
    },
                             svg("title", {},
                               `${event.name}, chunk ${event.chunk}, queue ${event.queue}\n` +
                                 `${formatTime(event.end_ms - event.start_ms)} from ${formatTime(event.start_ms)}`))));
}

function timelineNote({timeline}) {
  const busy = timeline.reduce((total, event) => total + event.end_ms - event.start_ms, 0);
  const span = endOf(timeline);
  return note(`${countOf(timeline.length, "command")} take ${formatTime(busy)} within ${formatTime(span)}: ` +
      `${(span ? busy / span : 0).toFixed(2)} at a time.`,
    timeline.length >= mostStoredEvents && " Only these first commands were stored.");
}

function timelineSection(tuning) {
  const finalists = tuning.finalists.filter(({timeline}) => timeline?.length > 0);
  if (!finalists.length) return null;
  const nameOf = ({row, time}) => `${
    row === tuning.best      ? "Winner, " :
      row === tuning.default ? "Default, " :
                               ""}${formatTime(time)}: ${tuning.describe(row)}`;
  const baseline = finalists.findIndex(({row}) => row === tuning.default);
  const chosen = finalists.length > 1 ? [0, baseline > 0 ? baseline : finalists.length - 1] : [0];
  let shared = true;
  const box = html("div", {class: "stack"});
  const change = (edit) => (k) => {
    edit(k);
    keepingFocus(draw);
  };
  const draw = () => {
    const spans = chosen.map((k) => endOf(finalists[k].timeline));
    return show(box,
      chosen.map((k, place) => [html("div", {class: "controls"},
                                  dropDown(`timeline-${place}`, place ? "Compared with" : "Finalist",
                                    finalists.map(nameOf), k, change((next) => (chosen[place] = next))),
                                  place > 0 &&
                                    dropDown("timeline-scale", "Time axes", ["The same", "Each its own"],
                                      Number(!shared), change((next) => (shared = next === 0))),
                                  timelineNote(finalists[k])),
                   timelineChart(finalists[k], shared ? Math.max(...spans) : spans[place]),
    ]),
      legend([
        ["command-write", "write to the device"], ["command-kernel", "kernel"], ["command-read", "read from the device"]
      ]));
  };
  return {title: "Timeline", lead: "The commands of a finalist's median launch, on each queue (q).", body: draw()};
}

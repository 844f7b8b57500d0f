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
  const bar = (x, y, event) => {
    const {name, chunk, queue, start_ms: start, end_ms: end} = event;
    const title = `${name}, chunk ${chunk}, queue ${queue}\n${formatTime(end - start)} from ${formatTime(start)}`;
    const place = {x: x(start), y: y(lanes.indexOf(laneKey(event))) - 9, width: Math.max(1.5, x(end) - x(start))};
    return svg("rect", {class: `command-${commandKind(event)}`, ...place, height: 18}, svg("title", {}, title));
  };
  const frame = {label: "A timeline of commands", height: 44 + 24 * lanes.length, x: across, y: up};
  return chart(frame, (x, y) => timeline.map((event) => bar(x, y, event)));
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
  const role = (row) => (row === tuning.best ? "Winner, " : row === tuning.default ? "Default, " : "");
  const names = finalists.map(({row, time}) => `${role(row)}${formatTime(time)}: ${tuning.describe(row)}`);
  const baseline = finalists.findIndex(({row}) => row === tuning.default);
  const chosen = finalists.length > 1 ? [0, baseline > 0 ? baseline : finalists.length - 1] : [0];
  let shared = true;
  const box = html("div", {class: "stack"});
  const change = (edit) => (k) => {
    edit(k);
    keepingFocus(draw);
  };
  const controls = (k, place) => {
    const pick = change((next) => (chosen[place] = next));
    const rescale = change((next) => (shared = next === 0));
    return html("div", {class: "controls"},
      dropDown(`timeline-${place}`, place ? "Compared with" : "Finalist", names, k, pick),
      place > 0 && dropDown("timeline-scale", "Time axes", ["The same", "Each its own"], Number(!shared), rescale),
      timelineNote(finalists[k]));
  };
  const draw = () => {
    const spans = chosen.map((k) => endOf(finalists[k].timeline));
    const span = (place) => (shared ? Math.max(...spans) : spans[place]);
    const key = [["command-write", "write to the device"], ["command-kernel", "kernel"], ["command-read", "read back"]];
    const charts = chosen.map((k, place) => [controls(k, place), timelineChart(finalists[k], span(place))]);
    return show(box, charts, legend(key));
  };
  return {title: "Timeline", lead: "The commands of a finalist's median launch, on each queue (q).", body: draw()};
}

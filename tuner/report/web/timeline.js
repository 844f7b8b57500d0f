// The commands of a finalist's median launch, queue by queue.

// As many as tuning/finals.cpp keeps.
const mostStoredEvents = 1200;

const mostSharedRatio = 8;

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

/** The time for which no command runs, and that for which several do. */
function idleAndOverlapped(timeline) {
  const changes = timeline.flatMap(({start_ms: start, end_ms: end}) => [[start, 1], [end, -1]]);
  let [idle, overlapped, running, last] = [0, 0, 0, 0];
  for (const [time, change] of changes.sort((a, b) => a[0] - b[0])) {
    if (running === 0) idle += time - last;
    if (running > 1) overlapped += time - last;
    [running, last] = [running + change, time];
  }
  return {idle, overlapped};
}

function timelineNote({timeline}) {
  const span = endOf(timeline);
  const {idle, overlapped} = idleAndOverlapped(timeline);
  const part = (time) => `${formatShare(time / span)} of the time`;
  return note(`${countOf(timeline.length, "command")} in ${formatTime(span)}. `,
    overlapped > 0 ? `Two or more run at once for ${part(overlapped)}.` : "None overlap.",
    idle > 0 && ` All queues are idle for ${part(idle)}.`,
    timeline.length >= mostStoredEvents && " Only these first commands were stored.");
}

function timelineSection(tuning) {
  const finalists = tuning.finalists.filter(({timeline}) => timeline?.length > 0);
  if (!finalists.length) return null;
  const role = (row) => (row === tuning.best ? "Winner, " : row === tuning.default ? "Default, " : "");
  const names = finalists.map(({row, time}) => `${role(row)}${formatTime(time)}: ${tuning.describe(row)}`);
  const baseline = finalists.findIndex(({row}) => row === tuning.default);
  const chosen = finalists.length > 1 ? [0, baseline > 0 ? baseline : finalists.length - 1] : [0];
  const spansOf = () => chosen.map((k) => endOf(finalists[k].timeline));
  // Share the time axis only between similar launches, or the winner's commands would be too narrow to see.
  let shared = Math.max(...spansOf()) <= mostSharedRatio * Math.min(...spansOf());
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
      place > 0 && dropDown("timeline-scale", "Time axes", ["The same", "Each its own"], Number(!shared), rescale));
  };
  const draw = () => {
    const spans = spansOf();
    const span = (place) => (shared ? Math.max(...spans) : spans[place]);
    const key = [["command-write", "write to the device"], ["command-kernel", "kernel"], ["command-read", "read back"]];
    const charts = chosen.map(
      (k, place) => [controls(k, place), timelineNote(finalists[k]), timelineChart(finalists[k], span(place))]);
    const ratio = Math.max(...spans) / Math.min(...spans);
    return show(box, charts, legend(key),
      !shared && ratio >= 1.005 && ratio < Infinity &&
        html("p", {}, `The time axes differ: one timeline is ${formatRatio(ratio)} as long as the other.`));
  };
  return {
    title: "Timeline",
    lead: "The commands of a finalist's median launch. Each bar is a command, and q0 is the first queue. " +
      "Bars above each other run at once.",
    body: draw()
  };
}

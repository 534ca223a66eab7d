// An episode's spins, hot state and changes, as lanes over one time axis.
// A lane is drawn in ticks across and 0 to 100 down, and stretched to fit.

const UNSEEN = ".";
const BAR_HEIGHTS = [7, 34, 56, 78, 100]; // by outcome, so that colour is never the only cue
const RECENT_TICKS = 64;
const POSSIBLE_CHANGE = 0.05;
let zoomed = false;

const box = (x, width, top, bottom) => `M${x} ${top}h${width}V${bottom}h${-width}z`;
const scale = (...labels) => labels.map((label) => html("small", label));
const shape = (name, pieces) => svg(`path.${name}`, { d: pieces.join("") });

/** The first tick and the length of each match of `pattern` among a machine's spins. */
const runs = (spins, pattern) =>
  [...spins.matchAll(new RegExp(pattern, "g"))].map((run) => [run.index, run[0].length]);

function spinShapes(machine, cutoff) {
  let opacity = 0; // P(its latest change has come by this tick)
  const turned = (machine.change?.ticks ?? []).map(([tick, p], n, all) => {
    const until = all[n + 1]?.[0] ?? cutoff;
    opacity += p;
    return svg("path.changed", { d: box(tick, until - tick, -8, 108), opacity });
  });
  const bars = payouts.map((payout, outcome) => {
    const bar = ([tick]) => box(tick + 0.12, 0.76, 100 - BAR_HEIGHTS[outcome], 100);
    return shape(`pays-${payout}`, runs(machine.spins, outcome).map(bar));
  });
  return [turned, bars];
}

/** Round ticks for the time axis, clear of the cutoff's own label. */
function axisTicks(first, cutoff) {
  const rough = Math.max((cutoff - first) / 6, 1);
  const step = [1, 2, 5, 10]
    .map((n) => n * 10 ** Math.floor(Math.log10(rough)))
    .find((s) => s >= rough);
  const ticks = [];
  for (let t = Math.ceil(first / step) * step; t < cutoff - step * 0.6; t += step) ticks.push(t);
  return [...ticks, cutoff];
}

/** A maker of lanes that show the ticks from `first` to the cutoff. */
const laneMaker =
  (first, span) =>
  (name, { label, shapes, overlay, end }) => {
    const view = { viewBox: `${first} 0 ${span} 100`, preserveAspectRatio: "none" };
    const track = html("div.track", overlay, svg("svg", view, { "aria-hidden": true }, shapes));
    return html(`div.lane.${name}`, html("div.label", label), track, html("div.end", end));
  };

function machineLane(episode, machine, first, across) {
  const win = 1 - forecastOf(machine)[0];
  const link = html(
    "a.id",
    { href: linkTo(episode, machine), title: machine.id },
    shortId(episode, machine),
  );
  return {
    label: [link, html("small", machine.kind)],
    shapes: spinShapes(machine, episode.cutoff),
    overlay: runs(machine.spins.slice(first), `[${UNSEEN}]+`).map(([start, length]) =>
      html("i.gap", { style: `left:${across(start)};width:${across(length)}` }),
    ),
    end: [percent(win, 0), meter(win, machine.truth && 1 - machine.truth[0])],
  };
}

function hotLane(hot) {
  const side = (name, limit) =>
    shape(name, ["M0 50", ...hot.map((p) => `V${100 - limit(p, 50)}h1`), "V50z"]);
  return {
    label: ["Hot state", html("small", "probability")],
    shapes: [side("hot", Math.max), side("cold", Math.min)],
    end: scale("100% hot", "50%", "0%"),
  };
}

function changeLane(changes) {
  const peak = largest([0.1, ...changes.flatMap(({ ticks }) => ticks.map(([, p]) => p))], Number);
  const top = Math.ceil(10 * peak) / 10;
  const bar = ([tick, p]) => box(tick, 1, 100 - (100 * p) / top, 100);
  const quiet = changes.every(({ chance }) => chance < POSSIBLE_CHANGE);
  return {
    label: ["Latest change", html("small", "chance, by tick")],
    shapes: changes.map(({ ticks }) => shape("change", ticks.map(bar))),
    overlay: quiet && html("small.none", "No sign of a change"),
    end: scale(`${Math.round(100 * top)}%`, "0%"),
  };
}

function lanes(episode, first) {
  const { cutoff, machines, hot, conditions } = episode;
  const span = Math.max(cutoff - first, 1);
  const across = (ticks) => `${(100 * ticks) / span}%`;
  const lane = laneMaker(first, span);
  const ticks = axisTicks(first, cutoff).map((tick) =>
    html("small", { style: `left:${across(tick - first)}` }, grouped(tick)),
  );
  return [
    html("div.lane", html("small", "Machine"), html("small.end", "Wins next")),
    machines.map((machine) => lane("spins", machineLane(episode, machine, first, across))),
    hot && lane("chance.even", hotLane(hot)),
    conditions && lane("chance", changeLane(machines.map(({ change }) => change))),
    html("div.lane.time", html("small.label", "Tick"), html("div.track", ticks)),
  ];
}

/** Everything that is known about one tick, in words. */
function readout({ machines, hot, conditions }, tick) {
  const paid = machines.map(({ spins }) => (spins[tick] === UNSEEN ? "?" : payouts[spins[tick]]));
  const changes = machines.map(({ change }) => change?.ticks.find(([at]) => at === tick)?.[1] ?? 0);
  const phrases = [
    `Tick ${grouped(tick)}`,
    `payouts ${paid.join(" ")}`,
    hot && `hot ${percent(hot[tick] / 100, 0)}`,
    conditions && `likeliest change ${percent(Math.max(...changes))}`,
  ];
  return phrases.filter(Boolean).join(" · ");
}

/** The lanes, with a cursor that follows the pointer or the arrow keys. */
function chart(episode) {
  const { cutoff } = episode;
  const first = zoomed ? Math.max(cutoff - RECENT_TICKS, 0) : 0;
  const hint = "Point at a tick, or use ← →, to read it.";
  const output = html("p.readout", { role: "status" }, hint);
  const about = { tabindex: 0, role: "group", "aria-label": `Spins over time. ${hint}` };
  const element = html("div.lanes", about, lanes(episode, first));
  let cursor = cutoff;
  const moveTo = (tick) => {
    cursor = clamp(tick, first, cutoff - 1);
    element.style.setProperty("--cursor", `${(100 * (cursor + 0.5 - first)) / (cutoff - first)}%`);
    if (cutoff) output.textContent = readout(episode, cursor);
  };
  element.onpointermove = element.onpointerdown = ({ clientX }) => {
    const { left, width } = element.querySelector(".track").getBoundingClientRect();
    moveTo(first + Math.floor(((clientX - left) / width) * (cutoff - first)));
  };
  element.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    moveTo(cursor + step * (event.shiftKey ? 10 : 1));
  };
  return html("div.timeline", element, output);
}

function timelineCard(episode) {
  let drawn = chart(episode);
  const zoom = html(
    "button",
    { type: "button", "aria-pressed": zoomed },
    `Last ${RECENT_TICKS} ticks`,
  );
  zoom.onclick = () => {
    zoom.ariaPressed = zoomed = !zoomed;
    drawn.replaceWith((drawn = chart(episode)));
  };
  const keys = [
    ...payouts.map((payout) => [`pays-${payout}`, payout ? `Pays ${payout}` : "Loss"]),
    ["gap", "Not in the log"],
    episode.conditions && ["changed", "Since its latest change"],
    episode.condition && ["truth", "Truth"],
  ];
  const header = html(
    "div.tools",
    legend(keys.filter(Boolean)),
    episode.cutoff > RECENT_TICKS && zoom,
  );
  return [header, drawn];
}

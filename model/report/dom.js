// The page's data, and small helpers. Strings only ever become text nodes, never markup.

const byId = (id) => document.getElementById(id);
const { payouts, rules, parts, reverses, episodes } = JSON.parse(byId("data").textContent);

/** A maker of elements, named as in CSS: html("p.note", { title: "…" }, "text", [children]). */
const maker =
  (namespace) =>
  (selector, ...content) => {
    const [name, ...classes] = selector.split(".");
    const element = document.createElementNS(namespace, name);
    element.classList.add(...classes);
    for (const item of content.flat(Infinity).filter(Boolean)) {
      if (item.constructor !== Object) element.append(item);
      else for (const [key, value] of Object.entries(item)) element.setAttribute(key, value);
    }
    return element;
  };
const html = maker("http://www.w3.org/1999/xhtml");
const svg = maker("http://www.w3.org/2000/svg");

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (items, size) => items.reduce((a, b) => (size(b) > size(a) ? b : a));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const grouped = (count) => count.toLocaleString("en");
const plainName = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** A probability. It is never rounded to a certainty that it does not have. */
function percent(p, digits = 1) {
  const least = 10 ** -digits;
  if (100 * p < least / 2) return `<${least.toFixed(digits)}%`;
  if (100 * p > 100 - least / 2) return `>${(100 - least).toFixed(digits)}%`;
  return `${(100 * p).toFixed(digits)}%`;
}

function signed(value, digits = 2) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) ? (value < 0 ? "−" : "+") + size : size;
}

/** A bar that fills `share` of its track, with a marker at `truth` if that is given. */
const meter = (share, truth) =>
  html(
    "span.meter",
    html("i", { style: `width:${100 * share}%` }),
    truth !== undefined && html("b.truth", { style: `left:${100 * truth}%` }),
  );

const legend = (keys) =>
  html(
    "ul.legend",
    keys.map(([name, text]) => html("li", html(`i.key.${name}`), text)),
  );

/** A machine's query and forecast are read from its row of the submission, so they equal it. */
const queryId = (machine) => machine.row.split(",")[0];
const forecastOf = (machine) => machine.row.split(",").slice(1).map(Number);
const linkTo = (episode, machine) =>
  `#${new URLSearchParams({ episode: episode.id, ...(machine && { query: queryId(machine) }) })}`;

/** A machine's ID, less the episode's where it repeats that. */
const shortId = (episode, machine) =>
  (machine.id.startsWith(`${episode.id}-`) && machine.id.slice(episode.id.length + 1)) ||
  machine.id;

/** The tick at which these machines most likely last changed, if any shows. */
function changeTick(machines) {
  const chances = new Map();
  for (const [tick, p] of machines.flatMap(({ change }) => change.ticks))
    chances.set(tick, (chances.get(tick) ?? 0) + p);
  return chances.size && `near tick ${grouped(largest([...chances], ([, p]) => p)[0])}`;
}

const theme = document.documentElement.style;
byId("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  theme.colorScheme = (theme.colorScheme || system) === "dark" ? "light" : "dark";
};
try {
  theme.colorScheme = localStorage.houseEdgeTheme ?? "";
  byId("theme").addEventListener("click", () => (localStorage.houseEdgeTheme = theme.colorScheme));
} catch {
  // The browser forbids storage, so the theme lasts until the next reload.
}

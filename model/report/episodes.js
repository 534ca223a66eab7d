// The list of episodes, and the one on show. The address's fragment says which that is.

const PAGE = 200; // list items drawn at a time
const CONDITION_NOTES = {
  stable: "no rule flips",
  drift: "each flips in its own time",
  shared_change: "all flip on one tick",
};
const [search, sort, reverse, list, more, view] = [
  "search",
  "sort",
  "reverse",
  "list",
  "more",
  "episode",
].map(byId);

const likeliest = ({ conditions }) => largest(Object.entries(conditions), ([, p]) => p);
const meanError = ({ machines }) => sum(machines.map(({ error }) => error)) / machines.length;
const doubt = ({ machines }) =>
  sum(machines.map(({ rules: [top] }) => 1 - top[2])) / machines.length;

/** The condition as the model reads it or, for a method that reads none, as the answers give it. */
function description(episode) {
  const name = episode.conditions ? likeliest(episode)[0] : (episode.condition ?? "");
  const short = episode.short && name !== "short_history" && "short history";
  return plainName([name, short].filter(Boolean).join(", ") || "full history");
}

const sample = episodes[0] ?? {};
const spinsSeen = ({ seen }) => `${grouped(seen)} spins`;
const usualFigure = sample.condition ? (e) => `error ${meanError(e).toFixed(4)}` : spinsSeen;
const ORDERS = [
  { name: "ID", key: ({ id }) => id },
  { name: "Condition", key: description },
  sample.condition && { name: "Largest error", key: (e) => -meanError(e) },
  sample.conditions && {
    name: "Least sure of the condition",
    key: (e) => likeliest(e)[1],
    figure: (e) => `${percent(likeliest(e)[1])} sure`,
  },
  sample.conditions && {
    name: "Least sure of the rules",
    key: (e) => -doubt(e),
    figure: (e) => `${percent(1 - doubt(e))} sure`,
  },
  { name: "Fewest spins", key: ({ seen }) => seen, figure: spinsSeen },
].filter(Boolean);

let listed = []; // the episodes that match the search, in order
let limit = PAGE;
let shown;

function matches(episode, words) {
  const ids = episode.machines.flatMap((machine) => [machine.id, queryId(machine)]);
  const text = [episode.id, description(episode), episode.condition, ...ids]
    .join(" ")
    .toLowerCase();
  return words.every((word) => text.includes(word));
}

function arrange() {
  const words = search.value.toLowerCase().match(/\S+/g);
  const { key } = ORDERS[sort.selectedIndex];
  listed = episodes
    .filter((episode) => !words || matches(episode, words))
    .map((episode) => [key(episode), episode])
    .sort(([a], [b]) => (a > b) - (a < b))
    .map(([, episode]) => episode);
  if (reverse.ariaPressed === "true") listed.reverse();
  byId("found").textContent = `Showing ${grouped(listed.length)} of ${grouped(episodes.length)}`;
  limit = PAGE;
  drawList();
  list.parentElement.scrollTop = 0;
}

function drawList() {
  const { figure = usualFigure } = ORDERS[sort.selectedIndex];
  const item = (episode) => {
    const parts = [
      html("span.id", episode.id),
      html("small", description(episode)),
      html("small", figure(episode)),
    ];
    return html("li", html("a", { href: linkTo(episode) }, parts));
  };
  list.replaceChildren(...listed.slice(0, limit).map(item));
  more.hidden = limit >= listed.length;
  markShown();
}

/** The list is one stop for the Tab key: the episode on show, or else the first. */
function markShown() {
  const place = listed.indexOf(shown);
  const links = [...list.querySelectorAll("a")];
  links.forEach((link, n) => {
    link.ariaCurrent = n === place ? "true" : null;
    link.tabIndex = link === (links[place] ?? links[0]) ? 0 : -1;
  });
  return links[place];
}

function conditionsPanel({ conditions, change }) {
  const item = ([name, p]) =>
    html(
      "div",
      html("dt", plainName(name), name === change && html("span.badge", "true")),
      html("dd", html("b", percent(p)), html("small", CONDITION_NOTES[name]), meter(p)),
    );
  return html("dl.conditions", Object.entries(conditions).map(item));
}

function show(episode) {
  shown = episode;
  const { id, cutoff, machines, conditions, condition } = episode;
  const facts = [
    `${machines.length} machine${machines.length > 1 ? "s" : ""}`,
    `cutoff ${grouped(cutoff)}`,
    `${spinsSeen(episode)} in the log`,
    condition && `labelled ${plainName(condition).toLowerCase()}`,
    condition && usualFigure(episode),
  ];
  const title = html(
    "h3.id",
    html("a", { href: linkTo(episode), title: "This episode's link" }, id),
  );
  const header = html("header", title, html("p", facts.filter(Boolean).join(" · ")));
  const overview = html(
    "div.card",
    header,
    conditions && conditionsPanel(episode),
    timelineCard(episode),
  );
  view.replaceChildren(html("div", overview, machineCards(episode)));
  const link = markShown();
  const pane = list.parentElement;
  if (link) {
    const lowest = link.offsetTop + link.offsetHeight - pane.clientHeight;
    pane.scrollTop = clamp(pane.scrollTop, lowest, link.offsetTop);
  }
}

/** Show what the address names. A section's anchor names no episode, and changes nothing. */
function follow() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  if (!wanted.has("episode")) return;
  const episode = episodes.find(({ id }) => id === wanted.get("episode"));
  if (episode) show(episode);
  else {
    shown = undefined;
    markShown();
    view.replaceChildren(html("p.notice", `This report has no episode ${wanted.get("episode")}.`));
  }
  const card = [...view.querySelectorAll(".machine")].find(
    (c) => c.dataset.query === wanted.get("query"),
  );
  card?.classList.add("chosen");
  card?.focus({ preventScroll: true });
  (card ?? view).scrollIntoView({ block: card ? "center" : "start" });
}

list.onkeydown = (event) => {
  const item = event.target.parentElement;
  const { firstChild: Home, lastChild: End } = list;
  const next = { ArrowUp: item.previousSibling, ArrowDown: item.nextSibling, Home, End }[event.key];
  if (!next) return;
  event.preventDefault();
  next.firstChild.focus({ preventScroll: true });
  location.replace(next.firstChild.href);
};
more.onclick = () => {
  limit += PAGE;
  drawList();
  list.children[limit - PAGE].firstChild.focus();
};
reverse.onclick = () => {
  reverse.ariaPressed = reverse.ariaPressed !== "true";
  arrange();
};
// A link to the address that is already there changes no fragment, but should still lead there.
document.onclick = ({ target }) => {
  if (target.closest("a")?.hash === location.hash) follow();
};
search.oninput = sort.onchange = arrange;
window.onhashchange = follow;

sort.append(...ORDERS.map(({ name }) => html("option", name)));
arrange();
if (episodes.length) show(episodes[0]);
follow();

// The list of episodes: searching, sorting and paging.

const PAGE = 200; // list items drawn at a time
const [search, sort, reverse, list, more] = ["search", "sort", "reverse", "list", "more"].map(byId);

const doubt = ({ machines }) =>
  sum(machines.map(({ rules: [top] }) => 1 - top[2])) / machines.length;

/** The condition as the model reads it or, for a method that reads none, as the answers give it. */
function description(episode) {
  const name = episode.conditions ? likeliest(episode)[0] : (episode.condition ?? "");
  const short = episode.short && name !== "short_history" && "short history";
  return plainName([name, short].filter(Boolean).join(", ") || "full history");
}

const sample = episodes[0] ?? {};
const usualFigure = sample.condition ? errorText : spinsSeen;
const ORDERS = [
  { name: "ID", key: ({ id }) => id },
  { name: "Condition", key: description },
  sample.condition && { name: "Largest error", key: (e) => -meanError(e) },
  sample.conditions && {
    name: "Least sure: condition",
    key: (e) => likeliest(e)[1],
    figure: (e) => `${percent(likeliest(e)[1])} sure`,
  },
  sample.conditions && {
    name: "Least sure: rules",
    key: (e) => -doubt(e),
    figure: (e) => `${percent(1 - doubt(e))} sure`,
  },
  { name: "Fewest spins", key: ({ seen }) => seen, figure: spinsSeen },
].filter(Boolean);

let listed = []; // the episodes that match the search, in order
let limit = PAGE;
let shown;

const searchWords = () => search.value.toLowerCase().match(/\S+/g) ?? [];
const namesOf = (machine) => [machine.id, queryId(machine)].map((id) => id.toLowerCase());

/** Whether the search finds an episode by one of these machines. A condition has two spellings. */
function matches(episode, machines = episode.machines) {
  const words = description(episode);
  const names = [episode.id, words, words.replaceAll(" ", "_"), episode.condition];
  const text = [...names, ...machines.flatMap(namesOf)].join(" ").toLowerCase();
  return searchWords().every((word) => text.includes(word));
}

const isNamed = (machine) => searchWords().some((word) => namesOf(machine).includes(word));

/** The machine that the search singles out, if there is one. */
function soughtMachine(episode) {
  if (matches(episode, [])) return;
  const found = episode.machines.filter((machine) => matches(episode, [machine]));
  return found.length === 1 ? found[0] : found.find(isNamed);
}

/** Where Enter leads: to a whole ID before one that only contains it. */
function bestHit() {
  const isExact = (e) => searchWords().includes(e.id.toLowerCase()) || e.machines.some(isNamed);
  const episode = listed.find(isExact) ?? listed[0];
  return episode && linkTo(episode, soughtMachine(episode));
}

function arrange() {
  const { key } = ORDERS[sort.selectedIndex];
  listed = episodes
    .filter((episode) => matches(episode))
    .map((episode) => [key(episode), episode])
    .sort(([a], [b]) => (a > b) - (a < b))
    .map(([, episode]) => episode);
  if (reverse.ariaPressed === "true") listed.reverse();
  limit = PAGE;
  drawList();
  list.parentElement.scrollTop = 0;
}

function drawList() {
  const { figure = usualFigure } = ORDERS[sort.selectedIndex];
  const item = (episode) => {
    const machine = soughtMachine(episode);
    const content = [
      html("span.id", episode.id),
      html("small", machine ? `Machine ${shortId(episode, machine)}` : description(episode)),
      html("small", figure(episode)),
    ];
    return html("li", html("a", { href: linkTo(episode, machine) }, content));
  };
  list.replaceChildren(...listed.slice(0, limit).map(item));
  const count = `Showing ${grouped(list.children.length)} of ${grouped(listed.length)}`;
  byId("found").textContent = searchWords().length ? `${count} found` : count;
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

/** Scroll the list alone, and not the page, until it shows a link. */
function scrollListTo(link) {
  const pane = list.parentElement;
  const lowest = link.offsetTop + link.offsetHeight - pane.clientHeight;
  pane.scrollTop = clamp(pane.scrollTop, lowest, link.offsetTop);
}

more.onclick = () => {
  limit += PAGE;
  drawList();
  list.children[limit - PAGE].firstChild.focus();
};
reverse.onclick = () => {
  reverse.ariaPressed = reverse.ariaPressed !== "true";
  arrange();
};
search.oninput = sort.onchange = arrange;

sort.append(...ORDERS.map(({ name }) => html("option", name)));
arrange();

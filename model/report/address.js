// Moving about. The address's fragment names the episode on show, and perhaps one of its machines.

const view = byId("episode");
const toEpisodes = byId("to-episodes");

function show(id) {
  if (id === shown?.id) return; // drawing it again would drop the focus
  shown = episodes.find((episode) => episode.id === id);
  view.replaceChildren(
    shown ? episodeView(shown) : html("p.notice", `This report has no episode ${id}.`),
  );
  toEpisodes.href = shown ? linkTo(shown) : "#episodes";
  const link = markShown();
  if (link) scrollListTo(link);
}

/** Show what the address names, and return its element. A section's anchor names nothing. */
function follow() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const id = wanted.get("episode") ?? history.state?.id ?? shown?.id ?? sample.id;
  show(id);
  history.replaceState({ id }, "");
  for (const card of view.querySelectorAll(".machine"))
    card.classList.toggle("chosen", card.dataset.query === wanted.get("query"));
  return wanted.has("episode") && (view.querySelector(".chosen") ?? view);
}

function reveal(element) {
  const isMachine = element.matches(".machine");
  if (isMachine) element.focus({ preventScroll: true });
  element.scrollIntoView({ block: isMachine ? "center" : "start" });
}

/** Go to an address. `target` is what to scroll to, if not what the address names. */
function go(address, { replace = address === location.hash, target } = {}) {
  // Back to a section's anchor would scroll to its heading, so the entry left behind loses it.
  if (!location.hash.includes("="))
    history.replaceState(history.state, "", location.href.split("#")[0]);
  history[replace ? "replaceState" : "pushState"](null, "", address);
  const named = follow();
  reveal(target ?? named);
}

/** After Back, Forward or a reload, the browser returns the reader to where they were. */
function arrive() {
  const isFirstVisit = !history.state;
  const named = follow();
  if (isFirstVisit && named) reveal(named);
}

document.onclick = (event) => {
  const link = event.target.closest('a[href^="#episode="]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.hash, { target: link === toEpisodes ? byId("episodes") : undefined });
};
search.onkeydown = ({ key }) => {
  const address = key === "Enter" && bestHit();
  if (address) go(address);
};
list.onkeydown = (event) => {
  const item = event.target.parentElement;
  const { firstChild: Home, lastChild: End } = list;
  const next = { ArrowUp: item.previousSibling, ArrowDown: item.nextSibling, Home, End }[event.key];
  if (!next) return;
  event.preventDefault();
  // In a narrow window the list is above the episode, and must stay in view.
  go(next.firstChild.hash, { replace: true, target: byId("explorer") });
  next.firstChild.focus();
};
window.onpopstate = arrive;
arrive();

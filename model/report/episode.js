// One episode: its header, its conditions, its timeline and its machines.

const CONDITION_NOTES = {
  stable: "no rule changes",
  drift: "each changes in its own time",
  shared_change: "all change on one tick",
  changing: "rules may change at any time",
};

const likeliest = ({ conditions }) => largest(Object.entries(conditions), ([, p]) => p);
const meanError = ({ machines }) => sum(machines.map(({ error }) => error)) / machines.length;
const errorText = (episode) => `error ${meanError(episode).toFixed(4)}`;
const spinsSeen = ({ seen }) => `${grouped(seen)} spins`;

function conditionsPanel({ conditions, change }) {
  const item = ([name, p]) =>
    html(
      "div",
      html("dt", plainName(name), name === change && html("span.badge", "labelled")),
      html("dd", html("b", percent(p)), html("small", CONDITION_NOTES[name]), meter(p)),
    );
  return html("dl.conditions", Object.entries(conditions).map(item));
}

function episodeView(episode) {
  const { id, cutoff, machines, conditions, condition } = episode;
  const shared = conditions && likeliest(episode)[0] === "shared_change" && changeTick(machines);
  const facts = [
    `${machines.length} machine${machines.length > 1 ? "s" : ""}`,
    `cutoff at tick ${grouped(cutoff)}`,
    `${spinsSeen(episode)} in the log`,
    shared && `all change ${shared}`,
    condition && `labelled ${plainName(condition).toLowerCase()}`,
    condition && errorText(episode),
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
  return html("div", overview, machineCards(episode));
}

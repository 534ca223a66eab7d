// One card for each machine: its likeliest rules, its terms and its forecast.

const TERM_NAMES = {
  base: "Base",
  rule: "Rule",
  signal: "Signal",
  hot: "Hot state",
  peers: "Peers",
  offset: "Offset",
  doubt: "Uncertainty",
};
const SIGN_NAMES = { 1: "sign +", "-1": "sign −" };

const tableRow = (label, ...cells) =>
  html(
    "tr",
    html("th", { scope: "row" }, label),
    cells.map((cell) => html("td", cell)),
  );

function panel(name, header, rows) {
  const head = html(
    "thead",
    html(
      "tr",
      header.map((cell) => html("th", { scope: "col" }, cell)),
    ),
  );
  return html(`table.${name}`, head, html("tbody", rows));
}

const chips = (pattern) =>
  html(
    "span.chips",
    [...pattern].map((letter) => html(`i.${letter === "?" ? "gap" : letter}`, letter)),
  );

/** How a rule acts on this machine: what it favours now, any flip, and what it sees. */
function ruleAtWork(machine, { lags, patterns }, firstSign) {
  const { spins, flip } = machine;
  const flipped = flip.chance > 0.5;
  const favoured = (sign) =>
    Object.keys(patterns)
      .filter((pattern) => patterns[pattern] === sign)
      .map((pattern, n) => [n && html("small", "or"), chips(pattern)]);
  const now = lags.map((lag) => ({ [UNSEEN]: "?", 0: "L" })[spins.at(-lag) ?? UNSEEN] ?? "W");
  const when = flip.chance >= POSSIBLE_FLIP && html("small", flipTick([machine]));
  const fact = (label, ...value) => html("div", html("dt", label), html("dd", value));
  return html(
    "dl.at-work",
    fact("Now favours", favoured(flipped ? -firstSign : firstSign)),
    flipped && fact("Used to favour", favoured(firstSign)),
    fact("Flipped", percent(flip.chance, 0), when),
    fact("Next spin follows", chips(now)),
  );
}

function rulesPanel(machine) {
  const rows = machine.rules.map(([place, sign, p]) =>
    tableRow([rules[place].name, " ", html("small", SIGN_NAMES[sign]), meter(p)], percent(p)),
  );
  const [[place, sign]] = machine.rules;
  const details = sign && ruleAtWork(machine, rules[place], sign);
  return html("div", panel("likeliest", ["Likeliest rules", ""], rows), details);
}

/** The log-odds after each term, starting from 0. */
function runningTotals(terms) {
  let total = 0;
  return [0, ...Object.values(terms).map((term) => (total += term))];
}

/** A waterfall: each term starts where the last one ended. `reach` is the axis's half-width. */
function termsPanel({ terms }, reach) {
  const totals = runningTotals(terms);
  const bar = (name, from, to) => {
    const [left, width] = [reach + Math.min(from, to), Math.abs(to - from)].map(
      (x) => (50 * x) / reach,
    );
    return html("span.fall", html(`i.${name}`, { style: `left:${left}%;width:${width}%` }));
  };
  const rows = Object.entries(terms).map(([name, term], n) =>
    tableRow(
      TERM_NAMES[name],
      bar(term < 0 ? "down" : "up", totals[n], totals[n + 1]),
      signed(term),
    ),
  );
  const total = tableRow("Log-odds", bar("total", 0, totals.at(-1)), signed(totals.at(-1)));
  const scale = html(
    "span.scale",
    [-reach, 0, reach].map((x) => html("span", signed(x, 0))),
  );
  return panel("terms", ["Terms", scale, ""], [rows, total]);
}

function forecastPanel(machine) {
  const { truth } = machine;
  const forecast = forecastOf(machine);
  const line = (label, p, real) =>
    tableRow(label, meter(p, real), percent(p), ...(truth ? [percent(real)] : []));
  const rows = payouts.map((payout, n) =>
    line(payout ? `Pays ${payout}` : "Loss", forecast[n], truth?.[n]),
  );
  const win = line("Any win", 1 - forecast[0], truth && 1 - truth[0]);
  return panel("forecast", ["Next spin", "", "Forecast", ...(truth ? ["Truth"] : [])], [rows, win]);
}

function machineCard(episode, machine, reach) {
  const { kind, signal, terms, truth, outcome, error } = machine;
  const header = html(
    "header",
    html("h4.id", shortId(episode, machine)),
    html("span", `${kind}, signal ${signed(signal, 0)}`),
    truth &&
      html("span.result", `${outcome ? `paid ${outcome}` : "lost"} · error ${error.toFixed(4)}`),
  );
  const panels = [
    terms && [rulesPanel(machine), termsPanel(machine, reach)],
    forecastPanel(machine),
  ];
  const cells = machine.row.split(/(?<=,)/).map((cell) => html("span", cell));
  const row = html("p.row", html("span", "In the submission "), html("code", cells));
  const about = { tabindex: -1, "data-query": queryId(machine) };
  return html("section.card.machine", about, header, html("div.panels", panels), row);
}

function machineCards(episode) {
  const totals = episode.machines.flatMap(({ terms }) => runningTotals(terms ?? {}));
  const reach = Math.ceil(Math.max(1, ...totals.map(Math.abs)));
  const guide = html(
    "p.guide",
    "Each machine's forecast, taken apart. A win is likelier after the patterns that its rule ",
    "favours, and the sign shown is from before any flip. The terms add up to a win's log-odds; ",
    "“Uncertainty” is what averaging over all that stays hidden adds to their means.",
  );
  const cards = episode.machines.map((machine) => machineCard(episode, machine, reach));
  return [
    episode.conditions && guide,
    html(episode.conditions ? "div.machines" : "div.machines.plain", cards),
  ];
}

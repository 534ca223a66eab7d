// One card for each machine: its likeliest rules, its terms and its forecast.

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

/** How a rule acts on this machine: what it favours now, any change, and what it sees. */
function ruleAtWork(machine, { lags, patterns }, signNow) {
  const { spins, change } = machine;
  const favoured = (sign) =>
    Object.keys(patterns)
      .filter((pattern) => patterns[pattern] === sign)
      .map((pattern, n) => [n && html("small", "or"), chips(pattern)]);
  const now = lags.map((lag) => ({ [UNSEEN]: "?", 0: "L" })[spins.at(-lag) ?? UNSEEN] ?? "W");
  const when = change.chance >= POSSIBLE_CHANGE && html("small", changeTick([machine]));
  const fact = (label, ...value) => html("div", html("dt", label), html("dd", value));
  return html(
    "dl.at-work",
    fact("Now favours", favoured(signNow)),
    reverses && change.chance > 0.5 && fact("Used to favour", favoured(-signNow)),
    fact("Changed", percent(change.chance, 0), when),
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
      html("span", { title: parts[name]?.meaning ?? "" }, plainName(parts[name]?.label ?? name)),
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

const isOdd = ({ odd }) => odd > 0.5;
const oddNote = ({ odd }) =>
  html(
    "p.odd",
    html("b", `Outside the model, with a chance of ${percent(odd, 0)}. `),
    "No rule or term explains its spins, so the forecast falls back on how often it paid what.",
  );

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
    terms && (isOdd(machine) ? oddNote(machine) : [rulesPanel(machine), termsPanel(machine, reach)]),
    forecastPanel(machine),
  ];
  const cells = machine.row.split(/(?<=,)/).map((cell) => html("span", cell));
  const row = html("p.row", html("span", "In the submission "), html("code", cells));
  const about = { tabindex: -1, "data-query": queryId(machine) };
  return html("section.card.machine", about, header, html("div.panels", panels), row);
}

function machineCards(episode) {
  const totals = episode.machines.flatMap((m) => (m.terms && !isOdd(m) ? runningTotals(m.terms) : []));
  const reach = Math.ceil(Math.max(1, ...totals.map(Math.abs)));
  const guide = html(
    "p.guide",
    "Each machine's forecast, taken apart. A win is likelier after the patterns that its rule ",
    "favours, and the sign shown is the one it has now. The terms add up to a win's log-odds; ",
    "“Uncertainty” is what averaging over all that stays hidden adds to their means.",
  );
  const cards = episode.machines.map((machine) => machineCard(episode, machine, reach));
  return [
    episode.conditions && guide,
    html(episode.conditions ? "div.machines" : "div.machines.plain", cards),
  ];
}

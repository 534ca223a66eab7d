"""The win rule with any declared term, written out plainly, and a sum over all that it hides."""

from collections.abc import Callable
from itertools import pairwise, product, takewhile
from math import ceil, cos, exp, fsum, log, prod, sin, sqrt, tau
from typing import NamedTuple

from model.episode import MAX_LAG, PAYOUTS, UNSEEN


class Formula(NamedTuple):
    setting: object  # one to try
    at: Callable  # (machine, its peers, tick, setting) → a number for each column


def earlier(machine, tick, worth):
    """What a spin's payout is worth: 0 before the log, and about its earlier mean in a gap."""
    if tick < 0:
        return 0
    if machine.spins[tick] != UNSEEN:
        return worth(PAYOUTS[machine.spins[tick]])
    updated = max(each for each in (0, 32, 128, 512) if each <= tick)
    seen = [worth(PAYOUTS[spin]) for spin in machine.spins[:updated] if spin != UNSEEN]
    return sum(seen) / (len(seen) + 1)


def won(machine, tick):
    return earlier(machine, tick, lambda payout: 1 if payout else -1)


def paid(least):
    return lambda m, _, t, lag: [earlier(m, t - lag, lambda payout: payout >= least)]


def run(outcomes):
    def share(machine, _, tick, longest):
        latest = machine.spins[:tick][::-1][:longest]
        return [len([*takewhile(outcomes.__contains__, latest)]) / longest]

    return share


def wins_of_peers(_, peers, tick, lag):
    return [won(peer, tick - lag) for peer in peers] or [0]


def peer_share(*place):
    shares = [(win + 1) / 2 for win in wins_of_peers(*place)]
    return [sum(shares) / len(shares) - 0.5]


FORMULAS = {
    "signal": Formula(None, lambda m, *_: [m.signal]),
    "type_signal": Formula("steady", lambda m, _, t, kind: [m.signal * (m.kind == kind)]),
    "peers": Formula(3, peer_share),
    "own_win": Formula(5, lambda m, _, t, lag: [won(m, t - lag)]),
    "paid_2": Formula(1, paid(2)),
    "paid_5": Formula(4, paid(5)),
    "paid_20": Formula(3, paid(20)),
    "loss_run": Formula(3, run([0])),
    "win_run": Formula(2, run([1, 2, 3, 4])),
    "cycle": Formula(6.5, lambda m, _, t, period: [sin(tau * t / period), cos(tau * t / period)]),
    "partner": Formula(2, wins_of_peers),
    "type_strength": Formula("balanced", lambda m, _, t, kind: [m.kind == kind]),
    "signal_strength": Formula(1, lambda m, _, t, signal: [m.signal == signal]),
}


def payout_chances(mechanism, machine, peers, tick, hidden, hot):
    rule, sign, size_sign, partner, offset = hidden
    strength, z = mechanism.strength, mechanism.hot_effect * hot + offset
    for term, setting, coefficients in mechanism.effects:
        features = FORMULAS[term].at(machine, peers, tick, setting)
        features = [features[partner]] if term == "partner" else features
        amount = sum(c * feature for c, feature in zip(coefficients, features, strict=True))
        if term.endswith("_strength"):
            strength += amount
        else:
            z += amount
    spins = machine.spins
    x = rule.value(sum((spins[tick - lag] > 0) << k for k, lag in enumerate(rule.lags)))
    z += strength * sign * x
    tilt = mechanism.size_tilt * size_sign * (1 if spins[tick - rule.size_lag] >= 2 else -1)
    b0, b1, *bigs = mechanism.payout_weights[machine.kind]
    weights = [b0, b1 * exp(z), *(b * exp(z + tilt) for b in bigs)]
    total = sum(weights)
    return [weight / total for weight in weights]


def priors(mechanism, peers):
    """Each rule, pair of signs, partner and offset that a machine may have."""
    has_partner = any(effect.term == "partner" for effect in mechanism.effects)
    partners = range(len(peers) if has_partner else 1)
    spread, shares = mechanism.offset_spread, fsum(share for _, share in mechanism.rules)
    density = ceil(spread / 0.25)  # nodes to a standard deviation
    steps = [n / density for n in range(-4 * density, 4 * density + 1)] if spread else []
    nodes = {n * spread: exp(-(n**2) / 2) / sqrt(tau) / density for n in steps} or {0: 1}
    return {
        (rule, *signs, partner, u): share / shares / 4 / len(partners) * nodes[u]
        for (rule, share), *signs, partner, u in product(
            mechanism.rules, (1, -1), (1, -1), partners, nodes
        )
    }


class Exact(NamedTuple):
    log_evidence: float
    forecast: list[float]  # of the first machine


def brute_force(mechanism, episode):
    """For a stable episode without gaps; with a hot state, only a tiny one."""
    ticks, rate = range(MAX_LAG, episode.cutoff + 1), mechanism.switch_rate
    states, machines = (1, -1) if mechanism.hot_effect else (0,), []
    for machine in episode.machines:
        peers, options = [m for m in episode.machines if m is not machine], []
        for hidden, prior in priors(mechanism, peers).items():
            *past, coming = (
                {hot: payout_chances(mechanism, machine, peers, t, hidden, hot) for hot in states}
                for t in ticks
            )
            spins = zip(past, machine.spins[MAX_LAG:], strict=True)
            options.append((prior, [{h: row[h][s] for h in row} for row, s in spins], coming))
        machines.append(options)
    payouts = [0.0] * len(PAYOUTS)
    for path in product(states, repeat=len(ticks)):
        own, *others = (
            [prior * prod(map(dict.get, past, path)) for prior, past, _ in options]
            for options in machines
        )
        rest = prod(map(fsum, others))
        if mechanism.hot_effect:
            rest *= prod(rate if a != b else 1 - rate for a, b in pairwise(path)) / 2
        for weight, (*_, coming) in zip(own, machines[0], strict=True):
            for n, p in enumerate(coming[path[-1]]):
                payouts[n] += rest * weight * p
    return Exact(log(fsum(payouts)), [p / fsum(payouts) for p in payouts])

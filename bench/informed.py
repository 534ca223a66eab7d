"""The informed forecast, which nothing can beat on average.

It is told each tick's logit but for the hot state and the offsets, and infers those two from the
visible spins: forward-backward for the hot state and a Laplace approximation for each offset, in
turns (mean field). It shares no code with the forecaster.
"""

from math import exp, fsum, log, log1p, sqrt

from model.episode import LOSS, UNSEEN, Forecast, Machine
from model.simulate.constants import Constants
from model.simulate.play import Simulated
from model.simulate.reel import MachineTruth

ROUNDS = 4  # twice as many move the points by 0.001 on `main`, and 0.01 on `contagion`
NORMAL_NODES = ((-sqrt(3), 1 / 6), (0.0, 2 / 3), (sqrt(3), 1 / 6))  # Gauss-Hermite

Spin = tuple[int, float, bool]  # its tick, the logit of a win less δ·H + u, and whether it won


def informed_forecasts(played: Constants, simulated: Simulated) -> dict[str, Forecast]:
    """By query ID."""
    if played.offset_memory:
        raise SystemExit("The informed forecast needs offsets that last, not ones that wander.")
    pairs = list(zip(simulated.episode.machines, simulated.truths, strict=True))
    logs = [_visible_spins(played, machine, truth) for machine, truth in pairs]
    offsets = [(0.0, 0.0)] * len(logs)  # the mean and the standard deviation of each u
    for _ in range(ROUNDS):
        evidence = [0.0] * (simulated.episode.cutoff + 1)  # log P(spins | hot) / P(spins | cold)
        for spins, (mean, _) in zip(logs, offsets, strict=True):
            for tick, logit, won in spins:
                high, low = logit + mean + played.hot_effect, logit + mean - played.hot_effect
                evidence[tick] += won * (high - low) - log1p(exp(high)) + log1p(exp(low))
        hot = _hot_posterior(evidence, played.switch_rate)
        if played.offset_spread:
            offsets = [_offset(played, s, hot, m) for s, (m, _) in zip(logs, offsets, strict=True)]
    return {
        machine.query_id: _forecast(played, machine, truth, hot[-1], *offset)
        for (machine, truth), offset in zip(pairs, offsets, strict=True)
    }


def _visible_spins(played: Constants, machine: Machine, truth: MachineTruth) -> list[Spin]:
    """The size of a win says nothing of z, so only wins and losses count."""
    b0, b1, *bigs = played.payout_weights[machine.kind]
    big = fsum(bigs)
    return [
        (tick, truth.drives[tick] + log((b1 + big * exp(truth.tilts[tick])) / b0), spin != LOSS)
        for tick, spin in enumerate(machine.spins)
        if spin != UNSEEN
    ]


def _hot_posterior(evidence: list[float], switch_rate: float) -> list[float]:
    """P(hot) at each tick. The chain is symmetric, so one filter serves in both directions."""

    def predicted(ratios: list[float]) -> list[float]:
        odds = [1.0]
        for ratio in ratios[:-1]:
            hot = odds[-1] * exp(ratio)
            odds.append((hot * stay + switch_rate) / (hot * switch_rate + stay))
        return odds

    stay = 1 - switch_rate
    before, after = predicted(evidence), predicted(evidence[::-1])[::-1]
    return [1 - 1 / (1 + b * exp(e) * a) for b, e, a in zip(before, evidence, after, strict=True)]


def _offset(
    played: Constants, spins: list[Spin], hot: list[float], mean: float
) -> tuple[float, float]:
    """One Newton step from `mean`: the new mean of u, and its standard deviation."""
    information = played.offset_spread**-2
    score = -mean * information
    for tick, logit, won in spins:
        high = 1 / (1 + exp(-logit - mean - played.hot_effect))
        low = 1 / (1 + exp(-logit - mean + played.hot_effect))
        score += won - hot[tick] * high - (1 - hot[tick]) * low
        information += hot[tick] * high * (1 - high) + (1 - hot[tick]) * low * (1 - low)
    return mean + score / information, 1 / sqrt(information)


def _forecast(
    played: Constants, machine: Machine, truth: MachineTruth, hot: float, mean: float, spread: float
) -> Forecast:
    b0, b1, *bigs = played.payout_weights[machine.kind]
    parts = []
    for state, chance in ((1, hot), (-1, 1 - hot)):
        for node, mass in NORMAL_NODES:
            z = truth.drives[-1] + played.hot_effect * state + mean + spread * node
            weights = [b0, b1 * exp(z), *(b * exp(z + truth.tilts[-1]) for b in bigs)]
            parts.append([chance * mass * weight / fsum(weights) for weight in weights])
    return tuple(map(fsum, zip(*parts, strict=True)))

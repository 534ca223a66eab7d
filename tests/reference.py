"""The Bayes forecast, written to be read: slow, plain, and sharing no inference with the product.

A forecast is the win rule, averaged over all that is hidden. That is too much for one sum, so a
Gibbs sampler redraws one part at a time from its exact distribution given the rest:

1. the condition, and when each machine changes;
2. each machine's rule, signs and offset, together with its unseen spins;
3. the hot state at every tick.

Step 2 also gives the machine's forecast, and those are averaged over the sweeps. Where nothing ties
the machines together (no change, hot state or unseen peer), one sweep gives the exact answer.

As in the product, the first eight ticks serve only as lags, and a short history has no change.
It knows the contest's win rule, and none of the simulator's twists.
"""

from collections import defaultdict
from itertools import product
from math import ceil, exp, log, prod
from random import Random
from typing import NamedTuple

from model.episode import MAX_LAG, UNSEEN
from model.rule import Rule
from model.simulate.play import flip_ticks

# Payouts of 2, 5 and 20 keep their proportions whatever is hidden, so they count as one result.
RESULTS = LOSS, SMALL, BIG = range(3)
SIGNS = (1, -1)
OFFSET_STEP = 0.25  # sums over u are accurate while a step is about its posterior's spread


class Hidden(NamedTuple):
    """What cannot be seen of one machine."""

    rule: Rule
    sign: int = 1
    size_sign: int = 1
    offset: float = 0.0
    flip: int | None = None  # the middle of its change
    ramp: int = 0  # how many ticks the change takes

    def direction(self, tick):
        """m(t)."""
        if self.flip is None:
            return 1
        if not self.ramp:
            return 1 if tick < self.flip else -1
        return max(-1, min(1, 2 * (self.flip - tick) / self.ramp))


def forecast(episode, world, sweeps, seed=0):
    """For each machine, the probabilities of the payouts 0, 1, 2, 5 and 20 at the cutoff."""
    for twist, absent in world.mechanism._field_defaults.items():
        assert twist == "flip_range" or getattr(world.mechanism, twist) == absent, twist
    sampler, drawn = Sampler(episode, world.mechanism, Random(seed)), []
    if not episode.is_short():
        sampler.guess_changes()
    for _ in range(sweeps):
        if not episode.is_short():
            sampler.redraw_changes()
        drawn.append([sampler.redraw_machine(n) for n in sampler.everyone])
        sampler.redraw_hot()
    settled = drawn[sweeps // 5 :]  # the first sweeps still remember the arbitrary start
    return [average(own, [1] * len(own)) for own in zip(*settled, strict=True)]


class Sampler:
    """One guess at everything that is hidden in an episode."""

    def __init__(self, episode, constants, random):
        self.machines, self.cutoff = episode.machines, episode.cutoff
        self.constants, self.random = constants, random
        self.everyone = range(len(self.machines))
        self.hidden = [Hidden(Rule()) for _ in self.machines]
        self.hot = [0] * self.cutoff
        self.results = [
            [LOSS if s == UNSEEN else min(s, BIG) for s in m.spins] for m in self.machines
        ]

    # The model

    def chances(self, n, hidden, tick, recent, hot, peers):
        """The win rule: P(LOSS), P(SMALL) and P(BIG). `recent[-lag]` is an earlier result."""
        c, machine, rule = self.constants, self.machines[n], hidden.rule
        x = rule.value(sum(2**k for k, lag in enumerate(rule.lags) if recent[-lag] != LOSS))
        z = c.strength * hidden.sign * hidden.direction(tick) * x + hidden.offset
        z += c.signal_effect * machine.signal + c.hot_effect * hot + c.peer_effect * (peers - 0.5)
        size = (1 if recent[-rule.size_lag] == BIG else -1) if rule.size_lag else 0
        b0, b1, *bigs = c.payout_weights[machine.kind]
        tilt = c.size_tilt * hidden.size_sign * size
        return shares([b0, b1 * exp(z), sum(bigs) * exp(z + tilt)])

    def peers(self, n, tick):
        """The share of the other machines that won `peer_lag` ticks earlier."""
        then = tick - self.constants.peer_lag
        wins = [self.results[other][then] != LOSS for other in self.everyone if other != n]
        return sum(wins) / len(wins) if wins else 0.5

    def likelihood(self, n, hidden, tick, hot):
        """P(machine n's result at this tick | all earlier results), with the gaps as filled."""
        results = self.results[n]
        recent = results[tick - MAX_LAG : tick]
        return self.chances(n, hidden, tick, recent, hot, self.peers(n, tick))[results[tick]]

    def switches(self, hot):
        """The next hot state, with its probability."""
        return [(hot, 1 - self.constants.switch_rate), (-hot, self.constants.switch_rate)]

    # Step 1

    def guess_changes(self):
        """A start. Without it, a machine that changed could be stuck for long with a wrong rule."""
        flips = flip_ticks(self.constants, self.cutoff, 0)
        for n in self.everyone:
            self.redraw_machine(n, [(None, 0), (flips[len(flips) // 2], 0)])

    def redraw_changes(self):
        """Draw the condition and the changes, and the signs too, as a change reverses them."""
        c = self.constants
        sudden, gradual = flip_ticks(c, self.cutoff, 0), flip_ticks(c, self.cutoff, c.ramp)
        # A case is a prior, and the (flip, ramp) pairs from which each machine then picks its own.
        cases = [(1, [(None, 0)]), (1, [(flip, c.ramp) for flip in gradual])]  # stable, drift
        cases += [(1 / len(sudden), [(flip, 0)]) for flip in sudden]  # a shared change
        tables = [[self.weigh_changes(n, changes) for n in self.everyone] for _, changes in cases]
        logs = [
            log(prior) + sum(log_mean(own.values()) for own in table)
            for (prior, _), table in zip(cases, tables, strict=True)
        ]
        self.hidden = [self.draw(list(own), own.values()) for own in self.draw(tables, logs)]

    def weigh_changes(self, n, changes):
        """log P(machine n's spins), for each sign and change."""
        logs, ticks = {}, range(MAX_LAG, self.cutoff)
        for sign, (flip, ramp) in product(SIGNS, changes):
            hidden = self.hidden[n]._replace(sign=sign, flip=flip, ramp=ramp)
            logs[hidden] = sum(log(self.likelihood(n, hidden, t, self.hot[t])) for t in ticks)
        return logs

    # Step 2

    def redraw_machine(self, n, changes=None):
        """Draw its rule, signs, offset and unseen spins. Returns its forecast, summed over them."""
        now, options, logs, forecasts = self.hidden[n], [], [], []
        echoes = [self.echo(n, tick) for tick in range(self.cutoff)]
        for hidden, prior in self.priors(changes or [(now.flip, now.ramp)]):
            beliefs, log_likelihood = forward(*self.spin_chain(n, hidden, echoes))
            options.append(hidden)
            logs.append(log(prior) + log_likelihood)
            forecasts.append(self.next_payouts(n, hidden, beliefs[-1]))
        self.hidden[n] = self.draw(options, logs)
        path = draw_path(*self.spin_chain(n, self.hidden[n], echoes), self.random)
        self.results[n] = [recent[-1] for recent in path[1:]]
        return average(forecasts, from_logs(logs))

    def priors(self, changes):
        """Every rule, pair of signs, offset and change, weighted in proportion to its prior."""
        spread = self.constants.offset_spread
        density = max(1, spread / OFFSET_STEP)  # points to a standard deviation
        reach = ceil(3 * density) if spread else 0
        for (rule, share), step in product(self.constants.rules, range(-reach, reach + 1)):
            signs = list(product(SIGNS if rule.lags else [1], SIGNS if rule.size_lag else [1]))
            for (sign, size_sign), (flip, ramp) in product(signs, changes):
                hidden = Hidden(rule, sign, size_sign, spread * step / density, flip, ramp)
                yield hidden, share / len(signs) * exp(-((step / density) ** 2) / 2)

    def echo(self, n, tick):
        """For each result that this spin may have had, how well it explains the peers' spins."""
        spin, later = self.machines[n].spins[tick], tick + self.constants.peer_lag
        if spin != UNSEEN:
            return {min(spin, BIG): 1.0}
        echo = dict.fromkeys(RESULTS, 1.0)
        if MAX_LAG <= later < self.cutoff:
            for result, other in product(RESULTS, set(self.everyone) - {n}):
                self.results[n][tick] = result
                echo[result] *= self.likelihood(other, self.hidden[other], later, self.hot[later])
        return echo

    def spin_chain(self, n, hidden, echoes):
        """A machine as a Markov chain, whose state is the results that its rule can reach."""

        def moves(tick, recent):
            if tick < MAX_LAG:  # no rule acts yet: a gap is filled at the type's plain rates
                chances = self.chances(n, Hidden(Rule()), tick, recent, 0, 0.5)
            else:
                chances = self.chances(n, hidden, tick, recent, self.hot[tick], self.peers(n, tick))
            return [((*recent[1:], r), chances[r] * echo) for r, echo in echoes[tick].items()]

        return {(LOSS,) * max(1, hidden.rule.reach): 1.0}, moves, range(self.cutoff)

    def next_payouts(self, n, hidden, belief):
        """The win rule at the cutoff, averaged over the latest results and the next hot state."""
        rows, weights, peers = [], [], self.peers(n, self.cutoff)
        for (recent, p), (hot, q) in product(belief.items(), self.switches(self.hot[-1])):
            rows.append(self.chances(n, hidden, self.cutoff, recent, hot, peers))
            weights.append(p * q)
        loss, small, big = average(rows, weights)
        _, _, *bigs = self.constants.payout_weights[self.machines[n].kind]
        return [loss, small, *(big * share for share in shares(bigs))]

    # Step 3

    def redraw_hot(self):
        """Draw the hot state's path, given every machine's spins."""

        def explains(tick, hot):
            return prod(self.likelihood(n, self.hidden[n], tick, hot) for n in self.everyone)

        def moves(tick, before):
            return [(hot, chance * explains(tick, hot)) for hot, chance in self.switches(before)]

        path = draw_path({1: 0.5, -1: 0.5}, moves, range(MAX_LAG, self.cutoff), self.random)
        self.hot[MAX_LAG - 1 :] = path

    def draw(self, options, logs):
        return self.random.choices(options, from_logs(logs))[0]


# Hidden Markov chains. `moves(tick, state)` lists each next state, with
# P(that state, and what was seen at the tick | state).


def forward(start, moves, ticks):
    """P(state | what was seen so far) at the start and after each tick, and log P(all seen)."""
    beliefs, log_likelihood = [start], 0.0
    for tick in ticks:
        joint = defaultdict(float)
        for state, probability in beliefs[-1].items():
            for after, chance in moves(tick, state):
                joint[after] += probability * chance
        total = sum(joint.values())
        beliefs.append({state: weight / total for state, weight in joint.items()})
        log_likelihood += log(total)
    return beliefs, log_likelihood


def draw_path(start, moves, ticks, random):
    """One path given all that was seen: draw its last state, then each earlier one in turn."""
    *earlier, last = forward(start, moves, ticks)[0]
    path = random.choices(list(last), list(last.values()))
    for tick, belief in zip(reversed(ticks), reversed(earlier), strict=True):
        weights = [p * dict(moves(tick, state)).get(path[0], 0) for state, p in belief.items()]
        path = random.choices(list(belief), weights) + path
    return path


def shares(weights):
    total = sum(weights)
    return [weight / total for weight in weights]


def average(rows, weights):
    weighted = [[p * value for value in row] for row, p in zip(rows, shares(weights), strict=True)]
    return [sum(column) for column in zip(*weighted, strict=True)]


def from_logs(logs):
    """Weights in proportion to e^log, scaled so that they do not underflow."""
    top = max(logs)
    return [exp(each - top) for each in logs]


def log_mean(logs):
    return max(logs) + log(sum(from_logs(logs)) / len(logs))

"""Each twist adds to the logit what its description says, at every tick."""

from collections import Counter
from itertools import pairwise
from math import pi, sin
from typing import NamedTuple

import pytest

from bench.seen import SEEN
from model.episode import PAYOUTS
from model.simulate.play import Simulated, simulate_episode
from model.simulate.reel import Reel
from model.simulate.worlds import ADAPTATION, TWISTS

BY_TYPE = {"steady": 3.2, "balanced": 1.2, "jackpot": 2.2}


class Spin(NamedTuple):
    """The pieces of the win rule, for one machine and tick of a complete history."""

    simulated: Simulated
    index: int
    tick: int

    @property
    def machine(self):
        return self.simulated.episode.machines[self.index]

    @property
    def truth(self):
        return self.simulated.truths[self.index]

    def payout(self, lag):
        return PAYOUTS[self.machine.spins[self.tick - lag]]

    def won(self, lag):
        return 1 if self.payout(lag) else -1

    def peers(self, lag):
        return (
            sum(self._replace(index=n).won(lag) > 0 for n in range(8) if n != self.index) / 7 - 0.5
        )

    def x(self, rule):
        return self.won(rule.lags[0]) * self.won(rule.lags[1])

    def done(self, lasting=1000):
        if self.truth.flip is None:
            return 0
        drifts = self.simulated.condition == "drift"
        age = self.tick - (self.truth.flip - 12 * drifts)
        return (min(1, age / 24) if drifts else 1) if 0 <= age < lasting else 0

    def z(self, k=2.4, m=None):
        rule = (
            k
            * self.truth.sign
            * self.x(self.truth.rule)
            * (1 - 2 * self.done() if m is None else m)
        )
        return rule + 0.35 * self.machine.signal + 0.6 * self.peers(3)


DRIVES = {
    "seasons": lambda s: s.z() + 0.9 * sin(2 * pi * s.tick / 17 + 1),
    "echo": lambda s: s.z() - 0.7 * s.won(5),
    "pity": lambda s: s.z() + 0.25 * [*(s.won(lag) for lag in range(1, 9)), 1].index(1),
    "cooldown": lambda s: s.z() - 2 * (s.payout(2) >= 5),
    "two-crowds": lambda s: s.z() - 2.5 * s.peers(7),
    "by-type": lambda s: s.z(BY_TYPE[s.machine.kind]),
    "by-signal": lambda s: s.z(2 + 1.1 * s.machine.signal),
    "several": lambda s: (
        s.z(BY_TYPE[s.machine.kind]) + 0.6 * sin(2 * pi * s.tick / 9) + 0.5 * s.won(7)
    ),
    "partner": lambda s: s.z() + 0.9 * s._replace(index=s.truth.partner).won(2),
    "far": lambda s: s.z(),
    "contagion": lambda s: s.z(0.8) - 0.6 * s.peers(3) + 4 * s.peers(1),
    "partial": lambda s: s.z(m=1 - 1.3 * s.done()),
    "fades": lambda s: s.z(m=1 - s.done()),
    "flips-back": lambda s: s.z(m=1 - 2 * s.done(lasting=45)),
    "restless": lambda s: s.z(2.4 * s.truth.random_signs[s.tick]),
    "new-rule": lambda s: (
        s.z(m=1 - s.done()) - 2.4 * s.done() * s.truth.later_sign * s.x(s.truth.later_rule)
    ),
    "uneven": lambda s: s.z(s.truth.strength),
}


@pytest.mark.parametrize("name", TWISTS)
def test_the_logit_at_every_tick(name):
    for number in (0, 2, 3):
        simulated = simulate_episode(TWISTS[name], "train", 1, number)
        ticks = range(16, simulated.episode.cutoff + 1)
        for index in (0, 4, 7):
            expected = [DRIVES[name](Spin(simulated, index, tick)) for tick in ticks]
            assert simulated.truths[index].drives[16:] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("twisted", SEEN.values())
def test_a_subclass_of_reel_plays_its_own_twist(twisted):
    class Undone(twisted):  # the same random draws, under the plain win rule
        drive, tilt, rule_term, progress = Reel.drive, Reel.tilt, Reel.rule_term, Reel.progress

    own, plain = (simulate_episode(ADAPTATION, "train", 1, 3, reel) for reel in (twisted, Undone))
    assert own.hot == plain.hot
    assert own.episode != plain.episode


def truths_of(name, machines=8):
    world = TWISTS[name]._replace(cutoffs=(60, 60), machines=machines)
    return [t for n in range(40) for t in simulate_episode(world, "train", 1, n).truths]


def test_a_partner_is_any_other_machine():
    pairs = {(n % 3, t.partner) for n, t in enumerate(truths_of("partner", machines=3))}
    assert pairs == {(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)}
    assert {t.partner for t in truths_of("partner", machines=1)} == {None}


def test_a_new_rule_is_another_one_with_any_sign():
    truths = truths_of("new-rule")
    assert all(t.later_rule != t.rule for t in truths)
    assert len({(t.rule, t.later_rule, t.sign, t.later_sign) for t in truths}) == 3 * 2 * 2 * 2


def test_uneven_strengths_fill_their_range():
    bands = Counter((t.strength - 1) // 0.65 for t in truths_of("uneven"))
    assert bands == pytest.approx(dict.fromkeys(range(4), 80), abs=25)


def test_random_flips_come_at_their_rate():
    paths = [t.random_signs for t in truths_of("restless")]
    flips = sum(a != b for path in paths for a, b in pairwise(path))
    assert flips == pytest.approx(len(paths) * 60 / 110, rel=0.2)

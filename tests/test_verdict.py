"""The verdict on the joint model: quiet where it is true, and pointing at the twist where not."""

from functools import cache
from math import fsum, sin, tau
from random import Random

import pytest
from commands import ROOT

from bench.seen import SEEN
from model import fit, read_params
from model.diagnostics.clue import DECISIVE, SYMPTOM, Clue, dispersion, findings
from model.diagnostics.situations import situations
from model.diagnostics.soaked import soaked_clues
from model.diagnostics.together import together
from model.diagnostics.verdict import examine
from model.episode import PAYOUTS, UNSEEN, Episode, Machine
from model.fast.bits import below
from model.fast.rows import FINE, joined, row, steps_of, sums_over
from model.fitting.e_step import e_step
from model.mechanism import Effect
from model.simulate.play import stream_split
from model.simulate.reel import Reel
from model.simulate.worlds import MAIN_RULES, TWISTS, WORLDS, EpisodeCounts
from model.support.workers import SERIAL

SHIPPED = read_params(ROOT / "params.json").state


def played(world=WORLDS["main"], episodes=8, seed=5, reel=Reel, **constants):
    world = world._replace(
        episodes=EpisodeCounts(episodes), mechanism=world.mechanism._replace(**constants)
    )
    return [each.episode for each in stream_split(world, "train", seed, reel)]


plain = cache(lambda: played(episodes=12))


def first_finding(episodes, mechanism=SHIPPED):
    verdict = examine(mechanism, episodes, SERIAL)
    assert verdict.verdict == "misfit"
    return verdict.findings[0]


@pytest.mark.parametrize("seed", range(4))
def test_true_parameters_fit(seed):
    assert examine(SHIPPED, played(seed=seed), SERIAL) == ("fits", ())


def test_true_parameters_fit_histories_with_gaps():
    uniform = Random(1).random

    def with_gaps(machine):
        return machine._replace(
            spins=bytes(s if uniform() > 0.35 else UNSEEN for s in machine.spins)
        )

    scattered = [
        e._replace(machines=tuple(map(with_gaps, e.machines))) for e in played(episodes=32)
    ]
    short = [episode for episode in played(episodes=64, seed=6) if episode.is_short()]
    for episodes in (scattered, short):
        assert examine(SHIPPED, episodes, SERIAL) == ("fits", ())


@pytest.mark.parametrize(
    ("world", "constants"), [("solo", {}), ("main", {"offset_spread": 0.7, "offset_memory": 100.0})]
)
def test_hidden_terms_that_are_true_fit(world, constants):
    episodes = played(WORLDS[world], 96 // WORLDS[world].machines, **constants)
    assert examine(SHIPPED._replace(**constants), episodes, SERIAL) == ("fits", ())


def test_a_fit_stores_its_verdict():
    assert fit(plain()).verdict == ("fits", ())


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("seasons", "a cycle of 17 ticks"),
        ("echo", "own win at lag 5"),
        ("pity", "losses"),
        ("cooldown", "payout of 5 or more at lag 2"),
        ("two-crowds", "peers that won at lag 7"),
        ("by-type", "type"),
        ("by-signal", "signal"),
        ("partner", "partner's win at lag 2"),
        ("partial", "change"),
        ("flips-back", "change"),
        ("restless", "change"),
        ("new-rule", "change"),
        ("uneven", "strength"),
    ],
)
def test_the_first_finding_points_at_the_twist(name, words):
    assert words in first_finding(played(TWISTS[name], rules=MAIN_RULES)).words


@pytest.mark.parametrize(
    ("name", "lags"), [("adaptation", "(1,4), (2,6), (3,8)"), ("far", "(2,11), (3,14), (5,9)")]
)
def test_machines_that_no_rule_explains_have_their_lags_named(name, lags):
    finding = first_finding(played(WORLDS[name], 4))
    assert finding.words.endswith(f"seem to follow the lags {lags}")
    assert finding.points > 20


def test_a_crowd_that_drowns_the_rules_is_not_taken_for_new_rules():
    said = " ".join(
        f.words for f in examine(SHIPPED, played(TWISTS["contagion"], 16), SERIAL).findings
    )
    assert "peers that won at lag 1" in said
    assert "seem to follow" not in said


def test_stuck_machines_are_counted_and_given_no_rule():
    def stuck(episode):
        broken = episode.machines[0]._replace(spins=bytes([PAYOUTS.index(20)]) * episode.cutoff)
        return episode._replace(machines=(broken, *episode.machines[1:]))

    finding = first_finding([stuck(each) for each in plain() if not each.is_short()])
    assert finding.words == "9 of the 72 machines tested follow none of the model's rules"


def twisted(part, extra):
    """Machines with `extra(reel, tick)` added to one part of the win rule."""

    def method(reel, tick):
        return getattr(Reel, part)(reel, tick) + extra(reel, tick)

    return type("Twisted", (Reel,), {part: method})


def own(reel):
    """A number from 0 to 1 for each machine."""
    return Random(reel.offsets[0]).random()


def shock(reel, tick):
    return Random(reel.floor.reels[0].offsets[0] + tick).gauss(0, 0.8)


def peer_paid_5(reel, tick):
    return any(PAYOUTS[each.outcomes[tick]] >= 5 for each in reel.floor.reels if each is not reel)


def late(reel, tick):
    return -0.8 * Reel.rule_term(reel, tick) * (tick > reel.floor.ticks.stop - 9)


UNFORESEEN = {
    "pays 2 or more differs by signal": ("tilt", lambda r, t: 0.8 * r.signal),
    "pays 2 or more differs by machine": ("tilt", lambda r, t: 0.8 if own(r) < 0.5 else -0.8),
    "pays 2 or more follows a cycle of 13 ticks": ("tilt", lambda r, t: sin(t * tau / 13)),
    "when any machine paid 5 or more at lag 2": (
        "drive",
        lambda r, t: 1.4 * peer_paid_5(r, t - 2) - 0.6,
    ),
    "the size tilt shifts after a change": (
        "tilt",
        lambda r, t: -2 * r.progress(t) * Reel.tilt(r, t),
    ),
    "strength is higher than the model expects after a win at lag 6": (
        "rule_term",
        lambda r, t: 0.4 * r.won(t - 6) * Reel.rule_term(r, t),
    ),
    "own luck at lag 2 differed from its peers' at lag 1": (
        "drive",
        lambda r, t: 4 * r.won(t - 2) * (r.peers(t - 1) + 0.07),
    ),
    "after a win at lag 20": ("drive", lambda r, t: 0.6 * bool(r.outcomes.get(t - 20)) * 2 - 0.6),
    "a cycle of about 11": ("drive", lambda r, t: sin(tau * (t / 11 + own(r)))),
    "together, on the same tick": ("drive", shock),
    "pays 2 or more shifts after a win at some lag": (
        "tilt",
        lambda r, t: 0.9 * r.won(t - 1 - int(8 * own(r))) * r.sign,
    ),
    "unusually many or few peers won at lag 1": (
        "drive",
        lambda r, t: 2 * (abs(r.peers(t - 1)) > 0.3),
    ),
    "in the last 16 ticks": ("rule_term", late),
}


@pytest.mark.parametrize("words", UNFORESEEN)
def test_a_twist_that_no_term_covers_is_named(words):
    assert words in first_finding(played(reel=twisted(*UNFORESEEN[words]))).words


def test_a_twist_that_goes_by_rank_is_named():
    assert "paid most of its episode" in first_finding(played(reel=SEEN["champion"])).words


WANDERING = {"offset_spread": 0.7, "offset_memory": 100.0}
PARTNERED = {"effects": (*SHIPPED.effects, Effect("partner", 2, (0.4,)))}


@pytest.mark.parametrize(
    ("name", "fitted", "words"),
    [
        ("ageing", WANDERING, "a steady trend"),
        ("moody", WANDERING, "while the episode is hot"),
        ("jump", WANDERING, "after a change"),
        ("rivalry", PARTNERED, "at lag 2 the other way"),
        ("outliers", {"offset_spread": 0.7}, "offsets are not normal"),
        ("episodeoffset", {"offset_spread": 0.7}, "a win differs by episode"),
        ("episodestrength", {"strength_spread": 0.26}, "strength differs by episode"),
        ("episodetrend", {"hot_effect": 0.5, "switch_rate": 0.01}, "drifts for a whole episode"),
        ("episodecycle", {"hot_effect": 0.65, "switch_rate": 0.12}, "may differ by episode"),
    ],
)
def test_a_twist_shows_though_a_fit_would_soak_it_up(name, fitted, words):
    episodes = played(episodes=32, reel=SEEN[name])
    statistics = e_step(mechanism := SHIPPED._replace(**fitted), episodes, SERIAL)
    cases = [*zip(episodes, statistics.residuals, strict=True)]
    clues = [*soaked_clues(mechanism, cases, 45_000), *together(cases, 45_000)]
    assert any(words in each.words and each.evidence > DECISIVE for each in clues)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"strength": 1.7}, "the rules' strength is higher"),
        ({"size_tilt": 1.3}, "the size tilt is lower"),
        ({"effects": ()}, "signal"),
    ],
)
def test_a_constant_that_is_off_is_named(change, words):
    assert words in first_finding(plain(), SHIPPED._replace(**change)).words


def test_a_hidden_constant_that_is_off_is_named():
    verdict = examine(SHIPPED, played(episodes=12, offset_spread=0.8), SERIAL)
    assert "the offset spread is higher than the model's" in [f.words for f in verdict.findings]


def test_a_wrong_payout_table_is_named():
    weights = {
        kind: (b0, b1, b5, b2, b20)
        for kind, (b0, b1, b2, b5, b20) in SHIPPED.payout_weights.items()
    }
    assert (
        "size of a big win"
        in first_finding(plain(), SHIPPED._replace(payout_weights=weights)).words
    )


def test_the_points_at_stake_are_about_what_a_twist_costs():
    """Pinned parameters lose 2 points to this cycle, in `bench.twists`' way of scoring."""
    assert 1.2 < first_finding(played(TWISTS["seasons"], 12, rules=MAIN_RULES)).points < 2.8


def test_the_order_of_the_episodes_and_their_copies_change_nothing():
    episodes = played(TWISTS["echo"], 4, rules=MAIN_RULES)
    assert examine(SHIPPED, episodes, SERIAL) == examine(SHIPPED, episodes[::-1] * 3, SERIAL)


@pytest.mark.parametrize("spins", [b"", bytes(3), bytes([UNSEEN]) * 50, bytes([0, 1, 0, 2]) * 4])
def test_a_few_spins_are_too_little_data(spins):
    episode = Episode("e", len(spins), (Machine("q", "m", "steady", 0, spins),))
    assert examine(SHIPPED, [episode], SERIAL) == ("too_little_data", ())


def test_a_finding_must_be_both_significant_and_material():
    real = Clue("a", "real", "", evidence=20, gain=0.002)
    others = [real._replace(check="b", evidence=10), real._replace(check="c", gain=0.0006)]
    assert [each.words for each in findings([*others, real], 0.2)] == ["real"]


def test_a_cause_comes_before_a_costlier_symptom():
    cause, symptom = Clue("a", "cause", "", 20, 0.002), Clue("b", "symptom", "", 20, 0.02, SYMPTOM)
    assert [each.words for each in findings([symptom, cause], 0.2)] == ["cause", "symptom"]


def test_dispersion_is_quiet_on_noise_and_measures_effects_of_either_sign():
    normal, informations = Random(1).gauss, [20.0, 40.0] * 200

    def test(effect):
        return dispersion(
            [normal(i * normal(0, effect), i**0.5) for i in informations], informations
        )

    assert max(test(0)[0] for _ in range(50)) < 6
    assert test(0.3)[1] == pytest.approx(0.3**2 * fsum(informations) / 2, rel=0.25)


def test_sums_of_rows_agree_with_plain_ones():
    random, ticks = Random(2), range(1100)  # more than are tabled at once
    numbers = [[random.uniform(-3, 3) * (tick % 5 > 0) for _ in range(3)] for tick in ticks]
    sets = [random.getrandbits(1200) for _ in range(4)]
    sums = joined(sums_over(sets, [*map(row, numbers)]), 3)
    expected = [fsum(numbers[t][n] for t in ticks if s >> t & 1) for s in sets for n in range(3)]
    assert [n / FINE for n in steps_of(sums, 12)] == pytest.approx(expected, abs=0.01)


def test_no_situation_depends_on_the_spin_that_it_tests():
    episode = plain()[0]
    found = e_step(SHIPPED, [episode], SERIAL).residuals[0][:1]
    machine, (before,) = episode.machines[0], situations(SHIPPED, episode, found)
    for tick in range(60, 70):
        spins = machine.spins[:tick] + bytes(4 - min(s, 4) for s in machine.spins[tick:])
        other = episode._replace(machines=(machine._replace(spins=spins), *episode.machines[1:]))
        (after,) = situations(SHIPPED, other, found)
        assert after != before
        assert not any(
            (a ^ b) & below(tick + 1) for (_, a), (_, b) in zip(after, before, strict=True)
        )

"""The report's figures, and what the page says."""

import json
import re
import shutil
from math import fsum, log

import pytest
from report_pages import CHAIN, SEVERAL, TINY, TRUE_PARAMS, Page, report, shared_report, twisted

from bench.truth import true_mechanism
from model.api import diagnose, fit
from model.contest.answers import query_error, read_answers
from model.contest.kit import read_kit
from model.contest.score import score
from model.contest.submission import submission_text
from model.diagnosis import Diagnosis
from model.episode import UNSEEN
from model.fast.columns import column
from model.findings import Estimate, Finding, Findings, JointFindings, PairEvidence, RuleEvidence
from model.inference.posterior import posterior
from model.mechanism import Changes, Effect, RuleShare
from model.methods.registry import BASELINES, JOINT, METHOD_NAMES, REFERENCE, method
from model.params import Origin, Params
from model.prediction import predict
from model.report.changes import changes, changes_card, novel_rules
from model.report.charts import axis
from model.report.episodes import episode_data
from model.report.fitting import trace_card
from model.report.rules import diagram, pair_map
from model.report.scores import Bin, calibration
from model.report.summary import headline, origin
from model.report.text import capitalised
from model.report.trust import verdict_lines
from model.report.world import world_cards
from model.rule import parity
from model.simulate.kit import write_kit
from model.simulate.worlds import WORLDS, EpisodeCounts
from model.support.workers import HANDFUL, Workers
from model.win_rule import TERMS, Search, Term

MAIN = TRUE_PARAMS.state
FITTING = Diagnosis("fits", (), JOINT, 1, 1, ())


def replace(record, **changes):
    return type(record)(**vars(record) | changes)


@pytest.fixture(scope="module")
def validation(small_kit):
    html, prediction = shared_report(small_kit, "validation")
    return Page(html), prediction, read_answers(read_kit(small_kit))


@pytest.fixture(scope="module")
def tiny_kit(tmp_path_factory):
    return write_kit(tmp_path_factory.mktemp("tiny"), TINY, 3)


def machines(page):
    return [machine for episode in page.data["episodes"] for machine in episode["machines"]]


def test_rows_are_the_submissions(small_kit, validation):
    page, plain = (
        validation[0],
        predict(read_kit(small_kit), "validation", TRUE_PARAMS, refit=False),
    )
    rows = submission_text(plain.forecasts).splitlines()[1:]
    assert sorted(machine["row"] for machine in machines(page)) == rows


def test_spins_keep_their_ticks_and_gaps(validation):
    page, prediction, _ = validation
    spins = {m.query_id: list(m.spins) for e in prediction.episodes for m in e.machines}
    shown = {m["row"].split(",")[0]: m["spins"] for m in machines(page)}
    assert {q: [UNSEEN if c == "." else int(c) for c in s] for q, s in shown.items()} == spins
    assert any("." in each for each in shown.values())


def test_terms_add_up_to_the_forecast_and_explain_nearly_all_of_it(validation):
    found = machines(validation[0])
    for machine in found:
        loss, terms = float(machine["row"].split(",")[1]), machine["terms"]
        assert fsum(terms.values()) == pytest.approx(log((1 - loss) / loss), abs=5e-4)
        assert terms["signal"] == MAIN.effects[0].size * machine["signal"]
    sure = [m["terms"] for m in found if "." not in m["spins"]]
    assert max(abs(terms["uncertainty"]) for terms in sure) < 0.25  # so no term hides in it
    assert {round(abs(terms["rule"]), 1) for terms in sure} == {MAIN.strength}


def test_episodes_show_the_posterior_and_so_the_hidden_truth(small_splits):
    for simulated in small_splits["validation"]:
        episode = simulated.episode
        found = posterior(episode, MAIN)
        data = episode_data(episode, [m.forecast for m in found.machines], [], found, MAIN)
        assert data["hot"] == pytest.approx([100 * p for p in found.hot], abs=0.5)
        assert list(data["conditions"].values()) == pytest.approx(found.conditions, abs=1e-4)
        if simulated.condition == "short_history":
            continue
        assert data["conditions"][simulated.condition] > 0.5
        shown = {machine["id"]: machine for machine in data["machines"]}
        for machine, truth in zip(episode.machines, simulated.truths, strict=True):
            own = shown[machine.machine_id]
            (place, sign, _), flip = own["rules"][0], own["change"]
            assert (MAIN.rules[place].rule, sign) == (
                truth.rule,
                truth.sign * (1 if simulated.condition == "stable" else -1),
            )
            assert (flip["chance"] > 0.5) == (simulated.condition != "stable")
            if flip["chance"] > 0.5:
                assert abs(max(flip["ticks"], key=lambda at: at[1])[0] - truth.flip) <= MAIN.ramp


def test_the_score_stands_beside_each_baselines_own(small_kit, validation):
    page, prediction, answers = validation
    for name in (JOINT, *BASELINES):
        if name != JOINT:
            prediction = predict(read_kit(small_kit), "validation", None, method=name)
        result = score(answers, prediction.forecasts)
        label = f"{name} (the reference)" if name == REFERENCE else name
        stable = result.by_condition["stable"].loss_ratio
        assert (
            f" {label} {result.technical_points:.3f} {result.mean_loss_ratio:.4f} "
            f"{60 / (1 + stable):.3f} {stable:.4f}"
        ) in page.text


def test_the_worst_queries_come_in_order_and_link_to_their_episodes(validation):
    page, prediction, answers = validation
    errors = {q: query_error(prediction.forecasts[q], a.truth) for q, a in answers.queries.items()}
    worst = sorted(errors, key=errors.get, reverse=True)[:10]
    links = [a["href"] for _, a in page.elements if a.get("href", "").startswith("#episode=")]
    assert links == [f"#episode={answers.queries[q].episode_id}&query={q}" for q in worst]


def test_calibration_on_a_case_worked_by_hand(validation):
    answers = validation[2]
    answer = next(iter(answers.queries.values()))
    cases = {"a": (0.02, 0), "b": (0.08, 3), "c": (1.0, 1)}
    queries = {key: answer._replace(outcome=outcome) for key, (_, outcome) in cases.items()}
    forecasts = {key: (1 - win, win, 0, 0, 0) for key, (win, _) in cases.items()}
    bins = calibration(replace(answers, queries=queries), forecasts)
    assert bins == [pytest.approx((0.05, 2, 0.05, 0.5)), (0.95, 1, 1.0, 1.0)]
    assert Bin(0.5, 10, 0.5, 0.8).interval() == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_a_split_without_answers_shows_the_backtest_and_the_score_on_validation(
    small_kit, validation
):
    html, prediction = shared_report(small_kit, "test")
    page, result = Page(html), score(validation[2], validation[1].forecasts)
    assert f"Overall {result.technical_points:.2f} {result.mean_loss_ratio:.1%}" in page.text
    for name, _, *losses in diagnose(prediction.episodes, TRUE_PARAMS).backtest:
        assert " ".join([name, *[f"{loss:.3f}" for loss in losses]]) in page.text
    assert "Beside the baselines" not in page.text
    assert all("terms" in machine and "truth" not in machine for machine in machines(page))


def test_a_damaged_validation_split_only_loses_its_score(tiny_kit, tmp_path):
    kit = shutil.copytree(tiny_kit, tmp_path / "public")
    (kit / "validation" / "targets.csv").write_text("query_id\n")
    text = Page(report(kit, "test")[0]).text
    assert re.search("cannot be scored: .*targets.csv", text)
    assert "Backtest" in text


def test_only_a_model_that_fits_states_its_rules(validation, adaptation_kit):
    assert "Three hidden rules drive these slot machines. Fits " in validation[0].text
    assert "What the model misses" not in validation[0].text
    html, prediction = shared_report(adaptation_kit, "test")
    text, findings = Page(html).text, prediction.diagnosis.findings
    assert "hidden rules drive" not in text
    assert " Misfit " in text
    assert "its own account, and may be wrong" in text
    assert findings
    assert all(capitalised(each.words) in text and each.advice in text for each in findings)


@pytest.mark.parametrize(("points", "words"), [(0.4, "only in part"), (25, "does not explain")])
def test_a_misfits_cost_sets_the_headlines_tone(points, words):
    findings = Finding("scan", "", 0.1, ""), Finding("scan", "", points, "")
    misfit = replace(FITTING, verdict="misfit", findings=findings)
    assert words in headline(TRUE_PARAMS, None, misfit)
    assert f"about {points} points in 60" in verdict_lines(misfit, [])


def test_a_fit_on_a_few_spins_announces_nothing(tmp_path):
    world = WORLDS["adaptation"]._replace(episodes=EpisodeCounts(1, 1, 0), cutoffs=(45, 45))
    text = Page(report(write_kit(tmp_path, world, 3), refit=True)[0]).text
    assert re.search("slot machines.*[.] (Too little data|Misfit) ", text)
    assert "rules have changed" not in text
    assert "Too few spins" in headline(
        TRUE_PARAMS, None, replace(FITTING, verdict="too_little_data")
    )


def test_every_declared_term_is_drawn_and_so_is_a_new_one(tmp_path, monkeypatch):
    def even(view, _):
        return [column(1 - tick % 2 for tick in range(view.cutoff + 1))]

    monkeypatch.setitem(TERMS, "even_tick", Term("even_tick", "ω", "an even tick", even))
    settings = {Search.LAGS: 4, Search.PERIODS: 17.0, Search.TYPES: "steady"}
    effects = [
        Effect.absent(name, settings.get(term.settings) or term.settings[0])
        for name, term in TERMS.items()
        if name != "signal"
    ]
    effects = [e._replace(coefficients=(0.25, *e.coefficients[1:])) for e in effects]
    page = Page(twisted(tmp_path, "main", effects, {"cutoffs": (60, 60), "machines": 3}))
    changed = Page(changes_card(TRUE_PARAMS, fitted({}, effects=tuple(effects)))).text
    for effect in effects:
        words, (label, *_) = capitalised(effect.words), page.data["parts"][effect.name].values()
        assert f"+ 0.25 {label} {effect.words}" in page.text
        assert f"{words} {effect.declaration.symbol} 0.25" in page.text
        assert f"{words} absent 0.25" in changed
        shown = {effect.name in machine["terms"] for machine in machines(page)}
        assert shown == {not effect.declaration.scales_rule}
    assert {machine["terms"]["even_tick"] for machine in machines(page)} == {0.25}


def test_the_map_of_pairs_says_when_a_rule_lies_beyond_it():
    pairs = [PairEvidence((1, 3), 50.0)]
    for lags in ((1, 3), (2, 11)):
        text = Page(pair_map(pairs, [RuleEvidence(parity(*lags), 90.0)])).text
        assert ("not on the map" in text) == (lags != (1, 3))


def test_a_constant_at_its_bound_is_no_estimate():
    params = fitted({"strength": 0.097}, strength=8.0)
    assert "K 8.00 ± 0.19" in Page(world_cards(params, [])).text
    joint = params.findings.joint._replace(estimates=(Estimate("strength", 8, 0.097, 9, True),))
    text = Page(world_cards(params._replace(findings=Findings(1, 1, joint)), [])).text
    assert "K 8.00 or beyond The" in text
    assert "marks no estimate" in text


def test_a_change_to_another_level_is_put_in_words():
    used = fitted({"level_after": 0.02}, level_after=-0.3)
    text = Page(world_cards(used, [])).text
    assert "Rules weaken to 30% and reverse" in text
    assert "Level after a change −0.3 ± 0.04" in text
    clear = [change[:3] for change in changes(TRUE_PARAMS, used) if change.clear]
    assert clear == [("Level after a change", "−1", "−0.3")]


def test_uneven_strengths_show_only_where_there_are_some():
    even, uneven = (Page(world_cards(fitted({}, strength_spread=s), [])).text for s in (0.0, 0.3))
    assert "Spread of the rule strength, as a share 0.3" in uneven
    assert "Spread of the rule strength" not in even


def test_a_chain_shows_its_jumps_and_strengths_and_nothing_of_the_flip():
    used = fitted({}, chain=CHAIN, strength=2.0)
    text = Page(world_cards(used, [])).text
    assert "once in 50 ticks in the busiest part of its history, and once in 100 in" in text
    assert "Reverses the rule 60% Gives it a new strength 10% Brings a new rule 30%" in text
    assert "1.4 28% 2.0 50% 2.7 20%" in text
    assert "33% stable, 67% changing" in text
    assert not re.search("ramp|level after|drift", text.lower())
    assert [c.what for c in changes(TRUE_PARAMS, used) if c.clear] == ["What a change does"]


def test_a_period_that_is_found_again_is_not_new():
    stored = fitted({}, effects=SEVERAL)
    again, other = (
        fitted({}, effects=(SEVERAL[0]._replace(setting=period), *SEVERAL[1:]))
        for period in (9.01, 17.0)
    )
    assert changes(stored, again) == []
    assert headline(other, stored, FITTING) == "The rules hold, but one effect is new."


def test_when_a_rival_wins_the_joint_models_finds_still_show(small_kit):
    joint = JointFindings((), (), (), 0, (), True, words=("a cycle of 17 ticks",))
    episodes = read_kit(small_kit).episodes("test")
    params = fit(episodes, "pooled")._replace(findings=Findings(1, 1, joint))
    assert re.search("joint model found .* a cycle of 17", Page(world_cards(params, episodes)).text)


@pytest.mark.parametrize("name", METHOD_NAMES[1:])
def test_other_methods_show_what_they_have(tiny_kit, name):
    html, prediction = report(tiny_kit, method=name, refit=True)
    page = Page(html)
    assert all(line in page.text for line in method(name).describe(prediction.params.state))
    assert f"the {name} method" in page.text
    assert "What changed" not in page.text
    assert "Methods compared" not in page.text
    assert all("truth" in machine and "terms" not in machine for machine in machines(page))


def test_a_refit_shows_its_findings_and_what_changed(adaptation_kit):
    html, prediction = shared_report(adaptation_kit, refit=True)
    text, findings = Page(html).text, prediction.params.findings
    gone, _, new = text.partition(" Gone ")[2].partition(" New ")
    assert "three are new" in text
    assert all(f"Lags ({pair})" in gone for pair in ("1,3", "2,5", "4,7"))
    assert all(f"Lags ({pair})" in new for pair in ("1,4", "2,6", "3,8"))
    assert (html.count('class="heat'), html.count(' kept" style')) == (28, 3)
    strength = findings.joint.estimates[0]
    assert f"K {strength.value:.2f} ± {2 * strength.error:.2f}" in text
    assert all(
        f"{s.method} {1000 * s.lead:+z.1f}".replace("-", "−") in text for s in findings.comparison
    )


def test_only_changes_beyond_the_noise_are_clear():
    estimates = Estimate("strength", 0, 0.02), Estimate("hot_effect", 0, 0.02)
    findings = Findings(100, 1, JointFindings((), (), estimates, 0, (), True))
    signal, peers = MAIN.effects
    state = MAIN._replace(
        strength=2.0,
        hot_effect=0.37,
        effects=(signal, peers._replace(setting=5)),
        flip_range=(0.2, 0.4),
    )
    found = changes(TRUE_PARAMS, Params(JOINT, state, "", findings))
    assert {(change.refitted, change.clear) for change in found} == {
        ("2.00", True),
        ("0.37", False),
        ("absent", True),
        (f"{peers.size:.2f}", True),
        ("0.20 to 0.40", True),
    }
    assert changes(TRUE_PARAMS, TRUE_PARAMS) == []


def fitted(errors, **constants):
    estimates = tuple(Estimate(name, 0, error) for name, error in errors.items())
    findings = Findings(100, 1, JointFindings((), (), estimates, 0, (), True))
    return Params(JOINT, MAIN._replace(**constants), "", findings)


@pytest.mark.parametrize(
    ("name", "value", "error", "clear"),
    [
        ("ramp", 62, None, True),
        ("ramp", 24, None, True),
        ("ramp", 19, None, False),
        ("switch_rate", 0.0129, 0.0017, False),  # the worst of twelve fits of a true 0.02
        ("switch_rate", 0.005, 0.001, True),
        ("switch_rate", 0.1, 0.025, True),
    ],
)
def test_time_scales_move_by_factors(name, value, error, clear):
    before = {"ramp": 16, "switch_rate": 0.02}
    stored, used = fitted({}, **before), fitted({name: error}, **before | {name: value})
    assert [change.clear for change in changes(stored, used)] == [clear]
    text = Page(changes_card(stored, used)).text
    assert "The rules are unchanged." in text
    assert ("No constant clearly moved" in text) != clear


def test_shares_of_a_few_episodes_are_noise():
    used = fitted({}, changes=Changes(0.6, 0.2, 0.2))
    few = used._replace(findings=used.findings._replace(episodes=4))
    assert [c.clear for params in (used, few) for c in changes(TRUE_PARAMS, params)] == [
        True,
        False,
    ]


def test_the_constants_of_an_absent_term_are_not_compared():
    found = changes(TRUE_PARAMS, fitted({}, hot_effect=0.0, switch_rate=0.5))
    assert [(change.what, change.clear) for change in found] == [("Hot/cold effect", True)]


def test_a_rule_that_is_only_lost_makes_the_headline():
    used = fitted({}, rules=MAIN.rules[:2])
    assert headline(used, TRUE_PARAMS, FITTING) == "The rules have changed: one is gone."
    assert "unchanged" not in changes_card(TRUE_PARAMS, used)


def test_a_rule_is_novel_only_if_neither_sign_was_known():
    moved = true_mechanism(WORLDS["one-moved"])
    negated = moved._replace(rules=tuple(RuleShare(rule.negated()) for rule, _ in moved.rules))
    assert [r.lags for r in novel_rules(Params(JOINT, negated, ""), TRUE_PARAMS)] == [(3, 8)]


@pytest.mark.parametrize("rule", [parity(1, 8), parity(3, 9), parity(2, 15, 16, size_lag=11)])
def test_a_diagram_fits_every_spin_that_its_rule_reaches(rule):
    page = Page(diagram(rule))
    boxes = [(int(a["x"]), int(a["width"])) for tag, a in page.elements if tag == "rect"]
    edges = [0, *[edge for x, width in boxes for edge in (x, x + width)], 288]
    assert edges == sorted(set(edges))
    assert len(boxes) == rule.reach + 1
    assert set(map(str, rule.inputs)) <= set(page.words)


def test_the_page_says_where_its_parameters_come_from(validation):
    page, prediction, _ = validation
    assert "The forecaster was fitted earlier." in page.text
    assert origin(replace(prediction, notice="using them")).endswith(". It is using them.")
    params = prediction.params._replace(origin=Origin(None, None, "test", 2, 1500, (), False))
    assert origin(replace(prediction, params=params, fit=params)).endswith(
        "fitted for this page, on a test split: 1,500 spins in 2 episodes."
    )


def test_reaching_the_cap_is_not_called_convergence():
    findings = JointFindings((), (), (), -100, (5.0, 2.0), converged=False)
    assert "without converging, after 3 iterations" in Page(trace_card(findings)).text


@pytest.mark.parametrize("values", [[], [0], [-0.003], [7, 12345.6], [-216.0, 9.1]])
def test_an_axis_spans_its_values(values):
    scale = axis("", values)
    assert 2 <= len(scale.ticks) <= 7
    assert all(0 <= scale.at(value) <= 100 for value in [0, *values])


def test_text_from_a_kit_or_parameters_stays_text(tiny_kit, tmp_path):
    hostile = '</script></title><img src=x>"$data&amp;'
    kit = shutil.copytree(tiny_kit, tmp_path / "public")
    metadata = json.loads((kit / "metadata.json").read_text()) | {"round": hostile}
    (kit / "metadata.json").write_text(json.dumps(metadata))
    weights = MAIN.payout_weights | {hostile: (1, 1, 1, 1, 1)}
    stored = TRUE_PARAMS._replace(state=MAIN._replace(payout_weights=weights))
    page = Page(report(kit, stored=stored)[0])
    assert page.text.count(hostile) == 4  # the title, the heading, and a profile for each regime
    assert {tag for tag, _ in page.elements} == {
        tag for tag, _ in Page(report(tiny_kit)[0]).elements
    }


def test_the_same_bytes_with_any_number_of_workers(tmp_path):
    kit = write_kit(tmp_path, TINY._replace(episodes=EpisodeCounts(HANDFUL + 4, 4, 0)), 3)
    with Workers(2) as workers:
        for split in ("train", "validation"):
            assert report(kit, split, workers=workers)[0] == report(kit, split)[0]

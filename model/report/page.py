"""Gather the figures, and fill in the template."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from .. import api
from ..contest.answers import Answers, read_answers
from ..contest.kit import METADATA, Kit
from ..contest.score import Score, score
from ..episode import PAYOUTS
from ..errors import HouseEdgeError
from ..mechanism import Mechanism
from ..methods import baselines
from ..methods.registry import JOINT
from ..params import Params
from ..prediction import Prediction
from ..support.workers import Workers
from ..version import VERSION
from . import summary, trust
from .changes import changes_card
from .episodes import Data, episodes_data
from .equation import parts
from .markup import Content, Html, card, join
from .scores import baseline_scores, score_cards, validation_card
from .text import rule_name, rule_patterns
from .world import world_cards

STYLES = ("page.css", "charts.css", "episodes.css")
# These run as one script, in this order.
SCRIPTS = ("dom.js", "timeline.js", "machines.js", "episode.js", "list.js", "address.js")
VALIDATION = "validation"
WITH_ANSWERS = "How close the forecasts come to the true probabilities."
WITHOUT_ANSWERS = "This split has no answers, so the forecaster is judged on what else is known."


def report_html(prediction: Prediction, workers: Workers) -> str:
    """The page for a prediction in full detail."""
    kit, split, stored = prediction.kit, prediction.split, prediction.stored
    params, forecasts, diagnosis = prediction.params, prediction.forecasts, prediction.diagnosis
    assert diagnosis
    mechanism = params.state if params.method == JOINT else None
    answers = read_answers(kit, split) if forecasts and kit.has_answers(split) else None
    reducing = workers.start(episodes_data, prediction, answers)
    scores = _scores(prediction, answers) if answers else {}
    if answers:
        judged: Content = score_cards(answers, forecasts, scores, params.method)
    else:
        judged = [trust.backtest_card(diagnosis.backtest), _validation(kit, params, workers)]
    episodes, has_rules = reducing(), bool(mechanism and mechanism.strength)
    metadata = kit.metadata() if kit.root.child(METADATA) in kit.files else None
    subject = [f"{metadata.round} round"] if metadata else []
    subject += ["a bare log" if kit.is_log else f"{split} split", f"method {params.method}"]
    return _fill(
        subject=" · ".join(subject),
        headline=summary.headline(params, stored, diagnosis),
        verdict=trust.verdict_lines(diagnosis, prediction.doubts),
        lede=summary.lede(len(forecasts), bool(metadata and metadata.simulated)),
        figures=summary.key_figures(episodes, scores.get(params.method), has_rules),
        origin=summary.origin(prediction),
        findings=trust.findings_section(diagnosis),
        caveat=trust.caveat(diagnosis) if mechanism else None,
        changes=changes_card(stored, params) if stored and _replaced(stored, params) else None,
        world=world_cards(params, prediction.episodes),
        about_score=WITH_ANSWERS if answers else WITHOUT_ANSWERS,
        score=judged,
        data=_script_data(mechanism, episodes),
    )


def _replaced(stored: Params, used: Params) -> bool:
    """Whether a refit took their place. To ask for another method is only to set them aside."""
    chosen = used.method == JOINT or bool(used.findings and used.findings.comparison)
    return stored.state != used.state if stored.method == used.method else chosen


def _scores(prediction: Prediction, answers: Answers) -> dict[str, Score]:
    """The baselines count train's payouts or, without any, those of the histories forecast."""
    kit = prediction.kit
    train = prediction.train or (kit.episodes("train", labels=True) if kit.has("train") else [])
    state = baselines.fit(train if any(e.seen_spins() for e in train) else prediction.episodes)
    ours = {prediction.params.method: score(answers, prediction.forecasts)}
    return baseline_scores(answers, prediction.episodes, state) | ours


def _validation(kit: Kit, params: Params, workers: Workers) -> Html:
    """A card with the score of the same parameters on the validation split, or why it has none."""
    reason = "The kit has no validation split with answers."
    try:
        if kit.has_answers(VALIDATION):
            forecasts = api.forecast(kit.episodes(VALIDATION), params, workers)
            return validation_card(score(read_answers(kit, VALIDATION), forecasts))
    except HouseEdgeError as error:  # it is not the split that was asked for
        reason = f"The validation split cannot be scored: {error}"
    return card("No score on validation", reason)


def _script_data(mechanism: Mechanism | None, episodes: list[Data]) -> Html:
    rules = [
        {"name": rule_name(rule), "lags": rule.lags, "patterns": rule_patterns(rule)}
        for rule, _ in (mechanism.rules if mechanism else ())
    ]
    data: Data = {"payouts": PAYOUTS, "rules": rules, "episodes": episodes}
    if mechanism:
        data["parts"] = {name: part._asdict() for name, part in parts(mechanism).items()}
        data["reverses"] = mechanism.level_after < 0 and not (
            mechanism.chain or mechanism.return_after
        )
    # Without a "<", nothing in the data can end its script element.
    return Html(json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"))


def _fill(**slots: Content) -> str:
    def read(*names: str) -> str:
        return "\n".join((files(__package__) / name).read_text("utf-8") for name in names)

    script = read(*SCRIPTS)
    return Template(read("page.html")).substitute(
        {name: join(part) for name, part in slots.items()},
        style=read(*STYLES),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        version=VERSION,
    )

"""The whole of `diagnose`, for any method: the verdict, and the backtest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any

from .contest.score import aligned, json_text
from .diagnostics.clue import DECISIVE, LEAST_REFERENCE_ERROR, MATERIAL, findings, points
from .diagnostics.verdict import examine
from .episode import Episode, first, total_spins, without_copies
from .findings import FITS, MISFIT, TOO_LITTLE_DATA, Finding, Verdict
from .methods.backtest import Losses, Trials, backtest
from .methods.registry import JOINT, Fitted, fitted
from .support.workers import Workers

BASELINE = "pooled_recent"  # the best of the organizers'
SHOWN = 150  # spins of the joint model's backtest, as its own tests are far sharper
BACKTESTED = 300  # spins of another method's, in which a gross gap between the two shows
COMPARED = 3000  # spins, in which half a point between two methods shows
CLEAR = 30.0  # nats between two methods, from which the first few spins are enough
UNDECIDED = 0.5  # points between two methods' forecasts that must not pass without a decision
JOINT_SPINS = 120_000  # as many as the contest gives to fit on
WIDTH = 96


@dataclass(frozen=True)
class Diagnosis:
    """Iterating gives a row for each finding."""

    verdict: str
    findings: tuple[Finding, ...]  # of a misfit; the likeliest cause first
    method: str
    episodes: int
    spins: int
    backtest: tuple[Losses, ...]  # the method's first; empty if there was no spin to forecast

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (finding._asdict() for finding in self.findings)

    @property
    def points(self) -> float:
        """About how many of 60 are at stake."""
        return Verdict(self.verdict, self.findings).points

    def line(self) -> str:
        return Verdict(self.verdict, self.findings).line()

    def json(self) -> str:
        lists = {n: [each._asdict() for each in getattr(self, n)] for n in ("findings", "backtest")}
        return json_text({"verdict": self.verdict, "points": self.points} | vars(self) | lists)

    def text(self) -> str:
        lines = [f"Diagnosed {self.method} on {self.episodes:,} episodes, {self.spins:,} spins.\n"]
        if self.backtest:
            rows = [["method", "log loss", "expected", "Brier loss", "expected"]]
            rows += [[name, *[f"{x:.3f}" for x in losses]] for name, _, *losses in self.backtest]
            lines.append(f"Backtest on {self.backtest[0].spins:,} spins, each one step ahead")
            lines.append(aligned(rows))
        if self.findings:
            lines.append("Findings, the likeliest cause first. Their points do not add up.")
            advised = set()
            for _, words, cost, advice in self.findings:
                text = f"{cost:4.1f}  {words[0].upper()}{words[1:]}. "
                text += advice * (advice not in advised)
                lines.append(fill(text, WIDTH, subsequent_indent=" " * 6))
                advised.add(advice)
            lines.append("")
        return "\n".join([*lines, self.line(), ""])


def diagnosis(given: Sequence[Episode], method: Fitted, workers: Workers) -> Diagnosis:
    """The joint model has residuals to test. Another method is held against a fit of it."""
    episodes, methods = without_copies(given), [method]
    if method.method == JOINT:
        verdict = examine(method.state, episodes, workers)
    elif total_spins(episodes):
        joint, found = fitted(
            JOINT, None, first(episodes, JOINT_SPINS, Episode.seen_spins), workers
        )
        assert found and found.verdict
        verdict, methods = found.verdict, [method, joint]
    else:
        verdict = Verdict(TOO_LITTLE_DATA)
    if method.method != BASELINE:
        methods.append(fitted(BASELINE, None, episodes, workers)[0])
    trials = backtest(methods, episodes, SHOWN if method.method == JOINT else BACKTESTED, workers)
    if method.method != JOINT and trials and abs(trials[0].behind(trials[1])[0]) < CLEAR:
        trials = backtest(methods, episodes, COMPARED, workers)
    if trials:
        verdict = _after_backtest(verdict, trials)
    elif method.method != JOINT:
        verdict = Verdict(TOO_LITTLE_DATA)
    size, losses = (len(given), total_spins(given)), tuple(each.losses() for each in trials)
    return Diagnosis(*verdict, method.method, *size, losses)


def _after_backtest(of_joint: Verdict, trials: Sequence[Trials]) -> Verdict:
    """The verdict on the first method."""
    own, by_name = trials[0], {each.method: each for each in trials}
    joint, found, is_decided = by_name[JOINT], [*of_joint.findings], True
    reference = LEAST_REFERENCE_ERROR + joint.distance(by_name[BASELINE])

    def cost(error: float) -> float:
        return points(max(error, 0), max(reference - error, LEAST_REFERENCE_ERROR))

    if own is not joint:
        behind, error = own.behind(joint)
        if behind < -DECISIVE:  # it knows something that the joint model does not
            found = [each for each in found if each.points > 2 * cost(-error)]
        elif behind > DECISIVE and cost(error) >= MATERIAL:
            words = f"the joint model forecasts these spins better than {own.method}"
            found.insert(
                0, Finding("backtest", words, round(cost(error), 1), "Use --method joint.")
            )
        else:
            is_decided = cost(own.distance(joint)) < UNDECIDED
    if found := [*found, *findings([own.calibration()], reference)]:
        return Verdict(MISFIT, tuple(found))
    return Verdict(FITS if is_decided and of_joint.verdict != TOO_LITTLE_DATA else TOO_LITTLE_DATA)

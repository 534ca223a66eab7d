"""Machines that no rule explains, and the rules that they seem to follow instead."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import log

from ..episode import Machine
from ..fitting.discovery import discover
from ..mechanism import Mechanism
from ..rule import MAX_REACH
from ..support.workers import Workers
from .aspects import Case
from .clue import DECISIVE, ERROR_PER_NAT, PRECISE, REFIT, SYMPTOM, Clue
from .leads import NAMED_RULES, lags_in_words

STRAY_SHARE = 0.002  # of machines, that may pass for odd or for having no rule by chance
SURELY = 0.9  # the probability from which a machine counts as having no rule
MANY = 0.2  # fewer strays may be the worst cases of another fault, and seem to follow anything
MOST = 0.75  # of them must follow new rules; a missing term makes only some seem to
SEARCHED = 24  # of them: several for each new rule of a round


def stray_clues(
    mechanism: Mechanism, cases: Sequence[Case], reference_error: float, workers: Workers
) -> Iterator[Clue]:
    """Those that are odd count too. Each is forecast about as badly as by the reference."""
    strays, machines = [], sum(len(episode.machines) for episode, _ in cases)
    for episode, residuals in cases:
        explained = {
            m.number for m in residuals if m.without_rule < SURELY or not mechanism.strength
        }
        strays += [machine for n, machine in enumerate(episode.machines) if n not in explained]
    count, expected = len(strays), STRAY_SHARE * machines
    evidence = count * log(count / expected) - count + expected if count > expected else 0.0
    if evidence < DECISIVE:  # by Poisson's law
        return
    words = f"{count:,} of the {machines:,} machines tested follow none of the model's rules"
    advice = (
        "`explain --method joint` shows which. They may be broken, or have a rule out of reach."
    )
    weight = SYMPTOM
    if count > MANY * machines and (lags := _new_lags(mechanism, strays[:SEARCHED], workers)):
        words, advice, weight = f"{words}; they seem to follow the lags {lags}", REFIT, PRECISE
    gain = reference_error / ERROR_PER_NAT * count / (machines - count + 1)  # so R is their share
    yield Clue("rules", words, advice, evidence, gain, weight, DECISIVE)


def _new_lags(mechanism: Mechanism, machines: Sequence[Machine], workers: Workers) -> str:
    """Those of the commonest rules that the model lacks, if most of the machines follow such."""
    known = {(), *[rule.lags for rule, _ in mechanism.rules]}
    rules = discover(machines, workers, MAX_REACH).likeliest()
    new = Counter(rule.lags for rule in rules if rule.lags not in known)
    named = sorted(lags for lags, _ in new.most_common(NAMED_RULES))
    return ", ".join(map(lags_in_words, named)) if new.total() > MOST * len(machines) else ""

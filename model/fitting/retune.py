"""A better setting for a term that the mechanism has, such as a period or the length of a run.

A scan cannot find one, as the term already explains nearly all that its neighbours would. So its
part of the logits is put back into the residuals, and the settings compete for the whole.
"""

from collections.abc import Sequence
from math import fsum
from operator import add, mul

from ..fast.columns import values
from ..mechanism import Effect
from ..support.numerics import dot
from ..win_rule import Search, Setting, View
from .e_step import MachineResiduals
from .periods import best_period
from .term_scan import by_tick

NEAR = 5  # lengths to either side; the search goes on from the best
CLEARLY = 0.5  # nats by which another length must lead to be worth a trial


def retuned(effect: Effect, machines: Sequence[tuple[View, MachineResiduals]]) -> Effect:
    """The effect itself, unless another setting does better."""
    term = effect.declaration
    variances = [found.variances for _, found in machines]
    restored = [
        [*map(add, found.residuals, map(mul, found.variances, effect.logits(view)))]
        for view, found in machines
    ]
    if isinstance(term.settings, Search):
        return effect._replace(setting=best_period([*by_tick(restored)], [*by_tick(variances)])[0])

    def regression(setting: Setting) -> tuple[float, float]:
        """The nats that it explains, and its coefficient. Offsets take each machine's mean."""
        score, information = 0.0, 1.0
        for (view, _), residuals, v in zip(machines, restored, variances, strict=True):
            feature = values(term.columns(view, setting)[0])
            weighted = [*map(mul, v, feature)]
            usual = fsum(weighted) / fsum(v)
            score += dot(residuals, feature) - usual * fsum(residuals)
            information += dot(weighted, feature) - usual * fsum(weighted)
        nats = score**2 / information / 2 + CLEARLY * (setting == effect.setting)
        return round(nats, 6), term.bounds.clamp(score / information)

    place = term.settings.index(effect.setting)
    fits = {
        each: regression(each) for each in term.settings[max(place - NEAR, 0) : place + NEAR + 1]
    }
    best = max(fits, key=fits.__getitem__)
    return Effect(term.name, best, (fits[best][1],))

"""How the fit went: its trace, and the comparison that chose the method."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from ..findings import HeldOutResult, JointFindings
from ..methods.registry import JOINT
from ..words import counted
from .charts import Plot, axis, interval, ruler
from .markup import Html, card, row, table, tag
from .text import number

PER_SPINS = 1000  # Brier losses are shown for this many spins, as one spin's is tiny


def trace_card(findings: JointFindings) -> Html | None:
    if findings.converged and not findings.gains:  # one point is no trace
        return None
    points = list(enumerate(accumulate(findings.gains, initial=0.0)))
    plot = Plot(
        axis("Iterations after the first", [len(findings.gains)], steps=8, least_step=1),
        axis("Objective gained, in nats", [gain for _, gain in points], least_step=1),
    )
    iterations = counted(len(points), "iteration")
    ending = "converged after" if findings.converged else "stopped, without converging, after"
    caption = (
        f"The joint model's fit {ending} {iterations}. Its objective, the log evidence less a "
        f"penalty for each term, started at {number(findings.first_objective, ',.0f')} nats."
    )
    chart = plot.draw(
        "trace",
        f"The objective rose by {points[-1][1]:,.1f} nats over {iterations}",
        [plot.segment("curve", *pair) for pair in pairwise(points)],
        [plot.dot("point", point, f"{number(point[1], '+,.2f')} nats") for point in points],
        plot.text("note.end", points[-1], number(points[-1][1], "+,.1f"), dy=20),
    )
    return card("The fit's trace", caption, chart)


def comparison_card(standings: Sequence[HeldOutResult], chosen: str) -> Html:
    leads = {s.method: (PER_SPINS * s.lead, 2 * PER_SPINS * (s.error or 0)) for s in standings}
    leads = dict(sorted({JOINT: (0.0, 0.0), **leads}.items(), key=lambda item: -item[1][0]))
    ends = [lead + side * margin for lead, margin in leads.values() for side in (-1, 1)]
    scale = axis("← worse · better →", ends, steps=3, least_step=1)
    rows = [
        row(
            [name, tag("span.badge", "in use") if name == chosen else None],
            [number(lead, "+.1f"), tag("small", f" ± {margin:.1f}") if margin else None]
            if name != JOINT
            else "0",
            interval(scale, lead, margin),
            marked=name == chosen,
        )
        for name, (lead, margin) in leads.items()
    ]
    caption = (
        f"Squared error saved against the joint model, the one with the rules, per {PER_SPINS:,} "
        "spins kept out of the fit, ± two standard errors. A rival takes over only if it wins on "
        "both halves of the episodes."
    )
    header = ["Method", "Lead", ruler(scale)]
    return card("Methods compared", caption, table("effects", header, rows))

"""The chain of changes, for a world whose rules do more than flip once."""

from math import fsum

from ..mechanism import SIZES, Chain, Changes, Mechanism
from ..support.numerics import normalised
from .charts import meter
from .markup import Html, card, row, table

JUMPS = ("Reverses the rule", "Gives it a new strength", "Brings a new rule")  # as `Jumps` has them


def named_conditions(mechanism: Mechanism, shares: Changes) -> dict[str, float]:
    """The chain does not ask whether machines change together, so it has only two."""
    if mechanism.chain:
        return {"stable": shares.stable, "changing": shares.drift + shares.shared_change}
    return shares._asdict()


def chain_card(chain: Chain, strength: float) -> Html:
    def bars(title: str, labels: list[str], weights: list[float]) -> Html:
        shares = zip(labels, normalised(weights), strict=True)
        return table(
            "shares", [title, "", "Share"], [row(n, meter(p), f"{p:.0%}") for n, p in shares]
        )

    rates = chain.mean_jumps()
    busiest, calmest = (
        f"{1 / (fsum(rates) * pace):,.0f}" for pace in (max(chain.pace), min(chain.pace))
    )
    caption = (
        "Unless its episode is stable, a machine may change at any time, and more than once: "
        f"about once in {busiest} ticks in the busiest part of its history, "
        f"and once in {calmest} in the calmest."
    )
    strengths = [f"{strength * size:.1f}" for size in SIZES]
    return card(
        "Repeated changes",
        caption,
        bars("What a change does", [*JUMPS], [*rates]),
        bars("Machines, by their rule's first strength", strengths, [*chain.starts]),
    )

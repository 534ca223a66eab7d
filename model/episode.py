"""What a forecaster sees: episodes of machines and their spins."""

from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

PAYOUTS = (0, 1, 2, 5, 20)
LOSS = 0  # an outcome is an index into PAYOUTS
UNSEEN = len(PAYOUTS)  # stands in `Machine.spins` for a tick that is not in the log
UNKNOWN_TYPE = "(unknown)"  # of a machine in a bare log; no real type may be spelled so
MAX_LAG = 8  # the contest promises that no effect reaches further back
FULL_HISTORY = 0.85  # the share of its spins that an episode shows, unless it is short
DISTINCTIVE_WINS = 20  # each is a bit of chance or more, so no two real episodes share them all

Forecast = tuple[float, ...]  # the probability of each of PAYOUTS


class Machine(NamedTuple):
    """One machine of an episode. The IDs are for output only."""

    query_id: str
    machine_id: str
    kind: str  # the machine's type, in lower case
    signal: int
    spins: bytes  # the outcome, or UNSEEN, at each tick below the cutoff
    label: int | None = None  # the outcome at the cutoff; only ever set on a split to fit on

    @property
    def payouts(self) -> list[int | None]:
        """What each tick below the cutoff paid; None where the log has no spin.

        >>> Machine("q", "m", "steady", 0, bytes([0, 4, UNSEEN])).payouts
        [0, 20, None]
        """
        return [None if outcome == UNSEEN else PAYOUTS[outcome] for outcome in self.spins]

    @property
    def next_payout(self) -> int | None:
        """The label, as a payout."""
        return None if self.label is None else PAYOUTS[self.label]


class Episode(NamedTuple):
    """Machines that ran side by side, each to be forecast at tick `cutoff`."""

    episode_id: str
    cutoff: int
    machines: tuple[Machine, ...]

    def __repr__(self) -> str:
        counts = {"machine": len(self.machines), "spin": self.seen_spins()}
        held = ", ".join(f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items())
        return f"<Episode {self.episode_id!r}: {held}, cutoff {self.cutoff}>"

    def before(self, tick: int) -> "Episode":
        """The episode as it looked when `tick` was the next spin."""
        machines = (m._replace(spins=m.spins[:tick], label=None) for m in self.machines)
        return Episode(self.episode_id, tick, tuple(machines))

    def seen_spins(self) -> int:
        """How many spins are in the log."""
        return sum(self.cutoff - machine.spins.count(UNSEEN) for machine in self.machines)

    def wins(self) -> int:
        """How many of those paid."""
        return self.seen_spins() - sum(machine.spins.count(LOSS) for machine in self.machines)

    def is_short(self) -> bool:
        """Whether much of the history is missing."""
        return self.seen_spins() < FULL_HISTORY * self.cutoff * len(self.machines)


def total_spins(episodes: Iterable[Episode]) -> int:
    """How many spins are in all these logs."""
    return sum(episode.seen_spins() for episode in episodes)


def episode_digest(episode: Episode) -> bytes:
    """A hash of what an episode shows, whatever its IDs and the order of its machines."""
    content = sha256()
    for kind, signal, spins in sorted((m.kind, m.signal, m.spins) for m in episode.machines):
        content.update(f"{kind},{signal},{len(spins)},".encode() + spins)
    return content.digest()


def in_neutral_order(episodes: Iterable[Episode]) -> list[Episode]:
    """Episodes and their machines in an order fixed by what they hold; IDs only break exact ties.

    The episodes' order favours nothing, so that the first few are a fair sample.
    """

    def machine_key(machine: Machine) -> tuple[str, int, bytes, int, str]:
        return machine.kind, machine.signal, machine.spins, machine.label or 0, machine.query_id

    def episode_key(episode: Episode) -> tuple[bytes, list[int], str]:
        return episode_digest(episode), [m.label or 0 for m in episode.machines], episode.episode_id

    ordered = (e._replace(machines=tuple(sorted(e.machines, key=machine_key))) for e in episodes)
    return sorted(ordered, key=episode_key)


def without_copies(episodes: Iterable[Episode]) -> list[Episode]:
    """Each history once, whatever its IDs. Those too slight to tell from a coincidence all stay."""
    distinct = {
        episode_digest(episode) if episode.wins() >= DISTINCTIVE_WINS else number: episode
        for number, episode in enumerate(in_neutral_order(episodes))
    }
    return list(distinct.values())


def split_digest(episodes: Iterable[Episode]) -> str:
    """A hash of a split's histories, whatever their order."""
    return sha256(b"".join(sorted(map(episode_digest, episodes)))).hexdigest()


def first(
    episodes: Sequence[Episode],
    count: int,
    size: Callable[[Episode], int] = lambda episode: len(episode.machines),
) -> Sequence[Episode]:
    """The fewest episodes, from the front, that hold so many machines, or so much of a `size`."""
    for taken, episode in enumerate(episodes, start=1):
        if (count := count - size(episode)) <= 0:
            return episodes[:taken]
    return episodes

"""The results that a demo leaves beside its kit, and which of them it may replace."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..contest.files import File
from ..contest.kit import read_kit
from ..contest.queries import read_per_query
from ..contest.submission import PROBABILITY_COLUMNS
from ..errors import HouseEdgeError

SUBMISSION, VALIDATION, REPORT = RESULTS = ("submission.csv", "validation.csv", "report.html")


def refuse_others_results(folder: Path) -> None:
    """Results may be replaced only along with their kit, which `write_kit` in turn guards."""
    found = [folder / name for name in RESULTS if (folder / name).exists()]
    with suppress(HouseEdgeError):  # there is no kit
        query_ids = read_kit(folder).queries("test")
        found = [p for p in found if p.name == SUBMISSION and not _has_queries(p, query_ids)]
    if found:
        raise HouseEdgeError(f"{found[0]}: not from an earlier demo; choose another --out")


def _has_queries(submission: Path, query_ids: Collection[str]) -> bool:
    """Whether a file has a row for exactly these queries."""
    with suppress(HouseEdgeError):
        read_per_query(File(submission), PROBABILITY_COLUMNS, lambda *_: None, query_ids)
        return True
    return False

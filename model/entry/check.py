"""Would the organizers accept this submission? Unlike our reader, this forgives nothing extra."""

import csv
import io
import math
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

from ..contest.files import File
from ..contest.kit import Kit
from ..contest.rows import shown
from ..contest.submission import COLUMNS, PROBABILITY_COLUMNS, SUM_TOLERANCE
from ..errors import HouseEdgeError
from .faults import Breach, Fault, Requirement, gather

MAX_SUBMISSION_BYTES = 10_000_000
HEADER = ",".join(COLUMNS)
ROUNDING_ERROR = 0.026  # five values rounded to two decimals

TOO_LARGE = Requirement(f"The file is over {MAX_SUBMISSION_BYTES:,} bytes", "Write fewer decimals.")
NOT_UTF8 = Requirement("The text is not UTF-8", "Save it as CSV UTF-8.")
NOT_CSV = Requirement(
    "The file is not readable as CSV", "Close each quote, and end the cell there."
)
BLANK_LINE = Requirement(
    "A line is blank", "Delete it; for csv.writer, open the file with newline=''."
)
NOT_COMMAS = Requirement(
    "Cells are not separated by commas", "Save it with commas and decimal points."
)
WRONG_HEADER = Requirement("The header is wrong", f"Make the first line {HEADER}")
INDEX_COLUMN = Requirement(
    "There is an index column", "Delete it; in pandas, use to_csv(index=False)."
)
WRONG_WIDTH = Requirement(
    "A row has more or fewer cells than the header", "Give each column one cell."
)
NOT_A_NUMBER = Requirement(
    "A value is not a finite number", "Fill in every probability, such as 0.25."
)
OUT_OF_RANGE = Requirement(
    "A value is outside [0, 1]", "Write probabilities, not percentages or logits."
)
ROUNDED = Requirement(
    f"A row's sum misses 1 by more than {SUM_TOLERANCE:g}, as if from rounding",
    "Divide each row by its sum, and write 9 decimals.",
)
WRONG_SUM = Requirement("A row's sum is far from 1", "Divide each row by its sum.")
REPEATED = Requirement("A query is repeated", "Keep one row for each query.")
MISSING = Requirement("A query has no row", "Forecast every query in the split's queries.csv.")
MISSPELLED = Requirement(
    "A query ID has stray spaces or the wrong case", "Copy it from queries.csv."
)
UNKNOWN = Requirement(
    "A query is not in this kit", "It may be another round's: predict from this kit."
)

Row = tuple[int, list[str]]  # its first line, and its cells


def check_csv(path: Path | str, kit: Kit, split: str = "test") -> list[Fault]:
    """Every kind of fault for which the organizers would refuse the file; none if they take it."""
    with File(Path(path)).open() as stream:
        content = stream.read(MAX_SUBMISSION_BYTES + 1)
    return gather(_breaches(content, kit, split))


def _breaches(content: bytes, kit: Kit, split: str) -> Iterator[Breach]:
    queries = kit.queries(split)
    if len(content) > MAX_SUBMISSION_BYTES:
        yield TOO_LARGE, "the rest was not checked"
        return
    text = yield from _decode(content)
    rows = yield from _parse(text)
    if rows is None:
        return
    (_, header), *body = rows or [(1, [])]
    yield from _header_breaches(header)
    # Read on past a faulty header as it was meant, so that one run shows all there is to mend.
    columns = [name.strip().lower() for name in header]
    if "query_id" not in columns:
        return
    for line, cells in body:
        yield from _row_breaches(line, cells, columns)
    position = columns.index("query_id")
    ids = [(line, cells[position]) for line, cells in body if position < len(cells)]
    yield from _id_breaches(ids, sorted(queries), kit, split)


def _decode(content: bytes) -> Generator[Breach, None, str]:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        yield NOT_UTF8, f"line {line}: the byte {error.object[error.start]:#x}"
        return content.decode("utf-8-sig", errors="replace")


def _parse(text: str) -> Generator[Breach, None, list[Row] | None]:
    first_line = text.partition("\n")[0]
    delimiter = max(",;\t", key=first_line.count)
    if delimiter != ",":
        yield NOT_COMMAS, f"line 1: {shown(first_line.rstrip())}"
        text = text.replace(",", ".")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            if cells:
                rows.append((line, cells))
            else:
                yield BLANK_LINE, f"line {line}"
            line = reader.line_num + 1
    except csv.Error as error:
        yield NOT_CSV, f"line {line}: {error}; the rows were not checked"
        return None
    return rows


def _header_breaches(header: list[str]) -> Iterator[Breach]:
    if "query_id" in header[1:] and header[0].lower() in ("", "index", "unnamed: 0"):
        yield INDEX_COLUMN, f"line 1: {shown(','.join(header))}"
        header = header[1:]
    if missing := [name for name in COLUMNS if name not in header]:
        yield WRONG_HEADER, f"line 1: no column {', '.join(missing)}"
    seen = set()
    for name in header:
        if name not in COLUMNS or name in seen:
            yield WRONG_HEADER, f"line 1: an extra column {shown(name)}"
        seen.add(name)


def _row_breaches(line: int, cells: list[str], columns: list[str]) -> Iterator[Breach]:
    if len(cells) != len(columns):
        yield WRONG_WIDTH, f"line {line}: {len(cells)} cells, expected {len(columns)}"
        return
    values = []
    for column, cell in zip(columns, cells, strict=True):
        if column in PROBABILITY_COLUMNS:
            value = _float(cell)
            if 0 <= value <= 1:
                values.append(value)
            else:
                requirement = OUT_OF_RANGE if math.isfinite(value) else NOT_A_NUMBER
                yield requirement, f"line {line}: {column} is {shown(cell)}"
    total = math.fsum(values)
    if len(values) == len(PROBABILITY_COLUMNS) and abs(total - 1) > SUM_TOLERANCE:
        requirement = ROUNDED if abs(total - 1) < ROUNDING_ERROR else WRONG_SUM
        yield requirement, f"line {line}: the sum is {total:.9g}"


def _float(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _id_breaches(
    ids: list[tuple[int, str]], expected: list[str], kit: Kit, split: str
) -> Iterator[Breach]:
    first_lines: dict[str, int] = {}
    for line, query_id in ids:
        if (first := first_lines.setdefault(query_id, line)) != line:
            yield REPEATED, f"line {line}: {shown(query_id)}, as on line {first}"
    if strangers := first_lines.keys() - expected:
        causes, spellings = _other_splits(kit, split), {name.lower() for name in expected}
        for query_id in sorted(strangers, key=first_lines.__getitem__):
            cause = MISSPELLED if query_id.strip().lower() in spellings else UNKNOWN
            yield causes.get(query_id, cause), f"line {first_lines[query_id]}: {shown(query_id)}"
    yield from ((MISSING, shown(query_id)) for query_id in expected if query_id not in first_lines)


def _other_splits(kit: Kit, split: str) -> dict[str, Requirement]:
    """The rule that each query of the kit's other splits would break."""
    requirements: dict[str, Requirement] = {}
    for other in kit.folders:
        if other != split:
            remedy = f"Predict with --split {split}, or check with --split {other}."
            requirement = Requirement(
                f"A query is from the {other} split, not from {split}", remedy
            )
            with suppress(HouseEdgeError):  # a broken neighbour only costs the hint
                requirements |= dict.fromkeys(kit.queries(other), requirement)
    return requirements

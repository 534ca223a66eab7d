"""`params.json`: a method, its fitted state, and what it was fitted on."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .episode import Episode, split_digest, total_spins
from .errors import HouseEdgeError
from .findings import Findings
from .methods.registry import METHOD_NAMES, method
from .migrations import FORMAT_VERSION, migrated
from .support.schema import from_data, parse_json, to_data, to_text

MAX_BYTES = 20_000_000


class Origin(NamedTuple):
    """The split of a kit that parameters were fitted on. Only the fit itself ever sets this."""

    round: str | None  # like the season, unknown if the kit had no metadata
    season_id: str | None
    split: str
    episodes: int
    spins: int
    types: tuple[str, ...]
    simulated: bool  # whether the kit was marked as simulated


class Params(NamedTuple):
    """Everything that a forecast needs besides the episode."""

    method: str
    state: Any  # of the method's `state_type`
    digest: str  # of the histories that it was fitted on
    findings: Findings | None = None
    origin: Origin | None = None  # unknown in format 1, and for a fit on bare episodes

    def is_fitted_on(self, episodes: Sequence[Episode]) -> bool:
        """Whether the fit saw just these histories.

        The size must agree too: release 0.1.0 could put a kit's digest on another kit's fit.
        """
        size = self.origin or self.findings
        return (
            size is not None
            and (size.episodes, size.spins) == (len(episodes), total_spins(episodes))
            and self.digest == split_digest(episodes)
        )


class _Document(NamedTuple):
    format_version: int
    method: str
    train_digest: str
    origin: Origin | None
    state: Any
    findings: Findings | None = None

    def check(self) -> None:
        if self.format_version != FORMAT_VERSION:
            raise ValueError(f"found format {self.format_version}, expected {FORMAT_VERSION}")
        if self.method not in METHOD_NAMES:
            raise ValueError(f"found the method {self.method!r}, expected one of {METHOD_NAMES}")


def as_stored(params: Params) -> Params:
    """The parameters rounded as their file holds them, so that saving changes no forecast."""
    return _from_document(_to_document(params), "the fit")


def params_text(params: Params) -> str:
    """The content of a `params.json`."""
    return to_text(_to_document(params)) + "\n"


def read_params(path: str | Path) -> Params:
    """The checked content of a `params.json`."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES)  # anything longer then fails as cut short
    except OSError as error:
        raise HouseEdgeError(f"{path}: cannot read the parameters: {error.strerror}") from None
    return _from_document(parse_json(content, str(path)), str(path))


def refuse_foreign_file(path: Path) -> None:
    """Raise if writing parameters here would replace a file that is not ours, whole or damaged."""
    if path.is_file() and (content := path.read_bytes()) and b'"train_digest"' not in content:
        try:
            read_params(path)  # an editor may have saved it as UTF-16
        except HouseEdgeError:
            raise HouseEdgeError(
                f"{path}: not House Edge's parameters; name the file to write with --out"
            ) from None


def _to_document(params: Params) -> Any:
    name, state, digest, findings, origin = params
    return to_data(_Document(FORMAT_VERSION, name, digest, origin, state, findings))


def _from_document(data: Any, source: str) -> Params:
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise HouseEdgeError(
            f"{source}: found format {version}, from a newer House Edge, expected "
            f"{FORMAT_VERSION}; upgrade, or fit again"
        )
    document = from_data(_Document, migrated(data), source)
    state: Any = from_data(method(document.method).state_type, document.state, f"{source}: state")
    # A constant that was left out must not quietly count as absent. Declared terms are in a list,
    # so a file from before one was added is whole without it.
    if missing := [name for name in state._fields if name not in document.state]:
        raise HouseEdgeError(f"{source}: state: the key {missing[0]!r} is missing")
    return Params(document.method, state, document.train_digest, document.findings, document.origin)

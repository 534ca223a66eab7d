"""`params.json`: a method, its fitted state, and a digest of what it was fitted on."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from .episode import Episode
from .errors import HouseEdgeError
from .findings import Findings
from .methods.registry import METHOD_NAMES, method
from .support.schema import from_data, parse_json, to_data, to_text

FORMAT_VERSION = 1
MAX_BYTES = 20_000_000


class Params(NamedTuple):
    """Everything that a forecast needs besides the episode."""

    method: str
    state: Any  # of the method's `state_type`
    digest: str
    findings: Findings | None = None


class _Document(NamedTuple):
    format_version: int
    method: str
    train_digest: str
    state: Any
    findings: Findings | None = None

    def check(self) -> None:
        if self.format_version != FORMAT_VERSION:
            raise ValueError(f"found format {self.format_version}, expected {FORMAT_VERSION}")
        if self.method not in METHOD_NAMES:
            raise ValueError(f"found the method {self.method!r}, expected one of {METHOD_NAMES}")


def episode_digest(episode: Episode) -> bytes:
    """A hash of what an episode shows, whatever its IDs and the order of its machines."""
    content = sha256()
    for kind, signal, spins in sorted((m.kind, m.signal, m.spins) for m in episode.machines):
        content.update(f"{kind},{signal},{len(spins)},".encode() + spins)
    return content.digest()


def in_neutral_order(episodes: Iterable[Episode]) -> list[Episode]:
    """A fixed order that favours nothing, so that the first few are a fair sample."""
    return sorted(episodes, key=episode_digest)


def split_digest(episodes: Iterable[Episode]) -> str:
    """A hash of a split's histories, whatever their order."""
    return sha256(b"".join(sorted(map(episode_digest, episodes)))).hexdigest()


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


def _to_document(params: Params) -> Any:
    name, state, digest, findings = params
    return to_data(_Document(FORMAT_VERSION, name, digest, state, findings))


def _from_document(data: Any, source: str) -> Params:
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise HouseEdgeError(
            f"{source}: found format {version}, from a newer House Edge, expected "
            f"{FORMAT_VERSION}; upgrade, or fit again"
        )
    document = from_data(_Document, data, source)
    state: Any = from_data(method(document.method).state_type, document.state, f"{source}: state")
    # A constant that was left out must not quietly count as absent.
    if missing := [name for name in state._fields if name not in document.state]:
        raise HouseEdgeError(f"{source}: state: the key {missing[0]!r} is missing")
    return Params(document.method, state, document.train_digest, document.findings)

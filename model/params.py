"""`params.json`: a method, its fitted state, and what it was fitted on."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .contest.files import File
from .contest.kit import read_json
from .episode import Episode, split_digest, total_spins
from .errors import HouseEdgeError
from .findings import Findings, Verdict
from .methods.own import OwnMethod
from .methods.registry import METHOD_NAMES, Fitted, Request, check_name, method, requested
from .migrations import FORMAT_VERSION, migrated
from .support.schema import from_data, to_data, to_text

MAX_BYTES = 20_000_000
LATER_FIELDS = ("return_after",)  # of a state, which the first files of format 2 lack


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
    file: OwnMethod | None = None  # if the method is a user's own

    @property
    def fitted(self) -> Fitted:
        return Fitted(self.method, self.state, self.file)

    def for_method(self, request: Request) -> "Params":
        """These parameters, ready for the method that is asked for, if it made them."""
        name, file = requested(request)
        if file and self.file:
            if file.digest == self.file.digest:
                return self._replace(method=name, file=file)
            fault = f"another version of {self.method} than {request}"
        elif name == self.method:
            return self
        else:
            fault = f"{self.method}, not {name}"
        raise HouseEdgeError(
            f"the stored parameters are for {fault}; "
            f"allow a refit, or give parameters fitted for {name}"
        )

    @property
    def verdict(self) -> Verdict | None:
        """On the joint model, for the histories that it was fitted on."""
        return self.findings.joint.verdict if self.findings and self.findings.joint else None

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
    method_digest: str = ""  # only for a user's own

    def check(self) -> None:
        if self.format_version != FORMAT_VERSION:
            raise ValueError(f"found format {self.format_version}, expected {FORMAT_VERSION}")
        check_name(self.method, ValueError)


def as_stored(params: Params) -> Params:
    """The parameters rounded as their file holds them, so that saving changes no forecast."""
    return from_document(_to_document(params), "the fit")._replace(file=params.file)


def params_text(params: Params) -> str:
    """The content of a `params.json`."""
    text = to_text(_to_document(params)) + "\n"
    if len(text) > MAX_BYTES:
        raise HouseEdgeError(
            f"{params.method}: the state takes {len(text):,} bytes, expected at most {MAX_BYTES:,}"
        )
    return text


def read_params(path: str | Path, method: Request | None = None) -> Params:
    """The checked content of a `params.json`. A user's own `method` runs only if named here."""
    params = from_document(read_json(File(Path(path)), MAX_BYTES), str(path))
    return params.for_method(method) if method else params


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
    name, state, digest, findings, origin, file = params
    document = to_data(_Document(FORMAT_VERSION, name, digest, origin, None, findings))
    if file:
        return document | {"state": _own_state(state, file), "method_digest": file.digest}
    del document["method_digest"]
    return document | {"state": to_data(state)}


def _own_state(state: Any, file: OwnMethod) -> Any:
    """A user's state as JSON gives it back, with every digit. Our parameters may be part of it."""

    def plain(value: Any) -> Any:
        if isinstance(value, Params):
            return _to_document(value._replace(findings=None))
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        return [*map(plain, value)] if isinstance(value, list | tuple) else value

    try:
        return json.loads(json.dumps(plain(state), allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise HouseEdgeError(f"{file.path}: fit must return a JSON value: {error}") from None


def from_document(data: Any, source: str) -> Params:
    """The checked parameters in the data of a `params.json`; `source` names it in errors."""
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise HouseEdgeError(
            f"{source}: found format {version}, from a newer House Edge, expected "
            f"{FORMAT_VERSION}; upgrade, or fit again"
        )
    _, name, digest, origin, given, findings, method_digest = from_data(
        _Document, migrated(data), source
    )
    if name not in METHOD_NAMES:
        return Params(name, given, digest, findings, origin, OwnMethod(name, method_digest))
    state: Any = from_data(method(name).state_type, given, f"{source}: state")
    # A constant that was left out must not quietly count as absent. Declared terms are in a list,
    # so a file from before one was added is whole without it.
    if missing := [field for field in state._fields if field not in (*given, *LATER_FIELDS)]:
        raise HouseEdgeError(f"{source}: state: the key {missing[0]!r} is missing")
    return Params(name, state, digest, findings, origin)

"""A user's own method: a Python file with `fit(episodes)` and `forecast(episode, state)`."""

import json
import reprlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..contest.files import reading
from ..contest.submission import as_forecast
from ..episode import Episode, Forecast
from ..errors import HouseEdgeError

SUFFIX = ".py"
FUNCTIONS = {"fit": "episodes", "forecast": "episode, state"}


class OwnMethod(NamedTuple):
    """Only `read` gives it a source, so one that a `params.json` names can run nothing."""

    path: str
    digest: str = ""  # SHA-256 of the source
    source: bytes | None = None

    @classmethod
    def read(cls, path: str) -> "OwnMethod":
        with reading(path):
            source = Path(path).read_bytes().replace(b"\r\n", b"\n")  # git may change line ends
        return cls(path, sha256(source).hexdigest(), source)

    @property
    def name(self) -> str:
        return Path(self.path).name

    def fit(self, episodes: Sequence[Episode]) -> Any:
        function = _module(self).fit
        with _running(self.path):
            return function(list(episodes))

    def forecast(self, episode: Episode, state: Any) -> list[Forecast]:
        function, machines = _module(self).forecast, episode.machines
        with _running(self.path):
            found = function(episode.before(episode.cutoff), state)  # which drops any labels
            if isinstance(found, Iterable) and not isinstance(found, Mapping):
                found = list(found)
        where = f"{self.path}: the forecast of episode {episode.episode_id!r}"
        if not isinstance(found, list) or len(found) != len(machines):
            raise HouseEdgeError(
                f"{where}: found {reprlib.repr(found)}, expected a list with five probabilities "
                f"for each of episode.machines ({len(machines)} here), in order"
            )
        return [
            as_forecast(values, f"{where}, machine {machine.machine_id!r}")
            for machine, values in zip(machines, found, strict=True)
        ]


def describe(state: Any) -> list[str]:
    from textwrap import shorten

    return [f"The state of your own method: {shorten(json.dumps(state), 300, placeholder=' ...')}"]


@cache
def _module(own: OwnMethod) -> ModuleType:
    """Each process runs the source that was read, whatever has become of the file since."""
    if own.source is None:
        raise HouseEdgeError(
            f"the parameters are for the method in {own.name}, whose code runs only if you name "
            f"its file: give --method path/to/{own.name}, or `method=` in Python"
        )
    # The package is `model` in a checkout or an entry, but one import must serve everywhere.
    sys.modules.setdefault("house_edge", sys.modules[__name__.partition(".")[0]])
    module = ModuleType(f"own_method_{own.digest[:16]}")
    module.__file__ = own.path
    sys.modules[module.__name__] = module  # where dataclasses and pickle look for it
    with _running(own.path):
        exec(compile(own.source, own.path, "exec"), vars(module))
    for name, arguments in FUNCTIONS.items():
        if not callable(getattr(module, name, None)):
            raise HouseEdgeError(f"{own.path}: expected a function `{name}({arguments})`")
    return module


@contextmanager
def _running(path: str) -> Iterator[None]:
    """What the user's code prints stays out of the results, and a failure names its line."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        from traceback import walk_tb

        lines = [
            line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == path
        ]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise HouseEdgeError(f"{where}: {type(error).__name__}: {error}") from error

"""The command line. Each command is a module, imported only when it runs.

A command's module has an EXAMPLE, `add_arguments(parser)` and `run(args, console)`; its docstring
is its help.
"""

import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from ..errors import HouseEdgeError, Notice
from .console import Console
from .parser import Parser

COMMANDS = {
    "demo": "simulate, fit, predict, score and report, with nothing to download",
    "predict": "write the submission",
    "fit": "rediscover the rules and refit the parameters",
    "pack": "build and verify the entry ZIP, with submission.csv beside it",
    "check": "say whether the organizers would accept a CSV or an entry ZIP",
    "verify": "rehearse the organizers' rerun of an entry",
    "score": "give the official score on validation",
    "compare": "say whether one forecast file is really better than another",
    "report": "show what the model found, as one HTML page",
    "simulate": "write a whole kit in the contest's format",
}
FAILED, INTERRUPTED = 1, 130


def main(argv: Sequence[str] | None = None, command: str | None = None) -> int:
    """Run a command and return its exit code. A script that is one command names it."""
    console = Console()
    try:
        with _orderly_termination(), warnings.catch_warnings(action="default", category=Notice):
            warnings.showwarning = lambda message, *_, **__: console.note(f"note: {message}")
            _dispatch(list(sys.argv[1:] if argv is None else argv), command, console)
    except BrokenPipeError:
        console.abandon(sys.stdout)
    except (HouseEdgeError, OSError, MemoryError) as error:
        console.note(f"error: {str(error) or 'out of memory'}")
        return FAILED
    except KeyboardInterrupt:
        console.note("interrupted")
        return INTERRUPTED
    return 0


def _dispatch(argv: list[str], command: str | None, console: Console) -> None:
    program = Path(sys.argv[0]).name
    if command:
        program = f"python {program}"
    else:
        if program == "__main__.py":
            program = f"python -m {__name__.partition('.')[0]}"
        command, argv = _choose_command(program, argv[:1]), argv[1:]
        program = f"{program} {command}"
    module = import_module(f".{command}", __name__)
    parser = Parser(program, module.EXAMPLE, module.__doc__)
    module.add_arguments(parser)
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    args = parser.parse_args(argv)
    console.quiet = args.quiet
    module.run(args, console)


def _choose_command(program: str, argv: list[str]) -> str:
    table = "\n".join(f"  {name:10}{job}" for name, job in COMMANDS.items())
    about = f"Forecast slot machines for the House Edge contest.\n\ncommands:\n{table}"
    parser = Parser(program, "pack --data kit.zip --out entry.zip --team 'My team'", about)
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="each has a --help")
    return str(parser.parse_args(argv or ["--help"]).command)


@contextmanager
def _orderly_termination() -> Iterator[None]:
    """Let `kill` and a closed terminal unwind the stack, so that every clean-up runs."""

    def leave(number: int, _: object) -> NoReturn:
        sys.exit(128 + number)

    known = (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name))
    fatal = [number for number in known if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)

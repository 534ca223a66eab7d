"""The command line: arguments, messages and exit codes."""

import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from ..errors import HouseEdgeError, Notice
from .console import Console

FAILED, INTERRUPTED = 1, 130


def main(argv: Sequence[str] | None = None, command: str | None = None) -> int:
    """Run a command and return its exit code. A script that is one command names it."""
    console = Console()
    try:
        with _orderly_termination(), warnings.catch_warnings(action="default", category=Notice):
            warnings.showwarning = lambda message, *_, **__: console.note(f"note: {message}")
            from .dispatch import dispatch  # only now is a Ctrl-C during the imports caught

            dispatch(list(sys.argv[1:] if argv is None else argv), command, console)
    except BrokenPipeError:
        console.abandon(sys.stdout)
    except (HouseEdgeError, OSError, MemoryError) as error:
        console.note(f"error: {str(error) or 'out of memory'}")
        return FAILED
    except KeyboardInterrupt:
        console.note("interrupted")
        return INTERRUPTED
    return 0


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

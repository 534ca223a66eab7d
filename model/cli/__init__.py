"""The command line: arguments, messages and exit codes."""

import gc
import sys
import warnings
from collections.abc import Sequence

from ..errors import HouseEdgeError, Notice
from ..support.signals import orderly_termination
from .console import Console

FAILED, INTERRUPTED = 1, 130
# New objects between two searches for cycles. We make few cycles, and at Python's own 700 the
# search takes 3% of the time.
COLLECT_EVERY = 20_000


def main(argv: Sequence[str] | None = None, command: str | None = None) -> int:
    """Run a command and return its exit code. A script that is one command names it."""
    console = Console()
    if owns_process := argv is None:
        gc.set_threshold(COLLECT_EVERY)
    try:
        with (
            orderly_termination(exiting=owns_process),
            warnings.catch_warnings(action="default", category=Notice),
        ):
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
    if owns_process:
        gc.freeze()  # or the exit would search everything, several times
    return 0

"""The command line: arguments, messages and exit codes."""

import sys
import warnings
from collections.abc import Sequence

from ..errors import HouseEdgeError, Notice
from ..support.signals import orderly_termination
from .console import Console

FAILED, INTERRUPTED = 1, 130


def main(argv: Sequence[str] | None = None, command: str | None = None) -> int:
    """Run a command and return its exit code. A script that is one command names it."""
    console = Console()
    try:
        with (
            orderly_termination(exiting=argv is None),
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
    return 0

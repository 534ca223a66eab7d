"""End in good order on a signal, and keep signals out of the steps that must not be cut."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

ENDING = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def orderly_termination(exiting: bool) -> Iterator[None]:
    """Let the first signal unwind the stack, and ignore the rest, so that every clean-up runs.

    If the process is `exiting` afterwards, they stay ignored, since Python cleans up too.
    """
    leaving = False

    def leave(number: int, _: object) -> None:
        nonlocal leaving
        if not leaving:
            leaving = True
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    before = _handle_with(leave)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_IGN if leaving and exiting else handler)


@contextmanager
def signals_held() -> Iterator[None]:
    """Put off a signal's effect until the block has ended."""
    held: list[int] = []
    before = _handle_with(lambda number, _: held.append(number))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


@contextmanager
def children_deaf() -> Iterator[None]:
    """A process that is started in this block does not hear Ctrl-C, even while Python starts."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
    else:
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _handle_with(handler: Callable[[int, object], None]) -> dict[int, Any]:
    """Take over the signals that are not ignored, and return their former handlers."""
    heeded = [n for n in ENDING if signal.getsignal(n) not in (signal.SIG_IGN, None)]
    with suppress(ValueError):  # not the main thread, which alone is ever interrupted
        return {number: signal.signal(number, handler) for number in heeded}
    return {}

"""One worker process: it runs the calls sent down its pipe, and never outlives its parent."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

from .signals import ENDING, children_deaf, signals_held

R = TypeVar("R")


Reply = tuple[Any, list[Warning | str]]  # a call's result, and its warnings


class Worker:
    """The parent's handle on a worker, which holds one call at a time."""

    def __init__(self) -> None:
        if multiprocessing.current_process().daemon:  # as the processes of a Pool are
            raise ChildProcessError("a daemon may start no process")
        context: Any = multiprocessing.get_context(_start_method())
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,), daemon=True)
        self._awaited: list[Reply] | None = None  # where the reply to the current call will go
        if context.get_start_method() == "spawn" and sys.platform != "win32":
            from multiprocessing import resource_tracker

            resource_tracker.ensure_running()  # left to `start`, this would let Ctrl-C in again
        with far_end, signals_held(), children_deaf():
            self._process.start()

    def begin(self, call: Callable[[], R]) -> Callable[[], R]:
        """Hand over a call; what is returned waits for its result."""
        self._awaited = []
        with suppress(OSError):  # the worker has died, as `_receive` will find
            self._pipe.send(call)
        return partial(self._result, call, self._awaited)

    def is_free(self) -> bool:
        """Whether the worker is alive and has no call in hand."""
        if self._awaited is not None:
            self._receive(timeout=0)
        return self._awaited is None and not self._pipe.closed

    def stop(self) -> None:
        """End the worker at once: it holds nothing worth saving."""
        self._process.kill()
        self._process.join()
        self._pipe.close()
        self._awaited = None

    def _receive(self, timeout: float | None) -> None:
        try:
            if self._awaited is not None and self._pipe.poll(timeout):
                self._awaited.append(self._pipe.recv())
                self._awaited = None
        except (EOFError, OSError):
            self.stop()

    def _result(self, call: Callable[[], R], replies: list[Reply]) -> R:
        if replies is self._awaited:
            self._receive(timeout=None)
        if not replies:  # the worker was killed, or met an error, which belongs here
            return call()
        result, warned = replies[0]
        for warning in warned:
            warnings.warn(warning, stacklevel=2)
        return cast(R, result)


def _start_method() -> str:
    """Forking is far quicker than starting Python anew, but safe only on Linux with one thread."""
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"


def _serve(pipe: Any) -> None:
    for number in ENDING:  # Ctrl-C is the parent's to act on, and so is cleaning up
        signal.signal(number, signal.SIG_IGN if number == signal.SIGINT else signal.SIG_DFL)
    with suppress(Exception):  # the parent repeats the call, and so meets the same failure
        threading.Thread(target=_die_with_parent, daemon=True).start()
        while True:
            with warnings.catch_warnings(record=True, action="always") as caught:
                pipe.send((pipe.recv()(), [warning.message for warning in caught]))


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

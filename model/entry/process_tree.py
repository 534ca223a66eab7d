"""Start a program so that it can be ended together with all that it starts in turn."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ..support.signals import signals_held


@contextmanager
def process_tree(words: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """The running program. Neither it nor any descendant outlives the block."""
    with ExitStack() as stack:
        with signals_held():
            process, end = _start(words, options)
            stack.callback(process.wait)
            stack.callback(end)
        yield process


Started = tuple[subprocess.Popen[bytes], Callable[[], None]]

if sys.platform == "win32":
    import ctypes
    import time

    CREATE_SUSPENDED = 0x4
    ACCOUNTING, ACTIVE_PROCESSES = 1, 10  # a job's basic record of twelve words, and one of them

    def _start(words: Sequence[str], options: dict[str, Any]) -> Started:
        """In a job object, which the process joins before it runs, and its children inherit."""
        kernel = ctypes.windll.kernel32
        flags = CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
        process = subprocess.Popen(words, creationflags=flags, **options)
        job, handle = kernel.CreateJobObjectW(None, None), int(vars(process)["_handle"])
        kernel.AssignProcessToJobObject(job, handle)
        ctypes.windll.ntdll.NtResumeProcess(handle)

        def end() -> None:
            kernel.TerminateJobObject(job, 1)
            process.kill()
            record = (ctypes.c_uint32 * 12)()
            query = job, ACCOUNTING, record, ctypes.sizeof(record), None
            while kernel.QueryInformationJobObject(*query) and record[ACTIVE_PROCESSES]:
                time.sleep(0.01)  # until they have gone, their files cannot be deleted
            kernel.CloseHandle(job)

        return process, end

else:

    def _start(words: Sequence[str], options: dict[str, Any]) -> Started:
        process = subprocess.Popen(words, start_new_session=True, **options)

        def end() -> None:
            with suppress(OSError):  # all of them have ended already
                os.killpg(process.pid, signal.SIGKILL)

        return process, end

"""A scratch folder that always goes again, and says so when its disk is the trouble."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from ..errors import HouseEdgeError
from ..support.signals import signals_held

NEARLY_FULL = 2**20  # bytes: with less to spare, a rerun has probably failed for lack of room
REMEDY = "make room there, or set TMPDIR to another folder"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    place, cleanup = gettempdir(), ExitStack()
    try:
        with signals_held():
            folder = cleanup.enter_context(TemporaryDirectory(prefix="house-edge-"))
        yield Path(folder).resolve()
    except OSError as error:
        raise HouseEdgeError(
            f"cannot work in the temporary folder {place}: {error.strerror or error}; {REMEDY}"
        ) from None
    except HouseEdgeError as error:
        if REMEDY in str(error) or shutil.disk_usage(place).free >= NEARLY_FULL:  # they may nest
            raise
        raise HouseEdgeError(f"the temporary folder {place} is full; {REMEDY}\n{error}") from None
    finally:
        with signals_held():
            cleanup.close()

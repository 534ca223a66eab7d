"""The organizers' rules for an entry ZIP."""

import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZipFile, ZipInfo

from ..contest.files import File
from ..errors import HouseEdgeError
from ..support.schema import from_data, parse_json
from .faults import Breach, Fault, Rule, gather

README, RECIPE, SUBMISSION = "README.md", "reproduce.json", "submission.csv"
IMAGE = "python"
MOST_BYTES = 100_000_000
MOST_MEMBERS = 5_000
MOST_UNPACKED_BYTES = 512 * 2**20
MOST_ROOT_FILE_BYTES = 65_536
ENCRYPTED = 0x1  # a bit of ZipInfo.flag_bits
ORDINARY_TYPES = (0, stat.S_IFREG, stat.S_IFDIR)  # Windows tools record no type

SLIM = "Pack only the code and its parameters; the rerun gets the kit at /data."
RENAME = "Rename it, with / between folders."
UNREADABLE = Rule("The file is not a sound ZIP", "Build it again, stored or deflated.")
TOO_LARGE = Rule(f"The ZIP is over {MOST_BYTES:,} bytes", SLIM)
TOO_MANY = Rule(f"The ZIP has over {MOST_MEMBERS:,} entries", SLIM)
TOO_LARGE_UNPACKED = Rule("The ZIP unpacks to over 512 MiB", SLIM)
SPECIAL = Rule("An entry is a link or a special file", "Store a plain copy.")
LOCKED = Rule("An entry is encrypted", "Build the ZIP without a password.")
CLASH = Rule("Names are repeated, or differ only in case", "Keep one of them.")
FILE_AS_FOLDER = Rule("A file is also used as a folder", "Rename one of them.")
HOLDS_SUBMISSION = Rule("The ZIP holds the submission", "Hand it in beside the ZIP.")
MISSING = Rule("A file is missing from the root", "Zip the folder's contents, not the folder.")
ROOT_FILE_TOO_LARGE = Rule(f"A root file is over {MOST_ROOT_FILE_BYTES:,} bytes", "Shorten it.")
BAD_PATHS = {
    r"^/": Rule("A path is absolute", RENAME),
    r"//|^$": Rule("A path is not normalised", RENAME),
    r"(^|/)\.\.?(/|$)": Rule("A path has . or .. in it", RENAME),
    r"\\": Rule("A path has a backslash", RENAME),
    r":": Rule("A path has a colon", RENAME),
    r"[\x00-\x1f\x7f]": Rule("A path has a control character", RENAME),
    r"(^|/)(?!\.\.?(/|$))[^/]*[. ](/|$)": Rule("A name ends in a dot or a space", RENAME),
    r"(?i)(^|/)(con|prn|aux|nul|com[1-9]|lpt[1-9])([./]|$)": Rule(
        "A name is that of a Windows device", RENAME
    ),
}


class Recipe(NamedTuple):
    """reproduce.json: how the organizers rerun an entry."""

    image: str
    command: tuple[str, ...]

    def check(self) -> None:
        if self.image != IMAGE:
            raise ValueError(f"found the image {self.image!r}, expected {IMAGE!r}")
        if not self.command or not all(word and "\0" not in word for word in self.command):
            raise ValueError("expected the command as a list of words, none of them empty")


STANDARD_RECIPE = Recipe(
    IMAGE, ("python", "predict.py", "--data", "/data", "--out", f"/output/{SUBMISSION}")
)
BAD_RECIPE = Rule(f"{RECIPE} is not valid", f"Write {json.dumps(STANDARD_RECIPE._asdict())}")


def read_recipe(archive: ZipFile) -> Recipe:
    return from_data(Recipe, parse_json(archive.read(RECIPE), RECIPE), RECIPE)


def read_readme(path: Path) -> str:
    """An entry's README, or nothing if the file is no entry."""
    with suppress(Exception), ZipFile(path) as archive, archive.open(README) as file:
        return file.read(MOST_ROOT_FILE_BYTES).decode(errors="replace")
    return ""


def check_zip(path: Path) -> list[Fault]:
    """Every kind of fault for which the organizers would refuse the ZIP. Nothing is unpacked."""
    with File(path).open() as file:
        return gather(_breaches(file))


def _breaches(file: IO[bytes]) -> Iterator[Breach]:
    if (size := file.seek(0, os.SEEK_END)) > MOST_BYTES:
        yield TOO_LARGE, f"{size:,} bytes"
    try:
        yield from _archive_breaches(ZipFile(file))
    except Exception as error:  # zipfile lets each decompressor's own errors through
        yield UNREADABLE, str(error) or type(error).__name__


def _archive_breaches(archive: ZipFile) -> Iterator[Breach]:
    members = archive.infolist()
    if len(members) > MOST_MEMBERS:
        yield TOO_MANY, f"{len(members):,} entries"
    unpacked = sum(member.file_size for member in members)
    if unpacked > MOST_UNPACKED_BYTES:
        yield TOO_LARGE_UNPACKED, f"{unpacked:,} bytes"
    for member in members:
        yield from ((rule, repr(member.orig_filename)) for rule in _member_faults(member))
    yield from _clashes([member.orig_filename for member in members])
    yield from _root_breaches(archive)
    worth_reading = unpacked <= MOST_UNPACKED_BYTES and not any(map(_is_locked, members))
    if worth_reading and (damaged := archive.testzip()):
        yield UNREADABLE, f"{damaged!r} is damaged"


def _is_locked(member: ZipInfo) -> bool:
    return bool(member.flag_bits & ENCRYPTED)


def _member_faults(member: ZipInfo) -> Iterator[Rule]:
    name = member.orig_filename  # `filename` has been tidied by zipfile
    yield from (rule for pattern, rule in BAD_PATHS.items() if re.search(pattern, name))
    if stat.S_IFMT(member.external_attr >> 16) not in ORDINARY_TYPES:
        yield SPECIAL
    if _is_locked(member):
        yield LOCKED
    if name.rpartition("/")[2].casefold() == SUBMISSION:
        yield HOLDS_SUBMISSION


def _clashes(names: list[str]) -> Iterator[Breach]:
    """Names that could not stand side by side on every file system."""
    folders = [folder for name in names for folder in _folders(name)]
    files = [name for name in names if not name.endswith("/")]
    first_spelling: dict[str, str] = {}
    for name in (*dict.fromkeys(folders), *files):
        if name.casefold() in first_spelling:
            yield CLASH, f"{first_spelling[name.casefold()]!r} and {name!r}"
        first_spelling.setdefault(name.casefold(), name)
    yield from ((FILE_AS_FOLDER, repr(f)) for f in files if f"{f.casefold()}/" in first_spelling)


def _folders(name: str) -> Iterator[str]:
    """
    >>> list(_folders("a/b/c.py"))
    ['a/', 'a/b/']
    """
    return accumulate(f"{part}/" for part in name.split("/")[:-1])


def _root_breaches(archive: ZipFile) -> Iterator[Breach]:
    for name in (README, RECIPE):
        if name not in archive.namelist():
            yield MISSING, name
        elif (member := archive.getinfo(name)).file_size > MOST_ROOT_FILE_BYTES:
            yield ROOT_FILE_TOO_LARGE, f"{name} has {member.file_size:,} bytes"
        elif name == RECIPE and not _is_locked(member):
            try:
                read_recipe(archive)
            except HouseEdgeError as error:
                yield BAD_RECIPE, str(error)

"""The organizers' rules for an entry ZIP."""

import json
import os
import posixpath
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
from .faults import Breach, Fault, Requirement, gather

README, RECIPE, SUBMISSION = "README.md", "reproduce.json", "submission.csv"
IMAGE = "python"
MOST_BYTES = 100_000_000
MOST_MEMBERS = 5_000
MOST_UNPACKED_BYTES = 512 * 2**20
MOST_ROOT_FILE_BYTES = 65_536
MOST_WORDS, LONGEST_WORD = 64, 4_096  # of the command
ENCRYPTED = 0x1  # a bit of ZipInfo.flag_bits
ORDINARY_TYPES = (0, stat.S_IFREG, stat.S_IFDIR)  # Windows tools record no type

SLIM = "Pack only the code and its parameters; the rerun gets the kit at /data."
RENAME = "Rename it, with / between folders."
UNREADABLE = Requirement("The file is not a sound ZIP", "Build it again, stored or deflated.")
TOO_LARGE = Requirement(f"The ZIP is over {MOST_BYTES:,} bytes", SLIM)
TOO_MANY = Requirement(f"The ZIP has over {MOST_MEMBERS:,} entries", SLIM)
TOO_LARGE_UNPACKED = Requirement("The ZIP unpacks to over 512 MiB", SLIM)
SPECIAL = Requirement("An entry is a link or a special file", "Store a plain copy.")
LOCKED = Requirement("An entry is encrypted", "Build the ZIP without a password.")
CLASH = Requirement("Names are repeated, or differ only in case", "Keep one of them.")
FILE_AS_FOLDER = Requirement("A file is also used as a folder", "Rename one of them.")
HOLDS_SUBMISSION = Requirement("The ZIP holds the submission", "Hand it in beside the ZIP.")
MISSING = Requirement(
    "A file is missing from the root", "Zip the folder's contents, not the folder."
)
ROOT_FILE_TOO_LARGE = Requirement(
    f"A root file is over {MOST_ROOT_FILE_BYTES:,} bytes", "Shorten it."
)
BAD_README = Requirement(
    f"{README} is blank or not UTF-8", "Describe the entry, and save as UTF-8."
)
NEEDS_RUN_BIT = Requirement(
    "The command runs a file of the ZIP, where none is executable",
    "Put its interpreter first, such as python or sh.",
)
BAD_PATHS = {
    r"^/": Requirement("A path is absolute", RENAME),
    r"//|^$": Requirement("A path is not normalised", RENAME),
    r"(^|/)\.\.?(/|$)": Requirement("A path has . or .. in it", RENAME),
    r"\\": Requirement("A path has a backslash", RENAME),
    r":": Requirement("A path has a colon", RENAME),
    r"[\x00-\x1f]": Requirement("A path has a control character", RENAME),
    r"(^|/)(?!\.\.?(/|$))[^/]*[. ](/|$)": Requirement("A name ends in a dot or a space", RENAME),
    r"(?i)(^|/)(con|prn|aux|nul|com[0-9]|lpt[0-9])([./]|$)": Requirement(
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
        if len(self.command) > MOST_WORDS or max(map(len, self.command)) > LONGEST_WORD:
            raise ValueError(f"expected at most {MOST_WORDS} words of {LONGEST_WORD:,} characters")


STANDARD_RECIPE = Recipe(
    IMAGE, ("python", "predict.py", "--data", "/data", "--out", f"/output/{SUBMISSION}")
)
BAD_RECIPE = Requirement(f"{RECIPE} is not valid", f"Write {json.dumps(STANDARD_RECIPE._asdict())}")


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
        yield from ((broken, repr(member.orig_filename)) for broken in _member_faults(member))
    yield from _clashes([member.orig_filename for member in members])
    yield from _root_breaches(archive)
    worth_reading = unpacked <= MOST_UNPACKED_BYTES and not any(map(_is_locked, members))
    if worth_reading and (damaged := archive.testzip()):
        yield UNREADABLE, f"{damaged!r} is damaged"


def _is_locked(member: ZipInfo) -> bool:
    return bool(member.flag_bits & ENCRYPTED)


def _member_faults(member: ZipInfo) -> Iterator[Requirement]:
    name = member.orig_filename  # `filename` has been tidied by zipfile
    yield from (broken for pattern, broken in BAD_PATHS.items() if re.search(pattern, name))
    if stat.S_IFMT(member.external_attr >> 16) not in ORDINARY_TYPES:
        yield SPECIAL
    if _is_locked(member):
        yield LOCKED
    if name.casefold() == SUBMISSION:
        yield HOLDS_SUBMISSION


def _clashes(names: list[str]) -> Iterator[Breach]:
    """Whole paths that are equal but for case, and files that stand in a folder's place."""
    first_spelling: dict[str, str] = {}
    for name in names:
        if (path := name.casefold().removesuffix("/")) in first_spelling:
            yield CLASH, f"{first_spelling[path]!r} and {name!r}"
        first_spelling.setdefault(path, name)
    folders = {folder.casefold() for name in names for folder in _folders(name)}
    yield from ((FILE_AS_FOLDER, repr(name)) for name in names if f"{name.casefold()}/" in folders)


def _folders(name: str) -> Iterator[str]:
    """
    >>> list(_folders("a/b/c.py"))
    ['a/', 'a/b/']
    """
    return accumulate(f"{part}/" for part in name.split("/")[:-1])


def _root_breaches(archive: ZipFile) -> Iterator[Breach]:
    for name, breaches in ((README, _readme_breaches), (RECIPE, _recipe_breaches)):
        if name not in archive.namelist():
            yield MISSING, name
        elif (member := archive.getinfo(name)).file_size > MOST_ROOT_FILE_BYTES:
            yield ROOT_FILE_TOO_LARGE, f"{name} has {member.file_size:,} bytes"
        elif not _is_locked(member):
            yield from breaches(archive)


def _readme_breaches(archive: ZipFile) -> Iterator[Breach]:
    try:
        if not archive.read(README).decode("utf-8-sig").strip():
            yield BAD_README, "it has no text"
    except UnicodeDecodeError as error:
        yield BAD_README, f"it has the byte {error.object[error.start]:#x}"


def _recipe_breaches(archive: ZipFile) -> Iterator[Breach]:
    try:
        program = read_recipe(archive).command[0]
    except HouseEdgeError as error:
        yield BAD_RECIPE, str(error)
    else:
        if posixpath.normpath(program).removeprefix("/submission/") in archive.namelist():
            yield NEEDS_RUN_BIT, repr(program)

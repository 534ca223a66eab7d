"""Small entries for tests, sound or broken."""

import json
import stat
import struct
import warnings
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from model.entry import rules

RECIPE = rules.STANDARD_RECIPE._asdict()
SOUND = {"README.md": "An entry\n", "reproduce.json": json.dumps(RECIPE), "predict.py": ""}


def write_zip(path, files=(), modes=()):
    """SOUND with `files` added, or left out where None. Names are stored exactly as given."""
    with ZipFile(path, "w") as archive:
        for name, content in (SOUND | dict(files)).items():
            member = ZipInfo()
            member.filename = name
            member.external_attr = dict(modes).get(name, 0) << 16
            if content is not None:
                archive.writestr(member, content, ZIP_DEFLATED)
    return path


def with_files(*names):
    return lambda path: write_zip(path, dict.fromkeys(names, "x"))


def with_content(name, content):
    return lambda path: write_zip(path, {name: content})


def with_recipe(**changes):
    return with_content("reproduce.json", json.dumps(RECIPE | changes))


def with_mode(mode):
    return lambda path: write_zip(path, {"odd": "target"}, {"odd": mode})


def with_field(offset, layout, value):
    """A ZIP in whose directory one field of the last entry has been changed."""

    def write(path):
        content = bytearray(with_files("last")(path).read_bytes())
        struct.pack_into(layout, content, content.rindex(b"PK\1\2") + offset, value)
        path.write_bytes(content)

    return write


def repeated(path, name="predict.py"):
    with ZipFile(with_files(name)(path), "a") as archive, warnings.catch_warnings(action="ignore"):
        archive.writestr(name, "")


def oversized(path):
    content = write_zip(path).read_bytes()
    with path.open("wb") as file:
        file.seek(rules.MOST_BYTES + 1 - len(content))
        file.write(content)


# What each broken ZIP is called: how to write it, and words from its one fault.
BROKEN = {
    "cut short": (lambda p: p.write_bytes(write_zip(p).read_bytes()[:-30]), "not a sound ZIP"),
    "wrong checksum": (with_field(16, "<I", 1), "not a sound ZIP"),
    "unknown compression": (with_field(10, "<H", 77), "not a sound ZIP"),
    "too large": (oversized, "over 100,000,000 bytes"),
    "too many": (with_files(*map(str, range(4998))), "over 5,000 entries"),
    "too large unpacked": (with_field(24, "<I", 512 * 2**20), "over 512 MiB"),
    "encrypted": (with_field(8, "<H", 1), "encrypted"),
    "link": (with_mode(stat.S_IFLNK), "link or a special file"),
    "pipe": (with_mode(stat.S_IFIFO), "link or a special file"),
    "absolute": (with_files("/a"), "absolute"),
    "double slash": (with_files("a//b"), "not normalised"),
    "dot": (with_files("./a"), ". or .."),
    "dot dot": (with_files("a/../b"), ". or .."),
    "backslash": (with_files("a\\b"), "backslash"),
    "colon": (with_files("c:a"), "colon"),
    "tab": (with_files("a\tb"), "control character"),
    "nul": (with_files("a\0b"), "control character"),
    "trailing dot": (with_files("a./b"), "dot or a space"),
    "trailing space": (with_files("a "), "dot or a space"),
    "device": (with_files("lib/Aux.py"), "Windows device"),
    "device folder": (with_files("COM1/a"), "Windows device"),
    "case": (with_files("readme.md"), "only in case"),
    "folder case": (with_files("lib/", "Lib/"), "only in case"),
    "repeated folder": (lambda path: repeated(path, "lib/"), "repeated"),
    "device zero": (with_files("lpt0"), "Windows device"),
    "blank readme": (with_content("README.md", " \r\n"), "blank or not UTF-8"),
    "utf-16 readme": (with_content("README.md", "An entry".encode("utf-16")), "not UTF-8"),
    "65 words": (with_recipe(command=["python"] * 65), "not valid"),
    "long word": (with_recipe(command=["python", "x" * 4097]), "not valid"),
    "run bit": (with_recipe(command=["./predict.py"]), "none is executable"),
    "run bit by full path": (with_recipe(command=["/submission/predict.py"]), "none is executable"),
    "repeated": (repeated, "repeated"),
    "file as folder": (with_files("lib", "lib/a/b"), "used as a folder"),
    "submission inside": (with_files("submission.csv"), "holds the submission"),
    "no readme": (with_content("README.md", None), "missing from the root"),
    "no recipe": (with_content("reproduce.json", None), "missing from the root"),
    "long readme": (with_content("README.md", "x" * 65_537), "over 65,536 bytes"),
    "long recipe": (with_recipe(image=" " * 65_536), "over 65,536 bytes"),
    "recipe not json": (with_content("reproduce.json", "{"), "not valid"),
    "recipe lacks a key": (with_content("reproduce.json", '{"image": "python"}'), "not valid"),
    "recipe has a third key": (with_recipe(cores=2), "not valid"),
    "other image": (with_recipe(image="ubuntu"), "not valid"),
    "command as text": (with_recipe(command="python predict.py"), "not valid"),
    "empty command": (with_recipe(command=[]), "not valid"),
}

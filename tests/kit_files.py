"""A kit small enough to check by eye, as rows of cells, and the ways in which people save one."""

import json
import zipfile

from model.contest.answers import read_answers
from model.contest.kit import read_kit

METADATA = {"round": "main", "season_id": "s1", "max_points": 40, "mode": "event"}
PROBABILITIES = "p_0,p_1,p_2,p_5,p_20"
# Both episodes have a machine m1, and q3's machine has no rows.
TEXTS = {
    "queries.csv": """query_id,episode_id,machine_id,machine_type,signal,cutoff
q1,e1,m1,steady,1,4
q2,e1,m2,jackpot,-1,4
q3,e2,m2,steady,0,3
q4,e2,m1,balanced,0,3
""",
    "history.csv": """episode_id,machine_id,tick,payout
e1,m1,0,0
e1,m1,1,5
e1,m1,2,0
e1,m1,3,20
e1,m2,0,1
e1,m2,3,2
e2,m1,0,2
e2,m1,1,0
e2,m1,2,1
""",
    "labels.csv": "query_id,outcome\nq1,0\nq2,20\nq3,1\nq4,5\n",
    "conditions.csv": "query_id,condition\nq1,stable\nq2,stable\nq3,drift\nq4,drift\n",
    "targets.csv": f"""query_id,episode_id,{PROBABILITIES},outcome
q1,e1,0.5,0.5,0,0,0,0
q2,e1,0.5,0.25,0.125,0.0625,0.0625,20
q3,e2,0.25,0.75,0,0,0,1
q4,e2,0.5,0,0,0.5,0,5
""",
    "reference.csv": f"query_id,{PROBABILITIES}\n"
    + "".join(f"q{n},1,0,0,0,0\n" for n in (1, 2, 3, 4)),
}


def write_split(folder, texts=TEXTS):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def write_kit(folder, changes=(), splits=("validation",)):
    """The tiny kit with some files' contents changed. Returns its `public` folder."""
    for split in splits:
        write_split(folder / "public" / split, TEXTS | dict(changes))
    return write_split(folder / "public", {"metadata.json": json.dumps(METADATA)})


def write_zip(path, folder, name=lambda relative: relative, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(folder.rglob("*.*")):
            entry = zipfile.ZipInfo(name(file.relative_to(folder).as_posix()))
            archive.writestr(entry, file.read_bytes(), method)
    return path


def everything(path):
    """All that is read from a kit's validation split."""
    kit = read_kit(path)
    return kit.episodes("validation", labels=True), read_answers(kit)


def shuffled(items, random):
    return sorted(items, key=lambda _: random.random())


def pick(items, random):
    return items[int(len(items) * random.random())]


def _reorder_columns(rows, random):
    order = shuffled(range(len(rows[0])), random)
    return [[row[n] for n in order] for row in rows]


def _respell(columns, change):
    def edit(rows, _):
        chosen = [name in columns for name in rows[0]]
        body = [[change(c) if on else c for c, on in zip(r, chosen, strict=True)] for r in rows[1:]]
        return [rows[0], *body]

    return edit


def _repeat_spins(rows, random):
    return [*rows, pick(rows[1:], random), rows[-1]] if "tick" in rows[0] else rows


def _add_notes(rows, random):
    notes = ["", "café", 'a "b" c', "one, two; three", "two\nlines", "\u2028"]
    return [[*rows[0], "note"], *([*row, pick(notes, random)] for row in rows[1:])]


WHOLE_NUMBERS = ("tick", "payout", "outcome", "signal", "cutoff")
# Faithful edits of rows, in an order in which any of them combine.
EDITS = {
    "decimal whole numbers": _respell(WHOLE_NUMBERS, lambda cell: f"{cell}.0"),
    "scientific notation": _respell(WHOLE_NUMBERS, lambda cell: f"{float(cell):.6e}"),
    "typeset minus": _respell(["signal"], lambda cell: cell.replace("-", "−")),
    "decimal commas": _respell(PROBABILITIES.split(","), lambda cell: cell.replace(".", ",")),
    "upper-case names": _respell(["machine_type", "condition"], str.upper),
    "repeated spins": _repeat_spins,
    "shuffled rows": lambda rows, random: [rows[0], *shuffled(rows[1:], random)],
    "extra column": _add_notes,
    "shuffled columns": _reorder_columns,
    "title-case header": lambda rows, _: [[name.title() for name in rows[0]], *rows[1:]],
    "index column": lambda rows, _: [[str(n or ""), *row] for n, row in enumerate(rows)],
    "trailing delimiter": lambda rows, _: [[*row, ""] for row in rows],
    "empty rows": lambda rows, random: [
        line for row in rows for line in (pick([[], [" "], [""] * len(row)], random), row)
    ],
    "title": lambda rows, _: [["Export of 2 March, tick by tick"], [], *rows],
}
STYLES = {
    "byte-order mark": {"start": "\ufeff"},
    "CRLF": {"newline": "\r\n"},
    "CR": {"newline": "\r"},
    "no final newline": {"finish": False},
    "semicolons": {"delimiter": ";"},
    "tabs": {"delimiter": "\t"},
    "quoted cells": {"quote": True},
    "spaces": {"pad": " "},
}


def resave(text, ways, random):
    """The same table, saved in the named ways."""
    rows = [line.split(",") for line in text.splitlines()]
    for way, edit in EDITS.items():
        rows = edit(rows, random) if way in ways else rows
    return _text(rows, **{k: v for way in ways for k, v in STYLES.get(way, {}).items()})


def _text(rows, start="", newline="\n", finish=True, delimiter=",", quote=False, pad=""):
    def cell(text):
        if quote or any(mark in text for mark in (delimiter, '"', "\n")):
            text = '"' + text.replace('"', '""') + '"'
        return pad + text + pad

    return start + newline.join(delimiter.join(map(cell, row)) for row in rows) + newline * finish

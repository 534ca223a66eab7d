"""Build an entry ZIP, and recognise the files of another kit's entry."""

import io
import json
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile, ZipInfo

from ..contest.files import File
from ..contest.kit import Metadata
from ..contest.queries import read_per_query
from ..contest.submission import PROBABILITY_COLUMNS
from ..episode import Episode, split_digest
from ..errors import HouseEdgeError
from ..params import Params, params_text
from ..prediction import Prediction
from ..version import VERSION
from .rules import README, RECIPE, STANDARD_RECIPE, Recipe, read_readme

PACKAGE = Path(__file__).parents[1]
# Of the package, the rerun and a refit need all but these.
LEFT_OUT = {
    "": "__main__ entry report simulate",
    "cli": "check compare demo pack report score simulate verify",
    "contest": "answers compare score",
}
SCRIPTS = {
    "predict.py": ("predict", "Write the submission", "--data KIT --out submission.csv"),
    "fit_train.py": ("fit", "Rediscover the rules and refit", "--data KIT"),
}
SCRIPT = '''\
"""{1}: python {name} {2}"""

import sys

sys.dont_write_bytecode = True  # write nothing but --out

if __name__ == "__main__":
    from model.cli import main

    sys.exit(main(command="{0}"))
'''
# Text from users and kits goes only into the indented block, where Markdown leaves it alone.
README_TEXT = """\
# House Edge entry

    Team:              {team}
    Round:             {round}
    Season ID:         {season_id}
    Forecast SHA-256:  {checksum}
    Method:            {method}
    Kit fingerprint:   {fingerprint}
    Run time:          under a minute on 2 cores, for a kit of the contest's size

## Reproduce

Python 3.11 or later, standard library only:

    {command}

`python fit_train.py --data /data --out new-params.json` fits anew on a train split.

## What each split was used for

- **train:** {train}
- **validation:** nothing in the forecast. At most, it was scored afterwards.
- **test:** {test}

Built by House Edge {version}, which is under the MIT licence.
"""


class SplitUse(NamedTuple):
    """The README's account of where the parameters came from."""

    train: str
    test: str = "each episode's own history, for its forecasts."


FITTED_ON_TRAIN = SplitUse("discovering the rules and fitting every constant in `params.json`.")
FITTED_ON_TEST = SplitUse(
    "nothing: the kit has no usable train split.",
    "the histories, both to fit `params.json` and for the forecasts.",
)
KEPT = SplitUse(
    "where there is one, a refit, which did not displace the earlier fit in `params.json`.",
    "the histories, for the forecasts and, without a train split, for that refit.",
)
PINNED = SplitUse("nothing in this run: `params.json` comes from an earlier fit, and was pinned.")


def split_use(prediction: Prediction, pinned: bool) -> SplitUse:
    if pinned:
        return PINNED
    if prediction.notice and not prediction.fit:
        return KEPT
    return (
        FITTED_ON_TEST if (o := prediction.params.origin) and o.split == "test" else FITTED_ON_TRAIN
    )


class Entry(NamedTuple):
    """All that an entry's bytes depend on, besides the code."""

    team: str
    metadata: Metadata
    episodes: list[Episode]  # of the test split
    params: Params
    use: SplitUse
    submission: bytes

    def fingerprint(self) -> str:
        """What tells this kit from others, even those with the same query IDs."""
        kit = [self.metadata.round, self.metadata.season_id, split_digest(self.episodes)]
        return sha256(json.dumps(kit).encode()).hexdigest()

    def recipe(self) -> Recipe:
        flags = ("--no-refit",) if self.use == PINNED else ()
        return STANDARD_RECIPE._replace(command=STANDARD_RECIPE.command + flags)

    def readme(self) -> str:
        return README_TEXT.format(
            team=_one_line(self.team),
            round=_one_line(self.metadata.round),
            season_id=_one_line(self.metadata.season_id),
            checksum=sha256(self.submission).hexdigest(),
            method=self.params.method,
            fingerprint=self.fingerprint(),
            command=" ".join(self.recipe().command),
            version=VERSION,
            **self.use._asdict(),
        )

    def zipped(self) -> bytes:
        texts = {
            README: self.readme(),
            RECIPE: json.dumps(self.recipe()._asdict()) + "\n",
            "params.json": params_text(self.params),
            **{name: SCRIPT.format(*words, name=name) for name, words in SCRIPTS.items()},
            **dict(_sources()),
        }
        buffer = io.BytesIO()
        with ZipFile(buffer, "w") as archive:
            for name, text in sorted(texts.items()):
                # Undated, marked as from Unix, and not deflated: zlib's output differs by build.
                member = ZipInfo(name)
                member.create_system, member.external_attr = 3, (stat.S_IFREG | 0o644) << 16
                archive.writestr(member, text)
        return buffer.getvalue()


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text).strip()


def _sources() -> Iterator[tuple[str, str]]:
    unneeded = {Path(folder, name) for folder, names in LEFT_OUT.items() for name in names.split()}
    for path in PACKAGE.rglob("*.py"):
        module = path.relative_to(PACKAGE).with_suffix("")
        if unneeded.isdisjoint([module, *module.parents]):
            yield f"model/{module.as_posix()}.py", path.read_text(encoding="utf-8")


def refuse_other_kits(entry: Entry, zip_path: Path, submission: Path) -> None:
    """Raise if writing `entry` to these paths would replace anything but this kit's own files."""
    fingerprint = entry.fingerprint()
    if zip_path.is_file() and fingerprint not in read_readme(zip_path):
        raise _not_ours(zip_path, "an entry")
    if not submission.is_file():
        return
    query_ids = {machine.query_id for episode in entry.episodes for machine in episode.machines}
    # Kits may share their IDs, but an entry beside the submission tells which kit it was for.
    checksum = sha256(submission.read_bytes()).hexdigest()
    claims = [
        text for text in map(read_readme, submission.parent.glob("*.zip")) if checksum in text
    ]
    if not has_queries(submission, query_ids) or any(fingerprint not in text for text in claims):
        raise _not_ours(submission, "a submission")


def has_queries(submission: Path, query_ids: Collection[str]) -> bool:
    """Whether a file has a row for exactly these queries."""
    with suppress(HouseEdgeError):
        rows = read_per_query(File(submission), PROBABILITY_COLUMNS, lambda *_: None)
        return rows.keys() == set(query_ids)
    return False


def _not_ours(path: Path, what: str) -> HouseEdgeError:
    return HouseEdgeError(
        f"{path}: not {what} for this round and kit; choose another folder, or add --force"
    )

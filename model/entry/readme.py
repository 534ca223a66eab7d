"""An entry's README. Each statement follows from the recorded origin or from what `pack` does."""

import sys
import sysconfig
from collections.abc import Sequence
from textwrap import fill

from ..version import VERSION
from .provenance import Provenance

# Text from users and kits goes only into indented blocks, where Markdown leaves it alone.
TEMPLATE = """\
# House Edge entry

    Team:              {team}
    Round:             {round}
    Season ID:         {season_id}
    Forecast SHA-256:  {checksum}
    Kit fingerprint:   {fingerprint}

## Reproduce

With Python 3.11 or later, and nothing installed:

    {command}

{action}
`python fit_train.py --data /data --out new-params.json{flag}` fits anew on a train split.

## Where the parameters come from

{origin}

## What each split was used for

This follows from the above and from what `pack` did. It does not speak for any code that the team
added to House Edge.

- **train:** {train}.
- **validation:** {validation}. At most, `pack` scored it once the forecasts were made.
- **test:** {test}. Each episode's history gave that episode's forecasts.

## Reused from the main round

{reuse}

## Seeds and settings

    Method:            {method}
    Seeds:             neither `pack` nor the command above takes one
    Settings:          the command above, `params.json` and the code in this ZIP

## Tested

`pack` wrote this ZIP only after all of these had held.

    System:            {platform}, {python} 3.11 or later, not in the organizers' container
    Hardware:          a CPU of that platform; House Edge uses no GPU
    Run time:          the rerun was timed, and took under {seconds:,} s
    Checker:           House Edge's `check`, not the organizers' own, accepted the CSV and the ZIP
    Rerun:             from a fresh folder, with no package installed, it gave the CSV within 1e-8

## Doubts

{doubts}

Built by House Edge {version}, which is under the MIT licence.
"""
OUR_METHOD = "This reads `params.json` and fits nothing."
OWN_METHOD = """\
This reads `params.json`, and calls `forecast` in `{0}`, which is the team's own method.
That file's `fit` made the state in `params.json`, and is not called again. What the file itself
reads, learns or draws at random is the team's to declare."""
NO_DOUBTS = "`pack` raised none."
SIMULATED = (
    "Simulated data went into `params.json`. The constants of House Edge's simulator were "
    "estimated from the public validation splits."
)


def readme(
    provenance: Provenance,
    doubts: Sequence[str],
    team: str,
    command: Sequence[str],
    **facts: object,
) -> str:
    """The organizers' template, filled in. No figure in it varies from run to run."""
    own_file = provenance.params.file and command[-1]
    allowed = f"It was packed with `--allow-doubtful`, although:\n\n{_block(doubts)}"
    return TEMPLATE.format(
        # Under an ASCII locale, the bytes of a UTF-8 argument arrive as escapes.
        team=_one_line(team.encode(errors="surrogateescape").decode(errors="replace")),
        round=_one_line(provenance.metadata.round),
        season_id=_one_line(provenance.metadata.season_id),
        command=" ".join(command),
        action=OWN_METHOD.format(own_file) if own_file else OUR_METHOD,
        flag=f" --method {own_file}" if own_file else "",
        origin=_origin(provenance),
        train=provenance.use("train"),
        validation=provenance.use("validation"),
        test=provenance.use("test"),
        reuse=fill(provenance.reuse(), 100),
        method=_one_line(provenance.params.method),
        platform=sysconfig.get_platform(),
        python=sys.implementation.name,
        doubts=allowed if doubts else NO_DOUBTS,
        version=VERSION,
        **facts,
    )


def _origin(provenance: Provenance) -> str:
    split, origin = provenance.split, provenance.params.origin
    said = (
        f"`params.json` has the digest and the size of this kit's {split} split."
        if split
        else "By digest and size, `params.json` matches neither this kit's train nor its test."
    )
    if not origin:
        return f"{said}\nIt records no origin."
    record = [
        f"Round:             {origin.round or '(not recorded)'}",
        f"Season ID:         {origin.season_id or '(not recorded)'}",
        f"Split:             {origin.split}",
        f"Size:              {origin.episodes:,} episodes, {origin.spins:,} spins",
        f"Kit:               {'marked' if origin.simulated else 'not marked'} as simulated",
    ]
    parts = [f"{said}\nIt records that it was fitted on:", _block(record)]
    return "\n\n".join(parts + [fill(SIMULATED, 100)] * origin.simulated)


def _block(lines: Sequence[str]) -> str:
    return "\n".join(f"    {_one_line(line)}" for line in lines)


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text).strip()

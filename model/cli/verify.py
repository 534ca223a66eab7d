"""Rehearse the organizers' rerun of an entry, and compare with the submission.

This RUNS THE ENTRY'S CODE WITH YOUR RIGHTS, with no sandbox: verify only
entries that you trust.
"""

from argparse import Namespace
from pathlib import Path

from ..contest.kit import read_kit
from ..entry.verify import TIME_LIMIT, verify
from .console import Console
from .parser import Parser, whole_number

EXAMPLE = "entry.zip --data public --submission submission.csv"


def add_arguments(parser: Parser) -> None:
    parser.add("entry", type=Path, help="the entry ZIP: ours, or anyone's")
    parser.add_data()
    about = "the CSV that the rerun must repeat within 1e-8"
    parser.add("--submission", required=True, type=Path, metavar="F", help=about)
    about = "the main round's kit, for an adaptation entry that reads /main_data"
    parser.add("--main-data", metavar="KIT", help=about)
    parser.add(
        "--timeout",
        type=whole_number(1, 24 * 3600),
        default=TIME_LIMIT,
        metavar="SECONDS",
        help=f"the rerun's time limit (default: the organizers' {TIME_LIMIT})",
    )


def run(args: Namespace, console: Console) -> None:
    kit = read_kit(args.data)
    main_kit = read_kit(args.main_data) if args.main_data else None
    console.progress("Checking and rerunning the entry")
    outcome = verify(args.entry, kit, args.submission, args.timeout, main_kit)
    console.result(f"Verified: {outcome}.")

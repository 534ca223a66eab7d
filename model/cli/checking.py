"""The commands that judge an entry as the organizers would."""

from pathlib import Path

from ..contest.kit import read_kit
from ..entry import verify as rehearsal
from ..errors import HouseEdgeError
from .console import Console
from .parser import Parser, chosen_split, whole_number


def check(parser: Parser, console: Console) -> None:
    """Say whether the organizers would accept a submission CSV or an entry ZIP.

    Every kind of fault is listed, with its first places and how to mend it. No
    code is run.
    """
    parser.add_data()
    parser.add("file", type=Path, metavar="F", help="the CSV or the ZIP")
    parser.add_split()
    args = parser.parse("--data public submission.csv")

    kit = read_kit(args.data)
    if faults := rehearsal.check_either(args.file, kit, chosen_split(args, kit)):
        console.result("\n".join(map(str, faults)))
        raise HouseEdgeError(f"the organizers would refuse {args.file}")
    console.result(f"The organizers would accept {args.file}.")


def verify(parser: Parser, console: Console) -> None:
    """Rehearse the organizers' rerun of an entry, and compare with the submission.

    This RUNS THE ENTRY'S CODE WITH YOUR RIGHTS, with no sandbox: verify only
    entries that you trust.
    """
    parser.add("entry", type=Path, help="the entry ZIP: ours, or anyone's")
    parser.add_data()
    about = "the CSV that the rerun must repeat within 1e-8"
    parser.add("--submission", required=True, type=Path, metavar="F", help=about)
    about = "the main round's kit, for an adaptation entry that reads /main_data"
    parser.add("--main-data", metavar="KIT", help=about)
    about = "the rerun's time limit (default: the organizers' %(default)s)"
    seconds, limit = whole_number(1, 24 * 3600), rehearsal.TIME_LIMIT
    parser.add("--timeout", type=seconds, default=limit, metavar="SECONDS", help=about)
    args = parser.parse("entry.zip --data public --submission submission.csv")

    kit = read_kit(args.data)
    main_kit = read_kit(args.main_data) if args.main_data else None
    console.progress("Checking and rerunning the entry")
    outcome = rehearsal.verify(args.entry, kit, args.submission, args.timeout, main_kit)
    console.result(f"Verified: {outcome}.")

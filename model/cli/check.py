"""Say whether the organizers would accept a submission CSV or an entry ZIP.

Every kind of fault is listed, with its first places and how to mend it. No
code is run.
"""

from argparse import Namespace
from pathlib import Path
from zipfile import is_zipfile

from ..contest.kit import read_kit
from ..entry.check import check_csv
from ..entry.rules import check_zip
from ..entry.verify import note_omissions
from ..errors import HouseEdgeError
from .console import Console
from .parser import Parser, chosen_split

EXAMPLE = "--data public submission.csv"


def add_arguments(parser: Parser) -> None:
    parser.add_data()
    parser.add("file", type=Path, metavar="F", help="the CSV or the ZIP")
    parser.add_split()


def run(args: Namespace, console: Console) -> None:
    kit, file = read_kit(args.data), args.file
    if file.suffix.lower() == ".zip" or (file.is_file() and is_zipfile(file)):
        faults = check_zip(file)
        if not faults:
            note_omissions(file, kit)
    else:
        faults = check_csv(file, kit, chosen_split(args, kit))
    for fault in faults:
        console.result(str(fault))
    if faults:
        raise HouseEdgeError(f"the organizers would refuse {file}")
    console.result(f"The organizers would accept {file}.")

"""The argument parser, with the flags that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ..contest.kit import SPLITS, Kit
from ..methods.registry import METHOD_NAMES, check_name
from ..version import VERSION
from .console import Console

MOST_JOBS = 64


class Parser(ArgumentParser):
    """A command's arguments. Its help opens with an example."""

    def __init__(self, program: str, about: str, argv: list[str], console: Console) -> None:
        layout = RawDescriptionHelpFormatter
        super().__init__(program, description=about, formatter_class=layout, add_help=False)
        self._argv, self._console = argv, console
        # Unlike the parser's own, a group's add_argument skips the slow imports for drawing help.
        self.add = self.add_argument_group("arguments").add_argument
        self.add("-h", "--help", action="help", help="show this help and exit")
        self.add("--version", action="version", version=f"house-edge {VERSION}")

    def parse(self, example: str) -> Namespace:
        self.example = example
        self.add("-q", "--quiet", action="store_true", help="show no progress")
        args = self.parse_args(self._argv)
        self._console.quiet = args.quiet
        return args

    def format_help(self, *args: Any, **kwargs: Any) -> str:  # from 3.15, it takes a formatter
        return f"example: {self.prog} {self.example}\n\n{super().format_help(*args, **kwargs)}"

    def add_data(self, default: str = "", or_log: bool = False) -> None:
        about = "a kit (its ZIP, its public folder, the one above, or a split's)"
        about += ", or a bare log" * or_log
        about += default and f" (default: {default})"
        self.add("--data", required=not default, metavar="KIT", help=about)

    def add_split(self) -> None:
        self.add("--split", choices=SPLITS, help="the split to work on (default: test)")

    def add_method(self) -> None:
        about = f"{', '.join(METHOD_NAMES)}, or your own .py file (default: chosen by the fit)"
        name = partial(check_name, error=ArgumentTypeError)
        self.add("--method", type=name, metavar="M", help=about)

    def add_jobs(self) -> None:
        about = "how many processes share the work (default: the usable cores, up to a few)"
        self.add("--jobs", type=whole_number(1, MOST_JOBS), metavar="N", help=about)

    def add_json(self) -> None:
        self.add("--json", action="store_true", help="print JSON instead of a table")

    def add_forecasting(self) -> None:
        """The flags that the `forecasting` module reads."""
        self.add("--params", metavar="P", help="stored parameters (default: params.json)")
        about = "use the stored parameters even if they were fitted on another kit"
        self.add("--no-refit", action="store_true", help=about)
        self.add_method()
        self.add_jobs()


def method_files(args: Namespace) -> list[Path]:
    """The user's own method is an input, which no output may replace."""
    return [Path(args.method)] if args.method not in (None, *METHOD_NAMES) else []


def chosen_split(args: Namespace, kit: Kit) -> str:
    return str(args.split or kit.split or "test")


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """An argument type."""

    def convert(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise ArgumentTypeError(f"found {text!r}, expected a whole number from {low} to {high}")
        return int(text)

    return convert

"""Find the command and run it.

Each command is a function of a parser and the console, whose docstring is its help. Only its own
module is imported.
"""

import sys
from importlib import import_module
from pathlib import Path

from .console import Console
from .parser import Parser

COMMANDS = {  # the module and the job of each
    "demo": ("demo", "simulate, fit, predict, score and report, with nothing to download"),
    "predict": ("forecasting", "write the submission"),
    "fit": ("fit", "rediscover the rules and refit the parameters"),
    "pack": ("pack", "build and verify the entry ZIP, with submission.csv beside it"),
    "check": ("checking", "say whether the organizers would accept a CSV or an entry ZIP"),
    "verify": ("checking", "rehearse the organizers' rerun of an entry"),
    "score": ("scoring", "give the official score on validation"),
    "compare": ("scoring", "say whether one forecast file is really better than another"),
    "diagnose": ("forecasting", "say whether the model explains the histories, and what it misses"),
    "explain": ("forecasting", "write each machine's likeliest rule, change and forecast as a CSV"),
    "report": ("forecasting", "show what the model found, as one HTML page"),
    "simulate": ("simulate", "write a whole kit in the contest's format"),
}


def dispatch(argv: list[str], command: str | None, console: Console) -> None:
    program = Path(sys.argv[0]).name
    if command:
        program = f"python {program}"
    else:
        if program == "__main__.py":
            program = f"python -m {__name__.partition('.')[0]}"
        command, argv = _choose_command(program, argv[:1], console), argv[1:]
        program = f"{program} {command}"
    run = getattr(import_module(f".{COMMANDS[command][0]}", __package__), command)
    about = (run.__doc__ or "").replace("\n    ", "\n")
    run(Parser(program, about, argv, console), console)


def _choose_command(program: str, argv: list[str], console: Console) -> str:
    table = "\n".join(f"  {name:10}{job}" for name, (_, job) in COMMANDS.items())
    about = f"Forecast slot machines for the House Edge contest.\n\ncommands:\n{table}"
    parser = Parser(program, about, argv, console)
    parser.add("command", choices=COMMANDS, metavar="COMMAND", help="each has a --help")
    parser.example = "pack --data kit.zip --out entry.zip --team NAME"
    return str(parser.parse_args(argv or ["--help"]).command)

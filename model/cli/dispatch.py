"""Find the command, parse its arguments and run it.

Each command is a module, imported only when it runs. It has an EXAMPLE, `add_arguments(parser)`
and `run(args, console)`, and its docstring is its help.
"""

import sys
from importlib import import_module
from pathlib import Path

from .console import Console
from .parser import Parser

COMMANDS = {
    "demo": "simulate, fit, predict, score and report, with nothing to download",
    "predict": "write the submission",
    "fit": "rediscover the rules and refit the parameters",
    "pack": "build and verify the entry ZIP, with submission.csv beside it",
    "check": "say whether the organizers would accept a CSV or an entry ZIP",
    "verify": "rehearse the organizers' rerun of an entry",
    "score": "give the official score on validation",
    "compare": "say whether one forecast file is really better than another",
    "diagnose": "say whether the model explains the histories, and what it misses",
    "explain": "write each machine's likeliest rule, change and forecast as a CSV",
    "report": "show what the model found, as one HTML page",
    "simulate": "write a whole kit in the contest's format",
}


def dispatch(argv: list[str], command: str | None, console: Console) -> None:
    program = Path(sys.argv[0]).name
    if command:
        program = f"python {program}"
    else:
        if program == "__main__.py":
            program = f"python -m {__name__.partition('.')[0]}"
        command, argv = _choose_command(program, argv[:1]), argv[1:]
        program = f"{program} {command}"
    module = import_module(f".{command}", __package__)
    parser = Parser(program, module.EXAMPLE, module.__doc__)
    module.add_arguments(parser)
    parser.add("-q", "--quiet", action="store_true", help="show no progress")
    args = parser.parse_args(argv)
    console.quiet = args.quiet
    module.run(args, console)


def _choose_command(program: str, argv: list[str]) -> str:
    table = "\n".join(f"  {name:10}{job}" for name, job in COMMANDS.items())
    about = f"Forecast slot machines for the House Edge contest.\n\ncommands:\n{table}"
    parser = Parser(program, "pack --data kit.zip --out entry.zip --team NAME", about)
    parser.add("command", choices=COMMANDS, metavar="COMMAND", help="each has a --help")
    return str(parser.parse_args(argv or ["--help"]).command)

"""Choosing a command by its name, and turning what goes wrong in it into one line."""

import argparse
import warnings
from collections.abc import Sequence
from typing import NoReturn

from gazejax.cli import (
    anticipate,
    calibrate,
    convert,
    demo,
    draw,
    evaluate,
    export,
    models,
    predict,
    review,
    segment,
    study,
    train,
)
from gazejax.cli.messages import say, show_warning
from gazejax.errors import DamageWarning, InputWarning, describe, is_expected
from gazejax.version import __version__

_COMMANDS = (
    demo,
    models,
    predict,
    segment,
    draw,
    study,
    review,
    convert,
    evaluate,
    calibrate,
    train,
    anticipate,
    export,
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def run(argv: Sequence[str] | None) -> int:
    """Parses the words of a command line, runs the command, and returns its exit status."""
    parser = _Parser(prog="gazejax", description="Gaze and events from head-camera video.")
    parser.add_argument("--version", action="version", version=f"gazejax {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_flags(command)
        command.set_defaults(run=module.run, command=name)
    flags = parser.parse_args(argv)
    with warnings.catch_warnings():
        warnings.simplefilter("always", InputWarning)
        warnings.simplefilter("ignore", DamageWarning)  # Commands report it as a failure.
        warnings.showwarning = show_warning
        try:
            return flags.run(flags)
        except BrokenPipeError:
            return 141
        except Exception as error:
            if not is_expected(error):
                raise
            say(describe(error))
            return 1

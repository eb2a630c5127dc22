"""List the models."""

from argparse import ArgumentParser, Namespace

from gazejax.models.registry import MODELS


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags, of which it has none."""


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    for name, model in MODELS.items():
        print(f"{name:17} {', '.join(model.tasks):21} {model.summary}")
    return 0

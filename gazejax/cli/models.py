"""List the models."""

from argparse import ArgumentParser, Namespace

from gazejax.models.events.registry import SEGMENTERS
from gazejax.models.registry import MODELS


def add_flags(parser: ArgumentParser) -> None:
    """It has none."""


def run(flags: Namespace) -> int:
    for name, entry in (MODELS | SEGMENTERS | MODELS).items():
        gives = [
            task for task, known in (("gaze", MODELS), ("events", SEGMENTERS)) if name in known
        ]
        print(f"{name:17} {', '.join(gives):13} {entry.summary}")
    print(f"{'c3d':17} {'actions':13} trained: gaze-aided recognition, and features for segment")
    return 0

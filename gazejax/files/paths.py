"""The names of files: their order, and their form in text."""

import os
import re
from collections.abc import Sequence

PathLike = str | os.PathLike[str]

_NAMES_SHOWN = 5


def natural_order(path: PathLike) -> list[tuple[int, str]]:
    """Gives a sort key under which frame2 comes before frame10."""
    parts = re.split(r"([0-9]+)", str(path).lower())
    return [(int(part), "") if index % 2 else (0, part) for index, part in enumerate(parts)]


def printable(text: str) -> str:
    """Replaces the bytes of a file's name that are not UTF-8, so that it can be drawn or saved."""
    return text.encode(errors="replace").decode()


def listed(names: Sequence[object]) -> str:
    """Names the first few of a list, and counts the rest, so that a message stays one line."""
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(map(str, names[:_NAMES_SHOWN])) + (f" and {rest} more" if rest > 0 else "")

"""One-line messages on standard error."""

import sys
from collections.abc import Sequence

from gazejax.cli.process import mend_cache
from gazejax.files import printable


def say(message: str) -> None:
    """Prints a message as one line, whatever line ends a file's name put into it."""
    print("gazejax:", printable(" ".join(message.splitlines())), file=sys.stderr)


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Stands in for `warnings.showwarning`, which would add a place in the source."""
    if not mend_cache(str(message)):
        say(str(message))


def report_failures(failures: Sequence[str]) -> int:
    """Says each failure, and returns the exit status."""
    for failure in failures:
        say(failure)
    return int(bool(failures))

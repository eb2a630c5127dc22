"""Progress bars, which appear only on a terminal and only once work has taken a while."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Advance = Callable[[float], object]
"""A function to call with each amount of work done."""

_enclosing: ContextVar[Advance | None] = ContextVar("enclosing bar", default=None)


@contextmanager
def progress_bar(label: str, total: float, unit: str, show: bool) -> Iterator[Advance]:
    """Shows how far some work has come. Inside `as_part`, it moves the enclosing bar instead."""
    if enclosing := _enclosing.get():
        yield lambda amount: enclosing(amount / total if total else 0)
    elif show and is_watched():
        from tqdm.auto import tqdm

        # A total without a unit is only a weight, and its share is all that means something.
        layout = None if unit else "{l_bar}{bar}| {elapsed}, about {remaining} left"
        options = {"unit": unit, "delay": 1, "leave": False, "bar_format": layout}
        with tqdm(desc=label[-40:], total=round(total) or None, **options) as bar:
            yield bar.update
    else:
        yield lambda amount: None


@contextmanager
def as_part(advance: Advance) -> Iterator[None]:
    """Makes the bars in a block report their progress to a larger one, in shares of their total."""
    token = _enclosing.set(advance)
    try:
        yield
    finally:
        _enclosing.reset(token)


def is_watched() -> bool:
    """Whether there is a terminal or a notebook in which a bar would be seen."""
    return sys.stderr.isatty() or "ipykernel" in sys.modules

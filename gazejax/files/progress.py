"""Progress bars, which appear only on a terminal and only once work has taken a while."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    label: str, total: float, unit: str, show: bool
) -> Iterator[Callable[[int], object]]:
    """Yields a function to call with each amount of work done."""
    if not (show and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        yield lambda amount: None
        return
    from tqdm.auto import tqdm

    with tqdm(desc=label[-40:], total=round(total) or None, unit=unit, delay=1, leave=False) as bar:
        yield bar.update

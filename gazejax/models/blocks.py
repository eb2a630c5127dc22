"""Feeding rows to compiled programs in blocks of one length, so that each compiles only once."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

_ROWS_ON_A_CPU = 4
"""More are no faster there, because they no longer fit its caches."""
_MEMORY_SHARE = 0.25
"""How much of an accelerator's memory a block's activations may fill."""


def block_length(rows: int, bytes_per_row: float) -> int:
    """Chooses how many of some rows a network takes at once, given what one row's work needs.

    An accelerator takes as many as fit. The answer is a power of two, so that few lengths compile.
    """
    memory = jax.local_devices()[0].memory_stats()  # A CPU has none.
    if not memory:
        return 1 if rows == 1 else _ROWS_ON_A_CPU
    fitting = max(int(memory["bytes_limit"] * _MEMORY_SHARE / bytes_per_row), 1)
    return 2 ** min(fitting.bit_length() - 1, (rows - 1).bit_length())


def padded(rows: np.ndarray, length: int) -> np.ndarray:
    """Fills a short block up to `length` by repeating its rows."""
    return np.resize(rows, (length, *rows.shape[1:]))


def in_blocks(work: Callable[[np.ndarray], Any], rows: np.ndarray, length: int) -> Any:
    """Calls `work` on one full block after another, and joins its results for the real rows.

    >>> in_blocks(lambda block: block + len(block), np.arange(3), length=2)
    array([2, 3, 4])
    """
    parts = [work(padded(rows[at : at + length], length)) for at in range(0, len(rows), length)]
    return jax.tree.map(lambda *some: np.concatenate(some)[: len(rows)], *parts)

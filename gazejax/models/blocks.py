"""Feeding rows to compiled programs in blocks of one length, so that each compiles only once."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np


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

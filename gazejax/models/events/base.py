"""The interface behind which every event model sits."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from gazejax.models.base import Observer


class Cut(NamedTuple):
    """A video's events."""

    starts: np.ndarray
    """The row of each event's first frame, from 0 up."""
    surprise: np.ndarray
    """A value per frame."""
    features: np.ndarray | None
    """A vector per event, by which like events are grouped."""
    labels: np.ndarray | None = None
    """From a model that knows the names of actions."""

    @classmethod
    def of(
        cls,
        starts: np.ndarray,
        surprise: np.ndarray,
        per_frame: np.ndarray,
        scale: Callable = np.asarray,
    ) -> "Cut":
        """Describes each event by the mean of its frames' features."""
        means = [part.mean(axis=0, dtype=np.float32) for part in np.split(per_frame, starts[1:])]
        return cls(starts, surprise, scale(np.array(means)))


class Segmenter(Observer, Protocol):
    """An observer that can turn its whole output into events."""

    def cut(self, output: Any, times_s: np.ndarray) -> Cut: ...

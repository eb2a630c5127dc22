"""The interface behind which every event model sits."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from gazejax.models.base import Observer
from gazejax.models.events.labels import Grouping, by_appearance


class Cut(NamedTuple):
    """Where an event model cut a video, and what it knows of each event."""

    starts: np.ndarray
    """The row of each event's first frame, from 0 up."""
    surprise: np.ndarray
    """The model's evidence for a boundary at each frame."""
    features: np.ndarray | None
    """A vector per event, by which like events are grouped."""
    labels: np.ndarray | None = None
    """The name of each event, from a model that knows the names of actions."""
    confidence: np.ndarray | None = None
    """How likely each name is to be right, from 0 to 1, if the model can say."""
    grouping: Grouping = by_appearance
    """The way of grouping that suits the `features`."""

    @classmethod
    def of(
        cls,
        starts: np.ndarray,
        surprise: np.ndarray,
        per_frame: np.ndarray,
        scale: Callable = np.asarray,
    ) -> "Cut":
        """Makes a cut in which each event is described by the mean of its frames' features."""
        means = [part.mean(axis=0, dtype=np.float32) for part in np.split(per_frame, starts[1:])]
        return cls(starts, surprise, scale(np.array(means)))


class Segmenter(Observer, Protocol):
    """An observer that can turn its whole output into events."""

    def cut(self, output: Any, times_s: np.ndarray) -> Cut:
        """Finds a video's events, from the joined outputs of `run` and the frames' times."""

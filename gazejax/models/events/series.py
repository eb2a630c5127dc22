"""Vectors that are known a few times a second, and can be read at any time."""

from typing import NamedTuple

import numpy as np

_POINTS = (np.arange(3) + 0.5) / 3
"""Where in a span its mean is sampled. Spans last about a second, and so hold three glances."""


class Series(NamedTuple):
    """A vector that moves in straight lines between known times, and rests beyond their ends.

    >>> Series(np.array([0.0, 2.0]), np.array([[0.0], [4.0]])).at(np.array([0.5, 9.0])).tolist()
    [[1.0], [4.0]]
    """

    times_s: np.ndarray
    values: np.ndarray
    """A row for each of the times."""

    def at(self, times_s: np.ndarray) -> np.ndarray:
        """Gives the vector at each of these times."""
        place = np.interp(times_s, self.times_s, np.arange(len(self.times_s)))
        before = self.values[place.astype(int)].astype(np.float32, copy=False)
        after = self.values[np.ceil(place).astype(int)]
        return before + (after - before) * (place[:, None] % 1).astype(np.float32)

    def around(self, times_s: np.ndarray, span_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Gives the vector's mean over a span before each time, and over a span after it."""
        before, after = (
            np.mean([self.at(times_s + offset_s) for offset_s in side * span_s * _POINTS], axis=0)
            for side in (-1, 1)
        )
        return before, after

"""Describing any moment of a video by one vector, so that like actions lie close together.

A description joins what is handled and the scene, how each is changing, and how the hands and the
head move from just before the moment to just after it. "Take" and "put" look alike in any one
picture, and differ in the order of things.
"""

from typing import NamedTuple, Self

import numpy as np

from gazejax.models.events.deep_cues import DeepCues
from gazejax.models.events.series import Series

SAMPLES_PER_S = 3
"""How often a stretch of video is described. More would only interpolate between glances."""
_TREND_S = 1.0
"""What is seen is compared over this long before a moment and after it."""
_MOTION_EDGES_S = np.array([-1.6, -0.8, -0.27, 0.27, 0.8, 1.6])
"""Velocities are averaged between each of these times, counted from the moment, and the next."""
_MOST_SAMPLES = 32
"""A long event is described by this many moments, evenly spread."""


class Emphasis(NamedTuple):
    """How much each part of a description counts.

    In kitchen work, each kind of motion then varies about as much as each of the other parts.
    """

    handled: float = 1.0
    scene: float = 1.0
    trend: float = 1.0
    """For the change of those two across the moment."""
    hands: float = 0.6
    """For the square root of their velocity, in views a second."""
    head: float = 0.3
    """Likewise for the head, which moves the picture further."""


class Moments(NamedTuple):
    """A whole video's cues, as functions of time on the model's clock."""

    handled: Series
    scene: Series
    travelled: Series
    """How far the hands and then the head have moved since the start, each in x and y."""
    emphasis: Emphasis

    @classmethod
    def of(cls, cues: DeepCues, clock_s: np.ndarray, emphasis: Emphasis) -> Self:
        """Collects cues whose flashes are marked, leaving out whatever a flash hid."""
        plain = cues.plain
        glanced = np.array([each is not None for each in cues.pooled]) & ~plain.flashed
        pooled = np.stack(list(cues.pooled[glanced]), axis=1)
        rows = np.flatnonzero(plain.measured)
        flashed = plain.flashed[rows]
        steps = np.column_stack([cues.hands_xy, plain.motion[:, 1:]])[rows]
        steps[flashed | np.append(False, flashed[:-1])] = 0
        handled, scene = (Series(clock_s[glanced], vectors) for vectors in pooled)
        return cls(handled, scene, Series(clock_s[rows], steps.cumsum(axis=0)), emphasis)

    def describe(self, times_s: np.ndarray) -> np.ndarray:
        """Gives a description for each of these times."""
        emphasis, parts = self.emphasis, []
        for series, weight in ((self.handled, emphasis.handled), (self.scene, emphasis.scene)):
            before, after = series.around(times_s, _TREND_S)
            parts += [weight * series.at(times_s), weight * emphasis.trend * (after - before)]
        places = [self.travelled.at(times_s + edge_s) for edge_s in _MOTION_EDGES_S]
        velocities = np.diff(places, axis=0) / np.diff(_MOTION_EDGES_S)[:, None, None]
        # The root keeps one quick turn from outweighing everything else.
        softened = np.sign(velocities) * np.sqrt(abs(velocities))
        parts += list(softened * np.repeat([emphasis.hands, emphasis.head], 2))
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def describe_events(self, edges_s: np.ndarray) -> np.ndarray:
        """Gives the mean description between each of these times and the next."""
        spans = map(sample_times, edges_s[:-1], edges_s[1:], [_MOST_SAMPLES] * len(edges_s))
        return np.array([self.describe(times_s).mean(axis=0) for times_s in spans])


def sample_times(start_s: float, end_s: float, most: float = np.inf) -> np.ndarray:
    """Gives the middles of equal parts of a span: three a second, but at least one.

    >>> sample_times(0.0, 3.0, most=2).tolist()
    [0.75, 2.25]
    """
    count = np.clip(round((end_s - start_s) * SAMPLES_PER_S), 1, most)
    return start_s + (np.arange(count) + 0.5) / count * (end_s - start_s)

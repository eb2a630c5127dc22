"""`surprise-deep` for events: the default model's surprise, where what is handled changes too.

    surprise = the default model's surprise × novelty × (1 + 5 renaming)

`novelty` compares DINOv2's tokens before and after a moment. Each side's mean is taken as a
direction from what is usual in the minutes around, and novelty is the distance between the two
directions. `renaming` needs examples, and is how far the names' likelihoods differ across it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gazejax.models.events.base import Cut
from gazejax.models.events.boundaries import CONTEXT_TICKS, SurpriseEvents
from gazejax.models.events.cues import TICKS_PER_S, Cues, on_clock
from gazejax.models.events.curve import SPANS_TICKS
from gazejax.models.events.deep_cues import DeepCues, DeepMeasuring
from gazejax.models.events.flashes import without_flashes
from gazejax.models.events.labels import TOKEN_NOISE, by_activity
from gazejax.models.events.moments import Emphasis, Moments, sample_times
from gazejax.models.events.naming import Example, Namer
from gazejax.models.events.series import Series
from gazejax.times import nearest

DEEP_RULE = SurpriseEvents(ratio=1.4, floor=0.4)
"""How peaks become boundaries. This curve's peaks are sharper than the default's, and lower."""
_USUAL_EVERY_S = 10.0
"""The usual token is found this often, and interpolated between."""
_BLOCK_TIMES = 512
"""This many moments are worked on at once, so that memory does not grow with the video."""


class _Reading(NamedTuple):
    """What is known of a video before any of it is named."""

    clock_s: np.ndarray
    plain: Cues
    moments: Moments
    curve: np.ndarray

    def describe_events(self, starts: np.ndarray) -> np.ndarray:
        return self.moments.describe_events(self.clock_s[np.append(starts, -1)])

    def describe_setting(self) -> np.ndarray:
        """The events under the default rule, so that a count or a coarseness renames nothing."""
        return self.describe_events(DEEP_RULE.starts(self.curve, self.plain, self.clock_s)[0])


@dataclass(frozen=True)
class DeepEvents(DeepMeasuring):
    """The event model that knows what things look like, and can learn names from examples."""

    rule: SurpriseEvents = DEEP_RULE
    """Holds the coarseness or the count."""
    namer: Namer | None = field(default=None, repr=False)
    """With one, events are named. Without, they are grouped."""
    emphasis: Emphasis = field(default_factory=Emphasis)
    novelty_power: float = 1.0
    """0 leaves the encoder out of the boundaries."""
    renaming_weight: float = 5.0
    """0 leaves the names out of the boundaries."""

    @property
    def learnt_from(self) -> Mapping[str, str]:
        """The recordings that served as examples."""
        return self.namer.learnt_from if self.namer else {}

    def cut(self, cues: DeepCues, times_s: np.ndarray) -> Cut:
        """Finds the events of a whole video, and names or describes them."""
        reading = self._read(cues, times_s)
        if self.namer:
            return self._named(reading, self.namer)
        starts, surprise = self.rule.starts(reading.curve, reading.plain, reading.clock_s)
        return Cut(starts, surprise, reading.describe_events(starts), grouping=by_activity)

    def example(
        self, cues: DeepCues, times_s: np.ndarray, names: np.ndarray, rows: np.ndarray
    ) -> Example:
        """Describes the chosen rows of a video that has a name for every frame, for `Namer.fit`."""
        reading = self._read(cues, times_s)
        moments = reading.moments.describe(reading.clock_s[rows])
        return Example(moments, names[rows], reading.describe_setting())

    def _read(self, cues: DeepCues, times_s: np.ndarray) -> _Reading:
        clock_s = on_clock(times_s)
        plain, _ = without_flashes(cues.plain, clock_s)
        moments = Moments.of(cues._replace(plain=plain), clock_s, self.emphasis)
        curve = self.rule.whole_curve(plain, clock_s)
        curve = curve * novelty(moments.handled, _tick_times(curve)) ** self.novelty_power
        return _Reading(clock_s, plain, moments, curve)

    def _named(self, reading: _Reading, namer: Namer) -> Cut:
        clock_s, plain, moments, curve = reading
        events, times_s = reading.describe_setting(), sample_times(0, clock_s[-1])
        likelihoods = Series(
            times_s,
            _by_blocks(lambda some: namer.likelihoods(moments.describe(some), events), times_s),
        )
        renaming = _difference(likelihoods, _tick_times(curve), np.asarray)
        curve = curve * (1 + self.renaming_weight * renaming)
        starts, surprise = self.rule.starts(curve, plain, clock_s)
        means = Cut.of(starts, surprise, likelihoods.at(clock_s)).features
        assert means is not None
        names, confidence = namer.names[means.argmax(axis=1)], _confidence(means)
        return Cut(starts, surprise, None, names, confidence)


def novelty(handled: Series, times_s: np.ndarray) -> np.ndarray:
    """Measures how unlike the things handled before and after each time are, from 0 to 2."""
    anchors_s = np.unique(
        handled.times_s[nearest(handled.times_s, np.arange(0, times_s[-1] + 1, _USUAL_EVERY_S))]
    )
    reach_s = CONTEXT_TICKS / TICKS_PER_S * np.array([-1, 1])
    spans = np.searchsorted(handled.times_s, anchors_s[:, None] + reach_s)
    means = [handled.values[slice(*span)].mean(axis=0, dtype=np.float32) for span in spans]
    usual = Series(anchors_s, np.array(means))

    def at(some_s: np.ndarray) -> np.ndarray:
        origins = usual.at(some_s)
        return _difference(handled, some_s, lambda tokens: _direction(tokens - origins))

    return _by_blocks(at, times_s)


def _difference(series: Series, times_s: np.ndarray, transform: Callable) -> np.ndarray:
    """The distance between what comes before each time and after it, at three time scales."""
    sides = (map(transform, series.around(times_s, span / TICKS_PER_S)) for span in SPANS_TICKS)
    return np.mean([np.linalg.norm(after - before, axis=1) for before, after in sides], axis=0)


def _direction(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.hypot(np.linalg.norm(vectors, axis=1, keepdims=True), TOKEN_NOISE)


def _tick_times(curve: np.ndarray) -> np.ndarray:
    """The curve at a tick compares the ticks before it with those from it on, so half one early."""
    return (np.arange(len(curve)) - 0.5) / TICKS_PER_S


def _by_blocks(work: Callable[[np.ndarray], np.ndarray], times_s: np.ndarray) -> np.ndarray:
    firsts = range(0, len(times_s), _BLOCK_TIMES)
    return np.concatenate([work(times_s[first : first + _BLOCK_TIMES]) for first in firsts])


def _confidence(likelihoods: np.ndarray) -> np.ndarray:
    """The likeliest name's share of the squares. Regression draws every estimate towards the
    names' frequencies, so the plain share would be too modest."""
    squares = np.maximum(likelihoods, 0) ** 2
    return squares.max(axis=1) / squares.sum(axis=1)

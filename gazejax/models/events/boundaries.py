"""The default event model: peaks of the surprise curve that stand out in their own video."""

from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gazejax.errors import InputError
from gazejax.models.events.base import Cut
from gazejax.models.events.cues import TICKS_PER_S, Cues, Measuring, resample, weighted
from gazejax.models.events.curve import BEHIND, Weights, surprise_curve
from gazejax.times import nearest

CONTEXT = 60 * TICKS_PER_S
"""The curve's mean over this long, on each side that is known, is the video's own scale."""
_APART, _EDGE = 6, 3
_STREAMING_AHEAD, _STREAMING_WAIT = 8, 5
_BLOCK = 512
_SNAP_S, _SNAP_RATIO = 0.25, 5.0


@dataclass(frozen=True)
class SurpriseEvents(Measuring):
    """Settings, and the steps from cues to boundaries."""

    coarseness: float = 1.0
    count: int | None = None
    streaming: bool = False
    ratio: float = 1.3
    """How far above the video's own scale a peak must reach."""
    floor: float = 0.5
    """The least surprise that is a boundary in any video."""
    weights: Weights = field(default_factory=Weights)

    def __post_init__(self) -> None:
        if not 0.1 <= self.coarseness <= 100:
            raise InputError(f"the coarseness must be from 0.1 to 100, not {self.coarseness:g}")
        if self.count is not None and (self.streaming or self.coarseness != 1):
            raise InputError("a count of events cannot be combined with streaming or a coarseness")

    @property
    def ahead(self) -> int:
        """The ticks that the curve needs, from its own on."""
        return _STREAMING_AHEAD if self.streaming else BEHIND

    @property
    def wait(self) -> int:
        """The further ticks that confirm a peak."""
        return min(self._apart, _STREAMING_WAIT) if self.streaming else self._apart

    @property
    def _apart(self) -> int:
        return max(round(_APART * self.coarseness), 1)

    def cut(self, cues: Cues, times_s: np.ndarray) -> Cut:
        times_s = times_s - times_s[0]
        total = int(times_s[-1] * TICKS_PER_S + 1e-6) + 1
        blocks = [self.curve(cues, times_s, first, _BLOCK) for first in range(0, total, _BLOCK)]
        curve = np.concatenate(blocks)[:total]
        peaks = self.peaks(curve)
        starts = [frame_at(tick, cues.look, times_s) for tick in peaks[np.argsort(-curve[peaks])]]
        starts = list(dict.fromkeys([0, *starts]))
        if self.count is not None:
            starts = _exactly(self.count, starts, len(times_s))
        per_frame = np.interp(times_s * TICKS_PER_S, np.arange(total), curve)
        return Cut.of(np.sort(starts), per_frame, cues.look, weighted)

    def curve(self, cues: Cues, times_s: np.ndarray, first: int, count: int) -> np.ndarray:
        ticks = resample(cues, times_s, np.arange(first - BEHIND, first + count + self.ahead - 1))
        return np.asarray(surprise_curve(ticks, self.weights, self.ahead))

    def peaks(self, curve: np.ndarray) -> np.ndarray:
        """The ticks that begin events. With a count, every candidate."""
        tick, apart, wait = np.arange(len(curve)), self._apart, self.wait
        around = sliding_window_view(np.pad(curve, (apart, wait)), apart + 1 + wait)
        last = len(curve) - (min(_EDGE, wait) if self.streaming else _EDGE)
        is_peak = (around.argmax(axis=1) == apart) & (tick >= _EDGE) & (tick < last)
        if self.count is not None:
            return np.flatnonzero(is_peak)
        sums = np.append(0, curve.cumsum(dtype=float))
        begin = np.maximum(tick - CONTEXT, 0)
        end = np.minimum(tick + 1 + (wait if self.streaming else CONTEXT), len(curve))
        scale = (sums[end] - sums[begin]) / (end - begin)
        # Coarseness widens the spacing in proportion, and raises the bar more gently.
        bar = np.maximum(self.ratio * scale, self.floor) * self.coarseness**0.25
        return np.flatnonzero(is_peak & (curve > bar))


def frame_at(tick: int, looks: np.ndarray, times_s: np.ndarray) -> int:
    """The frame nearest to a tick, unless the picture jumps close by, as it does at an edit."""
    time_s = tick / TICKS_PER_S
    begin, end = np.searchsorted(times_s, [time_s - _SNAP_S, time_s + _SNAP_S])
    begin = max(begin - 1, 0)
    jumps = abs(np.diff(looks[begin : end + 1].astype(float), axis=0)).mean(axis=1)
    if len(jumps) > 1 and jumps.max() > _SNAP_RATIO * np.sort(jumps)[-2]:
        return int(begin + jumps.argmax() + 1)
    return int(nearest(times_s, np.asarray(time_s)))


def _exactly(count: int, ranked: list[int], frames: int) -> list[int]:
    """The strongest starts. If there are too few, the longest events are halved."""
    if not 1 <= count <= frames:
        raise InputError(f"the count of events must be from 1 to the video's {frames} frames")
    starts = sorted(ranked[:count])
    while len(starts) < count:
        lengths = np.diff([*starts, frames])
        longest = int(lengths.argmax())
        starts.insert(longest + 1, starts[longest] + lengths[longest] // 2)
    return starts

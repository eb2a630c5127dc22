"""The default event model: peaks of the surprise curve that stand out in their own video."""

from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gazejax.errors import InputError
from gazejax.models.events.base import Cut
from gazejax.models.events.cues import TICKS_PER_S, Cues, Measuring, on_clock, resample, weighted
from gazejax.models.events.curve import BEHIND_TICKS, Weights, surprise_curve
from gazejax.models.events.flashes import without_flashes
from gazejax.times import nearest

CONTEXT_TICKS = 60 * TICKS_PER_S
"""The curve's mean over this long, on each side that is known, is the video's own scale."""
REACH_S = 5.0
"""No frame further than this from a tick bears on its surprise, even by way of a flash."""
_SPACING_TICKS = 6
"""A boundary is the highest point within this long. Raising it gives fewer, longer events."""
_MARGIN_TICKS = 3
"""No boundary lies this close to an end of the video. Raising it forbids short first events."""
_STREAMING_AHEAD_TICKS = 8
"""How far ahead the curve looks when streaming. Raising it delays every boundary."""
_STREAMING_WAIT_TICKS = 5
"""How long a peak must stay the highest when streaming. Raising it delays every boundary too."""
_BLOCK_TICKS = 512
"""The curve is computed in blocks of one length, so that it compiles once."""
_EDIT_REACH_S = 0.25
"""A boundary moves at most this far, and a frame, to where the picture jumps."""
_EDIT_RATIO = 5.0
"""A jump this many times the next largest is an edit."""


@dataclass(frozen=True)
class SurpriseEvents(Measuring):
    """The default event model: its settings, and the steps from cues to boundaries."""

    coarseness: float = 1.0
    """Above 1 for fewer and longer events, and below 1 for more."""
    count: int | None = None
    """Asks for exactly this many events."""
    streaming: bool = False
    """Whether to look only as far ahead as a live stream can."""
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
    def ahead_ticks(self) -> int:
        """How many ticks the curve needs, counting from its own."""
        return _STREAMING_AHEAD_TICKS if self.streaming else BEHIND_TICKS

    @property
    def wait_ticks(self) -> int:
        """How many further ticks it takes to confirm a peak."""
        spacing = self._spacing_ticks
        return min(spacing, _STREAMING_WAIT_TICKS) if self.streaming else spacing

    @property
    def _spacing_ticks(self) -> int:
        return max(round(_SPACING_TICKS * self.coarseness), 1)

    def cut(self, cues: Cues, times_s: np.ndarray) -> Cut:
        """Finds the events of a whole video from its frames' cues and times."""
        clock_s = on_clock(times_s)
        cues, _ = without_flashes(cues, clock_s)
        starts, surprise = self.starts(self.whole_curve(cues, clock_s), cues, clock_s)
        return Cut.of(starts, surprise, cues.look, weighted)

    def whole_curve(self, cues: Cues, clock_s: np.ndarray) -> np.ndarray:
        """Computes surprise at every tick of a video."""
        total = int(clock_s[-1] * TICKS_PER_S + 1e-6) + 1
        firsts = range(0, total, _BLOCK_TICKS)
        curve = np.concatenate([self.curve(cues, clock_s, first, _BLOCK_TICKS) for first in firsts])
        return curve[:total]

    def starts(
        self, curve: np.ndarray, cues: Cues, clock_s: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Gives the row of each event's first frame, and the curve's value at every frame."""
        peaks = self.peaks(curve)
        starts = [frame_at(tick, cues.look, clock_s) for tick in peaks[np.argsort(-curve[peaks])]]
        starts = list(dict.fromkeys([0, *starts]))
        if self.count is not None:
            starts = _exactly(self.count, starts, len(clock_s))
        return np.sort(starts), np.interp(clock_s * TICKS_PER_S, np.arange(len(curve)), curve)

    def curve(self, cues: Cues, clock_s: np.ndarray, first: int, count: int) -> np.ndarray:
        """Computes surprise at `count` ticks, beginning with tick number `first`."""
        ticks = np.arange(first - BEHIND_TICKS, first + count + self.ahead_ticks - 1)
        span_s = (first / TICKS_PER_S - REACH_S, (first + count) / TICKS_PER_S + REACH_S)
        near = slice(*np.searchsorted(clock_s, span_s))
        resampled = resample(Cues(*(part[near] for part in cues)), clock_s[near], ticks)
        return np.asarray(surprise_curve(resampled, self.weights, self.ahead_ticks))

    def peaks(self, curve: np.ndarray) -> np.ndarray:
        """Returns the ticks that begin events. With a count, it returns every candidate."""
        tick, spacing, wait = np.arange(len(curve)), self._spacing_ticks, self.wait_ticks
        around = sliding_window_view(np.pad(curve, (spacing, wait)), spacing + 1 + wait)
        last = len(curve) - (min(_MARGIN_TICKS, wait) if self.streaming else _MARGIN_TICKS)
        is_peak = (around.argmax(axis=1) == spacing) & (tick >= _MARGIN_TICKS) & (tick < last)
        if self.count is not None:
            return np.flatnonzero(is_peak)
        sums = np.append(0, curve.cumsum(dtype=float))
        begin = np.maximum(tick - CONTEXT_TICKS, 0)
        end = np.minimum(tick + 1 + (wait if self.streaming else CONTEXT_TICKS), len(curve))
        scale = (sums[end] - sums[begin]) / (end - begin)
        # Coarseness widens the spacing in proportion, and raises the bar more gently.
        bar = np.maximum(self.ratio * scale, self.floor) * self.coarseness**0.25
        return np.flatnonzero(is_peak & (curve > bar))


def frame_at(tick: int, looks: np.ndarray, clock_s: np.ndarray) -> int:
    """Returns the frame nearest to a tick, unless the picture jumps close by, as at an edit."""
    time_s = tick / TICKS_PER_S
    begin, end = np.searchsorted(clock_s, [time_s - _EDIT_REACH_S, time_s + _EDIT_REACH_S])
    begin = max(begin - 1, 0)
    jumps = abs(np.diff(looks[begin : end + 1].astype(float), axis=0)).mean(axis=1)
    if len(jumps) > 1:
        # Where ticks fall between frames, all of a boundary's burst lies in one jump.
        sparse = np.diff(clock_s[begin : end + 1]).min() > 1.9 / TICKS_PER_S
        if sparse or jumps.max() > _EDIT_RATIO * np.sort(jumps)[-2]:
            return int(begin + jumps.argmax() + 1)
    return int(nearest(clock_s, np.asarray(time_s)))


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

"""From gaze samples to video frames, by time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gazejax.errors import InputError
from gazejax.times import nearest

MAX_GAP_S = 0.02
"""A frame further than this from every sample has no gaze: a saccade takes little longer."""

_COVERS_S = 0.1
"""A stream of gaze covers the frames that are this close to one of its samples, lost or not."""
_COMPLETE_SHARE = 0.95
"""A stream is complete if it covers this share of what the longest covers."""


class Samples(NamedTuple):
    """Gaze as the tracker gave it, in any order."""

    time_s: np.ndarray
    xy: np.ndarray
    """Fractions of the frame from its top-left corner. NaN where the tracker had none."""
    fixation: np.ndarray | None = None
    """Whether each sample lies in a fixation, if the tracker marks them."""
    source: str = ""
    """The file or stream that they came from, as a user is told."""

    @classmethod
    def joined(cls, parts: list["Samples"]) -> "Samples":
        """The samples of several files, which have no fixation flags, on one clock."""
        return cls(
            np.concatenate([np.zeros(0), *(part.time_s for part in parts)]),
            np.concatenate([np.zeros((0, 2)), *(part.xy for part in parts)]),
            source=", ".join(dict.fromkeys(part.source for part in parts)),
        )

    def without(self, lost: np.ndarray) -> "Samples":
        """Blanks samples but keeps their times, so that a neighbour cannot stand in for them."""
        return self._replace(xy=np.where(lost[:, None], np.nan, self.xy))


def align(
    samples: Samples, frames_s: np.ndarray, anywhere: bool = False
) -> tuple[np.ndarray, np.ndarray | None]:
    """Each frame's gaze and fixation flag, from the nearest instant within `MAX_GAP_S`.

    Samples of one instant are averaged. Those outside the frame count as lost, and so does
    exactly (0, 0), which many trackers write for nothing. With `anywhere` they all count.
    """
    order = np.argsort(samples.time_s, kind="stable")[: np.isfinite(samples.time_s).sum()]
    if not len(order):
        raise InputError("holds no gaze samples")
    times_s = samples.time_s[order]
    first_s, last_s = np.nanmin(frames_s), np.nanmax(frames_s)
    if times_s[0] > last_s + MAX_GAP_S or times_s[-1] < first_s - MAX_GAP_S:
        raise InputError(
            f"its gaze ({times_s[0]:.2f} to {times_s[-1]:.2f} s) does not overlap the video "
            f"({first_s:.2f} to {last_s:.2f} s) in time"
        )
    instants_s = times_s[nearest(times_s, frames_s)]
    begin, end = (np.searchsorted(times_s, instants_s, side) for side in ("left", "right"))
    counts = np.where(abs(instants_s - frames_s) <= MAX_GAP_S + 1e-9, end - begin, 0)
    frame = np.repeat(np.arange(len(frames_s)), counts)
    sample = order[np.arange(len(frame)) + np.repeat(begin - counts.cumsum() + counts, counts)]

    x, y = samples.xy[sample].T
    good = np.isfinite(x) if anywhere else (x >= 0) & (x <= 1) & (y >= 0) & (y <= 1) & (x + y > 0)

    def mean(values: np.ndarray) -> np.ndarray:
        total = np.bincount(frame[good], values[good], len(frames_s))
        with np.errstate(invalid="ignore"):
            return total / np.bincount(frame[good], minlength=len(frames_s))

    fixation = None if samples.fixation is None else mean(samples.fixation[sample]) > 0.5
    return np.column_stack([mean(x), mean(y)]), fixation


def first_complete(candidates: Iterable[Samples], frames_s: np.ndarray) -> Samples:
    """Chooses among several streams of one recording's gaze, which are given best first.

    One that covers clearly less of the video than another, as a trimmed export does, is passed
    over.
    """
    streams = list(candidates)
    frames_s = frames_s[np.isfinite(frames_s)]
    covered = [_frames_covered(stream, frames_s) for stream in streams]
    return next(
        stream
        for stream, frames in zip(streams, covered, strict=True)
        if frames >= _COMPLETE_SHARE * max(covered)
    )


def _frames_covered(samples: Samples, frames_s: np.ndarray) -> int:
    times_s = np.sort(samples.time_s[np.isfinite(samples.time_s)])
    if not len(times_s):
        return 0
    return int((abs(times_s[nearest(times_s, frames_s)] - frames_s) <= _COVERS_S).sum())


def seconds_since(nanoseconds: np.ndarray, origin: int) -> np.ndarray:
    """Turns a nanosecond clock into seconds. It subtracts first, as float64 cannot hold one."""
    return (nanoseconds - origin) / 1e9


def within(times_s: np.ndarray, starts_s: np.ndarray, ends_s: np.ndarray) -> np.ndarray:
    """Whether each time lies in any of the closed intervals."""
    begun = np.searchsorted(np.sort(starts_s), times_s, "right")
    return begun > np.searchsorted(np.sort(ends_s), times_s, "left")

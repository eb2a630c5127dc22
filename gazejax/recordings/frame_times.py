"""Pairing a tracker's list of frame times with the frames that its video really has.

The two differ when a recording stops between two writes, when frames are broken, and when someone
has trimmed the video or encoded it again. The video's own timestamps tell most of these apart,
and its pictures the rest.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gazejax.errors import InputError
from gazejax.times import nearest

_ROUNDING_S = 0.0021
"""Two times are the same within this: Matroska rounds each to a millisecond."""
_DRIFT = 1e-4
"""How much faster or slower than the tracker's clock a camera's may run."""
_IN_STEP_FRAMES = 0.75
"""Times that differ by less than this share of a frame belong together. A slip is a whole one."""
USUAL_SURPLUS = 2
"""So many frames or times are often left over when a recording stops."""
_MAX_SURPLUS_S, _MAX_SURPLUS_SHARE = 2.0, 0.01
"""More than both left over, with nothing to show at which end, is a video that someone cut."""
_RHYTHM_FRAMES = 32
"""How many of a video's first intervals are sought in the list, to find where a copy begins."""


class Pairing(NamedTuple):
    """Each frame's time on the tracker's clock, and what had to be assumed to find it."""

    clock_s: np.ndarray
    """NaN for a frame that the camera did not take then: one filled in, or past the list's end."""
    assumption: str | None = None


def pair(
    video_s: np.ndarray,
    listed_s: np.ndarray,
    lost_lead_s: float = 0.0,
    damaged: bool = False,
    repeats: Callable[[int, int], bool] = lambda first, last: False,
) -> Pairing:
    """Finds each frame's time in a tracker's list, or refuses if the timestamps cannot tell.

    Args:
        video_s: the frames' own timestamps, from 0.
        listed_s: the tracker's time of each frame that it wrote.
        lost_lead_s: how much footage before the first frame does not decode.
        damaged: whether the video is known to be cut short, which explains a surplus of times.
        repeats: tells whether the frames from `first` to `last` only repeat a neighbour's picture.

    Example:
        A copy at a constant rate has filled in the frame that the camera dropped.

        >>> pair(np.arange(5) / 10, np.array([7.0, 7.1, 7.3, 7.4])).clock_s.tolist()
        [7.0, 7.1, nan, 7.3, 7.4]
    """
    counts = f"has {len(video_s)} frames but {len(listed_s)} frame times"
    if len(video_s) == len(listed_s) == 1:
        return Pairing(listed_s)
    if len(listed_s) < 2:
        raise InputError(counts)
    frame_s = float(np.median(np.diff(listed_s)))
    first_row = _row_with_the_same_rhythm(video_s, listed_s)
    start_is_known = first_row is not None or damaged
    if first_row is None:
        first_row = _row_after(lost_lead_s, listed_s, len(listed_s) - len(video_s))
    listed_s = listed_s[first_row:]

    shared = min(len(video_s), len(listed_s))
    by_row = np.append(listed_s[:shared], np.full(len(video_s) - shared, np.nan))
    ordered_s = np.sort(listed_s)
    moments_s = ordered_s[0] + video_s
    closest_s = ordered_s[nearest(ordered_s, moments_s)]
    drift_s = _DRIFT * video_s
    by_time = np.where(abs(closest_s - moments_s) < _IN_STEP_FRAMES * frame_s, closest_s, np.nan)
    surplus_s = ordered_s[-1] - moments_s[-1]

    slip_s = np.ptp((by_row - video_s)[:shared]) - drift_s[-1]
    # A copy at a lower rate ends up to one of its own, longer frames early.
    same_length = abs(surplus_s) < 1.5 * max(frame_s, video_s[-1] / max(len(video_s) - 1, 1))
    filled = len(video_s) > len(listed_s) and surplus_s > 0
    thinned = (abs(closest_s - moments_s) <= _ROUNDING_S + drift_s).all()
    evenly_stamped = len(video_s) < 3 or np.ptp(np.diff(video_s)) <= _ROUNDING_S
    if slip_s < _IN_STEP_FRAMES * frame_s:
        clock_s = by_row
    elif evenly_stamped and np.isnan(by_time).any() and repeats(*_longest_run(np.isnan(by_time))):
        clock_s = by_time
    elif len(video_s) == len(listed_s):
        return Pairing(by_row)
    elif same_length or filled or thinned:
        clock_s = by_time
    elif evenly_stamped and (damaged or abs(len(video_s) - len(listed_s)) <= USUAL_SURPLUS):
        # Older software stamps frames at the nominal rate, whenever they were taken.
        return Pairing(by_row, f"{counts}, and its frames are assumed to pair with the first times")
    else:
        raise InputError(f"{counts}, and its timestamps do not show which belong together")

    if start_is_known or abs(surplus_s) <= (USUAL_SURPLUS + 0.5) * frame_s:
        return Pairing(clock_s)
    allowed_s = max(min(_MAX_SURPLUS_S, video_s[-1]), _MAX_SURPLUS_SHARE * video_s[-1])
    if abs(surplus_s) > allowed_s:
        raise InputError(f"{counts}, and nothing shows at which end one was cut; use the original")
    return Pairing(clock_s, f"{counts}, and the two are assumed to begin together")


def _longest_run(mask: np.ndarray) -> tuple[int, int]:
    starts, ends = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).T
    longest = np.argmax(ends - starts)
    return int(starts[longest]), int(ends[longest]) - 1


def _row_with_the_same_rhythm(video_s: np.ndarray, listed_s: np.ndarray) -> int | None:
    """The one row from which the list has the video's uneven intervals, if there is just one."""
    rhythm_s, spare = np.diff(video_s[: _RHYTHM_FRAMES + 1]), len(listed_s) - len(video_s)
    if len(rhythm_s) < 2 or np.ptp(rhythm_s) <= 2 * _ROUNDING_S or len(rhythm_s) >= len(listed_s):
        return None
    windows_s = sliding_window_view(np.diff(listed_s), len(rhythm_s))[: max(spare, 0) + 1]
    rows = np.flatnonzero((abs(windows_s - rhythm_s) <= _ROUNDING_S).all(axis=1))
    return int(rows[0]) if len(rows) == 1 else None


def _row_after(lead_s: float, listed_s: np.ndarray, spare: int) -> int:
    """The row that lies so long after the first, but no more than `spare` rows on."""
    # Pupil Invisible gives a broken first frame a time that is later than the second's.
    rising_s = np.minimum.accumulate(listed_s[::-1])[::-1]
    return int(np.clip(nearest(rising_s, rising_s[:1] + lead_s)[0], 0, max(spare, 0)))

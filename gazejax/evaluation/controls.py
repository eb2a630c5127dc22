"""`fixed-point`: what knowing other people's gaze is worth without seeing any picture."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from gazejax.models.gaze.constant import Constant
from gazejax.recordings import Recording

_BINS = 48
"""Gaze is summed on a grid of this side. Raising it makes the fit finer and slower."""
_MIN_SIGMA = 0.02
"""The narrowest Gaussian, as a share of the frame, so that a few alike samples make no spike."""


def for_each(recordings: Sequence[Recording]) -> dict[Recording, dict[str, Constant]]:
    """Gives each recording the controls that are scored beside any model.

    `fixed-point` is fitted on the other sessions, so it is left out if there is only one.
    """
    sessions = by_session(recordings)
    fitted = fixed_points(sessions) if len(sessions) > 1 else {}
    return {
        recording: {"center": Constant(), **({"fixed-point": fitted[name]} if fitted else {})}
        for name, group in sessions.items()
        for recording in group
    }


def fixed_point(recordings: Sequence[Recording]) -> Constant:
    """Gives the best constant point and Gaussian on these recordings' gaze."""
    return _fit(np.asarray(sum(map(_binned, recordings))))


def fixed_points(groups: Mapping[str, Sequence[Recording]]) -> dict[str, Constant]:
    """For each group, the best constant point and Gaussian on all the other groups' gaze.

    Gaze is first summed into bins, so the work grows with the number of groups, not its square.
    """
    total = np.asarray(sum(_binned(recording) for group in groups.values() for recording in group))
    return {name: _fit(total - sum(map(_binned, group))) for name, group in groups.items()}


def by_session(recordings: Sequence[Recording]) -> dict[str, list[Recording]]:
    """Groups recordings by session. One without a session is a group by itself."""
    groups = defaultdict(list)
    for recording in recordings:
        groups[recording.session_name].append(recording)
    return groups


def _binned(recording: Recording) -> np.ndarray:
    """Per bin, the sums of 1, x, y, x², y² and the frame's size in focal lengths."""
    xy = recording.gaze_xy[recording.valid]
    column, row = np.minimum(xy * _BINS, _BINS - 1).astype(int).T
    terms = np.column_stack(
        [np.ones(len(xy)), xy, xy**2, np.tile(recording.camera.lens.extent, (len(xy), 1))]
    )
    return np.array([np.bincount(row * _BINS + column, term, _BINS**2) for term in terms.T])


def _fit(sums: np.ndarray) -> Constant:
    sums = sums[:, sums[0] > 0.5]
    counts, totals = sums[0], sums.sum(axis=1) / sums[0].sum()
    mean = totals[1:3]
    sigma = np.sqrt(np.maximum(totals[3:5] - mean**2, _MIN_SIGMA**2))
    points, extents, point = (sums[1:3] / counts).T, (sums[5:] / counts).T, mean
    for _ in range(100):  # Weiszfeld's iteration, with distances in focal lengths.
        distances = np.linalg.norm((points - point) * extents, axis=1)
        weights = (counts / (distances + 1e-4))[:, None] * extents**2
        point = (weights * points).sum(axis=0) / weights.sum(axis=0)
    return Constant(*(tuple(pair.tolist()) for pair in (point, mean, sigma)))

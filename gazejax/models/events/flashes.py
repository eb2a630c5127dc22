"""Taking flashes out of the cues.

A flash lights or darkens the whole view at once, and a moment later the view is as it was. It tells
nothing about what the wearer is doing, so its frames are replaced by what lay on either side.
"""

import numpy as np

from gazejax.models.events.cues import LEAST_CONTRAST, LOOK_CELLS, Cues, weighted

_LONGEST_FRAMES = 5
_LONGEST_S = 0.25
"""A flash lasts at most this long or `_LONGEST_FRAMES`, whichever is more."""
_LEAST_JUMP = 0.15
"""A flash moves the mean brightness from one frame to the next by this share of the contrast."""
_ONE_WAY = 0.9
"""The share of a flash's change in brightness that has one sign. Motion and cuts have both."""
_RETURN = 0.5
"""After a flash, the view differs from before it by at most this share of what the flash did."""
_BLOCK_FRAMES = 4096


def without_flashes(cues: Cues, clock_s: np.ndarray) -> tuple[Cues, int]:
    """Returns the cues as if no flash had fired, and how many rows no later frame can change.

    The rows after those follow a jump in brightness that may yet prove to be a flash.
    """
    cues, settled, resume = Cues(*map(np.array, cues)), len(clock_s), 0
    for first in _jumps(cues.look):
        if first < resume:
            continue
        stop = 1 + max(
            first + _LONGEST_FRAMES,
            int(np.searchsorted(clock_s, clock_s[first] + _LONGEST_S + 1e-4)),
        )
        if stop > len(clock_s):
            settled = min(settled, first)
        looks = weighted(cues.look[first - 1 : stop])
        distances = np.linalg.norm(looks[1:] - looks[0], axis=1)
        returned = distances < _RETURN * np.maximum.accumulate(distances)
        if returned.any():
            after = first + int(np.where(returned, distances, np.inf).argmin())
            _bridge(cues, first, after)
            resume = after + 1
    return cues, settled


def _jumps(looks: np.ndarray) -> list[int]:
    """The rows at which the whole view is suddenly brighter or darker."""
    found = []
    for start in range(0, len(looks), _BLOCK_FRAMES):
        brightness = weighted(looks[start : start + _BLOCK_FRAMES + 1])[:, : LOOK_CELLS**2]
        steps = np.diff(brightness, axis=0)
        net = abs(steps.mean(axis=1))
        large = net > _LEAST_JUMP * np.maximum(brightness[:-1].std(axis=1), LEAST_CONTRAST)
        one_way = net > _ONE_WAY * abs(steps).mean(axis=1)
        found += (start + 1 + np.flatnonzero(large & one_way)).tolist()
    return found


def _bridge(cues: Cues, first: int, after: int) -> None:
    """Overwrites the rows from `first` up to `after` with a steady passage between their ends."""
    steps = after - first + 2
    cues.look[first:after] = np.linspace(cues.look[first - 1], cues.look[after], steps)[1:-1]
    cues.flashed[first:after] = True

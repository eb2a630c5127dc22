"""Brightening dim footage, as an eye adapts to the dark.

Models take differences of less than a grey level for noise, and in dim footage the scene's own are
that small. These are pure NumPy functions, and footage with any highlight passes through untouched.
"""

import numpy as np

_HIGHLIGHT = 0.5
"""On a scale from black at 0 to white at 1, dim footage is raised until its peak reaches this."""
_MOST_GAIN = 4.0
"""More gain than this would turn the noise of a black frame into a picture."""
_ADAPTATION_S = 5.0
"""The peak fades over this long once the light has gone. It follows new light at once."""
_STUDIO_BLACK = np.array([16, 128, 128], np.float32)[:, None, None]


def brighten(
    peak: float, pictures: np.ndarray, intervals_s: np.ndarray, planar: bool
) -> tuple[float, np.ndarray]:
    """Multiplies each dim frame by a gain that depends on it and on the frames before it.

    Args:
        peak: the result for the frames before these, or 0 at first.
        pictures: uint8, with a frame in each row. Any rows beyond `intervals_s` are padding.
        intervals_s: each frame's time since the previous one.
        planar: whether frames are studio-range planes (3, height, width), and not RGB.

    Returns:
        The recent peak of brightness after these frames, and the pictures.

    >>> brighten(0.0, np.full((1, 2, 2, 3), 20, np.uint8), np.ones(1), False)[1].max().item()
    80
    """
    black, span = (_STUDIO_BLACK, 219) if planar else (np.zeros(1, np.float32), 255)
    levels = pictures[:, 0] if planar else pictures
    peaks = (levels.reshape(len(levels), -1).max(axis=1) - black.min()) / span
    gains = np.ones(len(pictures), np.float32)
    for row, kept in enumerate(np.exp(-intervals_s / _ADAPTATION_S).tolist()):
        peak = max(float(peaks[row]), peak * kept, _HIGHLIGHT / _MOST_GAIN)
        gains[row] = max(_HIGHLIGHT / peak, 1)
    if gains.max() == 1:
        return peak, pictures
    raised = (pictures - black) * gains[:, None, None, None] + (black + 0.5)
    return peak, raised.clip(0, 255).astype(np.uint8)

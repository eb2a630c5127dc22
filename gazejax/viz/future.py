"""A picture of what DFG imagines: generated frames, its mask and anticipated gaze."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gazejax.viz.marks import PREDICTED, RECORDED

_HORIZONS_SHOWN = (0, 4, 8, 12, 16, 20, 26, 31)
_RING: dict[str, Any] = {"color": PREDICTED, "mfc": "none", "ms": 9, "mew": 1.5}
_CROSS: dict[str, Any] = {"color": RECORDED, "ms": 9, "mew": 2}


def future_figure(
    pictures: np.ndarray,
    xy: np.ndarray,
    maps: np.ndarray,
    clips: np.ndarray | None = None,
    masks: np.ndarray | None = None,
    real_clips: np.ndarray | None = None,
    true_xy: np.ndarray | None = None,
) -> Figure:
    """Draws some rows for each input picture, with a column for each of eight horizons.

    Args:
        pictures: the inputs, uint8 (pictures, height, width, 3).
        xy: anticipated gaze (pictures, 32, 2), in fractions of the frame.
        maps: the maps that it was read from, (pictures, 32, height, width).
        clips: generated frames, uint8 (pictures, 32, height, width, 3).
        masks: their foreground, from 0 to 1, shaped like `maps`.
        real_clips: the frames that really followed, shaped like `clips`.
        true_xy: recorded gaze (pictures, 32, 2) in fractions of the frame, NaN where there is none.
    """
    scaled = maps / maps.max(axis=(2, 3), keepdims=True)
    given = {"real": real_clips, "generated": clips, "mask": masks, "gaze": scaled}
    kinds = {name: frames for name, frames in given.items() if frames is not None}
    rows, columns = len(pictures) * len(kinds), 9
    figure = Figure(figsize=(1.15 * columns + 0.4, 1.1 * rows + 0.4))
    axes = figure.add_axes((0.085, 0.005, 0.91, 1 - 0.35 / figure.get_figheight()))
    tops = np.arange(rows) * 1.04 + np.arange(rows) // len(kinds) * 0.2
    lefts = np.arange(columns) * 1.04 + (np.arange(columns) > 0) * 0.2

    def show(image: np.ndarray, left: float, top: float, colours: str = "gray") -> None:
        axes.imshow(image, colours, vmin=0, vmax=1, extent=(left, left + 1, top + 1, top))

    for row, top in enumerate(tops):
        sample, (name, frames) = row // len(kinds), list(kinds.items())[row % len(kinds)]
        if row % len(kinds) == 0:
            show(pictures[sample], 0, top)
        for left, horizon in zip(lefts[1:], _HORIZONS_SHOWN, strict=True):
            show(frames[sample, horizon], left, top, "magma" if name == "gaze" else "gray")
            if name in ("real", "gaze") and true_xy is not None:
                axes.plot(*(true_xy[sample, horizon] + (left, top)), "+", **_CROSS)
            if name != "mask":
                axes.plot(*(xy[sample, horizon] + (left, top)), "o", **_RING)
    axes.set(xlim=(0, lefts[-1] + 1), ylim=(tops[-1] + 1, 0), frame_on=False)
    axes.set_xticks(lefts + 0.5, ["input", *(f"+{horizon}" for horizon in _HORIZONS_SHOWN)])
    axes.set_yticks(tops + 0.5, list(kinds) * len(pictures))
    axes.tick_params(length=0, labeltop=True, labelbottom=False, labelsize=9)
    return figure

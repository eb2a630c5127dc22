"""The surprise model's lattice, drawn for a few frames."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from gazejax.viz.marks import PREDICTED


def energies_figure(
    times_s: np.ndarray, panels: Mapping[str, np.ndarray], gaze_xy: np.ndarray
) -> Figure:
    """Draws a row for each time and a column for each panel, all in the shape of the first."""
    height, width = next(iter(panels.values())).shape[1:3]
    figure = Figure(figsize=(10.4, 2.5 * height / width * len(times_s) + 0.4), layout="constrained")
    grid = figure.subplots(len(times_s), len(panels), squeeze=False)
    for moment, row in enumerate(grid):
        row[0].set_ylabel(f"{times_s[moment]:.1f} s")
        for axes, images in zip(row, panels.values(), strict=True):
            axes.imshow(images[moment], "magma", extent=(0, width, height, 0))
            x, y = gaze_xy[moment] * (width, height)
            axes.plot(x, y, "o", color=PREDICTED, mfc="none", ms=12, mew=1.5)
            axes.set(xticks=[], yticks=[])
    for axes, title in zip(grid[0], panels, strict=True):
        axes.set_title(title)
    return figure

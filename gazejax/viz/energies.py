"""The surprise model's lattice, drawn for a few frames."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from gazejax.inference.pipeline import Pictures, gather, observe
from gazejax.inference.prediction import camera_of
from gazejax.models.gaze.surprise import Energies, Surprise
from gazejax.surprise import Constants
from gazejax.times import nearest
from gazejax.video import Reduction, Source, open_video
from gazejax.viz.overlay import PREDICTED


def energies_figure(
    source: Source, params: Constants, times_s: Sequence[float], fov_deg: float | None = None
) -> Figure:
    """A row for each time: the frame, its temporal and spatial bond energies, and the map."""
    video = open_video(source, start_s=max(min(times_s) - 2, 0), end_s=max(times_s) + 0.1)
    camera = camera_of(video, fov_deg)
    observers = [Pictures(Reduction(120, 160, "rgb24")), Energies(params), Surprise(params)]
    (_, seen_s, (pictures, percepts, gaze)), _ = gather(observe(video, observers, camera))  # type: ignore[arg-type]
    panels = {
        "frame": pictures,
        "change": np.sqrt(percepts.change),
        "contrast": np.sqrt(percepts.contrast),
        "gaze map": gaze.map,
    }
    height_in = 2.5 * camera.height_px / camera.width_px
    figure = Figure(figsize=(10.4, height_in * len(times_s) + 0.4), layout="constrained")
    grid = figure.subplots(len(times_s), len(panels), squeeze=False)
    for row, frame in zip(grid, nearest(seen_s, np.asarray(times_s)), strict=True):
        row[0].set_ylabel(f"{seen_s[frame]:.1f} s")
        for axes, images in zip(row, panels.values(), strict=True):
            axes.imshow(images[frame], "magma", extent=(0, camera.width_px, camera.height_px, 0))
            axes.plot(
                *gaze.xy[frame] * camera.size_px, "o", color=PREDICTED, mfc="none", ms=12, mew=1.5
            )
            axes.set(xticks=[], yticks=[])
    for axes, title in zip(grid[0], panels, strict=True):
        axes.set_title(title)
    return figure

"""A look inside the surprise model, at a few moments of a video."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazejax.inference.pipeline import Pictures, gather, observe
from gazejax.inference.prediction import camera_of
from gazejax.models.base import Observer
from gazejax.models.gaze.surprise import Energies, Surprise
from gazejax.surprise import Constants
from gazejax.times import nearest
from gazejax.video import Reduction, Source, open_video

_RUN_UP_S = 2.0
"""The model watches for this long before the first moment, so that it has a past."""


class Inspection(NamedTuple):
    """What the model saw and concluded, with a row for each moment."""

    times_s: np.ndarray
    panels: dict[str, np.ndarray]
    """Pictures of the frame and of the model's lattices, by their titles."""
    gaze_xy: np.ndarray


def inspect_surprise(
    source: Source, params: Constants, times_s: Sequence[float], fov_deg: float | None = None
) -> Inspection:
    """Collects the frame, its temporal and spatial bond energies, and the map, at some times."""
    video = open_video(source, start_s=max(min(times_s) - _RUN_UP_S, 0), end_s=max(times_s) + 0.1)
    thumbnail = Reduction(round(160 * video.height_px / video.width_px), 160, "rgb24")
    observers: dict[str, Observer] = {
        "pictures": Pictures(thumbnail),
        "energies": Energies(params),
        "gaze": Surprise(params),
    }
    (_, seen_s, outputs), _ = gather(observe(video, observers, camera_of(video, fov_deg)))
    pictures, percepts, gaze = (outputs[name] for name in observers)
    rows = nearest(seen_s, np.asarray(times_s))
    panels = {
        "frame": pictures[rows],
        "change": np.sqrt(percepts.change[rows]),
        "contrast": np.sqrt(percepts.contrast[rows]),
        "gaze map": gaze.map[rows],
    }
    return Inspection(seen_s[rows], panels, gaze.xy[rows])

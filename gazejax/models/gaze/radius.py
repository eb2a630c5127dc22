"""The radius that goes with any gaze model's points."""

import numpy as np

from gazejax.camera import Lens
from gazejax.metrics.radius import radius_deg
from gazejax.models.base import Gaze, GazeModel
from gazejax.surprise import Params
from gazejax.surprise.radius import allow_for_false_cues, angles_deg


def radius_of(model: GazeModel, gaze: Gaze, lens: Lens) -> np.ndarray:
    """Gives the angle from each point within which true gaze should lie two times in three.

    It is NaN for a model without a density. `gaze` holds NumPy arrays.
    """
    if not model.has_density:
        return np.full(len(gaze.xy), np.nan, np.float32)
    radii_deg, params = radius_deg(gaze.xy, gaze.map, lens), getattr(model, "params", None)
    if isinstance(params, Params):
        return allow_for_false_cues(radii_deg, angles_deg(gaze.xy, lens), params)
    return radii_deg

"""The radius that goes with any gaze model's points."""

import functools

import numpy as np

from gazejax.camera import Camera, Lens
from gazejax.metrics.radius import cell_rays, radius_from_rays, rays_through
from gazejax.models.base import Gaze, GazeModel
from gazejax.surprise import Params
from gazejax.surprise.radius import belief_radius_deg


def radius_of(model: GazeModel, gaze: Gaze, camera: Camera) -> np.ndarray:
    """Gives the angle from each point within which true gaze should lie two times in three.

    It is NaN for a model without a density. `gaze` holds NumPy arrays.
    """
    if not model.has_density:
        return np.full(len(gaze.xy), np.nan, np.float32)
    lens, cells = _geometry(camera, gaze.map.shape[1:])
    rays, params = rays_through(gaze.xy, lens), getattr(model, "params", None)
    if isinstance(params, Params):
        return belief_radius_deg(rays, gaze.map, cells, params)
    return radius_from_rays(rays, gaze.map, cells)


@functools.lru_cache(maxsize=16)
def _geometry(camera: Camera, shape: tuple[int, int]) -> tuple[Lens, np.ndarray]:
    """Kept, because a live stream would otherwise spend most of a radius's time on it."""
    return camera.lens, cell_rays(camera.lens, shape)

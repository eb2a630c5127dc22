"""How far from a predicted point true gaze may lie, according to the map that came with it."""

import math
from typing import Any

import numpy as np

from gazejax.camera import Lens
from gazejax.vision.filters import centres

COVERAGE = 2 / 3
"""The share of frames on which true gaze is meant to lie within the radius."""
RADIUS_PER_MEAN_ERROR = math.sqrt(-4 * math.log(1 - COVERAGE) / math.pi)
"""For a round Gaussian, the radius that holds `COVERAGE` of it, over the mean distance (1.18)."""


def radius_deg(xy: Any, maps: Any, lens: Lens) -> Any:
    """Gives the angle around each point within which its map expects gaze two times in three.

        radius = 1.18 · Σ P(cell) · angle(point, cell)

    That is exact for a round Gaussian about the point. Unlike a quantile it needs no sorting, and
    it changes smoothly with the map. It answers in NumPy or in JAX, as it is asked.

    Args:
        xy: predicted positions (..., 2), in fractions of the frame.
        maps: (..., rows, columns) over the whole frame, each summing to 1.
        lens: `Camera.lens` of the camera that filmed the frames.

    Example:
        >>> from gazejax import Camera
        >>> left_or_right = np.array([[0.5, 0.5]])
        >>> lens = Camera(640, 480, fov_deg=40, fisheye=True).lens
        >>> round(float(radius_deg(np.array([0.5, 0.5]), left_or_right, lens)), 1)
        11.8
    """
    xp, shape = maps.__array_namespace__(), maps.shape[-2:]
    return radius_from_rays(rays_through(xy, lens), maps, cell_rays(lens, shape, xp))


def rays_through(xy: Any, lens: Lens) -> Any:
    """Gives the directions (..., 3) of positions, as exactly as a radius needs them."""
    # Tangential distortion moves a point and the cells near it alike, so it is not undone.
    return lens.rays(xy.astype(np.float32), rounds=0)


def cell_rays(lens: Lens, shape: tuple[int, int], xp: Any = np) -> Any:
    """Gives the directions (3, rows · columns) of a map's cells, in NumPy or another `xp`."""
    cells_xy = np.stack(np.meshgrid(centres(shape[1]), centres(shape[0])), axis=-1)
    return rays_through(xp.asarray(cells_xy.reshape(-1, 2)), lens).T.copy()


def radius_from_rays(rays: Any, maps: Any, cells: Any) -> Any:
    """Gives `radius_deg` from `rays_through` and `cell_rays`, which a caller can then reuse."""
    xp = maps.__array_namespace__()
    # An accelerator's matrix product would round these to about 3 digits, or 3°.
    cosines = sum(rays[..., axis, None] * cells[axis] for axis in range(3))
    angles = xp.acos(xp.minimum(cosines, 1.0))
    return (maps.reshape(angles.shape) * angles).sum(-1) * math.degrees(RADIUS_PER_MEAN_ERROR)

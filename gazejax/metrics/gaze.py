"""Scores of a predicted point. Positions are fractions of the frame."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Float

from gazejax.camera import Lens


@jax.jit
def angular_error_deg(xy: ArrayLike, true_xy: ArrayLike, lens: Lens) -> Float[Array, "..."]:
    """The angle between the directions in which two positions lie, in degrees.

    Its mean over frames is the "average angular error" (AAE) of the literature.

    Args:
        xy: predicted positions (..., 2).
        true_xy: recorded positions, which are broadcast against them. NaN gives NaN.
        lens: `Camera.lens` of the camera that filmed the frames.

    Example:
        >>> from gazejax import Camera
        >>> lens = Camera(640, 480, fov_deg=90).lens
        >>> round(float(angular_error_deg([0.5, 0.5], [1.0, 0.5], lens)), 2)
        45.0
    """
    xy, true_xy = jnp.asarray(xy, float), jnp.asarray(true_xy, float)
    # One pass through the lens for both compiles in half the time of two.
    rays = lens.rays(jnp.concatenate([xy.reshape(-1, 2), true_xy.reshape(-1, 2)]))
    ray, true_ray = jnp.split(rays, [xy.size // 2])
    return angle_deg(ray.reshape(*xy.shape[:-1], 3), true_ray.reshape(*true_xy.shape[:-1], 3))


def angle_deg(ray: Array, true_ray: Array) -> Float[Array, "..."]:
    """Gives the angle between unit rays (..., 3), in degrees."""
    # The arc cosine of the dot product would lose small angles to rounding. The tiny term keeps
    # the gradient finite at no error.
    apart, together = (jnp.sqrt((v**2).sum(-1) + 1e-20) for v in (ray - true_ray, ray + true_ray))
    return jnp.degrees(2 * jnp.arctan2(apart, together))


@jax.jit(static_argnames=("size", "sigma"))
def point_auc(xy: ArrayLike, true_xy: ArrayLike, size: int, sigma: float) -> Float[Array, "..."]:
    """Gives the "AUC" of Huang et al. and of GLC, which never looks at the model's map.

    A Gaussian is put at the predicted pixel of a size × size grid, cut at 4 sigma and mirrored at
    the edges as SciPy does. The score is the share of pixels not above the true one. See
    https://arxiv.org/abs/1803.09125 and https://arxiv.org/abs/2208.04464.

    Args:
        xy: predicted positions (..., 2).
        true_xy: recorded positions, of the same shape.
        size: the side of the grid, in pixels.
        sigma: the Gaussian's standard deviation, in those pixels.

    Example:
        >>> import numpy as np
        >>> float(point_auc(np.array([0.3, 0.6]), np.array([0.3, 0.6]), size=64, sigma=3.2))
        1.0
    """
    pixel, true_pixel = (cell_of(point, size)[..., None] for point in (xy, true_xy))
    sources = jnp.stack([pixel, -1 - pixel, 2 * size - 1 - pixel])
    distance = abs(jnp.arange(size) - sources)
    profiles = (jnp.exp(-0.5 * (distance / sigma) ** 2) * (distance <= round(4 * sigma))).sum(0)
    level = jnp.take_along_axis(profiles, true_pixel, -1).prod(axis=-2)[..., None]
    blob = profiles[..., 0, None, :] * profiles[..., 1, :, None]
    return 1 - (blob > level).mean(axis=(-2, -1))


def cell_of(xy: ArrayLike, size: ArrayLike) -> Array:
    """Finds the column and row that hold each position, on a grid of this side or these sides."""
    return jnp.clip(jnp.floor(jnp.asarray(xy) * size), 0, jnp.asarray(size) - 1).astype(jnp.int32)

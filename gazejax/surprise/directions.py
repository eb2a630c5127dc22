"""Where the lattice's cells lie as seen from the head, through the camera's lens."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from gazejax.camera import Camera, Lens
from gazejax.vision import filters


class Directions(NamedTuple):
    """The camera as the model needs it. This is data, so another camera compiles nothing anew."""

    lens: Lens
    rays: Float[Array, "3 cells cells"]
    """The unit ray through the centre of each cell."""
    angles_deg: Float[Array, "2 cells cells"]
    """How far each of those rays lies to the right of the optical axis, and below it."""


def directions_of(camera: Camera, cells: int) -> Directions:
    """Sends the centres of a cells × cells lattice through the camera's lens."""
    centres_xy = np.stack(np.meshgrid(*2 * [filters.centres(cells)]), axis=-1).astype(float)
    rays = np.moveaxis(camera.lens.rays(centres_xy), -1, 0)
    angles_deg = np.degrees(np.arctan2(rays[:2], rays[2]))
    lens, *arrays = jax.device_put((camera.lens, rays.astype("f4"), angles_deg.astype("f4")))
    return Directions(lens, *arrays)


def turn_deg(shift_xy: Float[Array, " 2"], lens: Lens) -> Float[Array, " 2"]:
    """How far the head turned right and down, if the scene's centre moved by `shift_xy`."""
    rays = lens.rays(0.5 + shift_xy * jnp.array([[0], [1]]), rounds=0)
    before_deg, after_deg = jnp.degrees(jnp.arctan2(rays[:, :2], rays[:, 2:]))
    return before_deg - after_deg

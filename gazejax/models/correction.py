"""How a gaze network's output becomes an answer.

Under the preset `tiny` a network learns only a correction C to a prior P, which is the centre bias
of `surprise`: a Gaussian in degrees, seen through each video's own lens. With the trust t that
training found the correction to deserve, from 0 to 1,

    map ∝ P^(1 - t / 2) · C^t

and the answer is the point of least expected angular error under that map. No trust leaves the
prior itself. Full trust widens it by √2, so that the picture can draw gaze far from it. A network
without a prior is read as the papers read theirs, at the peak of its map.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax.camera import Camera
from gazejax.metrics.maps import peak_xy
from gazejax.networks.layers import log_maps
from gazejax.surprise import Params
from gazejax.surprise.belief import read_out
from gazejax.surprise.directions import Directions, directions_of
from gazejax.surprise.kernel import centre_bias

_CONSTANTS = ("prior_below_deg", "prior_width_deg", "prior_height_deg")
START_PRIOR_DEG = tuple(getattr(Params(), name) for name in _CONSTANTS)
"""The prior from which new networks start. Their weights keep a copy."""


class Sight(NamedTuple):
    """What is known of a camera's maps before any picture is seen."""

    directions: Directions
    log_prior: Any
    """(cells, cells), or None for a network that has no prior."""


@functools.lru_cache(maxsize=256)
def sight_of(camera: Camera, cells: int, prior_deg: tuple[float, ...]) -> Sight:
    """Sends maps of so many cells a side, and a `Config.start_prior_deg`, through a camera."""
    directions = directions_of(camera, cells)
    return Sight(directions, np.asarray(_log_prior(directions, prior_deg)) if prior_deg else None)


def corrected(output: Array, log_prior: Any, trust: Any = 1.0) -> Array:
    """Gives the log probabilities of gaze, from a network's own and from its prior, if any."""
    return output if log_prior is None else log_maps((1 - trust / 2) * log_prior + trust * output)


@jax.jit
def answer(output: Array, sight: Sight, trust: float) -> tuple[Array, Array]:
    """Turns a network's output (..., cells, cells) into points (..., 2), and maps that sum to 1."""
    maps = jnp.exp(corrected(output, sight.log_prior, trust))
    if sight.log_prior is None:
        return peak_xy(output), maps
    xy = jax.vmap(lambda one: read_out(one, sight.directions)[0])(
        maps.reshape(-1, *maps.shape[-2:])
    )
    return xy.reshape(*maps.shape[:-2], 2), maps


@jax.jit
def _log_prior(directions: Directions, prior_deg: tuple[float, ...]) -> Array:
    params = Params()._replace(**dict(zip(_CONSTANTS, prior_deg, strict=True)))
    return jnp.log(centre_bias(directions, jnp.zeros(2), params) + 1e-30)

"""The acceptors as a Markov chain over cells, whose whole distribution is carried along."""

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from gazejax.surprise.directions import Directions
from gazejax.surprise.lattice import Lattice
from gazejax.surprise.params import Params
from gazejax.vision import filters

CONFIDENCE_DEG = 5.0
"""Confidence is the belief within about this angle of the answer."""

_POOLING = 1 / 40
_FLOOR = 0.3
_QUANTUM = 1 / 255


def salience(energy: Lattice) -> Lattice:
    """Energy as an amplitude relative to the frame's mean, pooled over neighbouring cells.

    A ratio leaves out lighting, contrast and frame rate. Amplitudes well under one grey level are
    noise, and give a flat result.
    """
    amplitude = filters.blur(jnp.sqrt(energy + (_QUANTUM / 8) ** 2), _POOLING * len(energy))
    return amplitude / amplitude.mean() + _FLOOR


def propose(change: Lattice, contrast: Lattice, bias: Lattice, params: Params) -> Lattice:
    """The first acceptor in expectation: where a fresh choice would fall."""
    drawn = bias * jnp.exp(
        params.change_gain * jnp.log(salience(change))
        + params.contrast_gain * jnp.log(salience(contrast))
    )
    accept = jnp.asarray(params.accept_proposal)
    return accept * drawn / drawn.sum() + (1 - accept) * bias


def advance(
    belief: Lattice,
    proposal: Lattice,
    shift_xy: Float[Array, " 2"],
    elapsed_s: Float[Array, ""],
    params: Params,
) -> Lattice:
    """The second acceptor in expectation: a fixation moves with the scene until it is replaced."""
    held = filters.shift(belief, shift_xy) * jnp.exp(-elapsed_s / params.hold_s)
    # What has ended, and what has left the frame, chooses afresh.
    return held / jnp.maximum(held.sum(), 1) + jnp.maximum(1 - held.sum(), 0) * proposal


def read_out(
    belief: Lattice, directions: Directions
) -> tuple[Float[Array, " 2"], Float[Array, ""]]:
    """The position of least expected angular error, and the confidence in it.

    That is the belief's geometric median on the sphere, by Weiszfeld's iteration from its mean.
    """
    rays = directions.rays
    # A cell is an area: without its width the median would stick to cell centres.
    half_cell = directions.lens.extent[0] / len(belief) / 2
    weights = belief
    for _ in range(3):
        ray = (rays * weights).sum(axis=(1, 2))
        ray *= jax.lax.rsqrt((ray**2).sum())
        squared = (rays[0] - ray[0]) ** 2 + (rays[1] - ray[1]) ** 2 + (rays[2] - ray[2]) ** 2
        weights = belief * jax.lax.rsqrt(squared + half_cell**2)
    near = jnp.exp(-0.5 * squared / jnp.radians(CONFIDENCE_DEG) ** 2)
    return directions.lens.project(ray), (belief * near).sum()

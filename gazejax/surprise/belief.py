"""The default kernel: a Markov chain over cells, whose whole distribution is carried along.

This is our own model. It keeps the two acceptors of Algorithm 1, but takes their expectation:

    proposal = p_c · normalised(c_b · change^a · contrast^b) + (1 - p_c) · c_b
    held     = exp(-Δt / hold_s) · the last belief, moved with the scene
    belief   = held + (1 - Σ held) · proposal

Here c_b is the centre bias, which runs ahead of a turning head. The answer is the direction whose
expected angular error under the belief is least.
"""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Key

from gazejax.surprise.directions import Directions, turn_deg
from gazejax.surprise.kernel import Constants, Info, Kernel, centre_bias
from gazejax.surprise.lattice import CUE_FLOOR, Lattice
from gazejax.surprise.params import Config, Scalar
from gazejax.surprise.perception import Percept
from gazejax.vision import filters

CONFIDENCE_DEG = 5.0
"""Confidence is the belief within about this angle of the answer."""

_POOLING = 1 / 40
"""The blur of each energy, as a share of the frame. Raising it favours large things."""
_GREY_LEVEL = 1 / 255
_MEDIAN_ROUNDS = 3


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Params(Constants):
    """The constants of the default model. docs/surprise.md says how they were chosen.

    Example:
        >>> Params(lead_s=0.3)._replace(hold_s=0.2).hold_s
        0.2
        >>> Params()._replace(accept_saccade=0.25)  # doctest: +ELLIPSIS
        Traceback (most recent call last):
        gazejax.errors.InputError: this model has no constant 'accept_saccade'; it has ...
    """

    lead_s: Scalar = 0.45
    """The centre bias sits where the head will point after this long."""
    head_memory_s: Scalar = 0.1
    """The time over which the head's velocity is averaged."""
    change_gain: Scalar = 2.25
    """The power of a cell's relative temporal surprise in its odds of being chosen."""
    contrast_gain: Scalar = 1.0
    """The power of its relative spatial surprise in those odds."""
    hold_s: Scalar = 0.12
    """The mean time between fresh choices of where to look."""
    radius_scale: Scalar = 0.91
    """What the radius is multiplied by, so that it holds true gaze two times in three."""

    @property
    def kernel(self) -> Kernel:
        """The functions of this module."""
        return Kernel(init, attend, is_random=False)

    def log_odds(self, percept: Percept) -> Lattice:
        """How strongly the picture draws the eye to each cell. A further cue is a further term."""
        change, contrast = (jnp.log(salience(each)) for each in (percept.change, percept.contrast))
        return self.change_gain * change + self.contrast_gain * contrast


class State(NamedTuple):
    """What the chain carries from frame to frame."""

    belief: Lattice
    """The probability that gaze is in each cell. All zeros before the first frame."""
    head_deg_s: Float[Array, " 2"]
    """How fast the head has lately been turning, to the right and downwards."""


def init(config: Config) -> State:
    """Starts with a still head, and no belief yet."""
    shapes = ((config.cells, config.cells), (2,))
    return State(*jax.device_put([np.zeros(shape, np.float32) for shape in shapes]))


def attend(
    key: Key[Array, ""], state: State, percept: Percept, directions: Directions, params: Params
) -> tuple[State, Info]:
    """Updates the belief with a frame's energies, and reads gaze from it. The key is not used."""
    state = update(state, percept, directions, params)
    gaze_xy, confidence = read_out(state.belief, directions)
    # How far the eyes lead a turn is as uncertain as the lead is long.
    confidence /= 1 + ((params.lead_s * state.head_deg_s / params.prior_width_deg) ** 2).sum()
    return state, Info(gaze_xy, confidence, percept.change.sum(), state.belief)


def update(state: State, percept: Percept, directions: Directions, params: Params) -> State:
    """Takes one step of the chain, which follows the head and then applies both acceptors."""
    elapsed_s, head_deg_s = percept.interval_s, state.head_deg_s
    turn_deg_s = turn_deg(percept.shift_xy, directions.lens) / elapsed_s
    head_deg_s += (turn_deg_s - head_deg_s) * -jnp.expm1(-elapsed_s / params.head_memory_s)
    bias = centre_bias(directions, head_deg_s * params.lead_s, params)
    proposal = propose(params.log_odds(percept), bias, params)
    return State(advance(state.belief, proposal, percept.shift_xy, elapsed_s, params), head_deg_s)


def salience(energy: Lattice) -> Lattice:
    """Turns energy into an amplitude relative to the frame's mean, pooled over nearby cells.

    A ratio leaves out lighting, contrast and frame rate. Amplitudes well under one grey level are
    noise, and give a flat result.
    """
    amplitude = filters.blur(jnp.sqrt(energy + (_GREY_LEVEL / 8) ** 2), _POOLING * len(energy))
    return amplitude / amplitude.mean() + CUE_FLOOR


def propose(log_odds: Lattice, bias: Lattice, params: Params) -> Lattice:
    """Gives the chance that a fresh choice falls on each cell: the first acceptor's expectation."""
    drawn = bias * jnp.exp(log_odds)
    accept = jnp.asarray(params.accept_proposal)
    return accept * drawn / drawn.sum() + (1 - accept) * bias


def advance(
    belief: Lattice,
    proposal: Lattice,
    shift_xy: Float[Array, " 2"],
    elapsed_s: Float[Array, ""],
    params: Params,
) -> Lattice:
    """Moves a fixation with the scene until it is replaced: the second acceptor's expectation."""
    held = filters.shift(belief, shift_xy) * jnp.exp(-elapsed_s / params.hold_s)
    # What has ended, and what has left the frame, chooses afresh.
    return held / jnp.maximum(held.sum(), 1) + jnp.maximum(1 - held.sum(), 0) * proposal


def read_out(
    belief: Lattice, directions: Directions
) -> tuple[Float[Array, " 2"], Float[Array, ""]]:
    """Gives the position of least expected angular error, and the belief that lies near it.

    That is the belief's geometric median on the sphere, by Weiszfeld's iteration from its mean.
    """
    rays = directions.rays
    # A cell is an area: without its width the median would stick to cell centres.
    half_cell = directions.lens.extent[0] / len(belief) / 2
    weights = belief
    for _ in range(_MEDIAN_ROUNDS):
        ray = jnp.tensordot(rays, weights, precision="highest")
        ray *= jax.lax.rsqrt((ray**2).sum())
        squared = (rays[0] - ray[0]) ** 2 + (rays[1] - ray[1]) ** 2 + (rays[2] - ray[2]) ** 2
        weights = belief * jax.lax.rsqrt(squared + half_cell**2)
    near = jnp.exp(-0.5 * squared / jnp.radians(CONFIDENCE_DEG) ** 2)
    return directions.lens.project(ray), (belief * near).sum()

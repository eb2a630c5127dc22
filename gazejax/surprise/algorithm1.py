"""Algorithm 1 of Aakur and Bagavathi, whose two random acceptors choose one cell in each frame.

With E a cell's temporal energy, c_b the centre bias and d = 1 + the distance from the last gaze:

    c = E with probability p_c, and otherwise c_b                                 (lines 4 to 8)
    each cell whose c / d beats the best so far replaces it with probability p    (lines 10 to 17)

The paper is at https://arxiv.org/abs/2001.11580, and docs/surprise.md says how it is read.
"""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Bool, Float, Int, Key

from gazejax.surprise import lattice
from gazejax.surprise.directions import Directions
from gazejax.surprise.kernel import Constants, Info, Kernel, centre_bias
from gazejax.surprise.lattice import Lattice
from gazejax.surprise.params import Config, Scalar
from gazejax.surprise.perception import Percept

_AS_PUBLISHED = Config(16, "rgb", appearance="cosine", history_s=1.0, stabilise=False)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Params(Constants):
    """The constants of Algorithm 1. The defaults are the preset `surprise-paper`."""

    config: Config = _AS_PUBLISHED
    accept_proposal: Scalar = 0.5
    prior_below_deg: Scalar = 0.0
    decay: Scalar = 0.95
    """The weight of each earlier frame, relative to the one after it (Eq. 3)."""
    accept_saccade: Scalar = 0.5
    """The probability that a cell of more energy takes the gaze from the best so far (p)."""
    distance_scale: Scalar = 1.0
    """How much d grows with each cell of distance. Raising it makes fixations last longer."""

    @property
    def kernel(self) -> Kernel:
        """The functions of this module."""
        return Kernel(init, attend, is_random=True)

    def lag_weights(self, age: Int[Array, " lags"]) -> Float[Array, " lags"]:
        """How much each remembered frame counts: less by `decay` for each frame of age."""
        return jnp.asarray(self.decay) ** age.astype(float)

    def for_bonds(self) -> "Params":
        """A copy that is equal for all settings that give the same energies."""
        return super().for_bonds()._replace(decay=self.decay)


class State(NamedTuple):
    """What Algorithm 1 carries from frame to frame."""

    cell: Int[Array, ""]
    """The cell that was last looked at, by its place in reading order."""


def init(config: Config) -> State:
    """Starts with gaze in the central cell."""
    return State(jax.device_put(np.int32(config.cells // 2 * (config.cells + 1))))


def attend(
    key: Key[Array, ""], state: State, percept: Percept, directions: Directions, params: Params
) -> tuple[State, Info]:
    """Chooses the cell to look at, given a frame's energies (lines 4 to 18)."""
    proposal_key, saccade_key = jax.random.split(jax.random.fold_in(key, percept.frame_index))
    bias = centre_bias(directions, jnp.zeros(2), params)
    energy = accept_proposal(proposal_key, percept.change, bias, params)
    energy = scale_by_distance(energy, state.cell, params)
    cell = accept_saccade(saccade_key, energy, state.cell, params)
    shares = (energy + 1e-12) / (energy + 1e-12).sum()
    gaze_xy = lattice.cell_centre(cell, len(energy))
    return State(cell), Info(gaze_xy, jnp.float32(np.nan), percept.change.sum(), shares)


def accept_proposal(key: Key[Array, ""], energy: Lattice, bias: Lattice, params: Params) -> Lattice:
    """Keeps the frame's energies with probability p_c, or else the centre bias (lines 4 to 8)."""
    return jnp.where(jax.random.uniform(key) < params.accept_proposal, energy, bias)


def scale_by_distance(energy: Lattice, cell: Int[Array, ""], params: Params) -> Lattice:
    """Favours cells near the last gaze, by dividing by 1 + their distance in cells (line 15)."""
    cells = len(energy)
    rows, columns = jnp.arange(cells) - cell // cells, jnp.arange(cells) - cell % cells
    return energy / (1 + params.distance_scale * jnp.sqrt(rows[:, None] ** 2 + columns**2))


def accept_saccade(
    key: Key[Array, ""], energy: Lattice, cell: Int[Array, ""], params: Params
) -> Int[Array, ""]:
    """Lets each cell that beats the best so far replace it with probability p (lines 10 to 17).

    That loop ends on the best of the cells whose coin came up, so all coins are thrown at once.
    """
    scaled = energy.ravel()
    rivals = jnp.where(_throw_coins(key, scaled.size, params.accept_saccade), scaled, -1)
    best = rivals.max()
    first_best = jnp.where(rivals == best, jnp.arange(scaled.size), scaled.size).min()
    return jnp.where(best > scaled[cell], first_best, cell)


def _throw_coins(key: Key[Array, ""], count: int, probability: ArrayLike) -> Bool[Array, " count"]:
    """The probability is rounded to 1/256, so that one random word serves four throws."""
    words = jax.random.bits(key, (-(-count // 4),), jnp.uint32)
    throws = jax.lax.bitcast_convert_type(words, jnp.uint8).ravel()[:count]
    return throws + 0.5 < 256 * jnp.asarray(probability)

"""One scanpath drawn from the default model's chain, in place of the chain's expectation.

After each step of `belief.update` a cell is drawn, and the belief collapses onto it. Over many
keys the scanpaths average to the default model's belief.
"""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Key

from gazejax.surprise import belief, lattice
from gazejax.surprise.directions import Directions
from gazejax.surprise.kernel import Info, Kernel
from gazejax.surprise.perception import Percept


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Params(belief.Params):
    """The default model's constants, for drawing a scanpath: the preset `surprise-sampled`."""

    @property
    def kernel(self) -> Kernel:
        """The chain's state, with this module's way of choosing."""
        return Kernel(belief.init, attend, is_random=True)


def attend(
    key: Key[Array, ""],
    state: belief.State,
    percept: Percept,
    directions: Directions,
    params: Params,
) -> tuple[belief.State, Info]:
    """Draws the cell to look at, given the last one and a frame's energies."""
    state = belief.update(state, percept, directions, params)
    chances = state.belief
    key = jax.random.fold_in(key, percept.frame_index)
    cell = jax.random.choice(key, chances.size, p=chances.ravel())
    gaze_xy = lattice.cell_centre(cell, len(chances))
    certain = jax.nn.one_hot(cell, chances.size).reshape(chances.shape)
    info = Info(gaze_xy, jnp.float32(np.nan), percept.change.sum(), chances)
    return state._replace(belief=certain), info

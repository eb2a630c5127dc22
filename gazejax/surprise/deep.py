"""The kernel of `surprise-deep`: the default's chain, with an encoder's cues and a moving prior.

This is our own model. In the chain of `belief`, the odds of a cell become

    change^a · exp(r · rarity) · attention^t

with the last two from `glance`. The centre bias also learns how the camera sits on the head. If
what draws the eye lies mostly below the bias, then the bias is too high:

    pull  = the mean height of (c_b · odds), less that of c_b
    mount = Σ pull · Δt / (Σ Δt + 3 s),  over about the last minute

The pull is always measured from the bias at its first place, so the estimate cannot run away.
"""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Key

from gazejax.surprise import belief
from gazejax.surprise.directions import Directions
from gazejax.surprise.kernel import Info, Kernel, centre_bias
from gazejax.surprise.lattice import Lattice
from gazejax.surprise.params import Config, Scalar
from gazejax.surprise.perception import Percept

_USUAL_HEIGHT_DEG = 55.0
"""The height of the frame for which `prior_below_deg` is meant. In a taller one gaze rests further
down, in proportion."""
_TRUST_S = 3.0
"""The first guess at the mount counts as much as this long a stretch of video."""
_MOUNT_MEMORY_S = 60.0
"""The estimate forgets over this long, so that it follows a camera that slips."""
_LONGEST_FRAME_S = 0.5
"""No frame counts for longer than this, or the one after a pause would outweigh the rest."""


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Params(belief.Params):
    """The constants of `surprise-deep`. docs/surprise.md says how they were chosen."""

    config: Config = Config(glances=True)  # noqa: RUF009
    head_memory_s: Scalar = 0.07
    change_gain: Scalar = 3.0
    contrast_gain: Scalar = 0.0
    radius_scale: Scalar = 0.95
    rarity_gain: Scalar = 4.0
    """The power of how unlike the rest of the picture a cell is, in its odds of being chosen."""
    attention_gain: Scalar = 0.5
    """The power of the encoder's attention to the cell in those odds."""
    mount_gain: Scalar = 1.0
    """How far the centre bias follows the estimated mount. At 0 it stays at `prior_below_deg`."""

    @property
    def kernel(self) -> Kernel:
        """The functions of this module."""
        return Kernel(init, attend, is_random=False)

    def log_odds(self, percept: Percept) -> Lattice:
        """How strongly the picture draws the eye to each cell, by its pixels and by its tokens."""
        assert percept.glanced is not None
        rarity, attention = percept.glanced
        from_tokens = self.rarity_gain * rarity + self.attention_gain * attention
        return super().log_odds(percept) + from_tokens

    def calibrated(self, constants: Mapping[str, float]) -> "Params":
        """A copy with calibrated constants, whose measured mount replaces the estimated one."""
        return self._replace(**constants, mount_gain=0.0 if "prior_below_deg" in constants else 1.0)


class State(NamedTuple):
    """The fields of `belief.State`, and what is known of how the camera sits on the head."""

    belief: Lattice
    head_deg_s: Float[Array, " 2"]
    pulled_deg_s: Float[Array, ""]
    """How far down the picture has drawn gaze, summed over recent time."""
    watched_s: Float[Array, ""]
    """The time that this sum covers."""

    @property
    def pull_deg(self) -> Float[Array, ""]:
        """The mean pull, which is shrunk towards 0 while little has been watched."""
        return self.pulled_deg_s / (self.watched_s + _TRUST_S)


def init(config: Config) -> State:
    """Starts with a still head, no belief, and no evidence about the mount."""
    return State(*belief.init(config), *jax.device_put([np.float32(0), np.float32(0)]))


def attend(
    key: Key[Array, ""], state: State, percept: Percept, directions: Directions, params: Params
) -> tuple[State, Info]:
    """Takes a step of the chain with the mount as it was known, and then learns from the frame."""
    before = belief.State(state.belief, state.head_deg_s)
    chain, info = belief.attend(
        key, before, percept, directions, mounted(params, state.pull_deg, directions)
    )
    lead_deg = chain.head_deg_s * params.lead_s
    bias = centre_bias(directions, lead_deg, mounted(params, 0.0, directions))
    drawn = bias * jnp.exp(params.log_odds(percept))
    pull_deg = ((drawn / drawn.sum() - bias) * directions.angles_deg[1]).sum()
    kept = jnp.exp(-percept.interval_s / _MOUNT_MEMORY_S)
    counted_s = jnp.minimum(percept.interval_s, _LONGEST_FRAME_S)
    pulled_deg_s = kept * state.pulled_deg_s + counted_s * pull_deg
    return State(*chain, pulled_deg_s, kept * state.watched_s + counted_s), info


def mounted(params: Params, pull_deg: Scalar, directions: Directions) -> Params:
    """Gives the constants with the centre bias where the frame's height and the pull put it."""
    cells = directions.angles_deg.shape[-1]
    down_deg = directions.angles_deg[1, :, cells // 2]
    height_deg = (down_deg[-1] - down_deg[0]) * cells / (cells - 1)
    mount_deg = params.prior_below_deg * (height_deg / _USUAL_HEIGHT_DEG - 1) + pull_deg
    return params._replace(prior_below_deg=params.prior_below_deg + params.mount_gain * mount_deg)

"""What the ways of turning energies into gaze have in common."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from gazejax.surprise.directions import Directions
from gazejax.surprise.lattice import Lattice
from gazejax.surprise.params import BondConstants, Scalar


class Info(NamedTuple):
    """Where the observer looks in one frame, how sure it is, and how surprised."""

    gaze_xy: Float[Array, " 2"]
    """Fractions of the frame's width and height, from its top-left corner."""
    confidence: Float[Array, ""]
    """From 0 to 1. NaN for a single random draw, which has none."""
    energy: Float[Array, ""]
    """The frame's global surprise: the sum of its temporal bonds (Eq. 5)."""
    map: Lattice
    """Sums to 1. The belief, or under Algorithm 1 the scaled energies that were compared."""


class Kernel(NamedTuple):
    """The second half of a step, as a pair of pure functions over a state of their own."""

    init: Callable[..., Any]
    """`init(config)` gives the state before the first frame."""
    attend: Callable[..., tuple[Any, Info]]
    """`attend(key, state, percept, directions, params)` gives the next state and the gaze."""
    is_random: bool
    """Whether the key matters. If it does not, `Info.map` is a prediction that can be scored."""


@dataclasses.dataclass(frozen=True)
class Constants(BondConstants, ABC):
    """The constants of any surprise model: those of the bonds, and those of the centre bias."""

    accept_proposal: Scalar = 0.9
    """The probability that the picture decides, and not the centre bias alone (p_c)."""
    prior_below_deg: Scalar = 6.5
    """How far below the optical axis the centre bias sits."""
    prior_width_deg: Scalar = 7.0
    """The centre bias's standard deviation from left to right."""
    prior_height_deg: Scalar = 8.0
    """Its standard deviation from top to bottom."""
    prior_right_deg: Scalar = 0.0
    """How far to the right of the optical axis it sits."""

    @property
    @abstractmethod
    def kernel(self) -> Kernel:
        """The functions whose constants these are."""


def centre_bias(directions: Directions, lead_deg: Float[Array, " 2"], params: Constants) -> Lattice:
    """Where people look whatever the picture shows (c_b in Algorithm 1).

    It is a Gaussian in visual angle that sums to 1. `lead_deg` moves it right and down from its
    place of rest, but never out of the frame.
    """
    across_deg, down_deg = directions.angles_deg
    middle = len(across_deg) // 2
    centre_deg = lead_deg + jnp.array([params.prior_right_deg, params.prior_below_deg])
    across_deg -= jnp.clip(centre_deg[0], across_deg[middle, 0], across_deg[middle, -1])
    down_deg -= jnp.clip(centre_deg[1], down_deg[0, middle], down_deg[-1, middle])
    squared = (across_deg / params.prior_width_deg) ** 2 + (down_deg / params.prior_height_deg) ** 2
    return jax.nn.softmax(-0.5 * squared, axis=None)

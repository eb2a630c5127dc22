"""Operational block description length (Khatoonabadi et al. 2015): what is costly stands out.

The observation o is the number of bits that a video coder spends on each block, smoothed and scaled
to run from 0 to 1. A Markov random field labels each block as salient (ω = 1) or not, to lower

    E(ω) = E_time + E_observation + E_neighbours

These are the share of the recent labels nearby that disagree with ω, the distance of ω from the
nearest observation around it, and the share of its eight neighbours that disagree with it. The map
is then the highest recent observation near a salient block, and the lowest near any other.

The constants are those of the authors' code, whose frames last 1/30 s, for a view of 60°.

https://doi.org/10.1109/CVPR.2015.7299189
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from gazejax.saliency.shared import Map, to_unit_range

BLOCKS = (15, 20)
"""The rows and columns of blocks in a picture."""
SIGMA_BLOCKS = 2 / 3
"""The deviation of the smoothing and of the field's weights in space, which is 2°."""
SMOOTHING_S = 0.055
"""Bits are summed over the frames that are younger than this."""
MEMORY_S = 0.455
"""How long a frame has a say in later labels. It is also the deviation of their weights in time."""
ITERATIONS = 8
"""How often all the labels are revised, by iterated conditional modes."""

_REMEMBERED_FRAMES = 28
"""Enough for `MEMORY_S` at 60 frames a second."""
_OFFSETS = np.argwhere(np.ones((3, 3))) - 1
_NEARNESS = np.exp(-0.5 * (_OFFSETS**2).sum(axis=1) / SIGMA_BLOCKS**2)[:, None, None]
_NEIGHBOURS = np.array([0.5, 1, 0.5, 1, 0, 1, 0.5, 1, 0.5])[:, None, None] / 6


class State(NamedTuple):
    """The recent frames, newest first."""

    ages_s: Float[Array, " frames"]
    smoothed: Float[Array, "frames rows columns"]
    """Each frame's bits, smoothed in space alone."""
    observed: Float[Array, "frames rows columns"]
    labels: Float[Array, "frames rows columns"]


def init() -> State:
    """Gives the state before the first frame, in which nothing is recent."""
    nothing = jnp.zeros((_REMEMBERED_FRAMES, *BLOCKS))
    return State(jnp.full(_REMEMBERED_FRAMES, 2 * MEMORY_S, jnp.float32), nothing, nothing, nothing)


def step(state: State, bits: Map, interval_s: Array) -> tuple[State, Map]:
    """Takes a frame's bits per block (15, 20), and gives the next state and a map from 0 to 1."""
    ages_s = _pushed(state.ages_s + interval_s, jnp.zeros(()))
    ages = ages_s[:, None, None]
    recency = jnp.exp(-0.5 * (ages / MEMORY_S) ** 2) * (ages < MEMORY_S)
    smoothed = _pushed(state.smoothed, _smooth(to_unit_range(bits, 0.5)))
    observed = _pushed(state.observed, _unit((smoothed * (ages < SMOOTHING_S)).sum(axis=0)))
    labels = _label(observed[0], observed[1:], state.labels[:-1], recency[1:])

    def strongest(values: Array) -> Array:
        return (_around((values * recency).max(axis=0)) * _NEARNESS).max(axis=0)

    saliency = _unit(jnp.where(labels, strongest(observed), 1 - strongest(1 - observed)))
    return State(ages_s, smoothed, observed, _pushed(state.labels, labels)), saliency


def _label(now: Map, earlier: Array, earlier_labels: Array, recency: Array) -> Map:
    """Chooses each block's label, given the observations and labels of the frames before."""

    def share(weights: Array, among: Array) -> Array:
        part, whole = (
            (_around((each * recency).sum(axis=0)) * _NEARNESS).sum(axis=0)
            for each in (weights * among, weights)
        )
        return part / jnp.maximum(whole, 1e-6)

    smooth = _smooth(now)
    if_salient = share(earlier, 1 - earlier_labels) + 1 - _around(smooth).max(axis=0)
    if_not = share(1 - earlier, earlier_labels) + _around(smooth).min(axis=0)

    def energy_of(own: Map, others: Map) -> Map:
        salient_nearby = (_around(others) * _NEIGHBOURS).sum(axis=0)
        return jnp.where(own, if_salient + 1 - salient_nearby, if_not + salient_nearby)

    # As in the authors' code, a change must beat the energy that a label had when it was given.
    # Against its present energy, every new patch would wear away from its corners.
    def revise(_: int, field: tuple[Map, Map]) -> tuple[Map, Map]:
        labels, energy = field
        changed = energy_of(1 - labels, labels)
        return jnp.where(changed < energy, 1 - labels, labels), jnp.minimum(changed, energy)

    start = (smooth > 0.5).astype(jnp.float32)
    return jax.lax.fori_loop(0, ITERATIONS, revise, (start, energy_of(start, start)))[0]


def _around(values: Map) -> Array:
    """Stacks the nine values around each block, repeating the edge."""
    padded, (rows, columns) = jnp.pad(values, 1, "edge"), values.shape
    return jnp.stack([padded[y : y + rows, x : x + columns] for y, x in _OFFSETS + 1])


def _smooth(values: Map) -> Map:
    return _unit((_around(values) * _NEARNESS).sum(axis=0))


def _unit(values: Map) -> Map:
    return to_unit_range(values, 1e-5)


def _pushed(recent: Array, newest: Array) -> Array:
    return jnp.concatenate([newest[None], recent[:-1]])

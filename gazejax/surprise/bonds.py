"""Bond energies: how little one generator resembles another (Eq. 1 to 3).

The equations are those of Aakur and Bagavathi (https://arxiv.org/abs/2001.11580).
"""

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from gazejax.surprise.lattice import Generators
from gazejax.surprise.params import BondConstants
from gazejax.vision import filters


def bond(
    one: Generators, other: Generators, params: BondConstants, with_appearance: bool = True
) -> Float[Array, "... cells cells"]:
    """Measures how much each cell of one lattice differs from the same cell of another.

        energy = w_s tanh(min(α, φ_a + φ_m))                                       (Eq. 1 and 2)

    φ_a compares their looks, as `Config.appearance` says. φ_m is the covariance that the two lack,
    (var + var) / 2 - cov, where the paper prints the covariance itself. Everything is computed
    from the difference of the vectors, which is exactly 0 when nothing changed.
    """
    squared = ((one.features - other.features) ** 2).sum(axis=-3)
    level = (one.mean - other.mean) ** 2 / 2
    strength = squared / (2 * one.features.shape[-3]) - level
    if with_appearance and params.config.appearance == "level":
        strength += level
    elif with_appearance:
        strength += (squared - (one.norm - other.norm) ** 2) / (2 * one.norm * other.norm + 1e-6)
    return jnp.tanh(jnp.clip(strength, 0, params.bond_cap)) * params.bond_scale


def temporal(
    current: Generators, history: Generators, frame_index: Int[Array, ""], params: BondConstants
) -> Float[Array, "cells cells"]:
    """Measures each cell's change, as the weighted mean of its bonds to its own past (Eq. 3)."""
    lags = len(history.mean)
    age = (frame_index - 1 - jnp.arange(lags)) % lags
    weights = jnp.where(age < frame_index, params.lag_weights(age), 0)
    weights /= jnp.maximum(weights.sum(), 1)
    return (weights[:, None, None] * bond(current, history, params)).sum(axis=0)


def spatial(current: Generators, params: BondConstants) -> Float[Array, "cells cells"]:
    """Measures each cell's contrast, as the mean of its bonds to its four neighbours.

    The paper sets these bonds to 1. Here only φ_m counts, so that detail draws the eye and a
    smooth gradient of light does not.
    """

    def both_ways(axis: int) -> Array:
        following = jax.tree.map(lambda part: filters.neighbour(part, axis, 1), current)
        forward = bond(current, following, params, with_appearance=False)
        return forward + filters.neighbour(forward, axis, -1)

    return (both_ways(-1) + both_ways(-2)) / 4

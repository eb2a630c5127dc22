"""Energies from an encoder's occasional glance, and how they are carried between glances.

The generators are the tokens of DINOv2 (Oquab et al. 2024, https://arxiv.org/abs/2304.07193), and
each is bonded to every other token of its picture. With u a token of unit length:

    rarity_i = -log Σ_j exp((u_i · u_j - 1) / 0.2)

The sum is a kernel density, so this is a token's self-information: a table or a wall is common,
and the thing on it is rare. Aakur and Bagavathi bond only neighbours, which finds outlines instead.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Float

from gazejax.surprise.lattice import CUE_FLOOR
from gazejax.vision import filters

_LIKENESS = 0.2
"""The fall in cosine over which a bond weakens by e. Raising it lumps more things together."""
_POOLING_TOKENS = 0.5
"""The deviation of the Gaussian that spreads a token over the lattice."""
_LASTING_S = 1.0
"""The time over which glances are averaged in the head's own frame."""


class Glance(NamedTuple):
    """What the encoder made of a frame, if it looked."""

    cues: ArrayLike
    """(2, cells, cells), from `cues_of`."""
    taken: ArrayLike = True
    """False for a frame between glances, whose `cues` are ignored."""


class Memory(NamedTuple):
    """The glances so far."""

    latest: Float[Array, "2 cells cells"]
    shift_xy: Float[Array, " 2"]
    """How far the scene has moved since the latest, in fractions of the frame."""
    age_s: Float[Array, ""]
    lasting: Float[Array, "2 cells cells"]
    """Their recent mean, which is not moved: what stays before the wearer as the head turns."""
    glances: Float[Array, ""]
    """How many there have been."""


@partial(jax.jit, static_argnames="cells")
def cues_of(
    tokens: Float[ArrayLike, "rows columns channels"],
    attention: Float[ArrayLike, "rows columns"],
    cells: int = 32,
    weights: ArrayLike = 1.0,
    box: ArrayLike = ((0.0, 0.0), (1.0, 1.0)),  # type: ignore[assignment]
) -> Float[Array, "2 cells cells"]:
    """Gives each cell's rarity, and the logarithm of the attention that it gets.

    Args:
        tokens: the encoder's feature map of one picture.
        attention: the class token's attention to each of its patches.
        cells: the side of the lattice.
        weights: how much each token counts, which is next to nothing on a black border.
        box: the corner and the size of what the lattice covers, in fractions of the picture.

    Example:
        >>> tokens = np.tile([1.0, 0.0], (4, 4, 1))
        >>> tokens[1, 2] = 0, 1
        >>> rarity, _ = cues_of(tokens, np.ones((4, 4)), cells=4)
        >>> divmod(int(rarity.argmax()), 4)
        (1, 2)
    """
    rows, columns = jnp.shape(attention)
    weights = jnp.broadcast_to(weights, (rows, columns))
    units = jnp.reshape(tokens, (rows * columns, -1))
    units *= jax.lax.rsqrt((units**2).sum(axis=-1, keepdims=True) + 1e-12)
    bonds = jnp.exp((jnp.matmul(units, units.T, precision="highest") - 1) / _LIKENESS)
    likeness = (bonds * weights.ravel()).sum(axis=-1).reshape(rows, columns)

    (left, top), (across, down) = jnp.asarray(box)
    *sums, total = filters.separable(
        jnp.stack([likeness * weights, attention * weights, weights]),
        _spreading(rows, top + down * filters.centres(cells)),
        _spreading(columns, left + across * filters.centres(cells)),
    )
    likeness, attention = (each / total / (each / total).mean() for each in sums)
    return jnp.stack([-jnp.log(likeness), jnp.log(attention + CUE_FLOOR)])


def blank(cells: int) -> Memory:
    """The memory before any glance, whose cues favour no cell."""
    shapes = ((2, cells, cells), (2,), (), (2, cells, cells), ())
    return Memory(*jax.device_put([np.zeros(shape, np.float32) for shape in shapes]))


def carry(
    memory: Memory, glance: Glance | None, shift_xy: Float[Array, " 2"], elapsed_s: Float[Array, ""]
) -> tuple[Memory, Float[Array, "2 cells cells"]]:
    """Gives a frame's cues: the mean of the latest glance, moved with the scene, and what lasts."""
    memory = memory._replace(shift_xy=memory.shift_xy + shift_xy, age_s=memory.age_s + elapsed_s)
    if glance is not None:
        cues, count = jnp.asarray(glance.cues), memory.glances + 1
        share = jnp.maximum(-jnp.expm1(-memory.age_s / _LASTING_S), 1 / count)
        lasting = memory.lasting + share * (cues - memory.lasting)
        renewed = Memory(cues, jnp.zeros(2), jnp.zeros(()), lasting, count)
        memory = jax.tree.map(partial(jnp.where, glance.taken), renewed, memory)
    # Moved once by the whole shift, because a move in every frame would blur it.
    return memory, (filters.shift(memory.latest, memory.shift_xy) + memory.lasting) / 2


def _spreading(tokens: int, places: Float[Array, " cells"]) -> Float[Array, "cells tokens"]:
    distance = (places[:, None] - filters.centres(tokens)) * tokens / _POOLING_TOKENS
    # The limit keeps products of two weights from becoming denormal numbers, which are slow.
    return jnp.exp(-jnp.minimum(0.5 * distance**2, 25))

"""The lattice: a square grid of cells, each described by a feature vector (section 4.2).

Pattern theory calls such a vector a *generator*, and a comparison of two of them a *bond*.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

Lattice = Float[Array, "cells cells"]
"""One number for each cell, by row and then by column."""

CUE_FLOOR = 0.3
"""What a cell without energy still gets, as a share of the mean. Raising it weakens every cue."""


class Generators(NamedTuple):
    """A feature vector per cell, with the two moments that every bond to it needs."""

    features: Float[Array, "... features cells cells"]
    mean: Float[Array, "... cells cells"]
    norm: Float[Array, "... cells cells"]


def generators(planes: Float[Array, "*batch channels size size"], cells: int) -> Generators:
    """Cuts a picture into cells × cells patches, each flattened into one vector."""
    *batch, channels, size, _ = planes.shape
    patches = planes.reshape(*batch, channels, cells, size // cells, cells, size // cells)
    features = jnp.einsum("...cyixj->...cijyx", patches).reshape(*batch, -1, cells, cells)
    return Generators(features, features.mean(axis=-3), jnp.sqrt((features**2).sum(axis=-3)))


def planes(lattice: Generators, channels: int) -> Float[Array, "*batch channels size size"]:
    """Puts the patches back together into a picture, which undoes `generators`."""
    *batch, length, cells, _ = lattice.features.shape
    side = math.isqrt(length // channels)
    patches = lattice.features.reshape(*batch, channels, side, side, cells, cells)
    picture = jnp.einsum("...cijyx->...cyixj", patches)
    return picture.reshape(*batch, channels, cells * side, cells * side)


def remember(history: Generators, current: Generators, frame_index: Array) -> Generators:
    """Overwrites the oldest entry of a ring in which frame t has slot t mod k."""

    def overwrite(ring: Array, newest: Array) -> Array:
        return jax.lax.dynamic_update_index_in_dim(ring, newest, frame_index % len(ring), 0)

    return jax.tree.map(overwrite, history, current)


def cell_centre(cell: Array, cells: int) -> Float[Array, " 2"]:
    """Gives the position of a cell's centre, from the cell's place in reading order (Eq. 4)."""
    return (jnp.stack([cell % cells, cell // cells]) + 0.5) / cells

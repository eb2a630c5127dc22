"""Graph-based visual saliency (Harel, Koch and Perona 2007), with their code's defaults.

A random walk over each feature map M steps from cell a to cell b with the weight

    w(a, b) = |M(a) - M(b)| · exp(-‖a - b‖² / 2σ²)

and a cell is as salient as the share of its time that the walk spends there.

https://papers.nips.cc/paper/3095-graph-based-visual-saliency.pdf
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax.saliency.shared import (
    Map,
    Picture,
    gabor_energy,
    opponent,
    pyramid,
    resize,
    to_unit_range,
)
from gazejax.vision import filters

SIZE = (96, 128)
_GRID = (24, 32)


def saliency(rgb: Picture) -> Map:
    """Maps where a picture (3, 96, 128) differs from its surroundings, as (24, 32) from 0 to 1."""
    features = [
        resize(jnp.concatenate([level, gabor_energy(level[0], period=np.pi)]), _GRID)
        for level in pyramid(opponent(rgb), 3)
    ]
    activation = jax.lax.map(_equilibrium, jnp.concatenate(features)).reshape(3, 7, *_GRID)
    by_feature = (activation**1.5).mean(axis=0)
    master = by_feature[0] + by_feature[1:3].mean(axis=0) + by_feature[3:].mean(axis=0)
    down, across = (
        np.minimum(np.minimum(np.arange(n), np.arange(n)[::-1]) + 1, 5) / 5 for n in _GRID
    )
    return to_unit_range(filters.blur(master * np.outer(down, across), 0.02 * _GRID[1]), 1e-6)


def _equilibrium(feature: Array) -> Array:
    """The stationary distribution of the chain that steps between unlike cells that are close.

    Its weights are symmetric, so that is each cell's total weight, with no iteration.
    """
    sigma = 0.15 * np.mean(_GRID)
    down, across = (
        np.exp(-0.5 * ((np.arange(n) - np.arange(n)[:, None]) / sigma) ** 2) for n in _GRID
    )
    values = feature.ravel()
    degree = (abs(values[:, None] - values) * np.kron(down, across).astype(np.float32)).sum(axis=1)
    return degree / (degree.sum() + 1.0)  # A flat feature has no say.

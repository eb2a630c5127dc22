"""The model of Itti, Koch and Niebur (1998): what differs from its surroundings stands out.

    saliency = (N(intensity) + N(colour) + N(orientation)) / 3

Each of the three sums N(|centre - surround|) over six pairs of levels in a Gaussian pyramid. N
favours a map with one strong peak over a map with many.

https://doi.org/10.1109/34.730558
"""

import functools

import jax.numpy as jnp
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

SIZE = (128, 128)
"""The paper's level 2, its finest centre, for a picture of 512 pixels."""
_GRID = (32, 32)


def saliency(rgb: Picture) -> Map:
    """Maps the contrast of each place in a picture (3, 128, 128) with its surround, as (32, 32)."""
    intensity, *colours = opponent(rgb)
    # Hue is independent of brightness, and is not seen in the dark.
    hues = jnp.stack(colours) * (intensity > intensity.max() / 10) / jnp.maximum(intensity, 1e-3)
    levels = [
        jnp.concatenate([level, gabor_energy(level[0])])
        for level in pyramid(jnp.concatenate([intensity[None], hues]), 7)
    ]
    summed = jnp.zeros((7, *_GRID))
    for centre in range(3):
        for surround in levels[centre + 3 : centre + 5]:
            contrast = abs(levels[centre] - resize(surround, levels[centre].shape[-2:]))  # type: ignore[arg-type]
            summed += _promote(resize(contrast, _GRID))
    conspicuity = jnp.stack([summed[0], summed[1:3].sum(axis=0), _promote(summed[3:]).sum(axis=0)])
    return filters.blur(_promote(conspicuity).mean(axis=0), 0.03 * _GRID[1])


def _promote(maps: Array) -> Array:
    """N(.): favours a map with one strong peak, by (1 - the mean of its other peaks)²."""
    scaled = to_unit_range(maps, 1e-3)
    around = [filters.neighbour(scaled, axis, step) for axis in (-2, -1) for step in (-1, 1)]
    is_peak = (scaled >= functools.reduce(jnp.maximum, around)) & (scaled > 0.1)
    total, count = (part.sum(axis=(-2, -1), keepdims=True) for part in (scaled * is_peak, is_peak))
    return scaled * (1 - jnp.maximum(total - 1, 0) / jnp.maximum(count - 1, 1)) ** 2

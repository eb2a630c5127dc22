"""The image signature (Hou, Harel and Koch 2012), which picks out a small figure on its ground.

    saliency = blur(mean over CIELAB channels of IDCT(sign(DCT(picture)))²)

https://doi.org/10.1109/TPAMI.2011.146
"""

import jax.numpy as jnp

from gazejax.saliency.shared import Map, Picture, dct_matrix, to_unit_range
from gazejax.vision import colour, filters

SIZE = (48, 64)


def saliency(rgb: Picture) -> Map:
    """Maps the foreground of a picture (3, 48, 64), at that size and from 0 to 1."""
    down, across = map(dct_matrix, SIZE)
    spectrum = filters.separable(colour.lab(rgb), down, across)
    signs = jnp.sign(spectrum) * (abs(spectrum) > 0.01)  # Less is rounding, and has no sign.
    rebuilt = filters.separable(signs, down.T, across.T)
    return to_unit_range(filters.blur((rebuilt**2).mean(axis=0), 0.045 * SIZE[1]), 1e-6)

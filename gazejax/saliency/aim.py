"""Attention by information maximisation (Bruce and Tsotsos 2006): what is rare stands out.

    saliency(x) = -Σ_i log p_i(a_i(x))

Here a_i(x) is the response of filter i at x, and p_i its histogram over the picture. The sum is the
self-information of the patch, because the filters were learnt to respond independently, by ICA.

`experiments/aim_basis.py` learns them from the two photographs that come with scikit-learn. Those
are by the Flickr users danielbuechele and vultilion, under the licence CC BY 2.0.

https://papers.nips.cc/paper/2830-saliency-based-on-information-maximization.pdf
"""

from functools import cache
from importlib.resources import files

import jax.numpy as jnp
import numpy as np
from jax import lax

from gazejax.saliency.shared import Map, Picture, to_unit_range
from gazejax.vision import filters

SIZE = (48, 64)
PATCH_PX = 7
"""The side of a filter, in pixels."""
BINS = 32
"""The steps in each filter's histogram."""


@cache
def basis() -> np.ndarray:
    """Gives the learnt filters, of shape (filters, 3, 7, 7)."""
    with (files(__package__) / "aim_basis.npy").open("rb") as file:
        return np.load(file)


def saliency(rgb: Picture) -> Map:
    """Maps how unlikely each patch of a picture (3, 48, 64) is among the others, at that size."""
    # Inside a loop over frames, XLA's own convolution is many times slower than this product.
    rows, columns = (side - PATCH_PX + 1 for side in SIZE)
    strips = jnp.stack([rgb[..., x : x + columns] for x in range(PATCH_PX)], axis=1)
    patches = jnp.stack([strips[..., y : y + rows, :] for y in range(PATCH_PX)], axis=1)
    responses = jnp.tensordot(basis(), patches, 3, precision=lax.Precision.HIGHEST)
    bins = jnp.minimum(to_unit_range(responses, 1e-3) * BINS, BINS - 1).astype(jnp.int32)
    bins += BINS * jnp.arange(len(bins))[:, None, None]
    likelihood = jnp.bincount(bins.ravel(), length=BINS * len(bins)) / bins[0].size
    information = -jnp.log(likelihood + 1e-6)[bins].sum(axis=0)
    return filters.blur(jnp.pad(information - information.min(), PATCH_PX // 2), 2.0)

"""Attention by information maximisation (Bruce and Tsotsos 2006): what is rare stands out.

    saliency(x) = -Σ_i log p_i(a_i(x))

Here a_i(x) is the response of filter i at x, and p_i its histogram over the picture. The paper
learns its filters by ICA. Cosines in opponent colours stand in for them here.

https://papers.nips.cc/paper/2830-saliency-based-on-information-maximization.pdf
"""

import jax.numpy as jnp
import numpy as np

from gazejax.saliency.shared import Map, Picture, dct_matrix, opponent, to_unit_range
from gazejax.vision import filters

SIZE = (48, 64)
PATCH_PX = 7
"""The side of a filter, in pixels. Raising it finds larger oddities."""
BINS = 32
"""The steps in each filter's histogram."""
FREQUENCIES = (4, 2, 2)
"""The cosines kept along each axis, for intensity and for the two colours."""


def saliency(rgb: Picture) -> Map:
    """Maps how unlikely each patch of a picture (3, 48, 64) is among the others, at that size."""
    responses = []
    for plane, count in zip(opponent(rgb), FREQUENCIES, strict=True):
        both = filters.separable(plane, *(_sliding(size, count) for size in SIZE))
        by_filter = both.reshape(count, SIZE[0] - PATCH_PX + 1, count, -1).transpose(0, 2, 1, 3)
        responses.append(by_filter.reshape(count**2, *by_filter.shape[2:]))
    bins = jnp.minimum(to_unit_range(jnp.concatenate(responses), 1e-3) * BINS, BINS - 1).astype(
        jnp.int32
    )
    bins += BINS * jnp.arange(len(bins))[:, None, None]
    likelihood = jnp.bincount(bins.ravel(), length=BINS * len(bins)) / bins[0].size
    information = -jnp.log(likelihood + 1e-6)[bins].sum(axis=0)
    return filters.blur(jnp.pad(information - information.min(), PATCH_PX // 2), 2.0)


def _sliding(size: int, count: int) -> np.ndarray:
    """Each of the first cosines at each place where it fits, as rows."""
    places = size - PATCH_PX + 1
    return np.array(
        [
            np.pad(cosine, (at, places - 1 - at))
            for cosine in dct_matrix(PATCH_PX)[:count]
            for at in range(places)
        ]
    )

"""A stand-in for operational block description length (Khatoonabadi et al. 2015).

OBDL is the bits that H.264 spends on each block. FFmpeg does not report them, so they are
estimated, as the cost of coding what is left of a block once head motion is predicted:

    bits = mean over the block's DCT coefficients c of 2 log2(1 + round(|c| / step))

https://doi.org/10.1109/CVPR.2015.7299189
"""

import jax.numpy as jnp
import numpy as np

from gazejax.saliency.shared import Clip, Map, dct_matrix
from gazejax.vision import filters, motion

SIZE = (128, 128)
FRAMES = 2
SMOOTHING_S = 0.1
"""The time over which the gaze model averages these maps."""
BLOCK_PX = 4
"""The side of a transform block, which is H.264's smallest."""
QUANTUM = 8 / 255
"""The step to which coefficients are rounded. Raising it ignores fainter change."""


def saliency(clip: Clip) -> Map:
    """Maps how costly the second of two pictures (2, 3, 128, 128) is to code, as (32, 32)."""
    previous, current = clip.mean(axis=1)
    head = motion.head_motion(previous, current)
    residual = (current - motion.align(previous, head)) * motion.seen_before(head[:, 0], *SIZE)
    transform = np.kron(np.eye(SIZE[0] // BLOCK_PX), dct_matrix(BLOCK_PX))
    levels = jnp.round(abs(filters.separable(residual, transform, transform)) / QUANTUM)
    # An exponential Golomb code takes about twice the logarithm of a level.
    return filters.blur(filters.pool(2 * jnp.log2(1 + levels), SIZE[0] // BLOCK_PX), 1.0)

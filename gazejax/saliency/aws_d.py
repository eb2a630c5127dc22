"""An approximation of dynamic adaptive whitening saliency (Leborán et al. 2016).

    saliency = w · (`aws` of the last frame) + w' · ‖whitened space-time energies‖²

Each weight grows with how far its map's peak stands above its mean. The idea of whitening colour
and space-time frequencies comes from the paper's abstract, and all the rest is ours.

https://doi.org/10.1109/TPAMI.2016.2567391
"""

import jax.numpy as jnp
import numpy as np

from gazejax.saliency import aws
from gazejax.saliency.shared import Clip, Map, log_gabor_bank

SIZE = aws.SIZE
FRAMES = 7
_CYCLES = (1, -1, 2, -2)
"""The temporal frequencies, in cycles per clip. The sign is the direction of motion."""


def saliency(clip: Clip) -> Map:
    """Maps what looks or moves unlike the rest in a clip (7, 3, 64, 64), as (64, 64)."""
    grey = clip.mean(axis=1)
    waves = np.exp(-2j * np.pi * np.outer(_CYCLES, np.arange(FRAMES)) / FRAMES) / FRAMES
    spectra = jnp.fft.fft2(jnp.tensordot(waves, grey / (grey.std() + 0.01), 1))
    bank = log_gabor_bank(SIZE[0], aws.WAVELENGTHS_PX[1:3])
    bands = abs(jnp.fft.ifft2(spectra[:, None] * bank[:, None])).reshape(len(bank), -1, *SIZE)
    maps = jnp.stack([aws.saliency(clip[-1]), aws.distinctiveness(bands)])
    # The two compete: each counts by how far its peak stands above its mean.
    peak, mean = maps.max(axis=(1, 2), keepdims=True), maps.mean(axis=(1, 2), keepdims=True)
    return (maps * (peak - mean) / (mean + 1) ** 2).sum(axis=0)

"""Adaptive whitening saliency (Garcia-Diaz et al. 2012): what is far from the average stands out.

    saliency(x) = Σ over colours and orientations of ‖z(x)‖²

Here z holds log-Gabor energies at four scales. They are whitened, that is decorrelated and scaled
to unit variance over the picture at hand, as the colours were before them.

https://doi.org/10.1016/j.imavis.2011.11.007
"""

import jax.numpy as jnp
from jax import Array

from gazejax.saliency.shared import Map, Picture, log_gabor_bank, whiten
from gazejax.vision import filters

SIZE = (64, 64)
WAVELENGTHS_PX = (3.0, 6.0, 12.0, 24.0)
"""The scales of detail that are compared, an octave apart."""


def saliency(rgb: Picture) -> Map:
    """Maps how distinctive each place in a picture (3, 64, 64) is, at that size."""
    spectra = jnp.fft.fft2(whiten(rgb, noise=0.01))[:, None, None]
    return distinctiveness(abs(jnp.fft.ifft2(spectra * log_gabor_bank(SIZE[0], WAVELENGTHS_PX))))


def distinctiveness(responses: Array) -> Map:
    """Whitens each set of bands in magnitudes (..., bands, h, w), and sums all their squares."""
    squares = whiten(responses, noise=0.01) ** 2
    return filters.blur(squares.reshape(-1, *SIZE).sum(axis=0), 2.0)

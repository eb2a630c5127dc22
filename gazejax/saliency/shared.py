"""The filters that several saliency models are built from."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from gazejax.metrics.maps import stretched
from gazejax.vision import filters

Picture = Float[Array, "3 h w"]
Clip = Float[Array, "frames 3 h w"]
Map = Float[Array, "rows columns"]
ANGLES = np.radians([0, 45, 90, 135])
"""The four orientations at which edges are looked for."""


def resize(image: Array, shape: tuple[int, int]) -> Array:
    """Resizes the last two axes, by averaging to shrink and linearly to enlarge."""

    def matrix(size: int, new_size: int) -> np.ndarray:
        if new_size <= size:
            return filters.area_matrix(size, new_size)
        source = np.clip(filters.centres(new_size) * size - 0.5, 0, size - 1)
        return np.maximum(1 - abs(source[:, None] - np.arange(size)), 0)

    if image.shape[-2:] == shape:
        return image
    return filters.separable(image, *map(matrix, image.shape[-2:], shape))


def to_unit_range(maps: Array, least: float) -> Array:
    """Scales each map to 0..1, or to all 0 if its range is under `least`, and so only rounding."""
    return stretched(maps) * (jnp.ptp(maps, axis=(-2, -1), keepdims=True) > least)


def pyramid(image: Array, levels: int) -> list[Array]:
    """Gives the image, followed by ever smaller copies, each blurred and half the last."""
    images = [image]
    for _ in range(levels - 1):
        height, width = images[-1].shape[-2:]
        images.append(filters.blur(images[-1], 1.0, (max(height // 2, 1), max(width // 2, 1))))
    return images


def gabor_energy(
    grey: Float[Array, "h w"], period: float = 4.0, sigma: float = 2.0
) -> Float[Array, "4 h w"]:
    """Measures edges at each of `ANGLES` with round Gabor filters, whose sizes are in pixels."""

    def tuned(size: int, frequency: float) -> np.ndarray:
        index = np.arange(size)
        return filters.gaussian_matrix(size, sigma) * np.exp(
            1j * frequency * (index - index[:, None])
        )

    height, width = grey.shape
    detail, energies = grey - filters.blur(grey, sigma), []
    for angle in ANGLES:
        down = tuned(height, 2 * np.pi / period * np.sin(angle))
        across = tuned(width, 2 * np.pi / period * np.cos(angle))
        parts = filters.separable(
            detail, np.vstack([down.real, down.imag]), np.vstack([across.real, across.imag])
        )
        real = parts[:height, :width] - parts[height:, width:]
        imaginary = parts[:height, width:] + parts[height:, :width]
        energies.append(jnp.sqrt(real**2 + imaginary**2))
    return jnp.stack(energies)


def log_gabor_bank(size: int, wavelengths: tuple[float, ...]) -> np.ndarray:
    """Makes filters (angles, scales, size, size) that each pass one side of a Fourier spectrum."""
    down, across = np.meshgrid(np.fft.fftfreq(size), np.fft.fftfreq(size), indexing="ij")
    radius = np.maximum(np.hypot(down, across), 1e-9) * np.array(wavelengths)[:, None, None]
    turn = np.angle(np.exp(1j * (np.arctan2(down, across) - ANGLES[:, None, None, None])))
    bank = np.exp(
        -0.5 * (np.log(radius) / np.log(0.55)) ** 2 - 0.5 * (turn / np.radians(37.5)) ** 2
    )
    return np.where(bank > 1e-9, bank, 0).astype(np.float32)


def whiten(features: Float[Array, "*batch n h w"], noise: float) -> Float[Array, "*batch n h w"]:
    """Decorrelates n maps over the picture. Deviations under `noise` are not stretched to 1."""
    flat = features.reshape(*features.shape[:-2], -1)
    flat -= flat.mean(axis=-1, keepdims=True)
    variances, axes = jnp.linalg.eigh(
        jnp.matmul(flat, flat.mT, precision="highest") / flat.shape[-1]
    )
    rotation = axes.mT / jnp.sqrt(jnp.maximum(variances, 0) + noise**2)[..., None]
    return jnp.matmul(rotation, flat, precision="highest").reshape(features.shape)


def dct_matrix(size: int) -> np.ndarray:
    """Makes the matrix of the orthonormal cosine transform (DCT-II), with a frequency per row."""
    basis = np.cos(np.pi * np.arange(size)[:, None] * (np.arange(size) + 0.5) / size)
    return basis / np.linalg.norm(basis, axis=1, keepdims=True)


def opponent(rgb: Picture) -> Picture:
    """Turns RGB planes into intensity, red against green, and blue against yellow."""
    red, green, blue = rgb
    return jnp.stack([(red + green + blue) / 3, red - green, blue - (red + green) / 2])

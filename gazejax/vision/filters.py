"""Linear filters on small pictures.

At these sizes a separable filter is fastest as two matrix products, on every back end.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike
from jaxtyping import Float


def separable(
    image: Float[Array, "*batch h w"], rows: ArrayLike, columns: ArrayLike
) -> Float[Array, "*batch new_h new_w"]:
    """Applies one matrix (new_h, h) down the picture and another (new_w, w) across it."""
    # Accelerators would otherwise round to about 3 digits, which is more than a still scene moves.
    exact = lax.Precision.HIGHEST
    across = jnp.matmul(image, jnp.asarray(columns, image.dtype).T, precision=exact)
    return jnp.matmul(jnp.asarray(rows, image.dtype), across, precision=exact)


def gaussian_matrix(size: int, sigma: float, new_size: int | None = None) -> np.ndarray:
    """Makes a matrix that blurs by `sigma` old pixels and resamples, without darkening edges."""
    new_size = new_size or size
    centres = (np.arange(new_size) + 0.5) * size / new_size - 0.5
    weights = np.exp(-0.5 * ((centres[:, None] - np.arange(size)) / sigma) ** 2)
    weights[weights < 1e-9] = 0  # Denormal numbers are slow to multiply.
    return weights / weights.sum(axis=1, keepdims=True)


def area_matrix(size: int, new_size: int) -> np.ndarray:
    """Makes a matrix that resamples by averaging over the area that each new pixel covers."""
    edges, old = np.linspace(0, size, new_size + 1)[:, None], np.arange(size)
    overlap = np.minimum(edges[1:], old + 1) - np.maximum(edges[:-1], old)
    return (overlap.clip(0) * new_size / size).astype(np.float32)


def blur(
    image: Float[Array, "*batch h w"], sigma: float, shape: tuple[int, int] | None = None
) -> Float[Array, "*batch new_h new_w"]:
    """Blurs by a Gaussian of `sigma` pixels, and samples the result on a grid of `shape`."""
    (height, width), (new_height, new_width) = image.shape[-2:], shape or image.shape[-2:]
    rows = gaussian_matrix(height, sigma, new_height)
    return separable(image, rows, gaussian_matrix(width, sigma, new_width))


def pool(image: Float[Array, "*batch h w"], size: int) -> Float[Array, "*batch size size"]:
    """Shrinks a picture to `size` × `size` cells, each the mean of the area that it covers."""
    return separable(image, *(area_matrix(old, size) for old in image.shape[-2:]))


def shift_matrix(size: int, offset: ArrayLike) -> Float[Array, "size size"]:
    """Makes a matrix that moves content by `offset` pixels, repeating the edge behind it."""
    index = np.arange(size, dtype=np.float32)
    source = lax.clamp(0.0, index[:, None] - jnp.asarray(offset), size - 1.0)
    return lax.max(0.0, 1 - abs(source - index))


def shift(
    image: Float[Array, "*batch h w"], offset_xy: Float[Array, " 2"]
) -> Float[Array, "*batch h w"]:
    """Moves a picture by a fraction of its width and height."""
    height, width = image.shape[-2:]
    rows = shift_matrix(height, offset_xy[1] * height)
    return separable(image, rows, shift_matrix(width, offset_xy[0] * width))


def neighbour(image: Array, axis: int, step: int) -> Array:
    """Returns the picture as seen `step` pixels further along an axis, repeating the edge."""
    axis, size = axis % image.ndim, image.shape[axis]
    body = lax.slice_in_dim(image, max(step, 0), size + min(step, 0), axis=axis)
    edge = [lax.index_in_dim(image, size - 1 if step > 0 else 0, axis)] * abs(step)
    return lax.concatenate([body, *edge] if step > 0 else [*edge, body], axis)


def gradients(image: Float[Array, "*batch h w"]) -> tuple[Array, Array]:
    """Returns a picture's slope per pixel in x and in y, by central differences."""
    along_x = neighbour(image, -1, 1) - neighbour(image, -1, -1)
    along_y = neighbour(image, -2, 1) - neighbour(image, -2, -1)
    return along_x / 2, along_y / 2


def centres(size: int) -> np.ndarray:
    """Returns the centres of `size` equal cells, as fractions of the whole."""
    return (np.arange(size, dtype=np.float32) + 0.5) / size

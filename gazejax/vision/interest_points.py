"""Points that stand out in space and time, and descriptions of the video around them.

`stip` finds the corners of Laptev (2005, "On space-time interest points"), at which a pattern
changes its motion. With μ the local mean of ∇L ∇Lᵀ over x, y and t, they are the peaks of

    H = det μ - k trace³ μ

`cuboids` finds the flicker of Dollár et al. (2005, "Behavior recognition via sparse spatio-temporal
features"). With g a Gaussian in space and h a pair of Gabor filters in time, those are the peaks of

    R = (I * g * h_even)² + (I * g * h_odd)²

Both take a short grey clip from 0 to 1 and search only the middle half of its frames, so clips that
overlap by half search each frame once. The papers are https://doi.org/10.1007/s11263-005-1838-7 and
https://doi.org/10.1109/VSPETS.2005.1570899.
"""

import itertools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from gazejax.vision import filters

Clip = Float[Array, "t h w"]

POINTS = 48
"""The most points that a clip gives at one scale."""
HARRIS_K = 0.0005
"""Raising it asks of a corner that it change more evenly in all three directions."""
HARRIS_SIGMAS_PX = (1.0, 2.0)
"""The scales in space at which corners are sought."""
HARRIS_TAU_FRAMES = 1.0
"""The scale in time at which corners are sought."""
CUBOID_SIGMA_PX, CUBOID_TAU_FRAMES = 2.0, 2.0
"""The scales of the flicker, whose period is twice the one in time."""
STIP_LENGTH, CUBOID_LENGTH = 162, 735
"""How many numbers describe a point."""

_GREY_LEVEL = 1 / 255
_STILL_PX = 0.25
"""A pixel that moves less than this in a frame counts as still."""


class Points(NamedTuple):
    """A clip's strongest points. There is a fixed number of rows, of which only some are real."""

    tyx: Int[Array, "points 3"]
    """The frame, the row and the column."""
    real: Bool[Array, " points"]
    descriptors: Float[Array, "points length"]


def stip(clip: Clip) -> Points:
    """Finds space-time corners, and describes each by histograms of gradients and of flow."""
    found = [_corners(clip, sigma_px) for sigma_px in HARRIS_SIGMAS_PX]
    return jax.tree.map(lambda *scales: jnp.concatenate(scales), *found)


def cuboids(clip: Clip) -> Points:
    """Finds flicker, and describes each point by the gradients in a cuboid around it."""
    tyx, real = strongest(flicker(clip), _GREY_LEVEL**2)
    reach_px, reach_frames = round(3 * CUBOID_SIGMA_PX), round(2 * CUBOID_TAU_FRAMES)
    cuboid = _gather(
        _slopes(_blur(clip, 1.0, 1.0)),
        tyx,
        np.arange(-reach_frames, reach_frames + 1, 2),
        np.arange(-reach_px, reach_px + 1, 2),
    )
    return Points(tyx, real, _unit_rows(jnp.moveaxis(cuboid, 0, 1)))


def second_moments(clip: Clip, sigma_px: float, tau_frames: float) -> Float[Array, "6 t h w"]:
    """Gives the local means of xx, xy, xt, yy, yt and tt, for slopes per `sigma` and `tau`."""
    scales = np.array([sigma_px, sigma_px, tau_frames], np.float32)[:, None, None, None]
    slopes = _slopes(_blur(clip, sigma_px, tau_frames)) * scales
    products = [a * b for a, b in itertools.combinations_with_replacement(slopes, 2)]
    return _blur(jnp.stack(products), 2 * sigma_px, 2 * tau_frames)


def cornerness(moments: Float[Array, "6 t h w"]) -> Clip:
    """Gives Laptev's H, which is positive only where the video varies along all three axes."""
    xx, xy, xt, yy, yt, tt = moments
    determinant = xx * (yy * tt - yt**2) - xy * (xy * tt - yt * xt) + xt * (xy * yt - yy * xt)
    return determinant - HARRIS_K * (xx + yy + tt) ** 3


def flicker(clip: Clip) -> Clip:
    """Gives Dollár's R, which is high where brightness swings to and fro."""
    reach = round(2 * CUBOID_TAU_FRAMES)
    lags = np.arange(-reach, reach + 1)
    wave = np.exp(1j * np.pi * lags / CUBOID_TAU_FRAMES - (lags / reach) ** 2)
    sources = np.eye(len(clip))[np.clip(np.arange(len(clip))[:, None] + lags, 0, len(clip) - 1)]
    pair = np.stack([wave.real - wave.real.mean(), wave.imag])
    pair /= abs(pair).sum(axis=1, keepdims=True)
    responses = jnp.tensordot(
        np.einsum("fl,tls->fts", pair, sources).astype(np.float32),
        filters.blur(clip, CUBOID_SIGMA_PX),
        1,
        precision=lax.Precision.HIGHEST,
    )
    return (responses**2).sum(axis=0)


def strongest(response: Clip, least: float) -> tuple[Int[Array, "n 3"], Bool[Array, " n"]]:
    """Finds the highest peaks in the middle half of the frames, and which are above `least`."""
    highest = response
    for axis in range(3):
        either_side = [filters.neighbour(highest, axis, step) for step in (-1, 1)]
        highest = jnp.maximum(highest, jnp.maximum(*either_side))
    margin = len(response) // 4
    peaks = jnp.where(response >= highest, response, 0)[margin:-margin]
    values, places = lax.top_k(peaks.ravel(), POINTS)
    frame, row, column = jnp.unravel_index(places, peaks.shape)
    return jnp.column_stack([frame + margin, row, column]), values > least


def _corners(clip: Clip, sigma_px: float) -> Points:
    """The descriptor is the HOG and HOF of Laptev et al. (2008), on 3 × 3 × 2 cells."""
    moments = second_moments(clip, sigma_px, HARRIS_TAU_FRAMES)
    tyx, real = strongest(cornerness(moments), _GREY_LEVEL**6)
    around = (np.arange(-4, 4), np.round((np.arange(12) - 6) * 1.5 * sigma_px).astype(int))
    x, y = _gather(jnp.stack(filters.gradients(filters.blur(clip, sigma_px))), tyx, *around)
    xx, xy, xt, yy, yt, _ = _gather(moments, tyx, *around)
    # Lucas and Kanade's flow comes from the same moments.
    xx, yy = xx + _GREY_LEVEL**2 / 4, yy + _GREY_LEVEL**2 / 4
    scale = sigma_px / HARRIS_TAU_FRAMES / (xx * yy - xy**2)
    u, v = (xy * yt - yy * xt) * scale, (xy * xt - xx * yt) * scale
    edges = jnp.round(jnp.arctan2(y, x) / (np.pi / 4)) % 4
    headings = jnp.round(jnp.arctan2(v, u) / (np.pi / 2)) % 4
    headings = jnp.where(jnp.hypot(u, v) < _STILL_PX, 4, headings)
    histograms = [_in_cells(edges, jnp.hypot(x, y), 4), _in_cells(headings, jnp.ones_like(u), 5)]
    return Points(tyx, real, jnp.concatenate(histograms, axis=1))


def _in_cells(bins: Array, weights: Array, count: int) -> Array:
    votes = jnp.where(bins[..., None] == np.arange(count), weights[..., None], 0)
    return _unit_rows(votes.reshape(len(bins), 2, 4, 3, 4, 3, 4, count).sum(axis=(2, 4, 6)))


def _gather(volumes: Array, tyx: Array, frames: np.ndarray, pixels: np.ndarray) -> Array:
    """Samples (n, t, h, w) at these offsets from each point, repeating the edges."""
    t, y, x = (
        jnp.clip(tyx[:, axis, None] + offsets, 0, volumes.shape[axis + 1] - 1)
        for axis, offsets in enumerate((frames, pixels, pixels))
    )
    return volumes[:, t[:, :, None, None], y[:, None, :, None], x[:, None, None, :]]


def _blur(volumes: Array, sigma_px: float, tau_frames: float) -> Array:
    in_time = filters.gaussian_matrix(volumes.shape[-3], tau_frames).astype(np.float32)
    flat = filters.blur(volumes, sigma_px).reshape(*volumes.shape[:-2], -1)
    return jnp.matmul(in_time, flat, precision=lax.Precision.HIGHEST).reshape(volumes.shape)


def _slopes(clip: Array) -> Array:
    in_time = (filters.neighbour(clip, 0, 1) - filters.neighbour(clip, 0, -1)) / 2
    return jnp.stack([*filters.gradients(clip), in_time])


def _unit_rows(values: Array) -> Array:
    rows = values.reshape(len(values), -1)
    return rows / jnp.sqrt((rows**2).sum(axis=1, keepdims=True) + 1e-12)

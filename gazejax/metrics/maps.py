"""Scores of a gaze map, against one gaze point or against a target map.

All take `maps` as (..., rows, columns), and give one score for each map. `true_xy` is (..., 2), in
fractions of the frame, and `targets` has the shape of `maps`. Below, P is a map, Q its target and
g the cell that was looked at. Higher is better, but for `kl`.

Bylinskii et al. define and compare these scores (https://arxiv.org/abs/1604.03605). Conventions are
pysaliency's, so that numbers can be compared with the MIT/Tübingen benchmark's.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Float

from gazejax.metrics.gaze import cell_of
from gazejax.vision.filters import centres

Maps = Float[ArrayLike, "*batch rows columns"]
Points = Float[ArrayLike, "*batch 2"]
Scores = Float[Array, "*batch"]

_EPSILON = 2.2204e-16
"""What the benchmark adds inside its logarithms, so that an empty cell costs a finite amount."""
_BLOCK_MAPS = 100


def _in_blocks(score: Callable[[Any, Any], Array]) -> Callable[[Any, Any], Array]:
    """Jits a score, and feeds it long NumPy batches in blocks that stay in cache."""
    jitted = jax.jit(score)

    @functools.wraps(score)
    def blocked(maps: Any, truth: Any) -> Array:
        batched = np.ndim(maps) == 3 and np.shape(maps)[:1] == np.shape(truth)[:1]
        if not (batched and isinstance(maps, np.ndarray) and isinstance(truth, np.ndarray)):
            return jitted(maps, truth)
        starts = range(0, max(len(maps), 1), _BLOCK_MAPS)
        parts = [jitted(maps[at : at + _BLOCK_MAPS], truth[at : at + _BLOCK_MAPS]) for at in starts]
        return jnp.asarray(np.concatenate(parts))

    return blocked


@_in_blocks
def auc(maps: Maps, true_xy: Points) -> Scores:
    """Gives the share of cells that the map ranks below the one looked at, with ties counted half.

    That is the exact area under the ROC curve, with every cell as a negative. Chance is 0.5.

    Example:
        >>> float(auc(np.array([[1, 3], [2, 4]]), np.array([0.9, 0.1])))
        0.625
    """
    return 0.5 + 0.5 * jnp.sign(_at(maps, true_xy)[..., None] - _flat(maps)).mean(axis=-1)


@_in_blocks
def nss(maps: Maps, true_xy: Points) -> Scores:
    """Gives the normalised scanpath saliency: how far the map stands above its mean at the gaze.

        NSS = (P(g) - mean P) / std P

    The standard deviation is the population's. A flat map has 0.

    Example:
        >>> float(nss(np.array([[0, 2]]), np.array([0.9, 0.5])))
        1.0
    """
    mean, deviation = _moments(_flat(maps))
    return _ratio(_at(maps, true_xy) - mean, deviation)


@jax.jit
def information_gain(maps: Maps, baseline: ArrayLike, true_xy: Points) -> Scores:
    """Gives the bits by which the map explains the gaze better than a baseline map B does.

        gain = log2 P(g) - log2 B(g),  with both scaled to sum to 1

    Example:
        >>> float(information_gain(np.array([[0, 1]]), np.ones((1, 2)), np.array([0.9, 0.5])))
        1.0
    """
    model, prior = (
        _ratio(_at(each, true_xy), _flat(each).sum(axis=-1))
        for each in (maps, jnp.broadcast_to(baseline, jnp.shape(maps)))
    )
    return jnp.log2(model + _EPSILON) - jnp.log2(prior + _EPSILON)


@_in_blocks
def kl(maps: Maps, targets: Maps) -> Scores:
    """Gives the Kullback-Leibler divergence of the map from the target, in nats. Lower is better.

        KL = Σ Q log(Q / P),  with both scaled to sum to 1

    Example:
        >>> round(float(kl(np.array([[1, 1]]), np.array([[0, 1]]))), 3)
        0.693
    """
    p, q = _density(maps), _density(targets)
    return (q * jnp.log(_EPSILON + q / (p + _EPSILON))).sum(axis=-1)


@_in_blocks
def cc(maps: Maps, targets: Maps) -> Scores:
    """Gives Pearson's correlation between the map and the target. A flat map has 0.

        CC = cov(P, Q) / (std P · std Q)

    Example:
        >>> float(cc(np.array([[0, 2]]), np.array([[3, 1]])))
        -1.0
    """
    p, q = _flat(maps), _flat(targets)
    (p_mean, p_deviation), (q_mean, q_deviation) = _moments(p), _moments(q)
    covariance = ((p - p_mean[..., None]) * (q - q_mean[..., None])).mean(axis=-1)
    return _ratio(covariance, p_deviation * q_deviation)


@_in_blocks
def sim(maps: Maps, targets: Maps) -> Scores:
    """Gives the similarity of the map and the target: their overlap, from 0 to 1.

        SIM = Σ min(P, Q),  with both scaled to sum to 1

    Example:
        >>> float(sim(np.array([[1, 1]]), np.array([[0, 1]])))
        0.5
    """
    return jnp.minimum(_density(maps), _density(targets)).sum(axis=-1)


@jax.jit
def precision_recall(maps: Maps, truth: ArrayLike, thresholds: ArrayLike) -> tuple[Array, Array]:
    """Compares the region where the map is high with a true region.

    Args:
        maps: (..., rows, columns). Each is first stretched to run from 0 to 1.
        truth: booleans of the same shape, which mark the true region.
        thresholds: the levels above which a cell counts as predicted.

    Returns:
        The share of predicted cells that are true, and of true cells that are predicted. Each is
        (..., thresholds).

    Example:
        >>> precision, recall = precision_recall(
        ...     np.array([[0, 3, 4]]), np.array([[False, False, True]]), np.array([0.5])
        ... )
        >>> precision.tolist(), recall.tolist()
        ([0.5], [1.0])
    """
    region = _flat(stretched(maps))[..., None, :] > jnp.asarray(thresholds)[:, None]
    true_region = _flat(truth)[..., None, :]
    hits = (region * true_region).sum(axis=-1)
    return _ratio(hits, region.sum(axis=-1, dtype=float)), _ratio(hits, true_region.sum(axis=-1))


def f1(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """Joins precision and recall into their harmonic mean, which is 0 where both are.

    Example:
        >>> float(f1(np.array(0.25), np.array(1.0)))
        0.4
    """
    return 2 * precision * recall / np.maximum(precision + recall, _EPSILON)


def gaussian(xy: ArrayLike, sigma_xy: ArrayLike, size: int) -> Float[Array, "... size size"]:
    """Draws a target map that sums to 1 around each point. Widths are fractions of the frame."""
    distance = (centres(size) - jnp.asarray(xy)[..., None]) / jnp.asarray(sigma_xy)[..., None]
    profiles = jax.nn.softmax(-0.5 * distance**2)
    return profiles[..., 0, None, :] * profiles[..., 1, :, None]


def stretched(maps: Maps) -> Array:
    """Scales each map to run from 0 to 1. A flat map becomes all zeros."""
    shifted = jnp.asarray(maps) - jnp.min(maps, axis=(-2, -1), keepdims=True)
    return _ratio(shifted, jnp.max(shifted, axis=(-2, -1), keepdims=True))


def peak_xy(maps: Maps) -> Float[Array, "*batch 2"]:
    """Finds the centre of each map's highest cell, or of the first of several."""
    rows, columns = jnp.shape(maps)[-2:]
    cell = _flat(maps).argmax(axis=-1)
    return jnp.stack([(cell % columns + 0.5) / columns, (cell // columns + 0.5) / rows], axis=-1)


def mean_xy(maps: Maps) -> Float[Array, "*batch 2"]:
    """Finds each map's centre of mass, as a position in the frame."""
    density = _density(maps).reshape(jnp.shape(maps))
    marginals = density.sum(axis=-2), density.sum(axis=-1)
    return jnp.stack([(part * centres(part.shape[-1])).sum(-1) for part in marginals], axis=-1)


def _flat(maps: ArrayLike) -> Array:
    return jnp.asarray(maps, jnp.float32).reshape(*jnp.shape(maps)[:-2], -1)


def _at(maps: ArrayLike, xy: ArrayLike) -> Array:
    rows, columns = jnp.shape(maps)[-2:]
    cell = cell_of(xy, np.array([columns, rows]))
    return jnp.take_along_axis(_flat(maps), cell[..., 1:] * columns + cell[..., :1], -1)[..., 0]


def _density(maps: ArrayLike) -> Array:
    """Flat and summing to 1. A map of zeros says nothing, and becomes uniform."""
    flat = _flat(maps)
    total = flat.sum(axis=-1, keepdims=True)
    return flat * _ratio(jnp.ones(()), total) + (total == 0) / flat.shape[-1]


def _moments(flat: Array) -> tuple[Array, Array]:
    mean = flat.mean(axis=-1)
    deviation = jnp.sqrt(((flat - mean[..., None]) ** 2).mean(axis=-1))
    return mean, jnp.where(deviation > 1e-5 * abs(mean), deviation, 0)  # Less is rounding.


def _ratio(above: Array, below: Array) -> Array:
    return jnp.where(below > 0, above / jnp.where(below > 0, below, 1), 0)

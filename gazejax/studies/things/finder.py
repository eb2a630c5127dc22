"""Naming the patches of one video, from lessons that may come from another.

A few boxes cannot show all that a video holds besides the things, so the video is its own second
teacher. It takes two steps.

1. Each thing gets a linear discriminant against the video at large (Hariharan, Malik and Ramanan
   2012, https://doi.org/10.1007/978-3-642-33765-9_33). With m the mean of the thing's patches,
   and μ and Σ the mean and covariance of all patches,

       w = (Σ + λI)⁻¹ (m - μ),    score(x) = w · (x - μ) / w · (m - μ)

   Unlike the paper's, the score is scaled to be 0 for the average patch and 1 for the examples.
2. Those scores label a sample of the video, and a multinomial logistic regression is fitted to
   the sample and the lessons together. It names the patches.
"""

from typing import NamedTuple

import numpy as np
import scipy

from gazejax.studies.things.lessons import NONE, Lessons, some_of

SAMPLE_GLANCES = 48
"""So many glances, spread evenly over a video, show what it holds."""
_SHRINKAGE = 2.0
"""λ, in mean variances. Lowering it makes a thing more particular to its examples."""
_FAINT_SCORE, _CLEAR_SCORE = 0.25, 0.6
"""In step 1, a region of faint scores shows a thing if it has a clear score somewhere."""
_WEIGHT_DECAY = 1e-3
"""Raising it makes the regression of step 2 less sure of itself."""
_CLEAR_LEAD = 0.5
"""In step 2, a region must lead every other class by this log of the odds somewhere."""
_SMOOTHING_PATCHES = 0.5
"""Neighbours share their evidence over about this distance. Raising it loses small things."""
_WITHIN_A_PICTURE = np.pad([[[0, 1, 0], [1, 1, 1], [0, 1, 0]]], ((1, 1), (0, 0), (0, 0)))
"""Patches are connected to their four neighbours, and never to those of another picture."""


class Finder(NamedTuple):
    """A linear classifier of patches. Its columns are the classes of the lessons, then the rest."""

    weights: np.ndarray
    offsets: np.ndarray
    things: int

    def leads(self, vectors: np.ndarray) -> np.ndarray:
        """Gives each thing's lead over the best other class, which is positive where it lies.

        `vectors` is (pictures, rows, columns, channels), and the result has a thing in place of
        each channel.
        """
        logits = vectors.reshape(-1, vectors.shape[-1]) @ self.weights + self.offsets
        logits = _smoothed(logits.reshape(*vectors.shape[:-1], -1))
        second, first = np.split(np.sort(logits)[..., -2:], 2, axis=-1)
        leads = (logits - np.where(logits == first, second, first))[..., : self.things]
        return np.where(_regions(leads, 0, _CLEAR_LEAD), leads, -abs(leads))


def fit(lessons: Lessons, sample: np.ndarray) -> Finder:
    """Learns to name the patches of the video that `sample` (glances, rows, columns, channels)
    comes from."""
    unlabelled, count = sample.reshape(-1, sample.shape[-1]), lessons.classes.max() + 1
    scores = _discriminants(lessons, unlabelled, count).reshape(*sample.shape[:-1], -1)
    best = np.where(scores == scores.max(axis=-1, keepdims=True), scores, 0)
    found = _regions(best, _FAINT_SCORE, _CLEAR_SCORE).reshape(-1, count)
    guessed = np.where(found.any(axis=1), found.argmax(axis=1), NONE)

    # Most of a video is like no thing. A few such patches can stand for all of them.
    plain = (guessed == NONE) & (scores.max(axis=-1).ravel() < _FAINT_SCORE / 2)
    few, others = some_of(plain, len(plain) // 10), np.flatnonzero(~plain)
    vectors = np.concatenate([lessons.vectors, unlabelled[others], unlabelled[few]])
    classes = np.concatenate([lessons.classes, guessed[others], guessed[few]]) % (count + 1)
    weights = np.ones(len(classes))
    weights[len(classes) - len(few) :] = plain.sum() / max(len(few), 1)
    weights /= np.bincount(classes, weights)[classes]  # Every class weighs the same.
    return Finder(*_logistic_regression(vectors, classes, weights, count + 1), len(lessons.names))


def _discriminants(lessons: Lessons, unlabelled: np.ndarray, count: int) -> np.ndarray:
    """The scores of step 1, of shape (patches, classes)."""
    at_large = np.concatenate([unlabelled[::2], lessons.vectors[lessons.classes == NONE]])
    mean, covariance = at_large.mean(axis=0), np.cov(at_large.T, dtype=np.float32)
    covariance += np.eye(len(mean)) * (_SHRINKAGE * covariance.diagonal().mean() + 1e-9)
    members = lessons.classes == np.arange(count)[:, None]
    towards = (members / members.sum(axis=1, keepdims=True).clip(1)) @ (lessons.vectors - mean)
    weights = np.linalg.solve(covariance, towards.T)
    weights = (weights / ((weights * towards.T).sum(axis=0) + 1e-9)).astype(np.float32)
    return unlabelled @ weights - mean @ weights


def _smoothed(values: np.ndarray) -> np.ndarray:
    return scipy.ndimage.gaussian_filter(values, _SMOOTHING_PATCHES, axes=(1, 2))


def _regions(values: np.ndarray, faint: float, clear: float) -> np.ndarray:
    """Marks the connected patches above `faint` that include one above `clear`, class by class."""
    kept = np.zeros(values.shape, bool)
    for index in range(values.shape[-1]):
        regions, _ = scipy.ndimage.label(values[..., index] > faint, _WITHIN_A_PICTURE)
        kept[..., index] = np.isin(regions, regions[values[..., index] > clear])
    return kept


def _logistic_regression(
    vectors: np.ndarray, classes: np.ndarray, weights: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and the offsets that minimise the weighted cross-entropy and a weight decay."""
    weights = (weights / weights.sum()).astype(np.float32)
    mean, wanted = weights @ vectors, np.eye(count, dtype=np.float32)[classes]
    centred = vectors - mean

    def loss_and_slope(flat: np.ndarray) -> tuple[float, np.ndarray]:
        matrix, offsets = np.split(flat.reshape(-1, count).astype(np.float32), [-1])
        log_odds = scipy.special.log_softmax(centred @ matrix + offsets, axis=1)
        errors = (np.exp(log_odds) - wanted) * weights[:, None]
        loss = _WEIGHT_DECAY / 2 * (matrix**2).sum() - weights @ (log_odds * wanted).sum(axis=1)
        slope = np.vstack([centred.T @ errors + _WEIGHT_DECAY * matrix, errors.sum(axis=0)])
        return float(loss), slope.ravel().astype(float)

    start = np.zeros((len(mean) + 1) * count)
    best = scipy.optimize.minimize(loss_and_slope, start, jac=True, method="L-BFGS-B", tol=1e-5).x
    matrix, offsets = np.split(best.reshape(-1, count).astype(np.float32), [-1])
    return matrix, offsets[0] - mean @ matrix

"""Grouping like events, by k-means."""

import warnings

import numpy as np

_MAX_GROUPS = 16
"""The most groups that are tried when their number is not given."""
_EXPLAINED_SHARE = 0.8
"""The share of the variance that groups must explain. Raising it gives more groups."""


def group(features: np.ndarray, groups: int | None = None) -> np.ndarray:
    """Gives like events one number, counting from 0 in order of first appearance.

    Unless told how many, it takes the fewest groups that explain 80% of the variance, up to 16.

    >>> group(np.array([[9.0], [1.0], [9.1]])).tolist()
    [0, 1, 0]
    """
    features = (features - features.mean(axis=0)).astype(float)
    distinct, total = len(np.unique(features, axis=0)), (features**2).sum()
    labels = np.zeros(len(features), int)
    for count in [min(groups, distinct)] if groups else range(2, min(_MAX_GROUPS, distinct) + 1):
        labels, left = _k_means(features, count, restarts=10 if groups else 2)
        if left <= (1 - _EXPLAINED_SHARE) * total:
            break
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]


def _k_means(features: np.ndarray, count: int, restarts: int) -> tuple[np.ndarray, float]:
    from scipy.cluster.vq import kmeans2

    def attempt(seed: int) -> tuple[np.ndarray, float]:
        with warnings.catch_warnings(action="ignore"):  # An empty group does no harm.
            centres, labels = kmeans2(features, count, 15, minit="++", rng=seed)
        return labels, ((features - centres[labels]) ** 2).sum()

    return min(map(attempt, range(restarts)), key=lambda result: result[1])

"""Giving like events one number, within a video or across several."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

_MAX_GROUPS = 16
"""The most groups that are tried when their number is not given."""
_EXPLAINED_SHARE = 0.8
"""The share of the variance that groups must explain. Raising it gives more groups."""
_LEAST_LIKENESS = 0.1
"""Two groups are one while the mean cosine between their events exceeds this. Raising it gives
more groups."""
_MOST_COMPARED = 2000
"""At most this many events are compared with each other. The rest join the likest group."""
TOKEN_NOISE = 0.05
"""Pooled tokens, whose length is at most 1, differ by about this much when nothing has changed."""
_SETTING_EVENTS = 8
"""With this many events, half of how a video differs from others is put down to its setting."""

Grouping = Callable[[Sequence[np.ndarray], int | None], np.ndarray]
"""Takes each video's (events, features) and any number of groups, and numbers all the events."""


def by_appearance(videos: Sequence[np.ndarray], groups: int | None = None) -> np.ndarray:
    """Groups the events of some videos by k-means on their features as they are."""
    return group(np.concatenate(videos), groups)


def by_activity(videos: Sequence[np.ndarray], groups: int | None = None) -> np.ndarray:
    """Groups the events of some videos by the direction in which each differs from the usual.

    The two likest groups are merged, again and again (average linkage on cosines). Unless told
    how many to leave, it stops once no two are alike, or at 16 if that is fewer.

    >>> first, second = np.eye(3)[[0, 1, 0]], np.eye(3)[[1, 2]]
    >>> by_activity([first, second]).tolist()
    [0, 1, 0, 1, 2]
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    usual = np.concatenate(videos).mean(axis=0)
    directions = np.concatenate([each - setting(each, usual) for each in videos])
    # With one more axis, all the events that differ from the usual only by noise point along it.
    directions = np.pad(directions, ((0, 0), (0, 1)), constant_values=TOKEN_NOISE)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    if len(directions) == 1:
        return np.zeros(1, int)
    rows = np.linspace(0, len(directions) - 1, min(len(directions), _MOST_COMPARED)).astype(int)
    compared = directions[rows]
    unlikeness = np.maximum(1 - compared @ compared.T, 0)[np.triu_indices(len(rows), 1)]
    merges = linkage(unlikeness, "average")
    unlike = int((merges[:, 2] > 1 - _LEAST_LIKENESS).sum())
    found = fcluster(merges, groups or min(unlike + 1, _MAX_GROUPS), "maxclust") - 1
    centres = np.array([compared[found == each].mean(axis=0) for each in range(found.max() + 1)])
    labels = (directions @ centres.T).argmax(axis=1)
    labels[rows] = found
    return _in_order_of_appearance(labels)


def setting(events: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Estimates what all of a video's events share, such as its room, its light and its wearer.

    That is their mean if they are many. The mean of a few says more about those few, so it is
    drawn towards `usual`, the mean over all videos.
    """
    return usual + (events.mean(axis=0) - usual) * (len(events) / (len(events) + _SETTING_EVENTS))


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
    return _in_order_of_appearance(labels)


def _in_order_of_appearance(labels: np.ndarray) -> np.ndarray:
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]


def _k_means(features: np.ndarray, count: int, restarts: int) -> tuple[np.ndarray, float]:
    from scipy.cluster.vq import kmeans2

    def attempt(seed: int) -> tuple[np.ndarray, float]:
        with warnings.catch_warnings(action="ignore"):  # An empty group does no harm.
            centres, labels = kmeans2(features, count, 15, minit="++", rng=seed)
        return labels, ((features - centres[labels]) ** 2).sum()

    return min(map(attempt, range(restarts)), key=lambda result: result[1])

"""Naming moments after labelled examples, by kernel ridge regression.

With Y the examples' names as rows of zeros and ones, p its mean, and K their likenesses,

    likelihoods(x) = p + k(x) (K + λ I)⁻¹ (Y - p),    k(x, x′) = exp(-|x - x′|² / d²)

where d² is the mean squared distance between examples. It is one linear solve, with no training
run. A moment unlike every example gets p, the names' frequencies, and so a low confidence.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from gazejax.errors import InputError
from gazejax.models.events.labels import setting
from gazejax.models.events.moments import SAMPLES_PER_S

_RIDGE = 0.3
"""λ. Raising it trusts single examples less, and favours the common names."""
_MOST_EXAMPLES = 3000
"""About this many moments at most are kept, since the solve takes the cube of their number."""


class Example(NamedTuple):
    """One labelled video."""

    moments: np.ndarray
    """Descriptions of some of its moments, as (moments, features)."""
    names: np.ndarray
    """What was being done at each."""
    events: np.ndarray
    """Descriptions of its events as the model finds them, which give its setting."""


class Namer(NamedTuple):
    """What was learnt from the examples.

    >>> moments = np.array([[0.0], [0.1], [1.0], [1.1]])
    >>> namer = Namer.fit([Example(moments, np.array([*"aabb"]), moments)], {})
    >>> namer.names[namer.likelihoods(np.array([[0.9], [0.2]]), moments).argmax(axis=1)].tolist()
    ['b', 'a']
    """

    names: np.ndarray
    frequencies: np.ndarray
    usual: np.ndarray
    """The mean description of the examples' events."""
    moments: np.ndarray
    """The examples, each less its video's setting, in units of `distance`."""
    distance: float
    coefficients: np.ndarray
    learnt_from: Mapping[str, str]
    """The names of the example recordings, by their fingerprints."""

    @classmethod
    def fit(cls, examples: Sequence[Example], learnt_from: Mapping[str, str]) -> Self:
        """Solves for the coefficients."""
        labels = np.concatenate([each.names for each in examples], dtype=object)
        names = np.unique(labels)
        usual = np.concatenate([each.events for each in examples]).mean(axis=0)
        moments = np.concatenate([each.moments - setting(each.events, usual) for each in examples])
        distance = float(np.sqrt(2 * moments.var(axis=0).sum())) + 1e-6
        moments /= distance
        wanted = labels[:, None] == names
        frequencies = wanted.mean(axis=0)
        system = _likeness(moments, moments) + _RIDGE * np.eye(len(moments), dtype=np.float32)
        coefficients = np.linalg.solve(system, (wanted - frequencies).astype(np.float32))
        return cls(names, frequencies, usual, moments, distance, coefficients, learnt_from)

    def likelihoods(self, moments: np.ndarray, events: np.ndarray) -> np.ndarray:
        """Estimates the chance of each name at some moments of a video that has these events.

        The result is (moments, names). Its rows sum to 1, but can stray a little beyond 0 and 1.
        """
        moments = (moments - setting(events, self.usual)) / self.distance
        return self.frequencies + _likeness(moments, self.moments) @ self.coefficients


def example_rows(times_s: Sequence[np.ndarray], names: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Chooses the frames of each labelled video that serve as examples.

    Each name gets three a second, or fewer alike if that would be too many, but never none.

    >>> example_rows([np.arange(15) / 15], [np.array([*"aaaaaaaaaaaaaab"])])
    [array([ 3,  7, 11, 14])]
    """
    labels = np.concatenate(names, dtype=object)
    distinct, classes = np.unique(labels, return_inverse=True)
    if len(distinct) < 2:
        raise InputError(f"--examples: there must be two or more names, not only {distinct[0]!r}")
    # A frame stands for the time since the one before it, which makes up for uneven frame rates.
    shares = np.concatenate([np.diff(each, prepend=each[0]) * SAMPLES_PER_S for each in times_s])
    shares = shares.clip(1e-6, 1)
    shares *= min(_MOST_EXAMPLES / shares.sum(), 1)
    chosen = np.zeros(len(labels), bool)
    for index in range(len(distinct)):
        rows = np.flatnonzero(classes == index)
        reached = shares[rows].cumsum()
        count = max(round(reached[-1]), 1)
        chosen[rows[np.searchsorted(reached, (np.arange(count) + 0.5) / count * reached[-1])]] = (
            True
        )
    ends = np.cumsum([len(each) for each in names])
    return [np.flatnonzero(part) for part in np.split(chosen, ends[:-1])]


def _likeness(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.exp(2 * some @ others.T - (some**2).sum(axis=1)[:, None] - (others**2).sum(axis=1))

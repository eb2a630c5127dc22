"""Events from a trained network that labels every frame."""

from dataclasses import dataclass
from typing import Any, Self

import jax
import numpy as np

from gazejax.errors import InputError
from gazejax.files import PathLike
from gazejax.models.events.base import Cut
from gazejax.models.events.features import FromFeatures, feature_source
from gazejax.training.recipes.segmentation import WINDOW
from gazejax.training.storage import Trained

_MARGIN = WINDOW // 4


@dataclass(frozen=True)
class Labeller(FromFeatures):
    trained: Trained

    @classmethod
    def of(cls, trained: Trained, features: PathLike | None = None) -> Self:
        """By default the features come from where they came from in training."""
        return cls(feature_source(features or trained.config.features), trained)

    def cut(self, output: Any, times_s: np.ndarray) -> Cut:
        config, vectors = self.trained.config, output["features"]
        if vectors.shape[1] != config.channels:
            raise InputError(
                f"{config.model} was trained on {config.channels} features, not {vectors.shape[1]}"
            )
        # Windows as long as in training, of which only the middle is kept.
        parts = []
        for first in range(0, len(vectors), WINDOW - 2 * _MARGIN):
            rows = np.clip(np.arange(WINDOW) + first - _MARGIN, 0, len(vectors) - 1)
            parts.append(_probabilities(self.trained.network, vectors[rows], config.precision))
        probabilities = np.concatenate(parts)[: len(vectors)]
        best = probabilities.argmax(axis=1)
        starts = np.flatnonzero(np.diff(best, prepend=-1))
        return Cut(
            starts,
            1 - probabilities.max(axis=1),
            None,
            np.array(config.classes, object)[best[starts]],
        )


@jax.jit(static_argnums=2)
def _probabilities(network: Any, vectors: jax.Array, precision: str) -> jax.Array:
    return jax.nn.softmax(network(vectors[None].astype(precision))[0, _MARGIN:-_MARGIN])

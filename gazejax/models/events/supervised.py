"""Events from a trained network that labels every frame."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import jax
import numpy as np

from gazejax.errors import InputError
from gazejax.files import PathLike
from gazejax.models.base import learnt_from
from gazejax.models.events.base import Cut
from gazejax.models.events.features import FromFeatures, feature_source
from gazejax.models.trained import Design
from gazejax.networks import temporal
from gazejax.networks.weights import Trained

WINDOW_FRAMES = 256
"""How many frames the network sees at once, in training and in use."""
_MARGIN_FRAMES = WINDOW_FRAMES // 4
"""So much of each end of a window serves only as context."""


@dataclass(frozen=True)
class Labeller(FromFeatures):
    """Names each frame's action. An event is a run of frames with one name."""

    trained: Trained

    @classmethod
    def of(cls, trained: Trained, features: PathLike | None = None) -> Self:
        """Wraps a network. By default its features come from where they came from in training."""
        return cls(feature_source(features or trained.config.features), trained)

    @property
    def learnt_from(self) -> Mapping[str, str] | None:
        """The recordings that it was trained on, with those that its features were trained on."""
        own = self.trained.learnt_from
        return own and {**own, **(learnt_from(self.source) or {})}

    def cut(self, output: Any, times_s: np.ndarray) -> Cut:
        """Turns a whole video's features into named events."""
        config, vectors = self.trained.config, output["features"]
        if vectors.shape[1] != config.channels:
            raise InputError(
                f"{config.model} was trained on {config.channels} features, not {vectors.shape[1]}"
            )
        parts = []
        for first in range(0, len(vectors), WINDOW_FRAMES - 2 * _MARGIN_FRAMES):
            rows = np.clip(np.arange(WINDOW_FRAMES) + first - _MARGIN_FRAMES, 0, len(vectors) - 1)
            parts.append(_probabilities(self.trained.network, vectors[rows], config.precision))
        return likeliest_runs(np.concatenate(parts)[: len(vectors)], config.classes)


def likeliest_runs(probabilities: np.ndarray, classes: tuple[str, ...]) -> Cut:
    """Cuts a video wherever the likeliest class changes, given (frames, classes)."""
    best = probabilities.argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    names = np.array(classes, object)[best[starts]]
    return Cut(starts, 1 - probabilities.max(axis=1), None, names)


def _design(body: type | None) -> Design:
    return Design(
        Labeller.of,
        lambda c, rngs: temporal.FrameLabeller(c.channels, c.width, len(c.classes), body, rngs),
        lambda config: feature_source(config.features),
        takes=("features",),
    )


DESIGNS = {
    "spatial-cnn": _design(None),
    "bi-lstm": _design(temporal.BiLstm),
    "dilated-tcn": _design(temporal.DilatedTcn),
    "ed-tcn": _design(temporal.EncoderDecoderTcn),
}


@jax.jit(static_argnums=2)
def _probabilities(network: Any, vectors: jax.Array, precision: str) -> jax.Array:
    logits = network(vectors[None].astype(precision))
    return jax.nn.softmax(logits[0, _MARGIN_FRAMES:-_MARGIN_FRAMES])

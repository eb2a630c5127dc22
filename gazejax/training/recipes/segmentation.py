"""The supervised segmentation baselines."""

from typing import Any

import optax
from jax import Array

from gazejax.models.events.features import feature_source
from gazejax.networks import temporal
from gazejax.training.config import Config
from gazejax.training.recipe import Batch, Recipe, Stage, minimise

WINDOW = 256
_PRESETS = {
    "paper": {"steps": 5000, "batch": 8, "width": 64, "learning_rate": 5e-4},
    "tiny": {"steps": 300, "batch": 4, "width": 24, "learning_rate": 2e-3},
}


def _stages(config: Config) -> list[Stage]:
    def loss(network: Any, _: Any, batch: Batch) -> Array:
        logits = network(batch.inputs["features"].astype(config.precision))
        return (
            batch.label_weight
            * optax.softmax_cross_entropy_with_integer_labels(logits, batch.label)
        ).mean()

    return [Stage("labels", 1, {"": 1}, minimise("", loss), "label")]


def _recipe(body: type | None) -> Recipe:
    return Recipe(
        _PRESETS,
        lambda c, rngs: temporal.FrameLabeller(c.channels, c.width, len(c.classes), body, rngs),
        lambda config: feature_source(config.features),
        lambda config: WINDOW,
        _stages,
        "events",
        takes=("features",),
    )


RECIPES = {
    "spatial-cnn": _recipe(None),
    "bi-lstm": _recipe(temporal.BiLstm),
    "dilated-tcn": _recipe(temporal.DilatedTcn),
    "ed-tcn": _recipe(temporal.EncoderDecoderTcn),
}

"""How the supervised segmentation baselines learn."""

from typing import Any

import optax
from jax import Array

from gazejax.models.events.supervised import WINDOW_FRAMES
from gazejax.networks.config import Config
from gazejax.training.data import frequent_classes
from gazejax.training.recipe import Batch, Recipe, Stage, minimise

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


RECIPE = Recipe(
    lambda model: _PRESETS, lambda config: WINDOW_FRAMES, _stages, classes=frequent_classes
)

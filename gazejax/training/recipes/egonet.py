"""How EgoNet learns to name the action in the middle of five frames."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from gazejax.networks.config import Config
from gazejax.networks.egonet import STACKED_FRAMES
from gazejax.training.data import frequent_classes
from gazejax.training.recipe import Batch, Recipe, Stage, minimise

_PRESETS = {
    "paper": {"steps": 10_000, "batch": 128, "width": 32, "learning_rate": 5e-4},
    "tiny": {"steps": 300, "batch": 32, "width": 8, "learning_rate": 2e-3},
}


def _stages(config: Config) -> list[Stage]:
    def loss(network: Any, _: Any, batch: Batch) -> Array:
        cues = batch.inputs["cues"].astype(jnp.float32)
        label, known = (rows[:, STACKED_FRAMES // 2] for rows in (batch.label, batch.label_weight))
        # Keyed by the batch's own bits, so that a resumed run drops the same units.
        checksum = jax.lax.bitcast_convert_type(cues, jnp.uint32).sum()
        logits = network(cues.astype(config.precision), jax.random.key(checksum))
        # For the authors' information-gain loss: the commoner a class, the less it weighs.
        weight = known * (1 - ((label[:, None] == label).sum(axis=1) - 1) / len(label))
        return (weight * optax.softmax_cross_entropy_with_integer_labels(logits, label)).mean()

    return [Stage("labels", 1, {"": 1}, minimise("", loss), "label")]


RECIPE = Recipe(
    lambda model: _PRESETS, lambda config: STACKED_FRAMES, _stages, classes=frequent_classes
)

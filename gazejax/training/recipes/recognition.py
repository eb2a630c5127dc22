"""How C3D learns to name actions, as in section 7 of Deep Future Gaze's supplement."""

from typing import Any

import jax.numpy as jnp
import optax
from jax import Array

from gazejax.evaluation.recognition import with_gaze_from
from gazejax.models.inputs import unit_range
from gazejax.networks.c3d import CLIP_FRAMES
from gazejax.networks.config import Config
from gazejax.recordings.actions import BACKGROUND
from gazejax.training.data import frequent_classes
from gazejax.training.recipe import Batch, Recipe, Stage, minimise

_CLASSES = 44
"""The supplement keeps so many actions: those with the most instances."""
_PRESETS = {
    "paper": {"steps": 30_000, "batch": 32, "width": 64, "learning_rate": 3e-4},
    "tiny": {"steps": 400, "batch": 8, "width": 8, "learning_rate": 2e-3},
}


def _stages(config: Config) -> list[Stage]:
    def loss(network: Any, _: Any, batch: Batch) -> Array:
        gaze_xy = jnp.where(batch.gaze_weight[..., None] > 0, batch.gaze_xy, jnp.nan)
        logits = network(unit_range(batch.inputs["picture"], config.precision), gaze_xy)
        return optax.softmax_cross_entropy_with_integer_labels(logits, batch.label[:, 0]).mean()

    return [Stage("actions", 1, {"": 1}, minimise("", loss), "label")]


RECIPE = Recipe(
    lambda model: _PRESETS,
    lambda config: CLIP_FRAMES,
    _stages,
    prepare=lambda recordings, config: with_gaze_from(config.gaze, recordings),
    classes=lambda recordings: frequent_classes(recordings, _CLASSES, BACKGROUND),
    within_actions=True,
)

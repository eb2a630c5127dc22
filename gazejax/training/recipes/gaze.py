"""How the supervised gaze baselines learn."""

from typing import Any

import jax.numpy as jnp
import optax
from jax import Array

from gazejax.models.inputs import at_precision
from gazejax.networks import gaze as networks
from gazejax.networks.config import Config
from gazejax.training.recipe import Batch, Recipe, Stage, gaze_loss, minimise

_WINDOW_FRAMES = 12
_SINGLE_FRAME = {"salicon"}
"""Models with no memory, which learn from more and shorter examples."""
_PRESETS = {
    "paper": {"steps": 30_000, "batch": 8, "width": 128, "learning_rate": 1e-4},
    "tiny": {"steps": 400, "batch": 4, "width": 16, "learning_rate": 3e-3},
}


def _follow(config: Config, network: Any, batch: Batch, **options: Any) -> Array:
    """The loss of a network that sees each window from its start."""
    seen = slice(batch.gaze_xy.shape[1] - config.horizon)
    inputs = at_precision(
        {name: rows[:, seen] for name, rows in batch.inputs.items()}, config.precision
    )
    _, maps = network(network.initial(len(batch.gaze_xy)), inputs, **options)
    return gaze_loss(
        maps, batch.gaze_xy[:, config.horizon :], batch.gaze_weight[:, config.horizon :]
    )


def _one_stage(config: Config) -> list[Stage]:
    return [
        Stage(
            "gaze", 1, {"": 1}, minimise("", lambda whole, _, batch: _follow(config, whole, batch))
        )
    ]


def _ldtat_stages(config: Config) -> list[Stage]:
    def transition_loss(transition: Any, network: Any, batch: Batch) -> Array:
        inputs, size = at_precision(batch.inputs, config.precision), len(batch.gaze_xy)
        _, salient = network.saliency(network.saliency.initial(size), inputs)
        _, weights, logit = transition(transition.initial(size), inputs, salient)
        target = networks.channel_weights(inputs["appearance"], batch.gaze_xy)
        misfit = ((weights - target) ** 2).mean(axis=-1)
        return jnp.mean(
            batch.gaze_weight * (misfit + optax.sigmoid_binary_cross_entropy(logit, batch.fixation))
        )

    losses = {
        "saliency": lambda saliency, _, batch: _follow(config, saliency, batch),
        "transition": transition_loss,
        "fusion": lambda fusion, network, batch: _follow(config, network, batch, fusion=fusion),
    }
    shares = {"saliency": 4, "transition": 1, "fusion": 1}
    return [
        Stage(part, shares[part], {part: 1}, minimise(part, loss)) for part, loss in losses.items()
    ]  # type: ignore[arg-type]


def _presets(model: str) -> dict[str, dict[str, Any]]:
    larger = {"batch": 32} if model in _SINGLE_FRAME else {}
    return {name: preset | larger for name, preset in _PRESETS.items()}


RECIPE = Recipe(
    _presets,
    lambda config: config.horizon + 1 if config.model in _SINGLE_FRAME else _WINDOW_FRAMES,
    lambda config: (_ldtat_stages if config.model == "ldtat" else _one_stage)(config),
)

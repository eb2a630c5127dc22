"""How the supervised gaze baselines learn."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from jax import Array

from gazejax.models.gaze.supervised import fed
from gazejax.networks import gaze as networks
from gazejax.networks.config import Config
from gazejax.training.recipe import (
    FOR_LITTLE_DATA,
    Batch,
    GazeOutput,
    Recipe,
    Stage,
    gaze_loss,
    minimise,
)

_WINDOW_FRAMES = 12
_BURN_IN_FRAMES = networks.FLOW_FIELDS - 1
"""Enough for every frame of a window to see all its flow fields."""
_SINGLE_FRAME = {"salicon"}
"""Models with no memory, which learn from more and shorter examples."""
_PRESETS: dict[str, dict[str, Any]] = {
    "paper": {"steps": 30_000, "batch": 8, "width": 128, "learning_rate": 1e-4},
    "tiny": {"steps": 400, "batch": 4, "width": 16, "learning_rate": 3e-3, **FOR_LITTLE_DATA},
}


def _warmed(config: Config, network: Any, batch: Batch) -> tuple[Any, dict[str, Array]]:
    """The network's memory after the burn-in, which teaches nothing, and the inputs that follow."""

    def inputs(frames: slice) -> dict[str, Array]:
        some = {name: rows[:, frames] for name, rows in batch.inputs.items()}
        return fed(some, batch.log_prior, config.precision)

    carry = network.initial(len(batch.gaze_xy))
    if config.burn_in:
        # A copy's batch statistics are thrown away, so maps that nothing reads are never computed.
        graph, weights = nnx.split(network)
        frozen = nnx.merge(graph, jax.lax.stop_gradient(weights), copy=True)
        carry, _ = frozen(carry, inputs(slice(config.burn_in)))
    return carry, inputs(slice(config.burn_in, -config.horizon or None))


def _output(config: Config, network: Any, batch: Batch, **options: Any) -> Array:
    return network(*_warmed(config, network, batch), **options)[1]


def _follow(config: Config, network: Any, batch: Batch, **options: Any) -> Array:
    return gaze_loss(_output(config, network, batch, **options), batch)


def _window(config: Config) -> int:
    return config.horizon + 1 if config.model in _SINGLE_FRAME else _WINDOW_FRAMES


def _one_stage(config: Config) -> list[Stage]:
    return [
        Stage(
            "gaze", 1, {"": 1}, minimise("", lambda whole, _, batch: _follow(config, whole, batch))
        )
    ]


def _ldtat_stages(config: Config) -> list[Stage]:
    def transition_loss(transition: Any, network: Any, batch: Batch) -> Array:
        (fields, memory), inputs = _warmed(config, network, batch)
        _, salient = network.saliency(fields, inputs)
        _, weights, logit = transition(memory, inputs, salient)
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
    own = {"batch": 32} if model in _SINGLE_FRAME else {"burn_in": _BURN_IN_FRAMES}
    return {name: preset | own for name, preset in _PRESETS.items()}


RECIPE = Recipe(
    _presets,
    _window,
    lambda config: (_ldtat_stages if config.model == "ldtat" else _one_stage)(config),
    gaze=GazeOutput(
        networks.MAP_SIZE,
        jax.jit(_output, static_argnums=0),
        lambda config: np.arange(_window(config)) >= config.horizon,
        lambda config: config.batch,
    ),
)

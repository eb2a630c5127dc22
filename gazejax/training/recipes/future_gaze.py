"""Deep Future Gaze and its two ablations. The stages run in turn, as in the authors' code."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from jax import Array

from gazejax.models.future.dfg import output_for, pictures_at_once
from gazejax.models.inputs import unit_range
from gazejax.networks.config import Config
from gazejax.networks.dfg import HORIZONS, SIZE, clip_by_clip
from gazejax.networks.layers import log_maps
from gazejax.training.recipe import (
    FOR_LITTLE_DATA,
    Batch,
    Descend,
    GazeOutput,
    Losses,
    Recipe,
    Stage,
    gaze_loss,
    linearise,
)

_PRESETS: dict[str, dict[str, Any]] = {
    "paper": {"steps": 200_000, "batch": 32, "width": 128, "learning_rate": 2e-4},
    "tiny": {"steps": 1000, "batch": 4, "width": 8, "learning_rate": 3e-3, **FOR_LITTLE_DATA},
}
_L1_WEIGHT = {"paper": 10.0, "tiny": 1000.0}


def _horizon_weights(config: Config) -> np.ndarray:
    weights = np.zeros(HORIZONS, np.float32)
    weights[: len(config.horizon_weights) or HORIZONS] = config.horizon_weights or 1
    return weights


def _stages(config: Config) -> list[Stage]:
    weights, paper, stages = _horizon_weights(config), config.preset == "paper", []

    def gaze_stage(part: str, share: float, source: Callable, maps: Callable) -> Stage:
        """`part` learns `maps(part, x)`, where x is `source(network, picture)` and is frozen."""

        def gradient(module: Any, x: Array, targets: Batch) -> tuple[Array, nnx.State]:
            loss, pull_back = linearise(module, lambda module: gaze_loss(maps(module, x), targets))
            return loss, pull_back(jnp.ones(()))

        def step(network: Any, batch: Batch, descend: Descend) -> Losses:
            x = source(network, unit_range(batch.inputs["picture"][:, 0], config.precision))
            weight = batch.gaze_weight * (weights / weights.mean())
            rows = (x, batch._replace(inputs={}, gaze_weight=weight))
            work = partial(gradient, getattr(network, part))
            loss, gradients = (
                _mean_over(work, rows)
                if part == "predictor" and clip_by_clip(len(x))
                else work(*rows)
            )
            descend(part, gradients)
            return {"loss": loss}

        return Stage(part, share, {part: 0.1 if paper else 1.0}, step)

    # A small generator that draws from nothing needs most of the steps.
    share = 1.0 if paper or config.corrects_prior else 0.35
    if config.model != "saldirect":
        # The paper holds only the first frame to the input, and leaves the future to D. That
        # takes days, so `tiny` is also held to the real future.
        held = np.eye(HORIZONS, dtype=np.float32)[0] if paper else weights
        step = partial(_adversarial_step, config, weights, held / held.sum())
        stages.append(
            Stage(
                "frames",
                1.0,
                {"discriminator": 1.0, "generator": 1.0},
                step,
                "video",
                ("D", "G adversarial", "G L1"),
            )
        )
        stages.append(
            gaze_stage("predictor", share, lambda net, x: net.generator(x).clip, operator.call)
        )
    if config.prior:
        stages.append(
            gaze_stage(
                "prior",
                0.1,
                lambda net, x: net.generator.encoder(x),
                lambda p, x: log_maps(p(x)[..., 0]),
            )
        )
    if config.model != "dfg":
        stages.append(gaze_stage("direct", share, lambda net, x: x, operator.call))
    return stages


def _mean_over(work: Callable, rows: tuple[Array, Batch]) -> Any:
    """The mean of `work` on each row as a batch of its own."""
    singles, first = (jax.tree.map(take, rows) for take in (lambda x: x[:, None], lambda x: x[:1]))
    zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(work, *first))
    total, _ = jax.lax.scan(
        lambda total, one: (jax.tree.map(jnp.add, total, work(*one)), None), zeros, singles
    )
    return jax.tree.map(lambda array: array / len(rows[0]), total)


def _adversarial_step(
    config: Config,
    weights: np.ndarray,
    held: np.ndarray,
    network: Any,
    batch: Batch,
    descend: Descend,
) -> Losses:
    """D learns from one generated batch, and then G learns from the new D on the same batch."""
    real = unit_range(batch.inputs["picture"], config.precision)
    fake, pull_back = linearise(network.generator, lambda generator: generator(real[:, 0]).clip)
    # A horizon of no weight is blank to D, and so teaches G nothing.
    shown = (weights / weights.max())[:, None, None, None].astype(real.dtype)

    def verdict(discriminator: Any, clip: Array, is_real: int) -> Array:
        logits = discriminator(clip * shown)
        return optax.softmax_cross_entropy_with_integer_labels(
            logits, jnp.full(len(clip), is_real)
        ).mean()

    d_loss, d_pull_back = linearise(
        network.discriminator, lambda d: verdict(d, real, 1) + verdict(d, fake, 0)
    )
    descend("discriminator", d_pull_back(jnp.ones(())))

    def g_loss(fake: Array) -> tuple[Array, Losses]:
        l1 = abs(fake - real).mean(axis=(0, 2, 3, 4), dtype=jnp.float32) @ held
        fooling = verdict(nnx.clone(network.discriminator), fake, 1)
        return fooling + _L1_WEIGHT[config.preset] * l1, {"G adversarial": fooling, "G L1": l1}

    cotangent, losses = jax.grad(g_loss, has_aux=True)(fake)
    descend("generator", pull_back(cotangent))
    return {"D": d_loss, **losses}


def _output(config: Config, network: Any, batch: Batch) -> Array:
    return output_for(network, batch.inputs["picture"][:, 0], HORIZONS, config.precision)


RECIPE = Recipe(
    lambda model: _PRESETS,
    lambda config: HORIZONS,
    _stages,
    momentum=0.5,
    gaze=GazeOutput(
        SIZE,
        _output,
        lambda config: _horizon_weights(config) > 0,
        lambda config: pictures_at_once(config, 16),
    ),
)

"""The parts from which a recipe for training is put together."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array

from gazejax.metrics import maps
from gazejax.models.correction import START_PRIOR_DEG, corrected
from gazejax.networks.config import Config
from gazejax.recordings import Recording
from gazejax.vision import filters

FOR_LITTLE_DATA = {"start_prior_deg": START_PRIOR_DEG, "augment": True, "keep": "best"}
"""What the preset `tiny` adds to the published way of training a gaze network."""

_TARGET_SIGMA_XY = (50 / 640, 50 / 480)


class Batch(NamedTuple):
    """Windows of consecutive frames: every array is (batch, window, ...)."""

    inputs: dict[str, Any]
    """These begin `Config.burn_in` frames before the window."""
    gaze_xy: Any
    gaze_weight: Any
    """0 where there is no gaze, and averaging 1 over the batch."""
    fixation: Any
    label: Any
    label_weight: Any
    log_prior: Any = None
    """(batch, cells, cells), for a network that corrects a prior."""
    teacher_maps: Any = None
    """A teacher's maps, at any size and scale. They are all zeros where gaze was recorded."""


Losses = dict[str, Array]
Descend = Callable[[str, nnx.State], None]
"""Takes one optimiser step on the named part of the network, with these gradients."""


class Stage(NamedTuple):
    """A stretch of training in which some parts learn and the others are frozen."""

    name: str
    share: float
    """Of the steps, relative to the other stages."""
    rates: Mapping[str, float]
    """Each learning part's rate, relative to the configured one. "" is the whole network."""
    step: Callable[[Any, Batch, Descend], Losses]
    needs: Literal["video", "gaze", "label"] = "gaze"
    losses: tuple[str, ...] = ("loss",)
    """The names that `step` returns."""


class GazeOutput(NamedTuple):
    """How a gaze network is run on windows, so that it can be scored as it learns."""

    cells: int
    """The side of its maps."""
    output: Callable[[Config, Any, Batch], Array]
    """Gives the network's own log maps for the windows' frames, or for the last ones of each."""
    counted: Callable[[Config], np.ndarray]
    """Says which frames of a window it learns to answer for."""
    windows_at_once: Callable[[Config], int]


class Recipe(NamedTuple):
    """How the networks for one task learn."""

    presets: Callable[[str], Mapping[str, Mapping[str, Any]]]
    """Gives a model's values of `Config` under each preset."""
    window: Callable[[Config], int]
    """Gives how many consecutive frames one example has."""
    stages: Callable[[Config], list[Stage]]
    momentum: float = 0.9
    """Adam's β₁."""
    prepare: Callable[[Sequence[Recording], Config], list[Recording]] = lambda given, _: list(given)
    """Changes the recordings before they are learnt from."""
    classes: Callable[[Sequence[Recording]], tuple[str, ...]] = lambda _: ()
    """Chooses the labels that the network is to tell apart."""
    fit: Callable[..., nnx.Module] | None = None
    """For a model that takes no steps: fits it, given recordings, config, workdir and progress."""
    within_actions: bool = False
    """Whether an example must end where the action that it begins in does."""
    gaze: GazeOutput | None = None
    """For the networks that answer with gaze."""


def part_of(network: nnx.Module, name: str) -> Any:
    """Gives the named submodule of a network, or for the empty name the whole of it."""
    return getattr(network, name) if name else network


def linearise(
    module: Any, function: Callable[[Any], Any]
) -> tuple[Any, Callable[[Any], nnx.State]]:
    """`function(module)`, and the map from its cotangent to the gradient of the weights."""
    graph, weights, *rest = nnx.split(module, nnx.Param, ...)

    def apply(weights: nnx.State) -> tuple[Any, nnx.State]:
        copy = nnx.merge(graph, weights, *rest, copy=True)
        return function(copy), nnx.state(copy, nnx.BatchStat)

    output, pull_back, statistics = jax.vjp(apply, weights, has_aux=True)
    if jax.tree.leaves(statistics):
        nnx.update(module, statistics)
    return output, lambda cotangent: pull_back(cotangent)[0]


def minimise(name: str, loss: Callable[[Any, Any, Batch], Array]) -> Callable[..., Losses]:
    """The usual step, on `loss(part, network, batch)`. The network's other parts are frozen."""

    def step(network: nnx.Module, batch: Batch, descend: Descend) -> Losses:
        value, pull_back = linearise(
            part_of(network, name), lambda part: loss(part, network, batch)
        )
        descend(name, pull_back(jnp.ones(())))
        return {"loss": value}

    return step


def gaze_loss(output: Array, batch: Batch) -> Array:
    """Gives the KL divergence of the maps for the windows' last frames from their targets.

    A target is a Gaussian around recorded gaze, as wide as DFG's, or else the teacher's map.
    """
    last = slice(-output.shape[1], None)
    log_maps = corrected(output, None if batch.log_prior is None else batch.log_prior[:, None])
    target = maps.gaussian(batch.gaze_xy[:, last], jnp.array(_TARGET_SIGMA_XY), output.shape[-1])
    if batch.teacher_maps is not None:
        taught = filters.pool(batch.teacher_maps[:, last].astype(jnp.float32), output.shape[-1])
        total = taught.sum(axis=(-2, -1), keepdims=True)
        target = jnp.where(total > 0, taught / jnp.maximum(total, 1e-30), target)
    weight = batch.gaze_weight[:, last]
    return (weight * (target * (jnp.log(target + 1e-30) - log_maps)).sum(axis=(-2, -1))).mean()

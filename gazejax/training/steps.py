"""One stage's training step as a pure function, data-parallel over every device of the run."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import optax
from flax import nnx
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from gazejax.errors import InputError
from gazejax.models import registry
from gazejax.networks.config import Config
from gazejax.networks.weights import Weights, set_weights, weights_of
from gazejax.training.recipe import Batch, Losses, Stage, part_of
from gazejax.training.recipes import recipe_of

_AXIS = "batch"
Moments = dict[str, optax.OptState]
Step = Callable[[Weights, Moments, Batch], tuple[Weights, Moments, Losses]]


def device_mesh(batch: int) -> Mesh:
    """Lines up all devices of all hosts, which must be able to share a batch evenly."""
    if batch % jax.device_count():
        raise InputError(
            f"a batch of {batch} cannot be shared by {jax.device_count()} devices; set --batch"
        )
    return Mesh(np.array(jax.devices()), _AXIS)


def on_every_device(tree: Any, mesh: Mesh) -> Any:
    """Puts a copy of some arrays on each device."""
    return jax.make_array_from_process_local_data(NamedSharding(mesh, PartitionSpec()), tree)


def shared_out(batch: Batch, mesh: Mesh) -> Batch:
    """The global batch, from this host's rows of it."""
    return jax.make_array_from_process_local_data(NamedSharding(mesh, PartitionSpec(_AXIS)), batch)


def first_moments(network: nnx.Module, stage: Stage, config: Config) -> Moments:
    """Gives the optimiser's state before a stage's first step."""

    def initial(name: str) -> optax.OptState:
        weights = jax.tree.leaves(nnx.state(part_of(network, name), nnx.Param))
        shapes = jax.eval_shape(_optimiser(stage, name, config).init, weights)
        return jax.tree.map(lambda like: np.zeros(like.shape, like.dtype), shapes)

    return {name or "all": initial(name) for name in stage.rates}


@functools.lru_cache(maxsize=16)
def step_of(config: Config, stage_index: int, mesh: Mesh) -> Step:
    """Gives the step of one stage of a model's recipe. Runs that are alike share it."""
    network = nnx.eval_shape(lambda: registry.design_of(config.model).network(config, nnx.Rngs(0)))
    return compile_step(network, recipe_of(config.model).stages(config)[stage_index], config, mesh)


def compile_step(network: nnx.Module, stage: Stage, config: Config, mesh: Mesh) -> Step:
    """Makes a stage's step, which overwrites the weights and moments that it is given."""
    graph, shapes = nnx.split(network)
    shapes = jax.eval_shape(lambda: shapes)

    def step(weights: Weights, moments: Moments, batch: Batch) -> tuple[Weights, Moments, Losses]:
        live, moments = nnx.merge(graph, shapes, copy=True), dict(moments)
        set_weights(live, weights)
        live.eval()
        for name in stage.rates:  # Batch statistics are over all devices, as if there were one.
            part_of(live, name).train(axis_name=_AXIS)

        def descend(name: str, gradients: nnx.State) -> None:
            part, key = part_of(live, name), name or "all"
            values, structure = jax.tree.flatten(nnx.state(part, nnx.Param))
            mean = jax.tree.leaves(gradients)
            if mesh.size > 1:  # On one device this would only copy them.
                mean = jax.lax.pmean(mean, _AXIS)
            updates, moments[key] = _optimiser(stage, name, config).update(mean, moments[key])
            nnx.update(part, jax.tree.unflatten(structure, optax.apply_updates(values, updates)))  # type: ignore[arg-type]

        losses = stage.step(live, batch, descend)
        return weights_of(live), moments, jax.lax.pmean(losses, _AXIS)

    whole, rows = PartitionSpec(), PartitionSpec(_AXIS)
    sharded = jax.shard_map(
        step, mesh=mesh, in_specs=(whole, whole, rows), out_specs=whole, check_vma=False
    )
    return jax.jit(sharded, donate_argnums=(0, 1))


def _optimiser(stage: Stage, part: str, config: Config) -> optax.GradientTransformation:
    return optax.adam(config.learning_rate * stage.rates[part], b1=recipe_of(config.model).momentum)

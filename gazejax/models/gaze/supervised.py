"""The supervised gaze baselines behind the common interface."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp

from gazejax.metrics.maps import peak_xy
from gazejax.models.base import Frames, Gaze, Observer, Setting
from gazejax.training.inputs import at_precision
from gazejax.training.recipe import recipe_of
from gazejax.training.storage import Trained
from gazejax.video import Reduction

State = tuple[Any, Any, Any]
"""That of the inputs, that of the network, and the maps of frames that are yet to come."""


@dataclass(frozen=True)
class Supervised:
    """A `salicon` trained for a horizon answers for each frame from that many frames before.

    Until there is such a frame, its answer from the first one stands.
    """

    trained: Trained

    has_density = True

    @cached_property
    def _inputs(self) -> Observer:
        return recipe_of(self.trained.config.model).inputs(self.trained.config)

    @property
    def reduction(self) -> Reduction | None:
        return self._inputs.reduction

    def init(self, setting: Setting) -> State:
        return self._inputs.init(setting), self.trained.network.initial(1), None

    def run(self, state: State, frames: Frames) -> tuple[State, Gaze]:
        (seeing, carry, waiting), (config, network) = state, self.trained
        seeing, inputs = self._inputs.run(seeing, frames)
        carry, waiting, gaze = _run(
            network, carry, waiting, inputs, config.precision, config.horizon
        )
        return (seeing, carry, waiting), gaze


@jax.jit(static_argnums=(4, 5))
def _run(
    network: Any, carry: Any, waiting: Any, inputs: dict, precision: str, horizon: int
) -> tuple[Any, Any, Gaze]:
    carry, [log_maps] = network(
        carry, at_precision({k: v[None] for k, v in inputs.items()}, precision)
    )
    if horizon:
        waiting = log_maps[:1].repeat(horizon, axis=0) if waiting is None else waiting
        log_maps, waiting = jnp.split(jnp.concatenate([waiting, log_maps]), [len(log_maps)])
    return carry, waiting, Gaze(peak_xy(log_maps), jnp.exp(log_maps))

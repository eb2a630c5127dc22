"""The supervised gaze baselines: how each is built and fed, and how it is run on video."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx

from gazejax.metrics.maps import peak_xy
from gazejax.models.base import Frames, Gaze, Observer, VideoContext
from gazejax.models.gaze.hands import HandCues
from gazejax.models.inputs import Encodings, at_precision
from gazejax.models.trained import Design, TrainedModel
from gazejax.networks import encoders
from gazejax.networks import gaze as networks
from gazejax.networks.config import Config
from gazejax.video import Reduction

_CELLS = {"paper": 14, "tiny": 8}
"""The side of the encoder's feature map under each preset."""


class State(NamedTuple):
    """What a supervised model carries from one chunk to the next."""

    inputs: Any
    network: Any
    waiting_maps: Any
    """Answers that are already made for frames that are yet to come."""


class Supervised(TrainedModel):
    """Runs a trained gaze network. Gaze is the peak of each map.

    A `salicon` that was trained for a horizon answers for each frame from that many frames before.
    Until there is such a frame, its answer from the first one stands.
    """

    has_density = True

    @cached_property
    def _inputs(self) -> Observer:
        return DESIGNS[self.trained.config.model].inputs(self.trained.config)

    @property
    def reduction(self) -> Reduction | None:
        """The form in which it takes frames."""
        return self._inputs.reduction

    def init(self, context: VideoContext) -> State:
        """Gives the state before the first frame."""
        return State(self._inputs.init(context), self.trained.network.initial(1), None)

    def run(self, state: State, frames: Frames) -> tuple[State, Gaze]:
        """Gives the next state, and the gaze in a chunk's frames."""
        config, network = self.trained.config, self.trained.network
        seeing, inputs = self._inputs.run(state.inputs, frames)
        carry, waiting, gaze = _run(
            network, state.network, state.waiting_maps, inputs, config.precision, config.horizon
        )
        return State(seeing, carry, waiting), gaze


def _on_encodings(
    network: Callable[..., nnx.Module], *takes: str, coarse: bool = False, flow: bool = False
) -> Design:
    def build(config: Config, rngs: nnx.Rngs) -> nnx.Module:
        return network(config.width, rngs, encoders.named(config.features).map_channels)

    def inputs(config: Config) -> Observer:
        side_px = _CELLS[config.preset] * encoders.named(config.features).cell_px
        return Encodings(side_px, coarse, flow, config.features)

    return Design(Supervised, build, inputs, ("features", *takes))


DESIGNS = {
    "salicon": _on_encodings(networks.Salicon, "horizon", coarse=True),
    "cnn-lstm": _on_encodings(networks.CnnLstm),
    "two-stream": _on_encodings(networks.TwoStream, flow=True),
    "two-stream-lstm": _on_encodings(networks.TwoStreamLstm, flow=True),
    "ldtat": _on_encodings(networks.Ldtat, flow=True),
    "yin": Design(Supervised, lambda c, rngs: networks.Yin(c.width, rngs), lambda _: HandCues()),
}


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

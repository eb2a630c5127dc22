"""The supervised gaze baselines: how each is built and fed, and how it is run on video."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array

from gazejax.models.base import Frames, Gaze, Observer, VideoContext
from gazejax.models.correction import Sight, answer, sight_of
from gazejax.models.gaze.hands import HandCues
from gazejax.models.inputs import Encodings, at_precision, at_stride
from gazejax.models.trained import Design, TrainedModel
from gazejax.networks import encoders
from gazejax.networks import gaze as networks
from gazejax.networks.config import Config
from gazejax.video import Reduction

_CELLS = {"paper": 14, "tiny": 8}
"""The side of the encoder's feature map under each preset."""
_MOST_REPEATS = 32
"""How often a frame of a very slow video is fed at most. No memory here reaches further back."""


class State(NamedTuple):
    """What a supervised model carries from one chunk to the next."""

    sight: Sight
    stride: float
    """How many of the video's frames make one of the network's."""
    frames_seen: int
    inputs: Any
    network: Any
    waiting_maps: Any
    """Answers that are already made for frames that are yet to come."""


class Supervised(TrainedModel):
    """Runs a trained gaze network.

    It answers on every frame, but its memory advances at the frame rate that it was trained on.
    A `salicon` that was trained for a horizon answers for each frame from that long before. Until
    there is such a frame, its answer from the first one stands.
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
        config, network = self.trained.config, self.trained.network
        sight = sight_of(context.camera, networks.MAP_SIZE, config.start_prior_deg)
        stride = config.frames_per_step(context.fps)
        return State(sight, stride, 0, self._inputs.init(context), network.initial(1), None)

    def run(self, state: State, frames: Frames) -> tuple[State, Gaze]:
        """Gives the next state, and the gaze in a chunk's frames."""
        config = self.trained.config
        seeing, inputs = self._inputs.run(state.inputs, frames)
        repeats = None
        if state.stride != 1 and state.network is not None:
            numbers = state.frames_seen + np.arange(-1, len(frames.pixels))
            steps_due = np.diff(np.floor(numbers / state.stride + 1e-6))
            repeats = np.minimum(steps_due, _MOST_REPEATS).astype(np.int32)
        horizon = round(config.horizon * state.stride)
        carry, waiting, gaze = _run(
            self.trained.network,
            self.trained.trust,
            state._replace(inputs=inputs),
            repeats,
            config.precision,
            horizon,
        )
        seen = state.frames_seen + frames.length
        return State(state.sight, state.stride, seen, seeing, carry, waiting), gaze


def fed(inputs: dict[str, Any], log_prior: Any, precision: str) -> dict[str, Array]:
    """Readies inputs (batch, time, ...) and any prior (batch, 32, 32) for a gaze network."""
    prior = {} if log_prior is None else {"prior": log_prior[:, None]}
    return at_precision(inputs | prior, precision)


def _on_encodings(
    network: Callable[..., nnx.Module], *takes: str, coarse: bool = False, flow: bool = False
) -> Design:
    def build(config: Config, rngs: nnx.Rngs) -> nnx.Module:
        channels = encoders.named(config.features).map_channels
        return network(config.width, rngs, channels, flat=config.corrects_prior)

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
    "yin": Design(
        Supervised,
        lambda config, rngs: networks.Yin(config.width, rngs, flat=config.corrects_prior),
        lambda _: HandCues(),
    ),
}


@jax.jit(static_argnums=(4, 5))
def _run(
    network: Any, trust: float, state: State, repeats: Array | None, precision: str, horizon: int
) -> tuple[Any, Any, Gaze]:
    """Takes a state that holds the chunk's inputs, and how often each frame advances the memory."""
    log_prior = None if state.sight.log_prior is None else state.sight.log_prior[None]

    def see(carry: Any, inputs: dict[str, Array]) -> tuple[Any, Array]:
        batch = {name: rows[None] for name, rows in at_stride(inputs, state.stride).items()}
        after, [output] = network(carry, fed(batch, log_prior, precision))
        return jax.tree.map(lambda new, old: new.astype(old.dtype), after, carry), output

    def see_one(carry: Any, frame: tuple[dict[str, Array], Array]) -> tuple[Any, Array]:
        inputs, times = jax.tree.map(lambda row: row[None], frame[0]), frame[1]
        blank = jnp.zeros((1, networks.MAP_SIZE, networks.MAP_SIZE))
        after, [output] = jax.lax.fori_loop(
            0, jnp.maximum(times, 1), lambda _, last: see(last[0], inputs), (carry, blank)
        )
        return jax.tree.map(lambda new, old: jnp.where(times > 0, new, old), after, carry), output

    if repeats is None:
        carry, output = see(state.network, state.inputs)
    else:
        carry, output = jax.lax.scan(see_one, state.network, (state.inputs, repeats))
    waiting = state.waiting_maps
    if horizon:
        waiting = output[:1].repeat(horizon, axis=0) if waiting is None else waiting
        output, waiting = jnp.split(jnp.concatenate([waiting, output]), [len(output)])
    return carry, waiting, Gaze(*answer(output, state.sight, trust))

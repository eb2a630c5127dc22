"""Deep Future Gaze and its two ablations, which anticipate from one picture alone."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from gazejax.metrics.maps import peak_xy
from gazejax.models.base import Frames, VideoContext
from gazejax.models.blocks import in_blocks
from gazejax.models.future.base import HORIZONS, Future
from gazejax.models.inputs import RawPictures, unit_range
from gazejax.models.trained import Design, TrainedModel
from gazejax.networks.config import Config
from gazejax.networks.dfg import SIZE, Blueprint, FutureGaze

_PICTURES_AT_ONCE = 4
"""A whole chunk at once would take gigabytes at the published size."""


class Imagined(NamedTuple):
    """What the network makes of some pictures, with a row for each."""

    pictures: np.ndarray
    """The inputs: uint8 (pictures, 64, 64, 3)."""
    maps: np.ndarray
    """Anticipated gaze: (pictures, 32, 64, 64)."""
    clips: np.ndarray | None
    """The generated frames, uint8 (pictures, 32, 64, 64, 3), if the model generates any."""
    masks: np.ndarray | None
    """How much of each generated pixel is foreground: (pictures, 32, 64, 64)."""


class DeepFutureGaze(TrainedModel):
    """A trained `dfg`, `saldirect` or `salfusion`. Gaze is the peak of each map."""

    reduction = RawPictures(SIZE).reduction

    def init(self, context: VideoContext) -> None:
        """There is no state, because each picture stands alone."""

    def run(self, state: None, frames: Frames) -> tuple[None, np.ndarray]:
        """Hands the pictures on to `look_ahead`."""
        return None, frames.pixels

    def look_ahead(self, seen: np.ndarray, horizons: int = HORIZONS) -> Future:
        """Anticipates gaze from each of some uint8 pictures (pictures, 64, 64, 3)."""
        network, precision = self.trained.network, self.trained.config.precision
        at_once = 1 if len(seen) == 1 else _PICTURES_AT_ONCE
        return in_blocks(lambda some: _gaze(network, some, horizons, precision), seen, at_once)

    def imagine(self, pictures: np.ndarray) -> Imagined:
        """Shows what the network expects to follow a few pictures."""
        network, precision = self.trained.network, self.trained.config.precision
        return Imagined(pictures, *jax.device_get(_imagine(network, pictures, precision)))


def _network(config: Config, rngs: nnx.Rngs) -> FutureGaze:
    blueprint = Blueprint(config.width, 0.01 if config.preset == "paper" else None, rngs)
    return FutureGaze(blueprint, config.model != "saldirect", config.model != "dfg", config.prior)


_DESIGN = Design(
    DeepFutureGaze, _network, lambda _: RawPictures(SIZE), ("horizon_weights", "prior")
)
DESIGNS = {
    "dfg": _DESIGN,
    "salfusion": _DESIGN,
    "saldirect": _DESIGN._replace(takes=("horizon_weights",)),
}


@jax.jit(static_argnums=(2, 3))
def _gaze(network: FutureGaze, pictures: jax.Array, horizons: int, precision: str) -> Future:
    log_maps = network(unit_range(pictures, precision), horizons)
    return Future(peak_xy(log_maps), jnp.exp(log_maps))


@jax.jit(static_argnums=2)
def _imagine(network: FutureGaze, pictures: jax.Array, precision: str) -> tuple[Any, ...]:
    pictures = unit_range(pictures, precision)
    if not network.generator:
        return jnp.exp(network(pictures)), None, None
    clips, masks, _ = network.generator(pictures)
    as_bytes = jnp.round((clips.astype(jnp.float32) + 1) * 127.5).astype(jnp.uint8)
    return jnp.exp(network(pictures)), as_bytes, masks.astype(jnp.float32)

"""Deep Future Gaze and its two ablations, which anticipate from one picture alone."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from gazejax.camera import Camera
from gazejax.models.base import Frames, VideoContext
from gazejax.models.blocks import block_length, in_blocks
from gazejax.models.correction import answer, sight_of
from gazejax.models.future.base import HORIZONS, Future
from gazejax.models.inputs import RawPictures, unit_range
from gazejax.models.trained import Design, TrainedModel
from gazejax.networks.config import Config
from gazejax.networks.dfg import SIZE, Blueprint, FutureGaze

_BYTES_PER_CHANNEL = 2e6
"""The memory that one picture's activations need, for each channel of the network's width."""


class Seen(NamedTuple):
    """What DFG looks ahead from, with a row for each frame of one video."""

    pictures: np.ndarray
    """uint8 (frames, 64, 64, 3)."""
    cameras: np.ndarray
    """The video's `Camera`."""
    fps: np.ndarray
    """The video's frame rate."""

    @classmethod
    def of(cls, pictures: np.ndarray, camera: Camera, fps: float) -> "Seen":
        """Describes some pictures from one video."""
        return cls(pictures, np.full(len(pictures), camera, object), np.full(len(pictures), fps))


class Imagined(NamedTuple):
    """What the network makes of some pictures, with a row for each."""

    pictures: np.ndarray
    """The inputs: uint8 (pictures, 64, 64, 3)."""
    xy: np.ndarray
    """Anticipated gaze, in fractions of the frame: (pictures, 32, 2)."""
    maps: np.ndarray
    """The maps that those points were read from: (pictures, 32, 64, 64)."""
    clips: np.ndarray | None
    """The generated frames, uint8 (pictures, 32, 64, 64, 3), if the model generates any."""
    masks: np.ndarray | None
    """How much of each generated pixel is foreground: (pictures, 32, 64, 64)."""


class DeepFutureGaze(TrainedModel):
    """A trained `dfg`, `saldirect` or `salfusion`.

    The network's 32 frames pass at the rate that it was trained on. Each horizon of a video takes
    the one that is nearest in time, or the last if the network does not look that far.
    """

    reduction = RawPictures(SIZE).reduction

    def init(self, context: VideoContext) -> VideoContext:
        """Keeps only what is known of the video, because each picture stands alone."""
        return context

    def run(self, state: VideoContext, frames: Frames) -> tuple[VideoContext, Seen]:
        """Hands the pictures on to `look_ahead`."""
        return state, Seen.of(frames.pixels, state.camera, state.fps)

    def look_ahead(self, seen: Seen, horizons: int = HORIZONS) -> Future:
        """Anticipates gaze at the first so many horizons, from each of some frames."""
        config = self.trained.config
        stride = config.frames_per_step(seen.fps[0])
        nearest = np.minimum(np.round(np.arange(horizons) / stride), HORIZONS - 1).astype(int)
        xy, maps = self._answers(seen.pictures, seen.cameras[0], 1 if horizons == 1 else HORIZONS)
        taken = slice(horizons) if stride == 1 else nearest
        return Future(xy[:, taken], maps[:, taken])

    def imagine(self, pictures: np.ndarray, camera: Camera) -> Imagined:
        """Shows what the network expects to follow a few pictures, at its own frame rate."""
        generated = self.generate(pictures) if self.trained.network.generator else (None, None)
        return Imagined(pictures, *self._answers(pictures, camera, HORIZONS), *generated)

    def generate(self, pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Gives the `clips` and `masks` of `Imagined` alone."""
        generator, precision = self.trained.network.generator, self.trained.config.precision
        return self._in_blocks(lambda some: _generate(generator, some, precision), pictures)

    def _answers(self, pictures: np.ndarray, camera: Camera, horizons: int) -> tuple[Any, Any]:
        config, network, trust = self.trained.config, self.trained.network, self.trained.trust
        sight = sight_of(camera, SIZE, config.start_prior_deg)

        def work(some: np.ndarray) -> tuple[Any, Any]:
            if not trust:
                return answer(np.zeros((len(some), horizons, SIZE, SIZE), "f4"), sight, trust)
            return answer(output_for(network, some, horizons, config.precision), sight, trust)

        return self._in_blocks(work, pictures)

    def _in_blocks(self, work: Any, pictures: np.ndarray) -> Any:
        return in_blocks(work, pictures, pictures_at_once(self.trained.config, len(pictures)))


def pictures_at_once(config: Config, pictures: int) -> int:
    """Chooses how many of so many pictures the network takes in one call."""
    return block_length(pictures, _BYTES_PER_CHANNEL * config.width)


def _network(config: Config, rngs: nnx.Rngs) -> FutureGaze:
    deviation = 0.01 if config.preset == "paper" else None
    blueprint = Blueprint(config.width, deviation, rngs, config.corrects_prior)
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
def output_for(network: FutureGaze, pictures: Any, horizons: int, precision: str) -> jax.Array:
    """Gives the network's own log maps (pictures, horizons, 64, 64) for uint8 pictures."""
    return network(unit_range(pictures, precision), horizons)


@jax.jit(static_argnums=2)
def _generate(generator: Any, pictures: jax.Array, precision: str) -> tuple[jax.Array, jax.Array]:
    clips, masks, _ = generator(unit_range(pictures, precision))
    as_bytes = jnp.round((clips.astype(jnp.float32) + 1) * 127.5).astype(jnp.uint8)
    return as_bytes, masks.astype(jnp.float32)

"""C3D, which names the action in a clip of 16 frames, and whose features also serve `segment`."""

from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax.errors import InputError
from gazejax.files import PathLike
from gazejax.models.base import Frames, VideoContext
from gazejax.models.blocks import block_length, in_blocks
from gazejax.models.inputs import RawPictures, unit_range
from gazejax.models.trained import Design, TrainedModel
from gazejax.networks.c3d import C3D, CLIP_FRAMES
from gazejax.networks.config import Config
from gazejax.video import Reduction

_BYTES_PER_ACTIVATION = 12
"""What a clip needs for each value of the first layer's output: about three float32 copies."""


class _OnPictures(TrainedModel):
    @property
    def reduction(self) -> Reduction:
        """The form in which it takes frames."""
        return _pictures(self.trained.config).reduction

    def init(self, context: VideoContext) -> None:
        """There is nothing to remember before the first frame."""

    def _clips_at_once(self, clips: int) -> int:
        values = CLIP_FRAMES * self.reduction.width**2 * self.trained.config.width
        return block_length(clips, values * _BYTES_PER_ACTIVATION)


class Recogniser(_OnPictures):
    """Names the actions in clips that its caller cuts from the pictures that `run` hands on."""

    clip_frames = CLIP_FRAMES

    @property
    def classes(self) -> tuple[str, ...]:
        """The names that it knows."""
        return self.trained.config.classes

    @property
    def gaze_source(self) -> str:
        """Whose gaze it must be shown: `none`, `recorded`, or a gaze model's."""
        return self.trained.config.gaze

    def run(self, state: None, frames: Frames) -> tuple[None, np.ndarray]:
        """Hands the pictures on."""
        return None, frames.pixels

    def probabilities(self, clips: np.ndarray, gaze_xy: np.ndarray) -> np.ndarray:
        """Gives (clips, classes) for uint8 clips and their gaze, which is NaN where absent."""
        network, precision = self.trained.network, self.trained.config.precision
        return in_blocks(
            lambda rows: _probabilities(network, clips[rows], gaze_xy[rows], precision),
            np.arange(len(clips)),
            self._clips_at_once(len(clips)),
        )


class ClipFeatures(_OnPictures):
    """Describes each frame by a trained C3D's features of the 16 frames that end with it."""

    @classmethod
    def load(cls, checkpoint: PathLike) -> Self:
        """Loads a C3D that needs no gaze."""
        trained = DESIGN.load("c3d", checkpoint).trained
        if trained.config.gaze != "none":
            raise InputError(f"{checkpoint}: features need a c3d that was trained with --gaze none")
        return cls(trained)

    def run(self, earlier: np.ndarray | None, frames: Frames) -> tuple[np.ndarray, dict[str, Any]]:
        """Gives the last pictures, which the next chunk needs, and a vector for each frame."""
        earlier = frames.pixels[:1].repeat(CLIP_FRAMES - 1, axis=0) if earlier is None else earlier
        pictures = np.concatenate([earlier, frames.pixels[: frames.length]])
        windows = np.arange(frames.length)[:, None] + np.arange(CLIP_FRAMES)
        features = in_blocks(
            lambda rows: _features(self.trained.network, pictures[rows]),
            windows,
            self._clips_at_once(len(windows)),
        )
        return pictures[frames.length :], {"features": features}


def _pictures(config: Config) -> RawPictures:
    return RawPictures(112 if config.preset == "paper" else 32)


DESIGN = Design(
    Recogniser,
    lambda config, rngs: C3D(config.width, len(config.classes), config.gaze != "none", rngs),
    _pictures,
    takes=("gaze",),
)


@jax.jit(static_argnums=3)
def _probabilities(network: C3D, clips: Array, gaze_xy: Array, precision: str) -> Array:
    return jax.nn.softmax(network(unit_range(clips, precision), gaze_xy))


@jax.jit
def _features(network: C3D, clips: Array) -> Array:
    return network.features(unit_range(clips), jnp.zeros((*clips.shape[:2], 2))).astype(jnp.float16)

"""The models of `gazejax.saliency` behind the common interface. Gaze is the map's peak."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax import saliency
from gazejax.camera import Camera
from gazejax.metrics.maps import gaussian, peak_xy
from gazejax.models.base import Frames, Gaze, VideoContext
from gazejax.saliency import obdl
from gazejax.saliency.shared import resize
from gazejax.video import Reduction
from gazejax.video.block_bits import BLOCK_PX, BlockCoder
from gazejax.vision import filters


@dataclass(frozen=True)
class Saliency:
    """Predicts gaze as the peak of a training-free saliency map."""

    module: ModuleType

    has_density = True

    @classmethod
    def named(cls, name: str) -> "Saliency":
        """Wraps the module of a model's name."""
        return cls(getattr(saliency, name.replace("-", "_")))

    @property
    def reduction(self) -> Reduction:
        """The size at which the method takes RGB frames."""
        return Reduction(self.module.SIZE[0], self.module.SIZE[1], "rgb24")

    def init(self, context: VideoContext) -> None:
        """Has no state yet, because that is made from the first picture."""

    def reframed(self, state: Any, camera: Camera) -> Any:
        """Asks to see only the view. Saliency does not depend on the lens."""
        return state

    def run(self, state: Any, frames: Frames) -> tuple[Any, Gaze]:
        """Gives the map and its peak for each frame of a chunk."""
        if state is None:  # The scene counts as still before its first frame.
            state = frames.pixels[:1].repeat(getattr(self.module, "FRAMES", 1), axis=0)
        return _run(self.module, state, frames.pixels)


@dataclass(frozen=True)
class CodingCost:
    """Predicts gaze as the place that H.264 finds costliest, by `gazejax.saliency.obdl`."""

    has_density = True
    reduction = Reduction(BLOCK_PX * obdl.BLOCKS[0], BLOCK_PX * obdl.BLOCKS[1], "rgb24")

    def init(self, context: VideoContext) -> tuple[BlockCoder, obdl.State]:
        """Opens a coder for this video."""
        return BlockCoder(self.reduction.height, self.reduction.width), obdl.init()

    def reframed(self, state: Any, camera: Camera) -> Any:
        """Asks to see only the view. Saliency does not depend on the lens."""
        return state

    def run(self, state: tuple[BlockCoder, obdl.State], frames: Frames) -> tuple[Any, Gaze]:
        """Codes the frames of a chunk, and gives the map and its peak for each."""
        coder, field = state
        bits = np.zeros((len(frames.pixels), *obdl.BLOCKS), np.float32)
        bits[: frames.length] = [coder.bits(picture) for picture in frames.pixels[: frames.length]]
        field, gaze = _run_field(field, bits, frames.interval_s)
        return (coder, field), gaze


@jax.jit(static_argnums=0)
def _run(module: ModuleType, clip: Array, pictures: Array) -> tuple[Array, Gaze]:
    def step(clip: Array, picture: Array) -> tuple[Array, Gaze]:
        clip = jnp.concatenate([clip[1:], picture[None]])
        planes = jnp.moveaxis(clip, -1, 1) / 255
        return clip, _at_peak(module.saliency(planes if hasattr(module, "FRAMES") else planes[0]))

    return jax.lax.scan(step, clip, pictures)


@jax.jit
def _run_field(field: obdl.State, bits: Array, intervals_s: Array) -> tuple[obdl.State, Gaze]:
    def step(field: obdl.State, frame: tuple[Array, Array]) -> tuple[obdl.State, Gaze]:
        field, blocks = obdl.step(field, *frame)
        # Blocks are 3° wide, so the peak is sought between them too.
        return field, _at_peak(filters.blur(blocks, 0.5, (3 * len(blocks), 3 * blocks.shape[1])))

    return jax.lax.scan(step, field, (bits, intervals_s))


def _at_peak(values: Array) -> Gaze:
    # Where nothing stands out the answer is the centre, and not the first corner.
    centre = gaussian(jnp.full(2, 0.5), jnp.ones(2), 64)
    density = jnp.maximum(values, 0) + 0.01 * resize(centre, (len(values), values.shape[1]))
    return Gaze(peak_xy(density), density / density.sum())

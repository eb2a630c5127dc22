"""What networks are fed. The same observers fill the training cache and serve prediction."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax.models.base import Frames, VideoContext
from gazejax.networks.encoders import DEFAULT_ENCODER, ENCODERS
from gazejax.video import Reduction
from gazejax.vision import filters, motion


@dataclass(frozen=True)
class RawPictures:
    """Feeds a network the frames themselves, squashed to square RGB pictures."""

    size: int

    @property
    def reduction(self) -> Reduction:
        """The form in which the network takes frames."""
        return Reduction(self.size, self.size, "rgb24")

    def init(self, context: VideoContext) -> None:
        """There is nothing to remember between chunks."""

    def run(self, state: None, frames: Frames) -> tuple[None, dict[str, Any]]:
        """Gives a chunk's pictures, under the name "picture"."""
        return None, {"picture": frames.pixels}


def unit_range(pictures: Any, precision: str = "float32") -> Array:
    """Scales uint8 pictures to run from -1 to 1, as the networks take them."""
    return (jnp.asarray(pictures, jnp.float32) / 127.5 - 1).astype(precision)


def at_precision(inputs: dict[str, Any], precision: str) -> dict[str, Array]:
    """Converts a network's inputs to the type in which it computes."""
    return {name: jnp.asarray(rows, precision) for name, rows in inputs.items()}


def at_stride(inputs: dict[str, Any], frames_per_step: Any) -> dict[str, Any]:
    """Stretches the flow between two frames of a video to that between two of a network's."""
    return inputs | ({"flow": inputs["flow"] * frames_per_step} if "flow" in inputs else {})


@dataclass(frozen=True)
class Encodings:
    """An encoder's feature map; perhaps also at half the size, and perhaps optical flow."""

    size: int
    coarse: bool = False
    flow: bool = False
    encoder: str = DEFAULT_ENCODER

    @property
    def reduction(self) -> Reduction:
        """The form in which the encoder takes frames."""
        return Reduction(self.size, self.size, "rgb24")

    def init(self, context: VideoContext) -> np.ndarray:
        """Starts with no previous picture to measure flow from."""
        return motion.NO_PICTURE

    def run(self, previous: Any, frames: Frames) -> tuple[Any, dict[str, Any]]:
        """Gives the last picture, and the feature maps and any flow of a chunk's frames."""

        def encoded(pictures: Any) -> Array:
            return ENCODERS[self.encoder].feature_maps(pictures).astype(jnp.float16)

        inputs = {"appearance": encoded(frames.pixels)}
        if self.coarse:
            inputs["coarse"] = encoded(_pooled(frames.pixels, self.size // 2))
        if self.flow:
            previous, inputs["flow"] = _flow_fields(previous, frames.pixels)
        return previous, inputs


@jax.jit(static_argnums=1)
def _pooled(pictures: Array, size: int) -> Array:
    return jnp.moveaxis(
        filters.pool(jnp.moveaxis(pictures, -1, 1).astype(jnp.float32), size), 1, -1
    )


@jax.jit
def _flow_fields(previous: Array, pictures: Array) -> tuple[Array, Array]:
    """Flow in pixels of a 64 × 64 picture, on the grid of the gaze maps."""
    previous, fields = motion.flow_through(previous, _pooled(pictures, 64).mean(axis=-1) / 255)
    return previous, jnp.moveaxis(filters.pool(64 * fields, 32), 1, -1).astype(jnp.float16)

"""Any module of `gazejax.saliency` behind the common interface. Gaze is the map's peak."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from gazejax import saliency
from gazejax.camera import Camera
from gazejax.metrics.maps import gaussian, peak_xy
from gazejax.models.base import Frames, Gaze, VideoContext
from gazejax.saliency.shared import resize
from gazejax.video import Reduction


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
        return _run(
            self.module,
            state or _before(self.module, frames.pixels[0]),
            frames.pixels,
            frames.interval_s,
        )


@jax.jit(static_argnums=0)
def _before(module: ModuleType, first: Array) -> tuple[Array, Array]:
    """The scene counts as still before its first frame."""
    clip = jnp.repeat(_planes(first)[None], getattr(module, "FRAMES", 1), axis=0)
    return clip, jnp.zeros_like(jax.eval_shape(lambda: _saliency(module, clip)))


@jax.jit(static_argnums=0)
def _run(module: ModuleType, state: Any, pictures: Array, intervals_s: Array) -> tuple[Any, Gaze]:
    def step(state: Any, frame: tuple[Array, Array]) -> tuple[Any, Gaze]:
        (clip, smoothed), (picture, interval_s) = state, frame
        clip = jnp.concatenate([clip[1:], _planes(picture)[None]])
        kept = jnp.exp(-interval_s / module.SMOOTHING_S) if hasattr(module, "SMOOTHING_S") else 0
        smoothed = kept * smoothed + (1 - kept) * jnp.maximum(_saliency(module, clip), 0)
        # Where nothing stands out the answer is the centre, and not the first corner.
        centre = gaussian(jnp.full(2, 0.5), jnp.ones(2), 64)
        density = smoothed + 0.01 * resize(centre, smoothed.shape)
        return (clip, smoothed), Gaze(peak_xy(density), density / density.sum())

    return jax.lax.scan(step, state, (pictures, intervals_s))


def _saliency(module: ModuleType, clip: Array) -> Array:
    return module.saliency(clip if hasattr(module, "FRAMES") else clip[0])


def _planes(picture: Array) -> Array:
    return jnp.moveaxis(picture, -1, 0) / 255

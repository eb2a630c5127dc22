"""The egocentric cues of `yin`: head motion, and the hands' place, motion and arrangement."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax.errors import InputError
from gazejax.models.base import Frames, VideoContext
from gazejax.surprise import REDUCTION
from gazejax.video import Reduction, Video
from gazejax.video.sources import hand_masks
from gazejax.vision import colour, filters, motion

_MASKS = Reduction(64, 64, "rgb24")


@jax.jit
def _cues(
    previous: Array, pixels: Array, intervals_s: Array, masks: Array | None
) -> tuple[Array, Array]:
    previous, fields = motion.flow_through(previous, colour.luma(pixels))
    return previous, jax.vmap(_describe)(pixels, fields / intervals_s[:, None, None, None], masks)


class HandCues:
    """Hands come from NAME.hands.mp4 or a folder NAME.hands beside the video, white on black.

    Without those they are estimated, crudely, as what is redder than the scene and moves in it.
    """

    reduction = REDUCTION
    measure = staticmethod(_cues)
    """Turns a chunk's pictures, intervals and any masks into cues."""

    def init(self, context: VideoContext) -> tuple[Any, Iterator[np.ndarray] | None]:
        """Opens the video's hand masks, if it has any."""
        masks = hand_masks(context.video) if context.video else None
        return motion.NO_PICTURE, _masks(masks, context.first_frame) if masks else None

    def run(self, state: Any, frames: Frames) -> tuple[Any, dict[str, Array]]:
        """Gives twelve numbers about the head and the hands for each frame of a chunk."""
        (previous, source), masks = state, None
        if source:
            masks = np.zeros((len(frames.pixels), 64, 64), np.float32)
            masks[: frames.length] = list(islice(source, frames.length))
        previous, cues = self.measure(previous, frames.pixels, frames.interval_s, masks)
        return (previous, source), {"cues": cues}


def mirrored_cues(cues: np.ndarray) -> np.ndarray:
    """Gives the cues (..., 12) of the same frames as seen in a mirror."""
    left_for_right = [0, 1, 2, 3, 4, 5, 6, 7, 9, 8, 10, 11]
    return cues[..., left_for_right] * np.array([-1, 1] * 4 + [1] * 4, cues.dtype)


def _masks(video: Video, first_frame: int) -> Iterator[np.ndarray]:
    reduce = video.reducer(_MASKS)
    for picture in islice(video.pictures(), first_frame, None):
        yield reduce(picture.frame).mean(axis=-1) / 255
    raise InputError(f"{video.name}: has fewer masks than its video has frames")


def estimated_hands(planes: Array, own_flow: Array) -> Array:
    """Guesses a hand mask from YUV planes and the flow that is not the head's, per second."""
    red = planes[2].astype(jnp.float32)
    skin = jax.nn.sigmoid(4 * ((red - red.mean()) / (red.std() + 2) - 1))
    return skin * (0.25 + jnp.tanh(10 * jnp.sqrt((own_flow**2).sum(axis=0))))


def _describe(planes: Array, flow: Array, hands: Array | None) -> Array:
    """Twelve numbers of about unit size. Flow is in frames a second."""
    head = flow.mean(axis=(1, 2))
    own = flow - head[:, None, None]
    hands = estimated_hands(planes, own) if hands is None else hands
    place = np.array(np.meshgrid(filters.centres(64) - 0.5, filters.centres(64) - 0.5))

    def mean(values: Any, weights: Array) -> Array:
        return (values * weights).sum(axis=(1, 2)) / (weights.sum() + 1e-3)

    # Arms come from below, so their far end is where things are handled.
    tips = hands**2 * jnp.exp(-8 * (place[1] + 0.5))
    areas = jnp.sqrt(jnp.stack([hands[:, :32].mean(), hands[:, 32:].mean()]))
    spread = jnp.sqrt(jnp.maximum(mean(place**2, hands) - mean(place, hands) ** 2, 0))
    return 4 * jnp.concatenate(
        [head, mean(own, hands), mean(place, hands), mean(place, tips * 1e3), areas, spread]
    )

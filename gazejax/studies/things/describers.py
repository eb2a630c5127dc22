"""Ways to describe each patch of a picture by a vector, so that like patches get like vectors."""

from typing import Protocol

import numpy as np
import scipy

from gazejax.models.base import Frames
from gazejax.models.glances import ENCODER, Glancing, fastest_encoder
from gazejax.networks.encoders import ENCODERS
from gazejax.video import Reduction
from gazejax.vision import exposure

GLANCING = Glancing(per_s=3, tokens=576)
"""How often things are sought, and on how fine a grid: 32 × 18 patches in widescreen video."""
CHANNELS = ENCODERS[ENCODER].map_channels
"""The length of a patch's vector."""


class Describer(Protocol):
    """Describes the patches of single pictures, and of a few frames a second of a video."""

    name: str
    patch_px: int
    """The side of a patch in the pictures that it takes."""
    glancing: Glancing | None
    """What it asks of the pipeline's encoder. Without that, it is given every frame's pixels."""

    def of_picture(self, picture: np.ndarray) -> np.ndarray:
        """Describes a uint8 RGB picture, as an array of shape (rows, columns, `CHANNELS`)."""

    def of_chunk(self, frames: Frames, first_frame: int) -> tuple[np.ndarray, np.ndarray]:
        """Gives the rows of the frames that it looked at in a chunk, and their descriptions."""


def form_for(describer: Describer, width_px: int, height_px: int) -> Reduction:
    """Gives the size at which a describer takes the pictures of a video."""
    rows, columns = GLANCING.grid(width_px, height_px)
    return Reduction(rows * describer.patch_px, columns * describer.patch_px, "rgb24")


class Tokens:
    """DINOv2's patch tokens, which know a thing again in another place, size and light."""

    name: str = ENCODER
    patch_px: int = ENCODERS[ENCODER].cell_px
    glancing: Glancing | None = GLANCING

    def of_picture(self, picture: np.ndarray) -> np.ndarray:
        """Encodes a picture as the pipeline encodes a glance."""
        _, pictures = exposure.brighten(0.0, picture[None], np.ones(1), planar=False)
        return np.asarray(fastest_encoder().encode(pictures).feature_map)[0]

    def of_chunk(self, frames: Frames, first_frame: int) -> tuple[np.ndarray, np.ndarray]:
        """Hands on the glances that the pipeline took."""
        assert frames.glances
        return frames.glances.rows, frames.glances.tokens


class Colours:
    """The colours in and round each patch. They need no download, and do for the demo's scenes."""

    name: str = "colours"
    patch_px: int = 4
    glancing: Glancing | None = None
    _LEVELS = (8, 8, 6)
    """Of red, green and blue. Their product is `CHANNELS`."""
    _BLUR = 0.8
    """Over how many patches, and how many levels, each count is spread."""
    _EVERY_FRAMES = 4

    def of_picture(self, picture: np.ndarray) -> np.ndarray:
        """Gives a histogram of the colours round each patch, in which vivid ones count most."""
        levels = np.moveaxis(picture * np.array(self._LEVELS) // 256, -1, 0)
        rows, columns = np.indices(picture.shape[:2]) // self.patch_px
        counts = np.zeros((rows.max() + 1, columns.max() + 1, *self._LEVELS), np.float32)
        vividness = (np.ptp(picture, axis=-1) / np.float32(255)) ** 4 + 1e-3
        np.add.at(counts, (rows, columns, *levels), vividness)
        blurred = scipy.ndimage.gaussian_filter(counts, self._BLUR, radius=1)
        return blurred.reshape(*counts.shape[:2], CHANNELS)

    def of_chunk(self, frames: Frames, first_frame: int) -> tuple[np.ndarray, np.ndarray]:
        """Describes every fourth frame."""
        rows = np.arange(-first_frame % self._EVERY_FRAMES, frames.length, self._EVERY_FRAMES)
        return rows, np.array([self.of_picture(picture) for picture in frames.pixels[rows]])

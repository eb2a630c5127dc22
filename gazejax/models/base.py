"""The interface between frames and anything that is computed from them."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from gazejax.camera import Camera
from gazejax.models.glances import Glances
from gazejax.video import Reduction, Video
from gazejax.vision.view import WHOLE, View


class VideoContext(NamedTuple):
    """What is known of a video at its first frame."""

    camera: Camera
    fps: float
    seed: int = 0
    video_id: int = 0
    """A checksum of the first frame: random draws differ between videos, whatever their names."""
    video: Video | None = None
    """For an observer that reads files beside it. None for a live stream."""
    first_frame: int = 0
    """The number of the first frame that is shown, which is not 0 after a later start."""


class Frames(NamedTuple):
    """A chunk of fixed length, of which the first `length` frames are real."""

    pixels: np.ndarray
    """uint8, with a row for each frame in the form of the observer's `reduction`."""
    interval_s: np.ndarray
    """The time from the frame before to each frame."""
    length: int
    glances: Glances | None = None
    """What the encoder saw in a few of the frames, for an observer that has a `glancing`."""
    view: View = WHOLE
    """The part of the frame that `pixels` show. Glances are always at the whole frame."""

    def at(self, row: int) -> "Frames":
        """Gives a chunk that holds only this one of the frames."""
        rows = slice(row, row + 1)
        glances = self.glances and self.glances.at(row)
        return Frames(self.pixels[rows], self.interval_s[rows], 1, glances, self.view)


class Observer(Protocol):
    """A causal function of a video, which is run a chunk at a time.

    One that also has a `glancing` is given DINOv2's view of a few frames: see `models.glances`.
    """

    @property
    def reduction(self) -> Reduction | None:
        """The form in which it takes frames. None if it ignores them."""

    def init(self, context: VideoContext) -> Any:
        """Makes the state before the first frame."""

    def run(self, state: Any, frames: Frames) -> tuple[Any, Any]:
        """Gives the next state, and an array or a tuple of arrays with a row for each frame."""


class Gaze(NamedTuple):
    """What a gaze model's `run` gives, with a row per frame."""

    xy: Any
    """Fractions of the frame's width and height."""
    map: Any
    """(time, rows, columns) over the whole frame, at any resolution, each summing to 1."""
    confidence: Any = None
    """From 0 to 1, if the model knows how sure it is."""
    surprise: Any = None
    """The frame's energy, if the model has one."""


class GazeModel(Observer, Protocol):
    """An observer whose output is `Gaze`."""

    @property
    def has_density(self) -> bool:
        """Whether the map is a prediction to be scored, and not only a picture."""


def learnt_from(model: Observer) -> Mapping[str, str] | None:
    """Gives the names of the recordings that a model was fitted to, by their fingerprints.

    That is none for most models, and None for one that was fitted but kept no record.
    """
    return getattr(model, "learnt_from", {})

"""A plain function from frames to maps, behind the interface of a gaze model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gazejax.camera import Camera
from gazejax.errors import ModelError
from gazejax.models.base import Frames, Gaze, VideoContext
from gazejax.models.own.answers import as_array, checked_maps, gaze_from_maps
from gazejax.video import Reduction


@dataclass(frozen=True)
class MapFunction:
    """Predicts gaze as the peak of the maps that a function gives, in any framework.

    Any function that is passed as a model is put in one of these. Do that yourself only to choose
    the size of its frames.
    """

    function: Callable[[np.ndarray], Any]
    """From uint8 RGB (time, height, width, 3) to maps (time, rows, columns) over the whole frame.
    It is called on one video's frames in order, up to 64 at a time."""
    max_side_px: int = 640
    """Larger frames are scaled down to this length of their longer side, and keep their shape."""
    name: str = ""
    """What it is called in messages."""
    reduction: Reduction = Reduction(480, 640, "rgb24")  # noqa: RUF009
    """The form in which it takes frames. The pipeline sets it for each video, by `for_camera`."""

    has_density = True

    def called(self, name: str) -> "MapFunction":
        """Gives a copy that has this name in messages."""
        return replace(self, name=name)

    def for_camera(self, camera: Camera) -> "MapFunction":
        """Gives a copy that takes frames in the shape of this camera's."""
        scale = min(self.max_side_px / camera.size_px.max(), 1)
        width, height = (max(round(side * scale), 1) for side in camera.size_px)
        return replace(self, reduction=Reduction(height, width, "rgb24"))

    def init(self, context: VideoContext) -> None:
        """There is nothing to remember between chunks."""

    def run(self, state: None, frames: Frames) -> tuple[None, Gaze]:
        """Calls the function on a copy of a chunk's frames, since other models share them."""
        maps = as_array(self.function(frames.pixels[: frames.length].copy()), self.name)
        if maps.ndim and len(maps) > frames.length:
            raise ModelError(f"{self.name} gave shape {maps.shape} for {frames.length} frames")
        return None, gaze_from_maps(checked_maps(maps, frames.length, self.name))

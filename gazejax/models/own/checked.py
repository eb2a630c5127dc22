"""A user's own gaze model, with its answers checked before anything is made of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gazejax.errors import ModelError
from gazejax.metrics.maps import gaussian
from gazejax.models.base import Frames, Gaze, GazeModel, VideoContext, learnt_from
from gazejax.models.gaze.in_view import InView, Reframable
from gazejax.models.glances import glancing_of
from gazejax.models.own.answers import as_array, checked_maps, checked_points, densities

_SPOT = np.full(2, 0.05, np.float32)
"""The width of the picture that stands in for the map of a model that gives only points."""


class Checked:
    """Runs a gaze model from outside gazejax, and refuses an answer out of range by name."""

    def __init__(self, model: GazeModel, name: str) -> None:
        self._model = InView(model) if isinstance(model, Reframable) else model
        self._name = name
        self.reduction, self.has_density = model.reduction, model.has_density
        self.glancing = glancing_of(model)
        self.learnt_from: Mapping[str, str] | None = learnt_from(model)

    def init(self, context: VideoContext) -> Any:
        """Gives the model's state before the first frame."""
        return self._model.init(context)

    def run(self, state: Any, frames: Frames) -> tuple[Any, Gaze]:
        """Gives the model's next state, and its gaze in a chunk's frames as NumPy arrays."""
        name, length = self._name, frames.length
        result = self._model.run(state, frames)
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Gaze)):
            raise ModelError(f"{name}: `run` must give the next state and a `Gaze`")
        state, gaze = result
        xy = checked_points(gaze.xy, length, name)
        if gaze.map is None and self.has_density:
            raise ModelError(f"{name} gave no maps, so its `has_density` must be False")
        maps = gaussian(xy, _SPOT, 16) if gaze.map is None else gaze.map
        columns = (None if each is None else as_array(each, name)[:length] for each in gaze[2:])
        return state, Gaze(xy, densities(checked_maps(maps, length, name)), *columns)

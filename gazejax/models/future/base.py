"""The interface behind which every model of future gaze sits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import jax
import numpy as np

from gazejax.camera import Camera
from gazejax.metrics.radius import radius_deg
from gazejax.models.base import Frames, Gaze, Observer, VideoContext, learnt_from
from gazejax.surprise import Forecast
from gazejax.video import Reduction

HORIZONS = 32
"""How many frames an answer covers. Horizon 0 is the frame from which it is given."""


class Future(NamedTuple):
    """Anticipated gaze, with a row for each frame that it is anticipated from."""

    xy: Any
    """(frames, horizons, 2), in fractions of the frame's width and height."""
    map: Any
    """(frames, horizons, rows, columns) over the whole frame, each summing to 1."""
    radius_deg: Any = None
    """(frames, horizons), if the model has a better radius than its maps would give."""


class FutureModel(Observer, Protocol):
    """An observer that can look ahead from any of the frames that it has seen.

    Looking ahead is a step of its own, so that it costs nothing on frames that are not wanted.
    """

    def look_ahead(self, seen: Any, horizons: int = HORIZONS) -> Future:
        """Anticipates the first so many horizons, from some rows of what `run` gave."""


def forecast_of(model: FutureModel, seen: Any, camera: Camera) -> Forecast:
    """Gives only the points and radii of `look_ahead`, without any maps if the model can."""
    if hasattr(model, "forecast"):
        return model.forecast(seen)
    future = model.look_ahead(seen)
    return Forecast(future.xy, radii_of(future, camera))


def radii_of(future: Future, camera: Camera) -> np.ndarray:
    """Gives the radius at each frame and horizon: the model's own, or else that of its maps."""
    if future.radius_deg is not None:
        return future.radius_deg
    # A frame at a time, because the angles take several times the memory of the maps.
    pairs = zip(future.xy, future.map, strict=True)
    return np.array([radius_deg(xy, maps, camera.lens) for xy, maps in pairs])


@dataclass(frozen=True)
class Present:
    """Makes a gaze model of a model of future gaze, by asking it for horizon 0."""

    model: FutureModel

    has_density = True

    @property
    def reduction(self) -> Reduction | None:
        """The form in which the wrapped model takes frames."""
        return self.model.reduction

    @property
    def learnt_from(self) -> Mapping[str, str] | None:
        """The wrapped model's training recordings."""
        return learnt_from(self.model)

    def init(self, context: VideoContext) -> Any:
        """Gives the state before the first frame."""
        return self.model.init(context)

    def run(self, state: Any, frames: Frames) -> tuple[Any, Gaze]:
        """Gives the next state, and the gaze in a chunk's frames."""
        state, seen = self.model.run(state, frames)
        real = jax.tree.map(lambda rows: rows[: frames.length], seen)
        future = self.model.look_ahead(real, horizons=1)
        return state, Gaze(future.xy[:, 0], future.map[:, 0])

"""Anticipation that needs no training: `surprise.future`, behind the common interface."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from gazejax.camera import Lens
from gazejax.metrics.radius import COVERAGE, cell_rays, rays_through
from gazejax.models.base import Frames, VideoContext, learnt_from
from gazejax.models.future.base import HORIZONS, Future
from gazejax.models.gaze.in_view import InView
from gazejax.models.glances import Glancing, glancing_of
from gazejax.surprise import Drift, Forecast, Params, future
from gazejax.surprise.radius import belief_radius_deg
from gazejax.video import Reduction
from gazejax.vision.filters import centres

_RADIUS_PER_DEVIATION = math.sqrt(-2 * math.log(1 - COVERAGE))
"""For a round Gaussian, the radius over the standard deviation."""


class Outlook(NamedTuple):
    """All that is needed to look ahead from a frame, with a row for each."""

    gaze_xy: Any
    habit_xy: Any
    radius_deg: Any
    map: Any
    frame_s: Any
    """The time from one horizon to the next, which is that of the video's nominal rate."""
    extent: Any
    """The frame's width and height in focal lengths, by which a map is widened in degrees."""


class _Fixed(NamedTuple):
    lens: Lens
    frame_s: Any
    params: Params
    drift: Drift


@dataclass(frozen=True)
class Drifting:
    """Makes a model of future gaze of `surprise`, or of any variation on its belief."""

    model: Any
    """The gaze model whose answers are carried forward."""
    drift: Drift = future.DEFAULT_DRIFT

    @property
    def reduction(self) -> Reduction:
        """The form in which the gaze model takes frames."""
        return self.model.reduction

    @property
    def glancing(self) -> Glancing | None:
        """What the gaze model asks of the encoder, if anything."""
        return glancing_of(self.model)

    @property
    def learnt_from(self) -> Mapping[str, str] | None:
        """The recordings that the gaze model was calibrated on."""
        return learnt_from(self.model)

    def init(self, context: VideoContext) -> tuple:
        """Gives the gaze model's state, no habit yet, and what stays the same on every frame."""
        fixed = _Fixed(context.camera.lens, 1 / context.fps, self.model.params, self.drift)
        return InView(self.model).init(context), *jax.device_put((future.no_habit(), fixed))

    def run(self, state: tuple, frames: Frames) -> tuple[tuple, Outlook]:
        """Predicts present gaze in a chunk, and follows the wearer's habit through it."""
        inner, habit_xy, fixed = state
        inner, gaze = InView(self.model).run(inner, frames)
        intervals_s = frames.interval_s[: len(gaze.xy)]
        habit_xy, outlook = _follow(habit_xy, gaze.xy, gaze.map, intervals_s, fixed)
        return (inner, habit_xy, fixed), outlook

    def forecast(self, seen: Outlook, horizons: int = HORIZONS) -> Forecast:
        """Gives the points and radii alone, which cost next to nothing."""
        ahead_s = seen.frame_s[:, None] * np.arange(horizons, dtype=np.float32)
        return future.extrapolate(seen.gaze_xy, seen.habit_xy, seen.radius_deg, ahead_s, self.drift)

    def look_ahead(self, seen: Outlook, horizons: int = HORIZONS) -> Future:
        """Also gives maps: the belief, moved with the point and blurred as the radius widens."""
        xy, radius_deg = self.forecast(seen, horizons)
        blur_deg = np.sqrt(radius_deg**2 - radius_deg[:, :1] ** 2) / _RADIUS_PER_DEVIATION
        blur_xy = np.radians(blur_deg)[..., None] / seen.extent[:, None]
        across, down = (
            _transitions(cells, (xy - xy[:, :1])[..., axis], blur_xy[..., axis])
            for axis, cells in enumerate(seen.map.shape[:0:-1])
        )
        return Future(xy, down.mT @ seen.map[:, None] @ across, radius_deg)


@jax.jit
def _follow(
    habit_xy: jax.Array, gaze_xy: jax.Array, maps: jax.Array, intervals_s: jax.Array, fixed: _Fixed
) -> tuple[jax.Array, Outlook]:
    def step(habit_xy: jax.Array, frame: tuple[jax.Array, jax.Array]) -> tuple[Any, Any]:
        habit_xy = future.update_habit(habit_xy, *frame, fixed.drift)
        return habit_xy, habit_xy

    habit_xy, habits_xy = jax.lax.scan(step, habit_xy, (gaze_xy, intervals_s))
    rays, cells = rays_through(gaze_xy, fixed.lens), cell_rays(fixed.lens, maps.shape[1:], jnp)  # type: ignore[arg-type]
    radius_deg = belief_radius_deg(rays, maps, cells, fixed.params)
    frame_s = jnp.full(len(maps), fixed.frame_s)
    extent = jnp.broadcast_to(fixed.lens.extent, gaze_xy.shape)
    return habit_xy, Outlook(gaze_xy, habits_xy, radius_deg, maps, frame_s, extent)


def _transitions(cells: int, shift: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """The chance (..., from, to) of a Gaussian step between any two cells along one axis."""
    places = centres(cells).astype(np.float32)
    misses = places - places[:, None] - shift[..., None, None]
    energy = (misses / np.maximum(deviation, 1e-3)[..., None, None]) ** 2 / 2
    # The cap keeps out denormal numbers, which are slow to multiply.
    chances = np.exp(-np.minimum(energy - energy.min(axis=-1, keepdims=True), 30))
    return chances / chances.sum(axis=-1, keepdims=True)

"""Showing a gaze model only the view, so that black borders and dim light do not sway it."""

import dataclasses
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol, runtime_checkable

import jax
import numpy as np

from gazejax.camera import Camera
from gazejax.models.base import Frames, Gaze, VideoContext
from gazejax.video import Reduction
from gazejax.vision import exposure, view


@runtime_checkable
class Reframable(Protocol):
    """An observer that asks to see the view alone. The pipeline puts it in an `InView`."""

    @property
    def reduction(self) -> Reduction:
        """The form in which it takes frames."""

    def init(self, context: VideoContext) -> Any:
        """Returns the state before the first frame."""

    def run(self, state: Any, frames: Frames) -> tuple[Any, Any]:
        """Returns the next state and a pytree, in which any `Gaze` is of the pictures shown."""

    def reframed(self, state: Any, camera: Camera) -> Any:
        """Returns the state in which to go on, now that the pictures come from this camera."""


class InViewState(NamedTuple):
    """The whole frame's camera, what is known of the view, and the model's own state."""

    camera: Camera
    search: view.Search
    peak: float
    """The view's recent peak of brightness."""
    inner: Any


@dataclass(frozen=True)
class InView:
    """Runs a gaze model on the view of each frame, and gives its answer in the whole frame."""

    model: Reframable

    @property
    def reduction(self) -> Reduction:
        """The form in which the model takes frames."""
        return self.model.reduction

    def init(self, context: VideoContext) -> InViewState:
        """Returns the state before the first frame, when the view is the whole frame."""
        return InViewState(context.camera, view.Search(), 0.0, self.model.init(context))

    def run(self, state: InViewState, frames: Frames) -> tuple[InViewState, Any]:
        """Runs the model on a chunk, and moves every `Gaze` in its output to the whole frame."""
        planar = self.reduction.format == "yuv444p"
        brightness = view.yuv_brightness if planar else view.rgb_brightness
        intervals_s = frames.interval_s[: frames.length]
        search, runs = view.follow(state.search, frames.pixels, intervals_s, brightness)
        if len(runs) > 1:
            return self._run_singly(state, frames)
        seen, inner = search.view, state.inner
        if seen is not state.search.view:
            inner = self.model.reframed(inner, camera_of_view(state.camera, seen))
        axis = 1 if planar else 3
        pixels = np.moveaxis(view.crop(np.moveaxis(frames.pixels, axis, 1), seen), 1, axis)
        peak, pixels = exposure.brighten(state.peak, pixels, intervals_s, planar)
        inner, output = self.model.run(inner, frames._replace(pixels=pixels, view=seen))
        if seen is not view.WHOLE:
            output = jax.tree.map(partial(_in_frame, seen), output, is_leaf=_is_gaze)
        return InViewState(state.camera, search, peak, inner), output

    def _run_singly(self, state: InViewState, frames: Frames) -> tuple[InViewState, Any]:
        """Lets the camera change at its very frame, so that a file and a live stream agree."""
        parts = []
        for row in range(frames.length):
            state, output = self.run(state, frames.at(row))
            parts.append(output)
        return state, jax.tree.map(lambda *rows: np.concatenate(rows), *parts)


def _is_gaze(output: Any) -> bool:
    return isinstance(output, Gaze)


def _in_frame(seen: view.View, output: Any) -> Any:
    if not _is_gaze(output):
        return output
    xy = view.point_in_frame(np.asarray(output.xy).reshape(-1, 2), seen).reshape(output.xy.shape)
    maps = None if output.map is None else view.map_in_frame(np.asarray(output.map), seen)
    return output._replace(xy=xy, map=maps)


def camera_of_view(camera: Camera, seen: view.View) -> Camera:
    """Returns the camera that would have filmed the view alone.

    A field of view is that of the visible picture, so it stays. A calibration is of the whole
    frame, so it is cropped.
    """
    width_px, height_px = np.maximum(np.round(camera.size_px * seen.size_xy), 1).astype(int)
    intrinsics = camera.intrinsics and dataclasses.replace(
        camera.intrinsics,
        axis_xy=tuple(np.subtract(camera.intrinsics.axis_xy, seen.origin_xy) / seen.size_xy),
        extent=tuple(np.multiply(camera.intrinsics.extent, seen.size_xy)),
    )
    return dataclasses.replace(camera.resized(int(width_px), int(height_px)), intrinsics=intrinsics)

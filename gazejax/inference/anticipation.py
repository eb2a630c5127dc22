"""Gaze up to 31 frames ahead, from each frame of a video or from one frame at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

import jax
import numpy as np

from gazejax.camera import DEFAULT_FOV_DEG, Camera
from gazejax.errors import InputError, warn_of_damage
from gazejax.files import PathLike
from gazejax.files.tables import write_columns
from gazejax.inference.pipeline import Live, Observations, gather, observe
from gazejax.models import registry
from gazejax.models.future.base import HORIZONS, FutureModel, forecast_of
from gazejax.video import Video


@dataclass(frozen=True, eq=False)
class Anticipation:
    """Where the wearer is expected to look, with a row for each frame that is looked ahead from."""

    frame: np.ndarray
    time_s: np.ndarray
    xy_px: np.ndarray
    """(frames, 32, 2). Horizon h is the gaze that is expected h frames later."""
    radius_deg: np.ndarray
    """(frames, 32). True gaze should lie within this angle of the point two times in three."""
    camera: Camera
    damage: str | None = None
    """Where the video broke, if it did."""

    def to_csv(self, path: PathLike, *, force: bool = False) -> None:
        """Writes an anticipation CSV. Without `force` it replaces only a file of gazejax's."""
        frame, time_s, horizon = np.broadcast_arrays(
            self.frame[:, None], self.time_s[:, None], np.arange(HORIZONS)
        )
        columns = {
            "frame": (frame, ""),
            "time_s": (time_s, ".6f"),
            "horizon": (horizon, ""),
            "x_px": (self.xy_px[..., 0], ".2f"),
            "y_px": (self.xy_px[..., 1], ".2f"),
            "radius_deg": (self.radius_deg, ".2f"),
        }
        write_columns(path, columns, force)


def future_model_in(checkpoint: PathLike | None) -> str:
    """Names the model that anticipates when a user names none: the checkpoint's, or the default."""
    return registry.DEFAULT_MODEL if checkpoint is None else registry.model_in(checkpoint)


def build_future_model(
    model: str | FutureModel | None, checkpoint: PathLike | None, params: PathLike | None
) -> FutureModel:
    """Builds the model that a user's options ask for. One that is already built passes through."""
    options = registry.Options(checkpoint, params)
    return registry.build(model or future_model_in(checkpoint), options, "future")


def check_every(every: int) -> None:
    """Refuses a step between frames that would never move on."""
    if every < 1:
        raise InputError(f"every must be 1 or more, not {every}")


def check_picture(model: FutureModel, picture: PathLike | None) -> None:
    """Refuses a picture of generated frames if the model generates none."""
    if picture and not hasattr(model, "imagine"):
        raise InputError("--picture needs a model that imagines frames, such as dfg")


def anticipation_of(
    video: Video, model: FutureModel, camera: Camera, every: int = 1, progress: bool = False
) -> Anticipation:
    """Anticipates gaze from every so many frames of a video that is already open."""
    seen, damage = gather(
        part._replace(outputs={"future": forecast_of(model, part.outputs["future"], camera)})
        for part in observe_every(video, {"future": model}, camera, every, progress)
    )
    warn_of_damage(damage, len(seen.numbers))
    xy, radius_deg = seen.outputs["future"]
    return Anticipation(seen.numbers, seen.times_s, xy * camera.size_px, radius_deg, camera, damage)


def observe_every(
    video: Video,
    models: Mapping[str, FutureModel],
    camera: Camera,
    every: int = 1,
    progress: bool = False,
) -> Iterator[Observations]:
    """Shows the models all the frames of one decoding, and yields every so many of their rows."""
    check_every(every)
    count = 0
    for seen in observe(video, models, camera, progress=progress):
        taken = jax.tree.map(itemgetter(slice(-count % every, None, every)), seen)
        count += len(seen.numbers)
        if len(taken.numbers):
            yield taken


class Expectation(NamedTuple):
    """Where the wearer is expected to look in one frame and the 31 after it."""

    xy_px: np.ndarray
    """(32, 2), by horizon."""
    radius_deg: np.ndarray
    """(32,). True gaze should lie within this angle of the point two times in three."""


class AnticipationStream:
    """Live anticipation, at a fixed cost per frame.

    Pictures are RGB, and horizons are 1/fps apart. The first push compiles the model. The
    arguments are those of `anticipate`.

    Example:
        >>> stream = AnticipationStream(fps=30, fov_deg=70)
        >>> xy_px, radius_deg = stream.push(np.zeros((480, 640, 3), np.uint8))
        >>> round(xy_px[15, 0]), radius_deg.shape
        (320, (32,))
    """

    def __init__(
        self,
        model: str | FutureModel | None = None,
        *,
        fps: float = 30.0,
        fov_deg: float = DEFAULT_FOV_DEG,
        fisheye: bool = False,
        checkpoint: PathLike | None = None,
        params: PathLike | None = None,
    ) -> None:
        self._model = build_future_model(model, checkpoint, params)
        self._live = Live(self._model, fps, fov_deg, fisheye=fisheye)

    def push(self, picture: np.ndarray, time_s: float | None = None) -> Expectation:
        """Takes the next uint8 RGB picture (height, width, 3), by default 1/fps after the last."""
        seen = self._live.push(picture, time_s).outputs["live"]
        xy, radius_deg = forecast_of(self._model, seen, self._live.camera)
        return Expectation(xy[0] * np.shape(picture)[1::-1], radius_deg[0])

"""Gaze up to 31 frames ahead of each frame of a video."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

import jax
import numpy as np

from gazejax.camera import Camera
from gazejax.errors import InputError, warn_of_damage
from gazejax.files import PathLike
from gazejax.files.tables import write_columns
from gazejax.inference.pipeline import Observations, gather, observe
from gazejax.models.future.base import HORIZONS, FutureModel
from gazejax.video import Video


@dataclass(frozen=True, eq=False)
class Anticipation:
    """Where the wearer is expected to look, with a row for each frame that is looked ahead from."""

    frame: np.ndarray
    time_s: np.ndarray
    xy_px: np.ndarray
    """(frames, 32, 2). Horizon h is the gaze that is expected h frames later."""
    camera: Camera
    damage: str | None = None
    """Where the video broke, if it did."""

    def to_csv(self, path: PathLike, *, force: bool = False) -> None:
        """Writes an anticipation CSV. Without `force` it replaces only a file of gazejax's."""
        x_px, y_px = self.xy_px.reshape(-1, 2).T
        columns = {
            "frame": (self.frame.repeat(HORIZONS), ""),
            "time_s": (self.time_s.repeat(HORIZONS), ".6f"),
            "horizon": (np.tile(np.arange(HORIZONS), len(self.frame)), ""),
            "x_px": (x_px, ".2f"),
            "y_px": (y_px, ".2f"),
        }
        write_columns(path, columns, force)


def future_model_in(checkpoint: PathLike | None) -> str:
    """Names the model that anticipates when a user gives only a checkpoint."""
    from gazejax.networks.weights import stored_model

    return stored_model(checkpoint, suggested="dfg")


def anticipation_of(
    video: Video, model: FutureModel, camera: Camera, every: int = 1, progress: bool = False
) -> Anticipation:
    """Anticipates gaze from every so many frames of a video that is already open."""
    passing = look_ahead(video, model, camera, every, progress)
    seen, damage = gather(
        part._replace(outputs={"xy": part.outputs["future"].xy}) for part in passing
    )
    warn_of_damage(damage, len(seen.numbers))
    return Anticipation(
        seen.numbers, seen.times_s, seen.outputs["xy"] * camera.size_px, camera, damage
    )


def look_ahead(
    video: Video, model: FutureModel, camera: Camera, every: int = 1, progress: bool = False
) -> Iterator[Observations]:
    """Yields the `Future` of every so many frames, named "future", a chunk at a time."""
    if every < 1:
        raise InputError(f"every must be 1 or more, not {every}")
    count = 0
    for seen in observe(video, {"seen": model}, camera, progress=progress):
        taken = jax.tree.map(itemgetter(slice(-count % every, None, every)), seen)
        count += len(seen.numbers)
        if len(taken.numbers):
            yield taken._replace(outputs={"future": model.look_ahead(taken.outputs["seen"])})

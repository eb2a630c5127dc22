"""Gaze up to 31 frames ahead, from each frame alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gazejax.camera import Camera
from gazejax.errors import InputError, warn_of_damage
from gazejax.files import PathLike, check_outputs, writing
from gazejax.files.tables import write_columns
from gazejax.inference.pipeline import Pictures, Seen, gather, observe
from gazejax.models import future
from gazejax.networks.dfg import HORIZONS
from gazejax.training import storage
from gazejax.training.storage import Trained
from gazejax.video import Source, Video, open_video


@dataclass(frozen=True, eq=False)
class Anticipation:
    """Horizon h of a frame is the gaze expected h frames after it."""

    frame: np.ndarray
    time_s: np.ndarray
    xy_px: np.ndarray
    """(frames, 32, 2)."""
    damage: str | None = None

    def to_csv(self, path: PathLike, *, force: bool = False) -> None:
        """Writes an anticipation CSV."""
        x_px, y_px = self.xy_px.reshape(-1, 2).T
        columns = {
            "frame": (self.frame.repeat(HORIZONS), "d"),
            "time_s": (self.time_s.repeat(HORIZONS), ".6f"),
            "horizon": (np.tile(np.arange(HORIZONS), len(self.frame)), "d"),
            "x_px": (x_px, ".2f"),
            "y_px": (y_px, ".2f"),
        }
        write_columns(path, columns, force)


def anticipate(
    source: Source,
    checkpoint: PathLike | Trained | None = None,
    *,
    every: int = 1,
    picture: PathLike | None = None,
    fps: float | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    progress: bool = False,
) -> Anticipation:
    """Anticipates gaze with a trained `dfg`, `saldirect` or `salfusion`.

    Args:
        source: as for `predict`.
        checkpoint: a training workdir or exported weights.
        every: takes only every so many frames, which is as many times faster.
        picture: a PNG to write, of generated frames, mask and gaze for the first frame.
        fps, start_s, end_s, progress: as for `predict`.
    """
    trained = (
        checkpoint if isinstance(checkpoint, Trained) else storage.load(checkpoint, future.MODELS)
    )
    video = open_video(source, fps=fps, start_s=start_s, end_s=end_s)
    check_outputs([picture] if picture else [], video.files)
    passing = look_ahead(video, trained, every, progress)
    (numbers, times_s, [xy]), damage = gather(
        seen._replace(outputs=seen.outputs[:1]) for seen in passing
    )
    warn_of_damage(damage, len(numbers))
    if picture:
        from gazejax.viz.future import future_figure

        first = video.reducer(future.REDUCTION)(next(video.pictures()).frame)
        with writing(picture) as scratch:
            future_figure(trained, first[None]).savefig(scratch, dpi=120)
    return Anticipation(numbers, times_s, xy * (video.width_px, video.height_px), damage)


def look_ahead(
    video: Video, trained: Trained, every: int = 1, progress: bool = False
) -> Iterator[Seen]:
    """Yields points and maps for each horizon of every so many frames, a chunk at a time."""
    if every < 1:
        raise InputError(f"every must be 1 or more, not {every}")
    count = 0
    camera = Camera(video.width_px, video.height_px)
    for numbers, times_s, [pictures] in observe(
        video, [Pictures(future.REDUCTION)], camera, progress=progress
    ):
        taken, count = slice(-count % every, None, every), count + len(numbers)
        if len(numbers[taken]):
            yield Seen(
                numbers[taken],
                times_s[taken],
                list(future.look_ahead(trained, pictures[taken], HORIZONS)),
            )

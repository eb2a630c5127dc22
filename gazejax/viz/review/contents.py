"""What a review page shows, as plain arrays and rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from gazejax.video import Video


class ReviewGaze(NamedTuple):
    """Where the wearer looks, with a row for every frame of the video."""

    time_s: np.ndarray
    """Each frame's time from the first frame, of shape (frames,)."""
    xy_px: np.ndarray
    """Of shape (frames, 2), in the upright, full-size frame. NaN stands for no gaze."""
    predicted: bool
    """Whether it comes from a model, and not from a tracker."""
    radius_px: np.ndarray | None = None
    """Of shape (frames,): true gaze lies this near to predicted gaze two times in three."""


class ReviewEvents(NamedTuple):
    """Events that tile the video, so that each one ends where the next one starts."""

    start_frame: np.ndarray
    label: np.ndarray | Sequence[str]
    corrected: bool = False
    """Whether they are a person's labels, and not a prediction."""


class Visit(NamedTuple):
    """One stretch of looking at one thing."""

    thing: str
    start_s: float
    end_s: float


class ReviewThings(NamedTuple):
    """Where the things that a study looks for were found, and when they were looked at."""

    names: Sequence[str]
    time_s: np.ndarray
    """The times at which they were sought, a few a second, of shape (samples,)."""
    grid: np.ndarray
    """Of shape (samples, rows, columns), spread evenly over the whole frame.

    Each cell holds the place in `names` of the thing that lies there, or -1 for none.
    """
    visits: Sequence[Visit] = ()


class ExampleBox(NamedTuple):
    """A row of a things CSV: a box round one thing, in one frame of one video."""

    thing: str
    video: Path
    """A path that opens from the working directory. The page saves it relative to the table."""
    time_s: float
    left_px: float
    top_px: float
    right_px: float
    bottom_px: float


class SavePlaces(NamedTuple):
    """Where gazejax looks for the tables that the page saves. The page says so to its user."""

    video: Path
    """The file or folder by which a row of the things CSV names this video."""
    events: Path
    things: Path
    looks: Path

    @classmethod
    def beside(cls, video: Video, things: Path | None = None) -> Self:
        """Gives `NAME.events.csv`, `NAME.csv` and, by default, `things.csv` beside a video."""
        path = Path(video.name).absolute()
        name = path.name if path.is_dir() else path.stem
        return cls(
            video=path,
            events=path.with_name(f"{name}.events.csv"),
            things=things or path.with_name("things.csv"),
            looks=path.with_name(f"{name}.csv"),
        )

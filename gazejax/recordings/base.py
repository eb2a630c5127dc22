"""The one type that every reader returns, and what readers are told and find."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from gazejax.camera import Camera
from gazejax.files import Output, PathLike, check_outputs
from gazejax.files.tables import gaze_columns, write_columns
from gazejax.times import nearest
from gazejax.video import Video

Truth = Literal["gaze", "action labels"]
"""The two things that a recording can know, and against which models are scored."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Recording:
    """A video and what is known about it, with a row per frame.

    `open_recording` makes one from a tracker's or a data set's files.

    Example:
        >>> from gazejax.recordings.synthetic import synthetic_recordings
        >>> [recording] = synthetic_recordings([0], duration_s=2, fps=15)
        >>> recording.gaze_px.shape, recording.has("gaze")
        ((30, 2), True)
    """

    name: str = ""
    """Its path from the folder that holds all the recordings that were opened with it."""
    format: str
    """The tracker or data set, such as `Neon`."""
    video: Video | None
    """None if it is not there. A model that ignores the picture can still be scored."""
    camera: Camera
    fov_source: str
    """Where the lens came from: calibration, recording, data set, device, flag or assumed."""
    time_s: np.ndarray
    """Each frame's time from the first frame, of shape (frames,)."""
    gaze_px: np.ndarray
    """Of shape (frames, 2). NaN where it is lost, in a blink, outside the frame or unrecorded."""
    fixation: np.ndarray | None = None
    """Whether each frame lies in a fixation, if the tracker marks them."""
    actions: np.ndarray | None = None
    """Each frame's action label, if there are any."""
    event_starts: np.ndarray | None = None
    """The first frames of a person's events, of which two in a row may have the same label."""
    outside_split: np.ndarray | None = None
    """Set where a split keeps only stretches of a recording. These frames have no gaze."""
    person: str | None = None
    session: str = ""
    """Recordings that were cut from one session are not independent, and share this."""
    files: tuple[Path, ...] = ()
    """The files that belong to it, which no output may replace."""
    damage: str | None = None
    """Set if the video is known to be incomplete."""
    shows_marker: bool = False
    """Whether the tracker drew its gaze marker into the video, which gives the answer away."""
    gaze_source: str = ""
    """The file or stream from which the gaze was taken, such as `gaze_200hz.raw`."""
    assumptions: tuple[str, ...] = ()
    """A sentence for each thing that was assumed because no file states it."""

    def __len__(self) -> int:
        return len(self.time_s)

    @property
    def session_name(self) -> str:
        """The name that recordings of one session share. Alone, a recording has its own."""
        return self.session or self.name

    def rows_at(self, times_s: np.ndarray) -> np.ndarray:
        """Finds, for each of these times in the video, the row of the closest frame."""
        return nearest(self.time_s, times_s)

    @property
    def valid(self) -> np.ndarray:
        """Whether each frame has gaze."""
        return np.isfinite(self.gaze_px[:, 0])

    @property
    def gaze_xy(self) -> np.ndarray:
        """Gaze as fractions of the frame."""
        return self.gaze_px / self.camera.size_px

    def events(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Gives the first frame and the label of each labelled event, or None without labels."""
        if self.actions is None:
            return None
        from gazejax.metrics.segments import run_starts  # Late, or `convert` would wait for JAX.

        starts = run_starts(self.actions)
        if self.event_starts is not None:
            starts = np.union1d(starts, self.event_starts)
        return starts, self.actions[starts]

    def has(self, truth: Truth) -> bool:
        """Whether any frame has this kind of truth."""
        return bool(self.valid.any()) if truth == "gaze" else self.actions is not None

    def to_csv(self, path: PathLike, *, force: bool = False) -> None:
        """Writes the recorded gaze as a gaze CSV."""
        check_outputs([output := Output.of(path, force)], self.files)
        columns = gaze_columns(np.arange(len(self)), self.time_s, self.gaze_px)
        if self.fixation is not None:
            columns["fixation"] = (np.where(self.valid, self.fixation, np.nan), ".0f")
        write_columns(output, columns)


class ReadOptions(NamedTuple):
    """What a user can tell the readers."""

    fov_deg: float | None = None
    """The horizontal field of view, for recordings that do not say."""
    offset_s: float = 0.0
    """Added to the time of every gaze sample."""
    split: str | None = None
    """The name of a data set's published split, such as `test`. Only that is read."""
    fps: float | None = None
    """For plain recordings whose video is a folder of pictures."""
    fisheye: bool = False
    """Whether the lens is a fisheye, for recordings that do not say."""
    with_marker: bool = False
    """Whether models may be scored and trained on video that shows the tracker's gaze marker."""


class Entry(NamedTuple):
    """A recording that has been found but not yet read."""

    place: Path
    """The file or folder that names it."""
    files: tuple[Path | None, ...]
    """All that belong to it. Naming any of them names the recording."""
    load: Callable[[ReadOptions], Recording]
    splits: frozenset[str] = frozenset()
    """The published splits that it is part of."""
    converted: bool = False
    """Whether it is a tracker's gaze as `convert` wrote it, which is read only if it is named."""

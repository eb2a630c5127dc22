"""The one type that every reader returns, and how readers assemble it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from gazejax.camera import DEFAULT_FOV_DEG, Camera
from gazejax.errors import InputError
from gazejax.files import Output, PathLike, check_outputs
from gazejax.files.tables import gaze_columns, write_columns
from gazejax.recordings.align import Samples, align
from gazejax.times import nearest
from gazejax.video import Video, open_video
from gazejax.video.joined import Joined

Truth = Literal["gaze", "action labels"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Recording:
    """A video and what is known about it, with a row per frame."""

    name: str = ""
    format: str
    video: Video | None
    """None if it is not there. A model that ignores the picture can still be scored."""
    camera: Camera
    fov_source: str
    time_s: np.ndarray
    gaze_px: np.ndarray
    """NaN where there is none: lost, blinking, outside the frame or not recorded."""
    fixation: np.ndarray | None = None
    actions: np.ndarray | None = None
    outside_split: np.ndarray | None = None
    """Set where a split keeps only stretches of a recording. These frames have no gaze."""
    person: str | None = None
    session: str = ""
    """Recordings that were cut from one session are not independent, and share this."""
    files: tuple[Path, ...] = ()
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
        return np.isfinite(self.gaze_px[:, 0])

    @property
    def gaze_xy(self) -> np.ndarray:
        """Gaze as fractions of the frame."""
        return self.gaze_px / self.camera.size_px

    def has(self, truth: Truth) -> bool:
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
    """For recordings that do not say."""
    offset_s: float = 0.0
    """Added to the time of every gaze sample."""
    split: str | None = None
    fps: float | None = None
    """For plain recordings whose video is a folder of pictures."""
    fisheye: bool = False
    """Whether the lens is a fisheye, for recordings that do not say."""


class Entry(NamedTuple):
    """A recording that has been found but not yet read."""

    place: Path
    """The file or folder that names it."""
    files: tuple[Path | None, ...]
    load: Callable[[ReadOptions], Recording]
    splits: frozenset[str] = frozenset()
    derived: bool = False
    """A prediction, or a tracker's gaze converted. It is read only if there is nothing else."""


class Fov(NamedTuple):
    deg: float
    source: str


class Timeline(NamedTuple):
    """A video's frames, or the frames that a missing video would have."""

    video: Video | None
    size_px: tuple[int, int]
    time_s: np.ndarray
    damage: str | None = None

    @classmethod
    def of(cls, video: Video) -> "Timeline":
        return cls(video, (video.width_px, video.height_px), *video.listing())

    @classmethod
    def nominal(
        cls, path: Path | None, size_px: tuple[int, int], fps: float, last_s: float
    ) -> "Timeline":
        """The video at `path` or, without one, the device's usual frames up to `last_s`."""
        if path:
            return cls.of(open_video(path, fps=fps))
        if not last_s < 24 * 3600:
            raise InputError("its times run past the limit of 24 hours")
        return cls(None, size_px, np.arange(max(round(last_s * fps), 0) + 1) / fps)

    @classmethod
    def clocked(
        cls, path: Path | None, size_px: tuple[int, int], clock_s: np.ndarray
    ) -> "Timeline":
        """The video at `path`, for a tracker that lists the time of each frame in a file."""
        if not len(clock_s):
            raise InputError("its list of frame times is empty")
        if not path:
            return cls(None, size_px, clock_s - clock_s[0])
        timeline = cls.of(open_video(path))
        if (
            abs(len(timeline.time_s) - len(clock_s)) > 2 + len(clock_s) // 100
            and not timeline.damage
        ):
            raise InputError(
                f"{path}: has {len(timeline.time_s)} frames but {len(clock_s)} frame times"
            )
        return timeline

    @classmethod
    def joined(cls, parts: list["Timeline"], starts_s: list[float]) -> "Timeline":
        """Consecutive parts of one recording, each beginning at its own time."""
        videos = [part.video for part in parts if part.video]
        if len(parts) == 1:
            return parts[0]
        if 0 < len(videos) < len(parts):
            raise InputError(f"only {len(videos)} of its {len(parts)} video parts are there")
        starts_s = [start_s - starts_s[0] for start_s in starts_s]
        time_s = np.concatenate([p.time_s + at for p, at in zip(parts, starts_s, strict=True)])
        damage = next((part.damage for part in parts if part.damage), None)
        return cls(
            Joined.of(videos, starts_s) if videos else None, parts[0].size_px, time_s, damage
        )


def assemble(
    format: str,
    timeline: Timeline,
    samples: Samples | None,
    fov: Fov | None,
    options: ReadOptions,
    *,
    clock_s: np.ndarray | None = None,
    actions: np.ndarray | None = None,
    person: str | None = None,
) -> Recording:
    """Gives each frame its gaze. `clock_s` is each frame's time on the samples' clock, if that
    is not the video's own."""
    if fov is None:
        given = options.fov_deg
        fov = Fov(DEFAULT_FOV_DEG, "assumed") if given is None else Fov(given, "flag")
    camera = Camera(*timeline.size_px, fov.deg)
    count = len(timeline.time_s)
    xy, fixation = np.full((count, 2), np.nan), None
    if samples is not None:
        frames_s = np.full(count, np.nan)
        known_s = (timeline.time_s if clock_s is None else clock_s)[:count]
        frames_s[: len(known_s)] = known_s
        xy, fixation = align(samples, frames_s - options.offset_s)
    return Recording(
        format=format,
        video=timeline.video,
        camera=camera,
        fov_source=fov.source,
        time_s=timeline.time_s,
        gaze_px=xy * camera.size_px,
        fixation=fixation,
        actions=actions,
        person=person,
        damage=timeline.damage,
    )

"""SMI Eye Tracking Glasses: BeGaze's raw text exports, versions 3.1 to 3.7."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazejax.camera import Camera
from gazejax.files.delimited import Table, beginning, find_header
from gazejax.recordings.align import Samples
from gazejax.recordings.assembly import KnownCamera, assemble, camera_matrix
from gazejax.recordings.base import Entry, ReadOptions, Recording
from gazejax.recordings.index import Index
from gazejax.recordings.timeline import Timeline

SIZE_PX, FPS, FOV_DEG = (1280, 960), 24.0, 60.0
"""The glasses' usual scene video, which is also that of the data sets that were made with them."""

_SMALL_MODE_FPS = 30.0
_X, _Y = ("|".join(f"{eye}_por_{axis}_px" for eye in "blr") for axis in "xy")
_EVENT = "b_event_info|l_event_info|r_event_info"


class Export(NamedTuple):
    """Samples, each timed by its video frame's number over `fps`."""

    samples: Samples
    size_px: tuple[int, int]
    fps: float
    counts_frames: bool
    """Whether the file numbers frames, and so says nothing of their rate, or has timecodes."""
    subject: str | None

    def timeline(self, video: Path | None, any_rate: bool = False) -> Timeline:
        """The video's frames on the samples' clock.

        A video at another rate than `fps` is taken for a copy with other frames, unless it may
        have been filmed at `any_rate`.
        """
        last_s = self.samples.time_s.max(initial=0)
        timeline = Timeline.nominal(video, self.size_px, self.fps, last_s)
        # A copy at 23.976 frames a second has the same frames, and would drift a frame in 40 s.
        if timeline.video and (any_rate or abs(self.fps / timeline.video.fps - 1) < 0.01):
            return timeline._replace(clock_s=np.arange(len(timeline.time_s)) / self.fps)
        return timeline


def is_export(path: Path) -> bool:
    """Whether a text file is BeGaze's, and holds samples of gaze and not events."""
    return "## [BeGaze]" in beginning(path)[:200] and bool(find_header(path, _X, _Y))


def read_export(path: Path, fps: float | None = FPS) -> Export:
    """Reads an export. With `fps` None, the samples' times give the rate of numbered frames."""
    header = beginning(path)
    area = re.search(r"Calibration Area:\s+(\d+)\s+(\d+)", header)
    size_px = (int(area[1]), int(area[2])) if area else SIZE_PX
    subject = re.search(r"Subject:\t(.+)", header)
    table = Table(path, "type", "frame", _X, _Y, optional=[_EVENT, "time"])
    table.keep((table.text("type") == "SMP") & table.filled("frame"))
    parts = pd.Series(table.text("frame")).str.split(":", expand=True).to_numpy(float)
    counts_frames = parts.shape[1] == 1
    if counts_frames:
        fps = fps or _measured_fps(parts[:, 0], table)
    else:  # A timecode's last field counts frames.
        fps = _SMALL_MODE_FPS if parts[:, -1].max() >= FPS else FPS
    time_s = parts @ np.array([3600, 60, 1, 1 / fps])[-parts.shape[1] :]
    samples = Samples(time_s, table.points(_X, _Y) / size_px, source=path.name)
    if _EVENT in table:
        events = table.text(_EVENT)
        samples = samples._replace(fixation=events == "Fixation").without(events == "Blink")
    return Export(samples, size_px, fps, counts_frames, subject[1].strip() if subject else None)


def find(index: Index) -> Iterator[Entry]:
    """Finds exports, and gives each the video whose name begins its own."""
    exports = list(filter(is_export, index.matching(r".*\.txt")))
    in_folder = Counter(gaze.parent for gaze in exports)
    for gaze in exports:
        # In whole words, the longest first: p10 does not begin with p1.
        ends = [match.start() for match in re.finditer(r"[\W_]|$", gaze.stem)][::-1]
        alike = (index.video_inside(gaze.parent, gaze.stem[:end]) for end in ends)
        video = next(filter(None, alike), None)
        if not video and in_folder[gaze.parent] == 1:
            video = _lone_video(gaze.parent, index)
        files = (gaze, video, index.inside(gaze.parent, "codec1.bin"))
        yield Entry(gaze.with_suffix(""), files, partial(_load, *files))


def _lone_video(folder: Path, index: Index) -> Path | None:
    """BeGaze names the two differently, so a lone pair belongs together whatever its names."""
    videos = index.videos_in(folder)
    if len(videos) != 1 or index.recorded(index.inside(folder, f"{videos[0].stem}.csv")):
        return None  # A video with a table of its own is a plain recording.
    return videos[0]


def _measured_fps(frames: np.ndarray, table: Table) -> float:
    span_s = np.ptp(table.numbers("time")) / 1e6 if "time" in table and len(table) else 0
    return float(round(np.ptp(frames) / span_s) or FPS) if span_s > 1 else FPS


def _load(gaze: Path, video: Path | None, lens: Path | None, options: ReadOptions) -> Recording:
    export = read_export(gaze, fps=None)
    timeline = export.timeline(video, any_rate=export.counts_frames)
    camera = _camera(lens, export.size_px)
    return assemble("SMI BeGaze", timeline, export.samples, camera, options, person=export.subject)


def _camera(path: Path | None, size_px: tuple[int, int]) -> KnownCamera:
    """The lens in `codec1.bin`, which is text with lines such as `SceneCamFOV: 58`."""
    lines = re.findall(r"SceneCam(\w+):((?:[ \t]+[-+\d.e]+)+)", beginning(path)) if path else []
    stated = {name: [float(value) for value in values.split()] for name, values in lines}
    if "FOV" not in stated:
        return KnownCamera(Camera(*size_px, FOV_DEG), "device")
    width, height = stated.get("Width", size_px)[0], stated.get("Height", size_px[1:])[0]
    focal_px = width / 2 / math.tan(math.radians(stated["FOV"][0]) / 2)
    right_px, down_px = (stated.get(f"SensorOffset{axis}", [0])[0] for axis in "XY")
    matrix = camera_matrix(focal_px, (width / 2 + right_px, height / 2 + down_px))
    radial = stated.get("RadialDistortion", [0, 0])
    distortion = [*radial[:2], *stated.get("TangentialDistortion", [0, 0]), *radial[2:]]
    camera = Camera.calibrated((round(width), round(height)), matrix, distortion)
    return KnownCamera(camera, "calibration")

"""SMI Eye Tracking Glasses: BeGaze's raw text exports, versions 3.1 to 3.7."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazejax.files.delimited import Table, beginning, find_header
from gazejax.recordings.align import Samples
from gazejax.recordings.base import Entry, Fov, ReadOptions, Recording, Timeline, assemble
from gazejax.recordings.index import Index
from gazejax.recordings.predictions import is_prediction

SIZE_PX, FPS, FOV_DEG = (1280, 960), 24.0, 60.0
_X, _Y = ("|".join(f"{eye}_por_{axis}_px" for eye in "blr") for axis in "xy")
_EVENT = "b_event_info|l_event_info|r_event_info"


class Export(NamedTuple):
    """Samples, timed by the number of their video frame."""

    samples: Samples
    size_px: tuple[int, int]
    fps: float
    subject: str | None

    def on(self, video: Path | None) -> tuple[Timeline, Samples]:
        """The video's frames, and the samples on its clock."""
        timeline = Timeline.nominal(
            video, self.size_px, self.fps, self.samples.time_s.max(initial=0)
        )
        # A copy at 23.976 frames a second has the same frames, and would drift a frame in 40 s.
        rate = timeline.video.fps if timeline.video else self.fps
        stretch = self.fps / rate if abs(self.fps / rate - 1) < 0.01 else 1
        return timeline, self.samples._replace(time_s=self.samples.time_s * stretch)


def is_export(path: Path) -> bool:
    return "## [BeGaze]" in beginning(path)[:200] and bool(find_header(path, _X, _Y))


def read_export(path: Path) -> Export:
    header = beginning(path)
    area = re.search(r"Calibration Area:\s+(\d+)\s+(\d+)", header)
    size_px = (int(area[1]), int(area[2])) if area else SIZE_PX
    subject = re.search(r"Subject:\t(.+)", header)
    table = Table(path, "type", "frame", _X, _Y, optional=[_EVENT])
    table.keep((table.text("type") == "SMP") & table.filled("frame"))
    parts = pd.Series(table.text("frame")).str.split(":", expand=True).to_numpy(float)
    # A timecode's last field counts frames. The glasses' smaller mode has 30 of them.
    fps = 30.0 if parts.shape[1] == 4 and parts[:, 3].max() >= FPS else FPS
    time_s = parts @ np.array([3600, 60, 1, 1 / fps])[-parts.shape[1] :]
    samples = Samples(time_s, table.points(_X, _Y) / size_px)
    if _EVENT in table:
        events = table.text(_EVENT)
        samples = samples._replace(fixation=events == "Fixation").without(events == "Blink")
    return Export(samples, size_px, fps, subject[1].strip() if subject else None)


def find(index: Index) -> Iterator[Entry]:
    exports = list(filter(is_export, index.matching(r".*\.txt")))
    in_folder = Counter(gaze.parent for gaze in exports)
    for gaze in exports:
        videos = index.videos_in(gaze.parent)
        alike = [video for video in videos if _begins_with(gaze.stem, video.stem)]
        # BeGaze names the two differently, so a lone pair belongs together whatever its names.
        alone = videos[0] if len(videos) == in_folder[gaze.parent] == 1 else None
        table = alone and index.beside(alone, f"{alone.stem}.csv")
        if table and not is_prediction(table):  # That video has gaze of its own.
            alone = None
        video = max(alike, key=lambda path: len(path.stem), default=alone)
        files = (gaze, video, index.beside(gaze, "codec1.bin"))
        yield Entry(gaze.with_suffix(""), files, partial(_load, *files))


def _begins_with(name: str, words: str) -> bool:
    """In whole words: p10 does not begin with p1."""
    return name.lower().startswith(words.lower()) and not name[len(words) :][:1].isalnum()


def _load(gaze: Path, video: Path | None, lens: Path | None, options: ReadOptions) -> Recording:
    export = read_export(gaze)
    stated = re.search(r"SceneCamFOV:\s+([\d.]+)", beginning(lens)) if lens else None
    fov = Fov(float(stated[1]), "calibration") if stated else Fov(FOV_DEG, "device")
    return assemble("SMI BeGaze", *export.on(video), fov, options, person=export.subject)

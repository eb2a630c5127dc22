"""Tables of Neon's and Invisible's gaze, from Pupil Cloud, Neon Player or pl-rec-export."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazejax.camera import Camera
from gazejax.errors import InputError
from gazejax.files import read_json
from gazejax.files.delimited import Table, find_header
from gazejax.recordings.align import Samples, seconds_since, within
from gazejax.recordings.assembly import KnownCamera, assemble
from gazejax.recordings.base import Entry, ReadOptions, Recording
from gazejax.recordings.index import Index
from gazejax.recordings.readers.pupil_devices import (
    INVISIBLE,
    NEON,
    Device,
    device_of_shape,
    wearer,
)
from gazejax.recordings.timeline import Timeline

_COLUMNS = ("timestamp_ns", "gaze_x_px", "gaze_y_px")
_CLOUD_FILLER_S, _PLAYER_FILLER_S = 1 / 20, 1 / 30
"""How long the grey frames last with which each program fills time that the camera missed."""
_EXACTLY_S = 2e-6
"""A nanosecond clock that was written as floats is still as exact as this."""


class Export(NamedTuple):
    """An export's table of gaze, and the tables of eye movements beside it."""

    gaze: Path
    blinks: Path | None
    fixations: Path | None

    def samples(self, origin_ns: int, size_px: tuple[int, int], recording: Path) -> Samples:
        """Its gaze without blinks or time off the face, named by its path within `recording`."""
        table = Table(self.gaze, *_COLUMNS, optional=["worn", "fixation_id", "blink_id"])
        time_s = seconds_since(table.nanoseconds("timestamp_ns"), origin_ns)
        lost = within(time_s, *self.blinks_s(origin_ns))
        if "worn" in table:
            lost |= table.filled("worn") & ~table.flags("worn")
        if "blink_id" in table:
            lost |= table.filled("blink_id")
        fixation = within(time_s, *_spans_s(self.fixations, origin_ns))
        if "fixation_id" in table and table.filled("fixation_id").any():
            fixation = table.filled("fixation_id")
        return Samples(
            time_s,
            table.points("gaze_x_px", "gaze_y_px") / size_px,
            fixation if fixation.any() else None,  # The column is there even if none were sought.
            self.gaze.relative_to(recording).as_posix(),
        ).without(lost)

    def blinks_s(self, origin_ns: int) -> tuple[np.ndarray, np.ndarray]:
        """When each blink starts and ends, in seconds from `origin_ns`."""
        return _spans_s(self.blinks, origin_ns)


class _Files(NamedTuple):
    videos: list[Path]
    """Those that could be the scene video. There should be one at most."""
    clock: Path | None
    lens: Path | None
    info: Path | None
    from_player: bool


def export_at(gaze: Path, index: Index) -> Export | None:
    """The export that a file belongs to, if it is a table of gaze in pixels and nanoseconds."""
    if gaze.suffix.lower() != ".csv" or not find_header(gaze, *_COLUMNS):
        return None
    return Export(gaze, *(index.inside(gaze.parent, f"{n}.csv") for n in ("blinks", "fixations")))


def find(index: Index) -> Iterator[Entry]:
    """Finds the exports that do not lie inside a recording from the phone."""
    tables = index.matching(r"gaze(_positions)?\.csv")
    exports = {path.parent: export for path in tables if (export := export_at(path, index))}
    for folder, export in exports.items():
        videos = index.videos_in(folder)
        # Neon Player draws gaze on world.mp4, and leaves scene.mp4 clean.
        named = index.video_inside(folder, "scene") or index.video_inside(folder, "world")
        lists = ["world_timestamps.csv", "world.csv", "scene_timestamps.csv"]
        lens = index.inside(folder, "scene_camera.json", "calibration.json")
        from_cloud = bool(index.inside(folder, "scene_camera.json")) or (
            export.gaze.stem.lower() == "gaze" and bool(find_header(export.gaze, "section_id"))
        )
        if from_cloud and len(videos) > 1 and not index.video_inside(folder, "scene"):
            named = None
        own_list = [f"{named.stem}_timestamps.csv"] if named else []
        files = _Files(
            [named] if named else videos,
            index.inside(folder, *own_list, *lists),
            lens,
            index.inside(folder, "info.json"),
            from_player=not from_cloud and bool(named or lens),
        )
        every = (*export, *videos, files.clock, files.lens, files.info)
        yield Entry(folder, every, partial(_load, export, files))


def _load(export: Export, files: _Files, options: ReadOptions) -> Recording:
    if not files.clock:
        raise InputError("has no world_timestamps.csv, which gives the frames' times")
    if len(files.videos) > 1:
        raise InputError(f"has {len(files.videos)} videos; keep only the scene video in its folder")
    video = next(iter(files.videos), None)
    listed_ns = Table(files.clock, "timestamp_ns", optional=[]).nanoseconds("timestamp_ns")
    origin_ns = int(listed_ns[0]) if len(listed_ns) else 0
    listed_s = seconds_since(listed_ns, origin_ns)
    timeline = Timeline.listed(video, NEON.size_px, listed_s)
    is_filler = np.isin(timeline.clock_s, listed_s[_filler(listed_s, files.from_player)])
    timeline = timeline._replace(clock_s=np.where(is_filler, np.nan, timeline.clock_s))

    lens = {key.removeprefix("scene_"): v for key, v in _fields(files.lens).items()}
    device = _device(timeline, lens, _fields(files.info))
    if not device:
        device = NEON
        timeline = timeline.assuming("No file names the glasses, so they are assumed to be Neon.")
    if not video:
        timeline = timeline._replace(size_px=device.size_px)
    camera = device.typical_camera()
    if "camera_matrix" in lens:
        distortion = lens.get("distortion_coefficients", lens.get("dist_coefs", ()))
        measured = Camera.calibrated(device.size_px, lens["camera_matrix"], distortion)
        camera = KnownCamera(measured, "calibration")
    return assemble(
        "Neon Player" if files.from_player else "Pupil Cloud",
        timeline,
        export.samples(origin_ns, device.size_px, export.gaze.parent),
        camera,
        options,
        person=wearer(files.info),
        shows_marker=files.from_player and video is not None and video.stem.lower() == "world",
    )


def _fields(path: Path | None) -> dict:
    return read_json(path) if path else {}


def _device(timeline: Timeline, lens: dict, info: dict) -> Device | None:
    """Tells the glasses by the video's size or, if it is scaled or missing, by weaker evidence."""
    devices = (NEON, INVISIBLE)
    if timeline.video and (same := [d for d in devices if d.size_px == timeline.size_px]):
        return same[0]
    if "camera_matrix" in lens:
        centre_x_px = np.ravel(lens["camera_matrix"])[2]
        return min(devices, key=lambda device: abs(device.size_px[0] / 2 - centre_x_px))
    if "glasses_serial_number" in info or "module_serial_number" in info:
        return NEON if "module_serial_number" in info else INVISIBLE
    return device_of_shape(timeline.size_px) if timeline.video else None


def _filler(listed_s: np.ndarray, from_player: bool) -> np.ndarray:
    """Which frames the camera never took. They are spaced more exactly than a camera's are."""
    filler = np.zeros(len(listed_s), bool)
    if len(listed_s) < 2:
        return filler
    lasts_s = np.diff(listed_s)
    lasts_s = np.append(lasts_s, lasts_s[-1])
    # Where such spacing is the rule, it is the recording's own rate and no evidence.
    if (exact := abs(lasts_s - _CLOUD_FILLER_S) < _EXACTLY_S).mean() < 0.9:
        filler |= exact
    if from_player and (exact := abs(lasts_s - _PLAYER_FILLER_S) < _EXACTLY_S).mean() < 0.5:
        # Player's rate is the camera's, so a real frame can last as long, but seldom two in a row.
        filler |= exact & (np.append(exact[1:], False) | np.append(False, exact[:-1]))
    return filler


def _spans_s(path: Path | None, origin_ns: int) -> tuple[np.ndarray, np.ndarray]:
    edges = ("start_timestamp_ns", "end_timestamp_ns")
    if not path or not find_header(path, *edges):  # With no events, a file may have no header.
        return np.zeros(0), np.zeros(0)
    table = Table(path, *edges, optional=[])
    starts_s, ends_s = (seconds_since(table.nanoseconds(edge), origin_ns) for edge in edges)
    return starts_s, ends_s

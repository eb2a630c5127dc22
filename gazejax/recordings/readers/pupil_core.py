"""Pupil Core recordings, and their exports from Pupil Player."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgpack
import numpy as np

from gazejax.camera import fov_from_focal
from gazejax.errors import InputError
from gazejax.files.delimited import Table
from gazejax.recordings.align import Samples, within
from gazejax.recordings.base import Entry, Fov, ReadOptions, Recording, Timeline, assemble
from gazejax.recordings.index import Index
from gazejax.recordings.readers.pupil_cloud import device_fov

MIN_CONFIDENCE = 0.6
_USUAL_SIZE_PX = (1280, 720)


def find(index: Index) -> Iterator[Entry]:
    exports = index.matching(r"gaze_positions\.csv")
    # An export lies in RECORDING/exports/000, and is the same session with the user's corrections.
    newest = {_recording_folder(path, index.root): path for path in exports}
    index.notes += [
        f"{path}: only its recording's last export is read"
        for path in exports
        if path not in newest.values()
    ]
    for path in index.matching(r"gaze\.pldata"):
        newest.setdefault(path.parent, path)
    for folder, gaze in newest.items():
        # The exported video may have the gaze marker burned in, so prefer the original.
        homes = [folder / "world", gaze]
        home = next((home for home in homes if index.video_beside(home, "world")), gaze)
        video = index.video_beside(home, "world")
        clock = index.beside(home, "world_timestamps.npy") or index.beside(
            home, "world_timestamps.csv"
        )
        if video and gaze.suffix == ".csv" and home == gaze:
            index.notes.append(f"{video}: if Player drew gaze on this export, models can see it")
        files = (
            gaze,
            video,
            clock,
            index.beside(homes[0], "world.intrinsics"),
            index.beside(gaze, "fixations.csv"),
        )
        others = (*index.videos_in(folder), *index.videos_in(gaze.parent))
        yield Entry(folder, (*files, *others), partial(_load, *files))


def _recording_folder(path: Path, root: Path) -> Path:
    nested = path.parent.parent.name == "exports" and path.parents[2].is_relative_to(root)
    return path.parents[2] if nested else path.parent


def _load(
    gaze: Path,
    video: Path | None,
    clock: Path | None,
    intrinsics: Path | None,
    fixations: Path | None,
    options: ReadOptions,
) -> Recording:
    if not clock:
        raise InputError("has no world_timestamps.npy or .csv, which give the frames' times")
    if clock.suffix == ".npy":
        clock_s = np.load(clock)
    else:
        clock_s = Table(clock, "timestamps_seconds", optional=[]).numbers("timestamps_seconds")
    timeline = Timeline.clocked(video, _USUAL_SIZE_PX, clock_s)
    time_s, x, y, confidence = (
        _read_csv(gaze) if gaze.suffix.lower() == ".csv" else _read_pldata(gaze)
    )
    fixation = None
    if fixations:
        table = Table(fixations, "start_timestamp", "duration", optional=[])
        starts_s = table.numbers("start_timestamp")
        fixation = within(time_s, starts_s, starts_s + table.numbers("duration") / 1000)
    samples = pupil_samples(time_s, x, y, confidence)._replace(fixation=fixation)
    fov = _calibrated_fov(intrinsics, timeline.size_px) or device_fov(timeline.size_px)
    return assemble("Pupil Core", timeline, samples, fov, options, clock_s=clock_s)


def pupil_samples(
    time_s: np.ndarray, x: np.ndarray, y: np.ndarray, confidence: np.ndarray
) -> Samples:
    """From Pupil's `norm_pos`, whose origin is the bottom-left corner."""
    lost = (confidence < MIN_CONFIDENCE) | ((x == 0) & (y == 0))
    return Samples(time_s, np.column_stack([x, 1 - y])).without(lost)


def _read_csv(path: Path) -> np.ndarray:
    columns = ("gaze_timestamp|timestamp|world_timestamp", "norm_pos_x", "norm_pos_y", "confidence")
    table = Table(path, *columns, optional=[])
    return np.array([table.numbers(column) for column in columns])


def _read_pldata(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        data = (
            msgpack.unpackb(payload, strict_map_key=False) for _, payload in msgpack.Unpacker(file)
        )
        rows = [(datum["timestamp"], *datum["norm_pos"], datum["confidence"]) for datum in data]
    return np.reshape(rows, (-1, 4)).T


def _calibrated_fov(path: Path | None, size_px: tuple[int, int]) -> Fov | None:
    lens = msgpack.unpackb(path.read_bytes()).get(str(size_px)) if path else None
    if not lens:
        return None
    return Fov(fov_from_focal(size_px[0], lens["camera_matrix"][0][0]), "calibration")

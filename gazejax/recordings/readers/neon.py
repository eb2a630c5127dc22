"""Neon recordings as the phone stores them, in one part or several."""

import ast
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from gazejax.camera import fov_from_focal
from gazejax.errors import InputError
from gazejax.files import read_json
from gazejax.recordings.align import Samples, seconds_since
from gazejax.recordings.base import Entry, Fov, ReadOptions, Recording, Timeline, assemble
from gazejax.recordings.index import Index
from gazejax.recordings.readers.pupil_cloud import NEON_PX, device_fov

_FOCAL_LENGTH_AT_BYTE = 7


def find(index: Index) -> Iterator[Entry]:
    clocks = index.matching(r"Neon Scene Camera v1 ps\d+\.time")
    parts = index.matching(r"gaze ps\d+\.raw")
    for folder in dict.fromkeys(path.parent for path in clocks):
        own_clocks = [path for path in clocks if path.parent == folder]
        # Pupil Cloud adds a denser stream, recomputed over the whole recording.
        dense = index.beside(own_clocks[0], "gaze_200hz.raw")
        gaze = [dense] if dense else [path for path in parts if path.parent == folder]
        files = (*own_clocks, *gaze, *index.videos_in(folder))
        yield Entry(folder, files, partial(_load, own_clocks, gaze))


def _load(clocks: list[Path], gaze: list[Path], options: ReadOptions) -> Recording:
    if not gaze:
        raise InputError("has no `gaze psN.raw`")
    clocks_ns = {path: np.fromfile(path, "<i8") for path in clocks if path.stat().st_size}
    origin_ns = min(clock_ns[0] for clock_ns in clocks_ns.values())
    parts, clocks_s = [], []
    for path, clock_ns in clocks_ns.items():
        video, clock_s = path.with_suffix(".mp4"), seconds_since(clock_ns, origin_ns)
        part = Timeline.clocked(video if video.exists() else None, NEON_PX, clock_s)
        parts.append(part)
        clocks_s.append(np.append(clock_s, np.full(len(part.time_s), np.nan))[: len(part.time_s)])
    timeline = Timeline.joined(parts, [clock_s[0] for clock_s in clocks_s])
    samples = Samples.joined([_read_gaze(path, origin_ns) for path in gaze])

    calibration, info = clocks[0].with_name("calibration.bin"), clocks[0].with_name("info.json")
    fov = device_fov(NEON_PX)
    if calibration.exists():
        [focal_px] = np.fromfile(calibration, "<f8", 1, offset=_FOCAL_LENGTH_AT_BYTE)
        fov = Fov(fov_from_focal(NEON_PX[0], focal_px), "calibration")
    person = read_json(info).get("wearer_id") if info.exists() else None
    clock_s = np.concatenate(clocks_s)
    return assemble("Neon", timeline, samples, fov, options, clock_s=clock_s, person=person)


def _read_gaze(path: Path, origin_ns: int) -> Samples:
    time_s = seconds_since(np.fromfile(path.with_suffix(".time"), "<i8"), origin_ns)
    layout = path.with_name("gaze.dtype")
    described = layout.exists() and "200hz" not in path.name
    fields = ast.literal_eval(layout.read_text()) if described else [("x", "<f4"), ("y", "<f4")]
    values = np.fromfile(path, np.dtype([tuple(field) for field in fields]))
    count = min(len(time_s), len(values))  # A recording can stop between the two writes.
    xy_px = np.column_stack([values[name][:count] for name in (values.dtype.names or ())[:2]])
    lost = np.zeros(count, bool)
    if (worn_path := path.with_name(path.name.replace("gaze", "worn"))).exists():
        worn = np.fromfile(worn_path, np.uint8)[:count]
        lost[: len(worn)] = worn == 0
    return Samples(time_s[:count], xy_px / NEON_PX).without(lost)

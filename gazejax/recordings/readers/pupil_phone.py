"""Neon and Pupil Invisible recordings as the phone stores them, with any exports inside them."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazejax.camera import Camera
from gazejax.errors import InputError
from gazejax.recordings.align import Samples, first_complete, seconds_since, within
from gazejax.recordings.assembly import KnownCamera, assemble
from gazejax.recordings.base import Entry, ReadOptions, Recording
from gazejax.recordings.index import Index
from gazejax.recordings.readers import pupil_export
from gazejax.recordings.readers.pupil_devices import INVISIBLE, NEON, Device, wearer
from gazejax.recordings.timeline import Timeline
from gazejax.times import nearest
from gazejax.video import is_video

_SCENE = r"(Neon Scene Camera|PI world) v\d+ ps\d+"
_POINT = [("x", "<f4"), ("y", "<f4")]
_EVENT = [("event_type", "<i4"), ("start_timestamp_ns", "<i8"), ("end_timestamp_ns", "<i8")]
# Where no .dtype file describes them, a fixation's record goes on with ten measurements.
_LAYOUTS: dict[str, list] = {
    "gaze": _POINT,
    "blinks": _EVENT,
    "fixations": [*_EVENT, ("rest", "<f4", (10,))],
}
_FIXATION = 1
"""The `event_type` of a fixation. Saccades, which have 0, are in the same file."""
_FLAG_HOLDS_S = 0.1
"""How long a flag that the glasses are off speaks for the samples of another stream."""
_NEON_LENS_AT_BYTE, _INVISIBLE_LENS_AT_BYTE = 7, 5
"""Where `calibration.bin` has the scene camera's matrix and distortion, after a serial number."""
_INVISIBLE_CALIBRATION_BYTES = 213
"""The length by which Invisible's layout of that file is known."""


class _Files(NamedTuple):
    device: Device
    scenes: dict[Path, tuple[Path | None, Path | None]]
    """Each part's list of frame times and its video, by its path without a suffix."""
    streams: dict[str, list[Path]]
    """The parts of each stream, such as `gaze` or `blinks`."""
    exports: list[pupil_export.Export]
    """The newest comes first."""
    calibration: Path | None
    info: Path | None


def find(index: Index) -> Iterator[Entry]:
    """Finds the folders that have a scene camera's list of frame times."""
    folders = dict.fromkeys(path.parent for path in index.matching(rf"{_SCENE}\.time"))
    if not folders:
        return
    # Neon Player and pl-rec-export put exports, and a working copy, inside the recording.
    nested: dict[Path, list[Path]] = defaultdict(list)
    exports: dict[Path, list[pupil_export.Export]] = defaultdict(list)
    for path in index.matching(r"gaze(_positions)?\.csv|gaze\.pldata"):
        if not (owner := next((folder for folder in path.parents if folder in folders), None)):
            continue
        if export := pupil_export.export_at(path, index):
            exports[owner].insert(0, export)
        if export or path.name.lower() != "gaze.csv":
            nested[owner] += [path, *filter(is_video, index.matching(".*", path.parent))]
    for folder in folders:
        files = _files_in(folder, index, exports[folder])
        own = index.matching(rf"{_SCENE}\.\w+|.*\.(raw|time|dtype)|.* ps\d+\.(mp4|mjpeg)", folder)
        every = (*own, *nested[folder], files.calibration, files.info)
        yield Entry(folder, every, partial(_load, files))


def _files_in(folder: Path, index: Index, exports: list[pupil_export.Export]) -> _Files:
    stems = dict.fromkeys(path.stem for path in index.matching(rf"{_SCENE}\.(time|mp4)", folder))
    scenes = {
        folder / stem: (index.inside(folder, f"{stem}.time"), index.video_inside(folder, stem))
        for stem in stems
    }
    streams = {
        name: index.matching(rf"{name}( ps\d+)?\.raw", folder)
        for name in ("gaze_200hz", "gaze", "blinks", "fixations")
    }
    device = INVISIBLE if next(iter(stems)).lower().startswith("pi ") else NEON
    others = (index.inside(folder, name) for name in ("calibration.bin", "info.json"))
    return _Files(device, scenes, streams, exports, *others)


def _load(files: _Files, options: ReadOptions) -> Recording:
    if not (files.streams["gaze"] or files.streams["gaze_200hz"] or files.exports):
        raise InputError("has no `gaze psN.raw`")
    clocks_ns = {
        place: np.fromfile(clock, "<i8") if clock else np.zeros(0, np.int64)
        for place, (clock, _) in files.scenes.items()
    }
    origin_ns = int(min((clock[0] for clock in clocks_ns.values() if len(clock)), default=0))
    # The phone opens a part's files before it has a frame, so the last may be empty.
    parts = [
        (
            str(place),
            partial(
                Timeline.listed,
                video,
                files.device.size_px,
                seconds_since(clocks_ns[place], origin_ns),
            ),
        )
        for place, (_, video) in files.scenes.items()
        if len(clocks_ns[place]) or (video and video.stat().st_size)
    ]
    if not parts:
        raise InputError("its list of frame times is empty")
    timeline = Timeline.in_parts(parts)
    samples = _best_gaze(files, origin_ns, timeline)
    camera = _camera(files.calibration, files.device)
    return assemble(
        files.device.name, timeline, samples, camera, options, person=wearer(files.info)
    )


def _best_gaze(files: _Files, origin_ns: int, timeline: Timeline) -> Samples:
    """Takes one stream of gaze, and clears it of all that any stream knows to be no gaze."""
    size_px, streams = files.device.size_px, files.streams
    # An export has the user's offset correction, and Pupil Cloud's stream is the denser.
    candidates = [
        *(export.samples(origin_ns, size_px, _folder(files)) for export in files.exports),
        *(
            Samples.joined([_read_gaze(path, origin_ns, size_px) for path in streams[name]])
            for name in ("gaze_200hz", "gaze")
            if streams[name]
        ),
    ]
    samples = first_complete(candidates, timeline.clock_s)
    samples = samples.without(_not_worn(streams, origin_ns, samples.time_s))
    blinks = [_spans_s(_read_records(path), origin_ns) for path in streams["blinks"]]
    for starts_s, ends_s in (*blinks, *(export.blinks_s(origin_ns) for export in files.exports)):
        samples = samples.without(within(samples.time_s, starts_s, ends_s))
    if samples.fixation is None and streams["fixations"]:
        events = np.concatenate([_read_records(path) for path in streams["fixations"]])
        spans_s = _spans_s(events[events["event_type"] == _FIXATION], origin_ns)
        if len(events):
            samples = samples._replace(fixation=within(samples.time_s, *spans_s))
    return samples


def _folder(files: _Files) -> Path:
    return next(iter(files.scenes)).parent


def _read_gaze(path: Path, origin_ns: int, size_px: tuple[int, int]) -> Samples:
    time_s, values = _times_s(path, origin_ns), _read_records(path)
    count = min(len(time_s), len(values))  # A recording can stop between the two writes.
    xy_px = np.column_stack([values[name][:count] for name in (values.dtype.names or ())[:2]])
    return Samples(time_s[:count], xy_px / size_px, source=path.name)


def _not_worn(streams: dict[str, list[Path]], origin_ns: int, times_s: np.ndarray) -> np.ndarray:
    """Whether the glasses were off at each time, by the flags that go with any stream of gaze."""
    off = np.zeros(len(times_s), bool)
    for path in (*streams["gaze_200hz"], *streams["gaze"]):
        flags = path.with_name(path.name.replace("gaze", "worn"))
        if flags == path or not flags.exists():
            continue
        worn, flagged_s = np.fromfile(flags, np.uint8), _times_s(path, origin_ns)
        if len(flagged_s := flagged_s[: len(worn)]):
            order = np.argsort(flagged_s)
            closest = order[nearest(flagged_s[order], times_s)]
            off |= (worn[closest] == 0) & (abs(flagged_s[closest] - times_s) < _FLAG_HOLDS_S)
    return off


def _times_s(stream: Path, origin_ns: int) -> np.ndarray:
    return seconds_since(np.fromfile(stream.with_suffix(".time"), "<i8"), origin_ns)


def _read_records(path: Path) -> np.ndarray:
    """The records of a .raw file, as its stream's .dtype file lays them out."""
    stream = path.stem.lower().partition(" ")[0]
    described = path.with_name(f"{stream}.dtype")
    if not described.exists():
        return np.fromfile(path, np.dtype(_LAYOUTS.get(stream, _POINT)))
    fields = ast.literal_eval(described.read_text())
    return np.fromfile(path, np.dtype([tuple(field) for field in fields]))


def _spans_s(events: np.ndarray, origin_ns: int) -> tuple[np.ndarray, np.ndarray]:
    return (
        seconds_since(events["start_timestamp_ns"], origin_ns),
        seconds_since(events["end_timestamp_ns"], origin_ns),
    )


def _camera(calibration: Path | None, device: Device) -> KnownCamera:
    if not calibration:
        return device.typical_camera()
    is_invisibles = calibration.stat().st_size == _INVISIBLE_CALIBRATION_BYTES
    offset = _INVISIBLE_LENS_AT_BYTE if is_invisibles else _NEON_LENS_AT_BYTE
    values = np.fromfile(calibration, "<f8", 9 + 8, offset=offset)
    return KnownCamera(Camera.calibrated(device.size_px, values[:9], values[9:]), "calibration")

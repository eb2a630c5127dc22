"""Pupil Core recordings, and their exports from Pupil Player."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import msgpack
import numpy as np

from gazejax.camera import Camera
from gazejax.errors import InputError
from gazejax.files.delimited import Table, find_header
from gazejax.recordings.align import Samples, first_complete, within
from gazejax.recordings.assembly import KnownCamera, assemble, camera_matrix
from gazejax.recordings.base import Entry, ReadOptions, Recording
from gazejax.recordings.index import Index
from gazejax.recordings.readers.pupil_devices import INVISIBLE, NEON
from gazejax.recordings.timeline import Timeline
from gazejax.video import is_video

MIN_CONFIDENCE = 0.6
"""Samples whose pupil was found with less confidence are lost, as they are in Pupil Player."""

_USUAL_SIZE_PX = (1280, 720)
_PART = r"(world(?:_\d+)?)(?:_timestamps\.(?:npy|csv)|\.(?:mp4|mjpeg|mkv|avi))"
_LONGEST_BLINK_S = 1.0
"""An onset with no offset this soon after it is a lost pupil, which confidence deals with."""
_IS_ACTIVE = 8
"""The place in a stored gaze mapper of the switch with which Player's user turns it off."""
# What Pupil's own software takes for the wide lens if nobody has calibrated it, rounded:
# focal lengths, distortion, and whether it is a fisheye.
_WIDE_LENS = {
    (640, 480): ((407, 392), (-0.426, 0.181, 0, 0, -0.037), False),
    (1280, 720): ((829, 800), (-0.437, 0.191, 0, 0, -0.039), False),
    (1920, 1080): ((843, 819), (-0.18, 0.042, -0.048, 0.022), True),
}


class _Export(NamedTuple):
    gaze: Path
    fixations: Path | None
    blinks: Path | None


class _Files(NamedTuple):
    folder: Path
    scenes: dict[Path, tuple[Path | None, Path | None]]
    """Each part's list of frame times and its video, by its path without a suffix."""
    shows_marker: bool
    live: Path | None
    """The gaze as it was mapped during the recording."""
    mappings: list[Path]
    """The gaze as it was mapped afterwards, in Player."""
    mappers: Path | None
    exports: list[_Export]
    """The newest comes first."""
    fixations: Path | None
    blinks: Path | None
    intrinsics: Path | None


def find(index: Index) -> Iterator[Entry]:
    """Finds recordings by any kind of gaze. An export belongs to the recording that it is in."""
    exports: dict[Path, list[_Export]] = defaultdict(list)
    mappings = defaultdict(list)
    for path in index.matching(r"gaze_positions\.csv"):
        others = (index.inside(path.parent, f"{name}.csv") for name in ("fixations", "blinks"))
        exports[_owner(path, "exports/*", index.root)].insert(0, _Export(path, *others))
    for path in index.matching(r".*\.pldata"):
        if (folder := _owner(path, "offline_data/gaze-mappings", index.root)) != path.parent:
            mappings[folder].append(path)
    live = {path.parent: path for path in index.matching(r"gaze\.pldata")}
    for folder in dict.fromkeys([*exports, *live, *mappings]):
        offline = folder / "offline_data"
        homes = [folder, *(export.gaze.parent for export in exports[folder])]
        # Player draws gaze on the video that it exports, so the original comes first.
        scenes = [found for home in homes if (found := _scenes_in(home, index))] or [{}]
        filmed = next((s for s in scenes if any(video for _, video in s.values())), scenes[0])
        home = next(iter(filmed), folder / "world").parent
        is_original = home == folder and bool(
            folder in live
            or mappings[folder]
            or index.inside(folder, "info.player.json", "info.csv", "pupil.pldata")
            or not index.inside(folder, "gaze_positions.csv")
        )
        files = _Files(
            folder,
            filmed,
            not is_original,
            live.get(folder),
            mappings[folder],
            index.inside(offline, "gaze_mappers.msgpack"),
            exports[folder],
            index.inside(offline, "fixations.pldata") or index.inside(folder, "fixations.pldata"),
            index.inside(folder, "blinks.pldata"),
            index.inside(folder, "world.intrinsics"),
        )
        every = (
            *(path for export in files.exports for path in export),
            files.live,
            *files.mappings,
            *(clock for clock, _ in filmed.values()),
            *(path for home in homes for path in index.matching(".*", home) if _is_cores(path)),
            files.intrinsics,
        )
        yield Entry(folder, every, partial(_load, files))


def pupil_samples(
    time_s: np.ndarray, x: np.ndarray, y: np.ndarray, confidence: np.ndarray, source: str
) -> Samples:
    """Makes samples of Pupil's `norm_pos`, whose origin is the bottom-left corner."""
    lost = (confidence < MIN_CONFIDENCE) | ((x == 0) & (y == 0))
    return Samples(time_s, np.column_stack([x, 1 - y]), source=source).without(lost)


def _owner(path: Path, within_recording: str, root: Path) -> Path:
    """The recording that has a file at this place within it, or else the file's own folder."""
    nested = path.parent.match(within_recording) and path.parents[2].is_relative_to(root)
    return path.parents[2] if nested else path.parent


def _is_cores(path: Path) -> bool:
    """Whether a file is a video of the scene or of an eye, which is no recording of its own."""
    return is_video(path) and path.name.lower().startswith(("world", "eye", "depth", "audio"))


def _scenes_in(folder: Path, index: Index) -> dict[Path, tuple[Path | None, Path | None]]:
    names = (re.sub(_PART, r"\1", path.name.lower()) for path in index.matching(_PART, folder))
    return {
        folder / stem: (
            index.inside(folder, f"{stem}_timestamps.npy", f"{stem}_timestamps.csv"),
            index.video_inside(folder, stem),
        )
        for stem in sorted(set(names), key=lambda stem: (len(stem), stem))
    }


def _load(files: _Files, options: ReadOptions) -> Recording:
    if not any(clock for clock, _ in files.scenes.values()):
        raise InputError("has no world_timestamps.npy or .csv, which give the frames' times")
    lenses = _lenses(files.intrinsics)
    size_px = next(reversed(lenses), _USUAL_SIZE_PX)  # The file grows by each size that is used.
    timeline = Timeline.in_parts(
        (str(place), partial(_read_part, clock, video, size_px))
        for place, (clock, video) in files.scenes.items()
    )
    if not timeline.video and len(lenses) != 1:
        timeline = timeline.assuming(
            f"There is no video, so frames of {size_px[0]}×{size_px[1]} are assumed."
        )
    samples, camera = _best_gaze(files, timeline), _camera(lenses, timeline.size_px, options)
    return assemble(
        "Pupil Core", timeline, samples, camera, options, shows_marker=files.shows_marker
    )


def _read_part(clock: Path | None, video: Path | None, size_px: tuple[int, int]) -> Timeline:
    if not clock:
        raise InputError(f"{video}: has no _timestamps.npy file, which gives its frames' times")
    if clock.suffix.lower() == ".csv":
        table = Table(clock, "timestamps_seconds", optional=[])
        return Timeline.listed(video, size_px, table.numbers("timestamps_seconds"))
    try:
        listed_s = np.load(clock)
    except (ValueError, EOFError) as error:
        raise InputError(f"{clock}: is cut short, or not a list of frame times") from error
    return Timeline.listed(video, size_px, listed_s)


def _best_gaze(files: _Files, timeline: Timeline) -> Samples:
    """Gaze that was calibrated afterwards, or else a complete export's, or else the live gaze."""
    mapped = Samples.joined([_read_pldata(path, files.folder) for path in _active_mappings(files)])
    exported = [_read_export(export, files.folder) for export in files.exports]
    if len(mapped.time_s):
        samples = mapped
    else:
        live = [_read_pldata(files.live, files.folder)] if files.live else []
        samples = first_complete([*exported, *live] or [mapped], timeline.clock_s)
    samples = samples.without(within(samples.time_s, *_live_blinks_s(files.blinks)))
    for export in files.exports:
        if export.blinks and find_header(export.blinks, "start_timestamp", "end_timestamp"):
            table = Table(export.blinks, "start_timestamp", "end_timestamp", optional=[])
            spans_s = table.points("start_timestamp", "end_timestamp").T
            samples = samples.without(within(samples.time_s, *spans_s))
    # The fixations of a short export would pass all the rest of the recording off as saccades.
    complete = [
        export.fixations
        for export, own in zip(files.exports, exported, strict=True)
        if export.fixations and first_complete([own, samples], timeline.clock_s) is own
    ]
    starts_s, durations_ms = _read_fixations(next(iter(complete), files.fixations))
    if not len(starts_s):
        return samples
    return samples._replace(
        fixation=within(samples.time_s, starts_s, starts_s + durations_ms / 1000)
    )


def _active_mappings(files: _Files) -> list[Path]:
    if not files.mappers:
        return files.mappings
    mappers = msgpack.unpackb(files.mappers.read_bytes())["data"]
    active = tuple(mapper[0] for mapper in mappers if mapper[_IS_ACTIVE])
    return [path for path in files.mappings if path.stem.endswith(active)]


def _read_export(export: _Export, recording: Path) -> Samples:
    columns = ("gaze_timestamp|timestamp|world_timestamp", "norm_pos_x", "norm_pos_y", "confidence")
    time_s, x, y, confidence = map(Table(export.gaze, *columns, optional=[]).numbers, columns)
    return pupil_samples(time_s, x, y, confidence, export.gaze.relative_to(recording).as_posix())


def _read_pldata(path: Path, recording: Path) -> Samples:
    rows = [(datum["timestamp"], *datum["norm_pos"], datum["confidence"]) for datum in _data(path)]
    time_s, x, y, confidence = np.reshape(rows, (-1, 4)).T
    return pupil_samples(time_s, x, y, confidence, path.relative_to(recording).as_posix())


def _read_fixations(path: Path | None) -> np.ndarray:
    """Each fixation's start in seconds and its duration in milliseconds, as two rows."""
    columns = ("start_timestamp", "duration")
    if path and path.suffix.lower() == ".csv":
        return Table(path, *columns, optional=[]).points(*columns).T
    rows = [(datum["timestamp"], datum["duration"]) for datum in _data(path)] if path else []
    return np.reshape(rows, (-1, 2)).T


def _live_blinks_s(path: Path | None) -> np.ndarray:
    """Each blink's start and end, as two rows, from the onsets and offsets that Capture detects."""
    edges = sorted((datum["timestamp"], datum.get("type")) for datum in _data(path)) if path else []
    # The detector reports an edge several times over.
    changes = [next(run) for _, run in groupby(edges, key=lambda edge: edge[1])]
    spans_s = [
        (start_s, end_s)
        for (start_s, kind), (end_s, _) in pairwise(changes)
        if kind == "onset" and end_s - start_s <= _LONGEST_BLINK_S
    ]
    return np.reshape(spans_s, (-1, 2)).T


def _data(path: Path) -> Iterator[dict]:
    """The items of a .pldata file, each of which is a topic and an item that is packed again."""
    with path.open("rb") as file:
        for _, payload in msgpack.Unpacker(file):
            yield msgpack.unpackb(payload, strict_map_key=False)


def _lenses(intrinsics: Path | None) -> dict[tuple[int, int], dict]:
    """The calibrations in `world.intrinsics`, by the size of frame that each is for."""
    stored = msgpack.unpackb(intrinsics.read_bytes()) if intrinsics else {}
    sizes = {key: re.fullmatch(r"[(\[](\d+), (\d+)[)\]]", key) for key in stored}
    return {(int(size[1]), int(size[2])): stored[key] for key, size in sizes.items() if size}


def _camera(
    lenses: dict[tuple[int, int], dict], size_px: tuple[int, int], options: ReadOptions
) -> KnownCamera | None:
    # A copy of the video may be scaled. Only a lone calibration tells from which size, because
    # the camera sees more or less of the scene in each of its modes.
    scaled = [s for s in lenses if abs(s[0] * size_px[1] / (s[1] * size_px[0]) - 1) < 0.01]
    if size_px in lenses or len(scaled) == 1:
        measured_px = size_px if size_px in lenses else scaled[0]
        lens = lenses[measured_px]
        camera = Camera.calibrated(
            measured_px,
            lens["camera_matrix"],
            lens.get("dist_coefs", ()),
            fisheye=lens.get("cam_type") == "fisheye",
        )
        return KnownCamera(camera, "calibration")
    for device in (NEON, INVISIBLE):  # Player turns their recordings into Core's layout.
        if size_px == device.size_px:
            return device.typical_camera()
    if options.fov_deg is not None or size_px not in _WIDE_LENS:  # Core's lens can be changed.
        return None
    focal_px, distortion, fisheye = _WIDE_LENS[size_px]
    matrix = camera_matrix(focal_px, np.divide(size_px, 2))
    return KnownCamera(Camera.calibrated(size_px, matrix, distortion, fisheye=fisheye), "device")

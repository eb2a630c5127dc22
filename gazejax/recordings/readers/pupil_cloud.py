"""Time-series exports of Neon and Pupil Invisible, from Pupil Cloud or Neon Player."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gazejax.camera import fov_from_focal
from gazejax.errors import InputError
from gazejax.files import read_json
from gazejax.files.delimited import Table, find_header
from gazejax.recordings.align import Samples, seconds_since
from gazejax.recordings.base import Entry, Fov, ReadOptions, Recording, Timeline, assemble
from gazejax.recordings.index import Index

NEON_PX, INVISIBLE_PX = (1600, 1200), (1088, 1080)
_COLUMNS = ("timestamp_ns", "gaze_x_px", "gaze_y_px")


def device_fov(size_px: tuple[int, int]) -> Fov | None:
    """The pinhole field of view of a typical calibration, for the two devices of fixed lens."""
    fov_deg = {NEON_PX: 84.0, INVISIBLE_PX: 71.0}.get(size_px)
    return Fov(fov_deg, "device") if fov_deg else None


def find(index: Index) -> Iterator[Entry]:
    for gaze in index.matching(r"gaze\.csv"):
        if find_header(gaze, *_COLUMNS):
            others = ("world_timestamps.csv", "scene_camera.json", "info.json")
            clock, lens, info = (index.beside(gaze, name) for name in others)
            videos = index.videos_in(gaze.parent)
            load = partial(_load, gaze, videos, clock, lens, info)
            yield Entry(gaze.parent, (gaze, *videos, clock, lens, info), load)


def _load(
    gaze: Path,
    videos: list[Path],
    clock: Path | None,
    lens: Path | None,
    info: Path | None,
    options: ReadOptions,
) -> Recording:
    if not clock:
        raise InputError("has no world_timestamps.csv, which gives the frames' times")
    if len(videos) > 1:
        raise InputError(f"has {len(videos)} videos; keep only the scene video in its folder")
    about = read_json(info) if info else {}
    camera = read_json(lens) if lens else {}
    invisible = "dist_coefs" in camera or "glasses_serial_number" in about
    size_px = INVISIBLE_PX if invisible else NEON_PX

    clock_ns = Table(clock, "timestamp_ns", optional=[]).integers("timestamp_ns")
    clock_s = seconds_since(clock_ns, clock_ns[0])
    timeline = Timeline.clocked(next(iter(videos), None), size_px, clock_s)
    if not (camera or about) and timeline.size_px == INVISIBLE_PX:
        size_px = INVISIBLE_PX
    table = Table(gaze, *_COLUMNS, optional=["worn", "fixation_id", "blink_id"])
    samples = Samples(
        seconds_since(table.integers("timestamp_ns"), clock_ns[0]),
        table.points("gaze_x_px", "gaze_y_px") / size_px,
        table.filled("fixation_id") if "fixation_id" in table else None,
    )
    if "worn" in table:
        samples = samples.without(table.numbers("worn") == 0)
    if "blink_id" in table:
        samples = samples.without(table.filled("blink_id"))
    fov = device_fov(size_px)
    if camera:
        fov = Fov(fov_from_focal(size_px[0], camera["camera_matrix"][0][0]), "calibration")
    person = about.get("wearer_name") or about.get("wearer_id")
    return assemble("Pupil Cloud", timeline, samples, fov, options, clock_s=clock_s, person=person)

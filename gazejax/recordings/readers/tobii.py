"""Tobii Pro Glasses 2 and 3, as they lie on the recording unit's card."""

import gzip
import json
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from gazejax.camera import Camera
from gazejax.errors import InputError
from gazejax.files import read_json
from gazejax.recordings.align import Samples
from gazejax.recordings.assembly import KnownCamera, assemble, camera_matrix
from gazejax.recordings.base import Entry, ReadOptions, Recording
from gazejax.recordings.index import Index
from gazejax.recordings.timeline import Timeline

_SIZE_PX, _FPS = (1920, 1080), 25.0
_GLASSES_2_FOV_DEG, _GLASSES_3_FOV_DEG = 82.0, 95.0
_NOWHERE = (np.nan, np.nan)
_ITEM_HEADER = struct.Struct("<hhi")
"""What each item of `et.tslv` begins with: its type, its status and the length of the rest."""
_CAMERA_TYPE, _CAMERA_ITEM = 300, struct.Struct("<52x2f4x2f3f2f4x2h")
"""The item with focal lengths, principal point, radial and tangential distortion, and size."""


class _Segment(NamedTuple):
    gaze: Path
    video: Path | None
    calibration: Path | None


def find(index: Index) -> Iterator[Entry]:
    """Finds the recordings of Glasses 3, and those of Glasses 2 with all their segments."""
    for gaze in _one_per_folder(index.matching(r"gazedata(\.gz)?")):
        folder = gaze.parent
        files = (
            gaze,
            index.video_inside(folder, "scenevideo"),
            index.inside(folder, "recording.g3"),
        )
        yield Entry(folder, (*files, *index.videos_in(folder)), partial(_load_glasses_3, *files))
    recordings = defaultdict(list)
    for gaze in _one_per_folder(index.matching(r"livedata\.json(\.gz)?")):
        video = index.video_inside(gaze.parent, "fullstream")
        segment = _Segment(gaze, video, index.inside(gaze.parent, "et.tslv.gz", "et.tslv"))
        nested = gaze.parent.parent.name == "segments"
        recordings[gaze.parents[2] if nested else gaze.parent].append(segment)
    for folder, segments in recordings.items():
        videos = [video for each in segments for video in index.videos_in(each.gaze.parent)]
        about = index.inside(folder, "recording.json")
        every = (*(path for segment in segments for path in segment), *videos, about)
        yield Entry(folder, every, partial(_load_glasses_2, segments, about))


def _load_glasses_3(
    gaze: Path, video: Path | None, about: Path | None, options: ReadOptions
) -> Recording:
    rows = [
        (line["timestamp"], *line["data"].get("gaze2d", _NOWHERE))
        for line in _json_lines(gaze, b'"gaze"')
    ]
    table = np.reshape(rows, (-1, 3))
    timeline = Timeline.nominal(video, _SIZE_PX, _FPS, table[:, 0].max(initial=0))
    scene = read_json(about).get("scenecamera", {}) if about else {}
    camera = KnownCamera(Camera(*_SIZE_PX, _GLASSES_3_FOV_DEG), "device")
    if lens := scene.get("camera-calibration"):
        width, height = lens.get("resolution", _SIZE_PX)
        camera = _calibrated(
            (width, height),
            lens["focal-length"],
            lens.get("principal-point", (width / 2, height / 2)),
            lens.get("radial-distortion", (0, 0, 0)),
            lens.get("tangential-distortion", (0, 0)),
        )
    return assemble(
        "Tobii Glasses 3",
        # Gaze is timed on the video's own clock, on which the first frame need not be at 0.
        timeline.starting_at(timeline.video.origin_s if timeline.video else 0.0),
        Samples(table[:, 0], table[:, 1:], source=gaze.name),
        camera,
        options,
        shows_marker=bool(scene.get("gaze-overlay")),
    )


def _load_glasses_2(
    segments: list[_Segment], about: Path | None, options: ReadOptions
) -> Recording:
    samples = []

    def read(gaze: Path, video: Path | None) -> Timeline:
        lines = list(_json_lines(gaze, b'"gp"', b'"vts"'))
        offsets_us = [line["ts"] - line["vts"] for line in lines if "vts" in line and not line["s"]]
        if not offsets_us:
            raise InputError(f"{gaze}: has no vts line, which ties its clock to the video's")
        rows = [(r["ts"], *(_NOWHERE if r["s"] else r["gp"])) for r in lines if "gp" in r]
        table, start_s = np.reshape(rows, (-1, 3)), float(np.median(offsets_us)) / 1e6
        samples.append(Samples(table[:, 0] / 1e6, table[:, 1:], source=gaze.name))
        last_s = table[:, 0].max(initial=0) / 1e6 - start_s
        return Timeline.nominal(video, _SIZE_PX, _FPS, last_s).starting_at(start_s)

    timeline = Timeline.in_parts(
        (str(gaze.parent), partial(read, gaze, video)) for gaze, video, _ in segments
    )
    camera = _glasses_2_camera(segments[0].calibration)
    person = read_json(about).get("rec_participant") if about else None
    gaze = Samples.joined(samples)
    return assemble("Tobii Glasses 2", timeline, gaze, camera, options, person=person)


def _glasses_2_camera(path: Path | None) -> KnownCamera:
    if path:
        with _open(path) as file:
            while len(header := file.read(_ITEM_HEADER.size)) == _ITEM_HEADER.size:
                kind, _, length = _ITEM_HEADER.unpack(header)
                item = file.read(length + -length % 4)
                if kind == _CAMERA_TYPE and len(item) >= _CAMERA_ITEM.size:
                    values = _CAMERA_ITEM.unpack_from(item)
                    size_px = (values[9], values[10])
                    return _calibrated(size_px, values[:2], values[2:4], values[4:7], values[7:9])
    return KnownCamera(Camera(*_SIZE_PX, _GLASSES_2_FOV_DEG), "device")


def _calibrated(
    size_px: tuple[int, int],
    focal_px: Sequence[float],
    centre_px: Sequence[float],
    radial: Sequence[float],
    tangential: Sequence[float],
) -> KnownCamera:
    matrix = camera_matrix(focal_px, centre_px)
    distortion = [*radial[:2], *tangential[:2], *radial[2:]]  # In OpenCV's order.
    return KnownCamera(Camera.calibrated(size_px, matrix, distortion), "calibration")


def _one_per_folder(paths: list[Path]) -> list[Path]:
    """People unpack the .gz and keep both."""
    return list({path.parent: path for path in paths}.values())


def _open(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")


def _json_lines(path: Path, *markers: bytes) -> Iterator[dict]:
    """Parses only the lines that hold a marker, which are about a tenth of Glasses 2's."""
    try:
        with _open(path) as file:
            yield from (json.loads(line) for line in file if any(mark in line for mark in markers))
    except (EOFError, gzip.BadGzipFile, zlib.error, json.JSONDecodeError) as error:
        raise InputError(f"{path}: is damaged or cut short ({error})") from error

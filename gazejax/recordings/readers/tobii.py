"""Tobii Pro Glasses 2 and 3, as they lie on the recording unit's card."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from gazejax.camera import fov_from_focal
from gazejax.errors import InputError
from gazejax.files import read_json
from gazejax.recordings.align import Samples
from gazejax.recordings.base import Entry, Fov, ReadOptions, Recording, Timeline, assemble
from gazejax.recordings.index import Index

_SIZE_PX, _FPS = (1920, 1080), 25.0
_NOWHERE = (np.nan, np.nan)


def find(index: Index) -> Iterator[Entry]:
    for gaze in _one_per_folder(index.matching(r"gazedata(\.gz)?")):
        files = (gaze, index.video_beside(gaze, "scenevideo"), index.beside(gaze, "recording.g3"))
        yield Entry(
            gaze.parent, (*files, *index.videos_in(gaze.parent)), partial(_glasses_3, *files)
        )
    segments = defaultdict(list)
    for gaze in _one_per_folder(index.matching(r"livedata\.json(\.gz)?")):
        nested = gaze.parent.parent.name == "segments"
        segments[gaze.parents[2] if nested else gaze.parent].append(gaze)
    for folder, gazes in segments.items():
        videos = [index.video_beside(gaze, "fullstream") for gaze in gazes]
        every_video = [video for gaze in gazes for video in index.videos_in(gaze.parent)]
        about = index.beside(folder / "segments", "recording.json")
        yield Entry(
            folder, (*gazes, *every_video, about), partial(_glasses_2, gazes, videos, about)
        )


def _glasses_3(
    gaze: Path, video: Path | None, about: Path | None, options: ReadOptions
) -> Recording:
    rows = [
        (line["timestamp"], *line["data"].get("gaze2d", _NOWHERE))
        for line in _json_lines(gaze, b'"gaze"')
    ]
    table = np.reshape(rows, (-1, 3))
    timeline = Timeline.nominal(video, _SIZE_PX, _FPS, table[:, 0].max(initial=0))
    fov = Fov(95.0, "device")
    if lens := about and read_json(about).get("scenecamera", {}).get("camera-calibration"):
        fov = Fov(fov_from_focal(_SIZE_PX[0], lens["focal-length"][0]), "calibration")
    # Gaze is timed on the video's own clock, on which the first frame need not be at 0.
    clock_s = timeline.time_s + (timeline.video.origin_s if timeline.video else 0.0)
    samples = Samples(table[:, 0], table[:, 1:])
    return assemble("Tobii Glasses 3", timeline, samples, fov, options, clock_s=clock_s)


def _glasses_2(
    gazes: list[Path], videos: list[Path | None], about: Path | None, options: ReadOptions
) -> Recording:
    parts, starts_s, samples = [], [], []
    for gaze, video in zip(gazes, videos, strict=True):
        lines = list(_json_lines(gaze, b'"gp"', b'"vts"'))
        offsets_us = [line["ts"] - line["vts"] for line in lines if "vts" in line and not line["s"]]
        if not offsets_us:
            raise InputError(f"{gaze}: has no vts line, which ties its clock to the video's")
        rows = [(r["ts"], *(_NOWHERE if r["s"] else r["gp"])) for r in lines if "gp" in r]
        table = np.reshape(rows, (-1, 3))
        starts_s.append(float(np.median(offsets_us)) / 1e6)
        samples.append(Samples(table[:, 0] / 1e6 - starts_s[0], table[:, 1:]))
        last_s = table[:, 0].max(initial=0) / 1e6 - starts_s[-1]
        parts.append(Timeline.nominal(video, _SIZE_PX, _FPS, last_s))
    timeline, fov = Timeline.joined(parts, starts_s), Fov(82.0, "device")
    person = read_json(about).get("rec_participant") if about else None
    return assemble(
        "Tobii Glasses 2", timeline, Samples.joined(samples), fov, options, person=person
    )


def _one_per_folder(paths: list[Path]) -> list[Path]:
    """People unpack the .gz and keep both."""
    return list({path.parent: path for path in paths}.values())


def _json_lines(path: Path, *markers: bytes) -> Iterator[dict]:
    """Parses only the lines that hold a marker, which are about a tenth of Glasses 2's."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        yield from (json.loads(line) for line in file if any(mark in line for mark in markers))

"""The gaze subsets of Ego4D and Ego-Exo4D."""

import dataclasses
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gazejax.camera import Camera
from gazejax.files import read_json
from gazejax.files.delimited import Table, find_header, read_lines
from gazejax.recordings.align import Samples, within
from gazejax.recordings.assembly import KnownCamera, assemble, camera_matrix
from gazejax.recordings.base import Entry, ReadOptions, Recording
from gazejax.recordings.index import Index
from gazejax.recordings.readers.pupil_core import pupil_samples
from gazejax.recordings.readers.pupil_devices import INVISIBLE, device_of_shape
from gazejax.recordings.timeline import Timeline

_FPS = 30.0
_COLUMNS = ("canonical_timestamp_s", "norm_pos_x", "norm_pos_y")
_ARIA_PX = (1408, 1408)
_ARIA_FOCAL_PX = 609.0
_ARIA_DISTORTION = (1 / 3, -0.121)
"""A fisheye that is a pinhole near its axis and spans 110°. It stands in for each unit's own."""
_ARIA_GAZE_HZ = 10.0
_MAX_FIXATION_STEP_PX = 40
"""Ego4D marks no fixations. GLC's labels count a frame as one if gaze has moved no further."""


def find(index: Index) -> Iterator[Entry]:
    """Finds the gaze files of both data sets, with their videos and splits."""
    yield from _find_ego4d(index)
    yield from _find_ego_exo4d(index)


def _find_ego4d(index: Index) -> Iterator[Entry]:
    gazes = [path for path in index.matching(r".*\.csv") if find_header(path, *_COLUMNS)]
    # GLC's lists of clips, such as UID/UID_t0_t5.mp4, are the split that Ego4D points to.
    splits = {
        line.partition("/")[0]: path.name.partition("_")[0].lower()
        for path in index.matching(r"(train|test)_ego4d_gaze\.csv")
        for line in read_lines(path)
    }
    videos = [index.video(gaze.stem, gaze) for gaze in gazes]
    if absent := splits.keys() - {gaze.stem for gaze in gazes}:
        index.notes.append(
            f"Ego4D: {len(absent)} of the splits' {len(splits)} videos have no gaze here"
        )
    for gaze, video in zip(gazes, videos, strict=True):
        files = (gaze, video, index.named("ego4d_gaze_untracked.csv", gaze))
        own = frozenset({splits[gaze.stem]} if gaze.stem in splits else ())
        yield Entry(index.root / gaze.stem, files, partial(_load_ego4d, *files), own)


def _load_ego4d(
    gaze: Path, video: Path | None, untracked: Path | None, options: ReadOptions
) -> Recording:
    table = Table(gaze, *_COLUMNS, optional=["confidence"])
    time_s, x, y = map(table.numbers, _COLUMNS)
    confidence = table.numbers("confidence") if "confidence" in table else np.ones(len(table))
    samples = pupil_samples(time_s, x, y, confidence, gaze.name)
    rows = [line.split(",") for line in read_lines(untracked)] if untracked else []
    if spans := [row[1:3] for row in rows if row[0] == gaze.stem]:
        starts_s, ends_s = (
            pd.to_timedelta(list(edge)).total_seconds().to_numpy()
            for edge in zip(*spans, strict=True)
        )
        samples = samples.without(within(time_s, starts_s, ends_s))
    timeline = Timeline.nominal(video, INVISIBLE.size_px, _FPS, np.nanmax(time_s, initial=0))
    # The download with a short side of 540 pixels is the same camera, scaled.
    camera = INVISIBLE.typical_camera() if device_of_shape(timeline.size_px) == INVISIBLE else None
    recording = assemble("Ego4D", timeline, samples, camera, options, published=True)
    steps_px = np.linalg.norm(np.diff(recording.gaze_xy * INVISIBLE.size_px, axis=0), axis=1)
    saccade = np.append(False, steps_px > _MAX_FIXATION_STEP_PX)
    return dataclasses.replace(recording, fixation=recording.valid & ~saccade)


def _find_ego_exo4d(index: Index) -> Iterator[Entry]:
    # In name order, so that a wearer's personalised gaze replaces the general estimate.
    gazes = {p.parent.parent: p for p in index.matching(r"(general|personalized)_eye_gaze_2d\.csv")}
    if not gazes:
        return
    catalogue, lists = (index.named(name, index.root) for name in ("takes.json", "splits.json"))
    takes = {take["take_name"]: take for take in read_json(catalogue)} if catalogue else {}
    splits = read_json(lists)["take_uid_to_split"] if lists else {}
    if len(gazes) < len(takes):
        index.notes.append(f"Ego-Exo4D: gaze is here for {len(gazes)} of {len(takes)} takes")
    for folder, gaze in gazes.items():
        views = folder / "frame_aligned_videos"
        videos = [*index.videos_in(views / "downscaled" / "448"), *index.videos_in(views)]
        video = next((path for path in videos if path.stem.endswith("_214-1")), None)
        take = takes.get(folder.name, {})
        person = str(take["participant_uid"]) if take.get("participant_uid") else None
        own = frozenset({splits[take["take_uid"]]} if take.get("take_uid") in splits else ())
        yield Entry(folder, (gaze, *videos), partial(_load_ego_exo4d, gaze, video, person), own)


def _load_ego_exo4d(
    gaze: Path, video: Path | None, person: str | None, options: ReadOptions
) -> Recording:
    table = Table(gaze, "frame_num", "x", "y", optional=[])
    time_s = table.numbers("frame_num") / _ARIA_GAZE_HZ
    samples = Samples(time_s, table.points("x", "y") / _ARIA_PX, source=gaze.name)
    timeline = Timeline.nominal(video, _ARIA_PX, _FPS, np.nanmax(time_s, initial=0))
    matrix = camera_matrix(_ARIA_FOCAL_PX, np.divide(_ARIA_PX, 2))
    camera = KnownCamera(
        Camera.calibrated(_ARIA_PX, matrix, _ARIA_DISTORTION, fisheye=True), "device"
    )
    return assemble("Ego-Exo4D", timeline, samples, camera, options, person=person, published=True)

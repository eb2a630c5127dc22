"""The Object Search Task data set of Deep Future Gaze."""

import dataclasses
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from gazejax.camera import Camera
from gazejax.errors import InputError
from gazejax.recordings.align import Samples
from gazejax.recordings.assembly import KnownCamera, assemble
from gazejax.recordings.base import Entry, ReadOptions, Recording
from gazejax.recordings.index import Index
from gazejax.recordings.timeline import Timeline

_SIZE_PX, _FPS = (640, 480), 10.0
_FOLDERS, _WITH_GAZE, _LAST_TEST = 57, 56, 7


def find(index: Index) -> Iterator[Entry]:
    """Finds the sequences by their published gaze, and their videos if all are there."""
    gazes = index.matching(r"gaze_\d+\.mat")
    if not gazes:
        return
    if len(gazes) < _WITH_GAZE:
        index.notes.append(f"OST: gaze is here for {len(gazes)} of {_WITH_GAZE} sequences")
    videos = _videos(index)
    for gaze in gazes:
        number = int(gaze.stem.partition("_")[2])
        files = (gaze, videos.get(number), index.named("OStable.mat", gaze))
        split = "test" if number <= _LAST_TEST else "train"
        yield Entry(
            index.root / gaze.stem, files, partial(_load, *files, number), frozenset({split})
        )


def _videos(index: Index) -> dict[int, Path]:
    """A sequence's number is its folder's place among all of them, in plain character order."""
    found = {
        path.parent: path
        for path in index.matching(r".*\.avi")
        if path.parent.parent.name.lower() == "videos" and not index.is_overlay(path)
    }
    if not found:
        return {}
    folders = sorted(path for path in next(iter(found)).parent.iterdir() if path.is_dir())
    if len(folders) != _FOLDERS:
        index.notes.append(
            f"OST: videos cannot be numbered from {len(folders)} of {_FOLDERS} folders"
        )
        return {}
    return {number: found[folder] for number, folder in enumerate(folders, 1) if folder in found}


def _load(
    gaze: Path, video: Path | None, ranges: Path | None, number: int, options: ReadOptions
) -> Recording:
    cells = _array_in(gaze).ravel()
    xy_px = np.array([cell.mean(axis=1) if cell.size else (np.nan, np.nan) for cell in cells])
    samples = Samples(np.arange(len(cells)) / _FPS, xy_px / _SIZE_PX, source=gaze.name)
    timeline = Timeline.nominal(video, _SIZE_PX, _FPS, samples.time_s[-1])
    camera = KnownCamera(Camera(*_SIZE_PX, 60.0), "data set")
    recording = assemble("OST", timeline, samples, camera, options, published=True)
    if not options.split:
        return recording
    if not ranges:
        raise InputError("a split needs OStable.mat, which lists its frames")
    # The published splits keep only the stretches near the table.
    table, outside = _array_in(ranges), np.ones(len(recording), bool)
    for _, first, last in table[table[:, 0] == number].tolist():
        outside[first - 1 : last] = False
    gaze_px = np.where(outside[:, None], np.nan, recording.gaze_px)
    return dataclasses.replace(recording, gaze_px=gaze_px, outside_split=outside)


def _array_in(path: Path) -> np.ndarray:
    from scipy.io.matlab import MatReadError, loadmat

    try:
        [array] = (value for key, value in loadmat(path).items() if not key.startswith("__"))
    except MatReadError as error:
        raise InputError(f"{path}: {error}") from error
    return array

"""Gaze that another tool predicted."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from gazejax.errors import InputError
from gazejax.recordings import Recording
from gazejax.recordings.align import align
from gazejax.recordings.readers.plain import read_gaze_csv


def prediction_files(path: Path, recordings: Sequence[Recording]) -> dict[str, Path]:
    """Each recording's gaze CSV: the file itself, or the file of its name in a folder."""
    if not path.is_dir():
        if len(recordings) > 1:
            raise InputError(f"{path}: for several recordings, give a folder of NAME.csv files")
        return {recording.name: path for recording in recordings}
    files: dict[str, Path] = {}
    for recording in recordings:
        # As the recording is named, or as `predict` names its outputs.
        stems = [
            recording.name,
            recording.name.replace("/", "-"),
            recording.name.rpartition("/")[2],
        ]
        stems += _tails(Path(recording.video.name)) if recording.video else []
        options = [path / f"{stem}.csv" for stem in stems]
        found = next(filter(Path.is_file, options), None)
        if not found or found in files.values():
            raise InputError(f"{path}: has no {recording.name}.csv")
        files[recording.name] = found
    return files


def _tails(video: Path) -> list[str]:
    parts = video.with_suffix("").parts
    return ["/".join(parts[start:]) for start in range(1, len(parts))]


def read_predictions(path: Path, recording: Recording) -> np.ndarray:
    """A point per frame as fractions of it, NaN where the file has none. It may lie outside."""
    size_px = (recording.camera.width_px, recording.camera.height_px)
    samples = read_gaze_csv(path, recording.time_s, size_px)
    with suppress(InputError):
        xy, _ = align(samples, recording.time_s, anywhere=True)
        if np.isfinite(xy).any():
            return xy
    raise InputError(f"{path}: its gaze does not overlap {recording.name} in time")

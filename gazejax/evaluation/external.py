"""Gaze and events that another tool, or an earlier run, wrote as tables."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazejax.errors import InputError
from gazejax.files import provenance
from gazejax.files.delimited import find_header
from gazejax.files.paths import listed
from gazejax.models.events.base import Cut
from gazejax.recordings import Recording
from gazejax.recordings.actions import read_event_starts
from gazejax.recordings.align import align
from gazejax.recordings.fingerprints import footage_id
from gazejax.recordings.readers.plain import read_gaze_csv

NAME = "predictions"
"""What the tables are called among the models."""

_SUFFIXES = (".csv", ".gaze.csv", ".events.csv")


class Tables(NamedTuple):
    """The files that hold one recording's predictions."""

    gaze: Path | None = None
    events: Path | None = None


def find_tables(
    path: Path, with_gaze: Sequence[Recording], with_labels: Sequence[Recording]
) -> dict[Recording, Tables]:
    """Finds each recording's tables: the file itself, or the files of its name in a folder.

    A kind of table that is there for one recording must be there for all that can score it.
    """
    recordings = list(dict.fromkeys([*with_gaze, *with_labels]))
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file() and len(recordings) > 1:
        raise InputError(f"{path}: for several recordings, give a folder of NAME.csv files")
    found: dict[str, dict[Recording, Path]] = {"gaze": {}, "events": {}}
    for recording in recordings:
        for file in [path] if path.is_file() else _candidates(path, recording):
            kind = "events" if find_header(file, "start_frame|start_s", "label") else "gaze"
            found[kind].setdefault(recording, file)
    scored = {}
    for kind, group in (("gaze", with_gaze), ("events", with_labels)):
        scored[kind] = {each: found[kind][each] for each in group if each in found[kind]}
        owners = {file: each for each, file in reversed(scored[kind].items())}
        lacking = [each.name for each in group if owners.get(scored[kind].get(each, path)) != each]
        if scored[kind] and lacking:
            raise InputError(f"{path}: has no {kind} table of its own for {listed(lacking)}")
    if not any(scored.values()):
        cause = "no table named for a recording"
        if any(found.values()):
            kind, truth = ("gaze", "gaze") if found["gaze"] else ("events", "action labels")
            cause = f"only {kind}, and the recordings have no {truth} to score that on"
        raise InputError(f"{path}: has {cause}")
    return {each: Tables(*(files.get(each) for files in scored.values())) for each in recordings}


def read_gaze(path: Path, recording: Recording, notes: list[str]) -> np.ndarray:
    """Reads a point for each frame, in fractions of it. A point may lie outside the frame."""
    size_px = (recording.camera.width_px, recording.camera.height_px)
    samples, xy = read_gaze_csv(path, recording.time_s, size_px), np.full((1, 2), np.nan)
    with suppress(InputError):
        xy, _ = align(samples, recording.time_s, anywhere=True)
    if not np.isfinite(xy).any():
        raise InputError(f"{path}: its gaze does not overlap {recording.name} in time")
    # Leaving those frames out would reward a tool for not answering.
    if gaps := (np.isnan(xy[:, 0]) & recording.valid).sum():
        notes.append(f"{path}: the centre stands in on {gaps} frames that it has no point for")
    return np.nan_to_num(xy, nan=0.5)


def read_events(path: Path, recording: Recording) -> Cut:
    """Reads an events CSV. Time that none of its events covers is an event of background."""
    starts, labels = read_event_starts(path, recording.time_s)
    return Cut(starts, np.zeros(len(recording)), None, labels)


def _candidates(folder: Path, recording: Recording) -> Iterator[Path]:
    """The tables that are named as the recording is, or as a batch names its video's results."""
    names = [Path(recording.name).parts]
    if recording.video:
        video = Path(recording.video.name)
        names += [video.parts, (*video.parent.parts, video.stem)]
    tails = sorted((name[at:] for name in names for at in range(len(name))), key=len, reverse=True)
    stems = dict.fromkeys(joiner.join(tail) for tail in tails for joiner in "/-")
    files = (folder / f"{stem}{suffix}" for stem in stems if stem[0] != "/" for suffix in _SUFFIXES)
    for file in filter(Path.is_file, files):
        entries = provenance.entries_for(file.resolve())
        inputs = entries[-1]["inputs"].values() if entries and recording.video else ()
        is_truth = any(file.samefile(own) for own in recording.files if own.name == file.name)
        if not is_truth and (not inputs or footage_id(recording) in inputs):
            yield file

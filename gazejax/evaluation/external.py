"""Finding the gaze, maps and events that other tools, or earlier runs, saved for recordings."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazejax.errors import InputError
from gazejax.evaluation.lineup import NamedPaths, listed_paths, short_names
from gazejax.files import provenance
from gazejax.files.delimited import find_header
from gazejax.files.paths import listed
from gazejax.models.events.base import Cut
from gazejax.recordings import Recording
from gazejax.recordings.actions import read_event_starts
from gazejax.recordings.fingerprints import footage_id

_MAP_SUFFIXES = (".npz", ".npy")
_SUFFIXES = (".csv", ".gaze.csv", ".events.csv", *_MAP_SUFFIXES)


class Files(NamedTuple):
    """The files that hold one tool's predictions for one recording."""

    gaze: Path | None = None
    maps: Path | None = None
    events: Path | None = None


def named(predictions: NamedPaths | None) -> list[tuple[str, Path]]:
    """Names each tool's row. One without a name is `predictions`, and several go by their paths."""
    given = listed_paths(predictions)
    names = short_names([path for _, path in given]) if len(given) != 1 else ["predictions"]
    return [(name or short, path) for (name, path), short in zip(given, names, strict=True)]


def find_files(
    path: Path, with_gaze: Sequence[Recording], with_labels: Sequence[Recording]
) -> dict[Recording, Files]:
    """Finds each recording's files: the file itself, or the files of its name in a folder.

    A kind of file that is there for one recording must be there for all that can score it.
    """
    recordings = list(dict.fromkeys([*with_gaze, *with_labels]))
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file() and len(recordings) > 1:
        raise InputError(f"{path}: for several recordings, give a folder of NAME.csv files")
    found: dict[str, dict[Recording, Path]] = {kind: {} for kind in Files._fields}
    for recording in recordings:
        for file in [path] if path.is_file() else _candidates(path, recording):
            found[_kind_of(file)].setdefault(recording, file)
    scored = {}
    for kind, group in zip(found, (with_gaze, with_gaze, with_labels), strict=True):
        scored[kind] = {each: found[kind][each] for each in group if each in found[kind]}
        owners = {file: each for each, file in reversed(scored[kind].items())}
        lacking = [each.name for each in group if owners.get(scored[kind].get(each, path)) != each]
        if scored[kind] and lacking:
            what = "maps" if kind == "maps" else f"{kind} table"
            raise InputError(f"{path}: has no {what} of its own for {listed(lacking)}")
    if not any(scored.values()):
        cause = "no table or maps named for a recording"
        if any(found.values()):
            kind, truth = ("events", "action labels") if found["events"] else ("gaze", "gaze")
            cause = f"only {kind}, and the recordings have no {truth} to score that on"
        raise InputError(f"{path}: has {cause}")
    return {each: Files(*(files.get(each) for files in scored.values())) for each in recordings}


def read_events(path: Path, recording: Recording) -> Cut:
    """Reads an events CSV. Time that none of its events covers is an event of background."""
    starts, labels = read_event_starts(path, recording.time_s)
    return Cut(starts, np.zeros(len(recording)), None, labels)


def _kind_of(file: Path) -> str:
    if file.suffix.lower() in _MAP_SUFFIXES:
        return "maps"
    return "events" if find_header(file, "start_frame|start_s", "label") else "gaze"


def _candidates(folder: Path, recording: Recording) -> Iterator[Path]:
    """The files that are named as the recording is, or as a batch names its video's results."""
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

"""Finding and reading every recording under some paths."""

import dataclasses
import functools
import os
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, Self

from gazejax.errors import InputError, InputWarning, describe
from gazejax.files import PathLike
from gazejax.files.progress import progress_bar
from gazejax.recordings.base import Entry, ReadOptions, Recording, Truth
from gazejax.recordings.index import Index
from gazejax.recordings.readers import (
    ego4d,
    egtea,
    gtea,
    neon,
    ost,
    plain,
    pupil_cloud,
    pupil_core,
    smi,
    stills,
    tobii,
)
from gazejax.video import is_video

# A data set comes before the tracker that recorded it, which would also take its files.
_READERS = (egtea, gtea, ost, ego4d, neon, pupil_cloud, pupil_core, tobii, smi, stills, plain)
# What the libraries under the readers raise for a file that is not what its name says.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, EOFError, SyntaxError, zlib.error)

Paths = PathLike | Recording | Iterable[PathLike | Recording]


class Collection(NamedTuple):
    """What could be read, what could not, and what is missing."""

    recordings: list[Recording]
    failures: list[str]
    notes: list[str]

    def whole(self) -> Self:
        """For long work, which should not start on part of its data."""
        if self.failures:
            raise InputError(self.failures[0])
        return self

    def having(self, truth: Truth, video: bool = True) -> list[Recording]:
        """The recordings that have this and, by default, video. Warns of all that is missing."""
        labelled = [each for each in self.recordings if each.has(truth)]
        usable = [each for each in labelled if each.video or not video]
        if not usable:
            wanted = f"both video and {truth}" if video else truth
            raise InputError("; ".join([*self.failures, f"no recording has {wanted}"]))
        unseen = len(labelled) - len(usable)
        left_out = [f"{unseen} recording(s) have no video, and are left out"] if unseen else []
        for note in (*self.notes, *left_out):
            warnings.warn(note, InputWarning, stacklevel=3)
        return usable


def open_recordings(
    paths: Paths,
    options: ReadOptions = ReadOptions(),
    progress: bool = False,
    unlabelled: bool = False,
) -> Collection:
    """Reads every recording in these files and folders. One that fails is named, not dropped.

    With `unlabelled`, a video that has neither gaze nor labels is a recording too.
    """
    given = [paths] if isinstance(paths, str | os.PathLike | Recording) else list(paths)
    collection = Collection([item for item in given if isinstance(item, Recording)], [], [])
    entries: dict[tuple, Entry] = {}
    # Files that are named one by one share a survey of their folder.
    survey = functools.cache(functools.partial(_survey, options.split, unlabelled))
    for path in (Path(item) for item in given if not isinstance(item, Recording)):
        try:
            found = _in_split(_find(path, survey, collection.notes), options.split, path)
            entries |= {(entry.place, entry.files[0]): entry for entry in found}
        except (OSError, *_MALFORMED) as error:
            collection.failures.append(_explain(path, error))
    with progress_bar("reading", len(entries), " recordings", progress) as advance:
        for name, entry in zip(_names(list(entries.values())), entries.values(), strict=True):
            try:
                collection.recordings.append(recording := _load(name, entry, options))
                if recording.damage:
                    collection.failures.append(
                        f"{recording.damage}; {len(recording)} frames are left"
                    )
            except (OSError, *_MALFORMED) as error:
                collection.failures.append(_explain(entry.place, error))
            advance(1)
    return collection


def open_recording(path: PathLike, options: ReadOptions = ReadOptions()) -> Recording:
    """Reads the one recording at a path."""
    recordings = open_recordings(path, options).whole().recordings
    if len(recordings) != 1:
        raise InputError(f"{path}: holds {len(recordings)} recordings, not one")
    return recordings[0]


_Survey = tuple[Index, list[Entry]]


def _survey(split: str | None, unlabelled: bool, folder: Path, deep: bool) -> _Survey:
    index, entries = Index(folder, deep, split), []
    for reader in _READERS:
        for entry in reader.find(index):
            entries.append(entry)
            if not entry.derived:
                index.claim(entry.files)
    if all(entry.derived for entry in entries):
        entries = [entry._replace(derived=False) for entry in entries]
        for entry in entries:
            index.claim(entry.files)
    for entry in plain.find_bare(index) if unlabelled else ():
        entries.append(entry)
        index.claim(entry.files)
    return index, entries


def _find(path: Path, survey: Callable[[Path, bool], _Survey], notes: list[str]) -> list[Entry]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    whole = Path(os.path.abspath(path))  # noqa: PTH100 (links keep their names)
    index, entries = survey(whole if whole.is_dir() else whole.parent, whole.is_dir())
    if not whole.is_dir():
        entries = [entry for entry in entries if whole in entry.files]
    entries = [entry for entry in entries if not entry.derived] or entries
    if whole.is_dir():
        notes += index.notes
        if alone := [
            file.name for file in index.files if is_video(file) and file not in index.claimed
        ]:
            more = f" and {len(alone) - 5} more" if len(alone) > 5 else ""
            notes.append(f"{path}: no gaze or labels for {', '.join(alone[:5])}{more}")
    notes += [note for entry in entries for note in plain.predicted_notes(entry)]
    if not entries:
        raise InputError(
            f"{path}: found no recording; give a tracker's or data set's whole folder. "
            "A plain one is NAME.mp4 beside NAME.csv with the columns "
            "frame, time_s, x_px and y_px, in UTF-8 text"
        )
    return entries


def _in_split(entries: list[Entry], split: str | None, path: Path) -> list[Entry]:
    if not split:
        return entries
    chosen = [entry for entry in entries if entry.splits & {split, f"{split}1"}]
    if not chosen:
        known = ", ".join(sorted({name for entry in entries for name in entry.splits})) or "none"
        raise InputError(f"{path}: has nothing in the split {split!r} (its splits: {known})")
    return chosen


def _names(entries: list[Entry]) -> list[str]:
    """Each place's path from the folder that holds them all."""
    if not entries:
        return []
    root = os.path.commonpath([entry.place.parent for entry in entries])
    names, seen = [], Counter[str]()
    for entry in entries:
        name = entry.place.relative_to(root).as_posix()
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _load(name: str, entry: Entry, options: ReadOptions) -> Recording:
    recording = entry.load(options)
    files = (*filter(None, entry.files), *(recording.video.files if recording.video else ()))
    return dataclasses.replace(recording, name=name, session=recording.session or name, files=files)


def _explain(place: Path, error: Exception) -> str:
    message = describe(error)
    if not isinstance(error, InputError | OSError):
        message = f"cannot be read ({type(error).__name__}: {message})"
    return message if str(place) in message else f"{place}: {message}"

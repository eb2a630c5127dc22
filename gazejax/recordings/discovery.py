"""Finding and reading every recording under some paths."""

import dataclasses
import functools
import os
import warnings
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from gazejax.errors import InputError, InputWarning, describe
from gazejax.files import PathLike
from gazejax.files.paths import listed
from gazejax.files.progress import progress_bar
from gazejax.recordings.base import Entry, ReadOptions, Recording, Truth
from gazejax.recordings.index import Index
from gazejax.recordings.readers import (
    ego4d,
    egtea,
    gtea,
    ost,
    plain,
    pupil_core,
    pupil_export,
    pupil_phone,
    smi,
    stills,
    tobii,
)

# A data set comes before the tracker that recorded it, which would also take its files.
_READERS = (
    egtea,
    gtea,
    ost,
    ego4d,
    pupil_phone,
    pupil_export,
    pupil_core,
    tobii,
    smi,
    stills,
    plain,
)
# What the libraries under the readers raise for a file that is not what its name says.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, EOFError, SyntaxError, zlib.error)

Paths = PathLike | Recording | Iterable[PathLike | Recording]
"""Where recordings are: a file or a folder, one that is already read, or several of these."""


class Collection(NamedTuple):
    """What could be read, what could not, and what is missing."""

    recordings: list[Recording]
    failures: list[str]
    """A line for each recording that could not be read, or only in part."""
    notes: list[str]
    """A line for each thing that was passed over or is missing from a data set."""

    def whole(self) -> Self:
        """Raises the first failure, for long work that should not start on part of its data."""
        if self.failures:
            raise InputError(self.failures[0])
        return self

    def having(self, truth: Truth, video: bool = True) -> list[Recording]:
        """Gives the recordings that have this and, by default, video that a model may see.

        It warns of all that is left out.
        """
        labelled = [each for each in self.recordings if each.has(truth)]
        usable, left_out = watchable(labelled) if video else (labelled, [])
        if not usable:
            raise InputError(
                "; ".join([*self.failures, *(left_out or [f"no recording has {truth}"])])
            )
        for note in (*self.notes, *left_out):
            warnings.warn(note, InputWarning, stacklevel=3)
        return usable


def watchable(recordings: Sequence[Recording]) -> tuple[list[Recording], list[str]]:
    """Keeps the recordings whose video a model may see, with a line for each reason not to."""
    leak = "the video shows the gaze marker, which gives the answer away (see --with-marker)"
    unfit = {
        "there is no video": [each.name for each in recordings if not each.video],
        leak: [each.name for each in recordings if each.video and each.shows_marker],
    }
    lines = [left_out_because(why, names, len(recordings)) for why, names in unfit.items() if names]
    return [each for each in recordings if each.video and not each.shows_marker], lines


def left_out_because(reason: str, names: Sequence[str], total: int) -> str:
    """Says in a line which recordings are not used, and why."""
    return f"{len(names)} of {total} recordings are left out ({listed(names)}), because {reason}"


def open_recordings(
    paths: Paths,
    options: ReadOptions = ReadOptions(),
    progress: bool = False,
    unlabelled: bool = False,
) -> Collection:
    """Reads every recording in these files and folders. One that fails is named, not dropped.

    Args:
        paths: files or folders of any supported tracker or data set. Folders are searched to any
            depth, and a file stands for the recording that it belongs to.
        options: the split to read, and what to take where a recording does not say.
        progress: whether to show a progress bar.
        unlabelled: whether a video that has neither gaze nor labels is a recording too.

    Example:
        >>> open_recordings("nowhere").failures
        ['nowhere: no such file or folder']
    """
    given = [paths] if isinstance(paths, str | os.PathLike | Recording) else list(paths)
    read = [item for item in given if isinstance(item, Recording)]
    places = [Path(item) for item in given if not isinstance(item, Recording)]
    entries, failures, notes = find_recordings(places, options, unlabelled)
    with progress_bar("reading", len(entries), " recordings", progress) as advance:
        for name, entry in entries.items():
            try:
                read.append(recording := load_recording(name, entry, options))
                failures += filter(None, [damage_of(recording)])
            except InputError as error:
                failures.append(str(error))
            advance(1)
    return Collection(
        list(map(_despite_marker, read)) if options.with_marker else read, failures, notes
    )


def find_recordings(
    paths: Iterable[Path], options: ReadOptions, unlabelled: bool = False
) -> tuple[dict[str, Entry], list[str], list[str]]:
    """Finds recordings without reading them. Gives them by name, then failures, then notes."""
    entries: dict[tuple, Entry] = {}
    failures: list[str] = []
    notes: list[str] = []
    # Files that are named one by one share a survey of their folder.
    survey = functools.cache(functools.partial(_survey, options.split, unlabelled))
    for path in paths:
        try:
            found = _in_split(_find(path, survey, notes), options.split, path)
            entries |= {(entry.place, next(filter(None, entry.files))): entry for entry in found}
        except (OSError, *_MALFORMED) as error:
            failures.append(_explain(path, error))
    named = dict(zip(_names(list(entries.values())), entries.values(), strict=True))
    return named, failures, list(dict.fromkeys(notes))


def load_recording(name: str, entry: Entry, options: ReadOptions) -> Recording:
    """Reads a recording that has been found, or raises an `InputError` that names it."""
    try:
        recording = entry.load(options)
    except (OSError, *_MALFORMED) as error:
        raise InputError(_explain(entry.place, error)) from error
    files = (*filter(None, entry.files), *(recording.video.files if recording.video else ()))
    return dataclasses.replace(recording, name=name, session=recording.session or name, files=files)


def damage_of(recording: Recording) -> str | None:
    """Gives a line about a recording that could be read only in part, if it is one."""
    return recording.damage and f"{recording.damage}; {len(recording)} frames are left"


def open_recording(path: PathLike, options: ReadOptions = ReadOptions()) -> Recording:
    """Reads the one recording at a path, or raises an `InputError` that says why it cannot.

    Args:
        path: the recording's folder, or any of its files.
        options: what to take where the recording does not say.
    """
    recordings = open_recordings(path, options).whole().recordings
    if len(recordings) != 1:
        raise InputError(f"{path}: holds {len(recordings)} recordings, not one")
    return recordings[0]


class _Survey(NamedTuple):
    """The recordings under a folder, and which of them each file belongs to."""

    files: Index
    entries: list[Entry]
    by_file: dict[Path, list[Entry]]
    predictions_by_name: dict[tuple[Path, str], list[Path]]


def _survey(split: str | None, unlabelled: bool, folder: Path, deep: bool) -> _Survey:
    index, entries = Index(folder, deep, split), []
    for find in (*(reader.find for reader in _READERS), *([plain.find_bare] if unlabelled else ())):
        for entry in map(functools.partial(plain.with_labels_beside, index), find(index)):
            entries.append(entry)
            if not entry.converted:
                index.claim(entry.files)
    survey = _Survey(index, entries, defaultdict(list), defaultdict(list))
    for entry in entries:
        for file in set(filter(None, entry.files)):
            survey.by_file[file].append(entry)
    for table in sorted(index.predictions):
        survey.predictions_by_name[_family(table)].append(table)
    return survey


def _family(path: Path) -> tuple[Path, str]:
    """What a video has in common with the tables of its name."""
    return path.parent, path.stem.lower().removesuffix(".events")


def _find(path: Path, survey: Callable[[Path, bool], _Survey], notes: list[str]) -> list[Entry]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    whole = Path(os.path.abspath(path))  # noqa: PTH100 (links keep their names)
    if whole.is_dir():
        index, entries, *_ = survey(whole, True)
        predictions = sorted(index.predictions)
        notes += index.notes
        if alone := plain.bare_videos(index):
            names = listed([str(video.relative_to(whole)) for video in alone])
            notes.append(f"{path}: no gaze or labels for {names}")
    else:
        data_set = gtea.folder_around(whole)
        around = survey(data_set or whole.parent, bool(data_set))
        entries, predictions = around.by_file[whole], around.predictions_by_name[_family(whole)]
    entries = [entry for entry in entries if not entry.converted] or entries
    predicted = f"gazejax predicted {_some_names(predictions)}, and a prediction is not truth"
    if entries:
        notes += [f"{path}: {predicted}, so it is passed over"] if predictions else []
        return entries
    if predictions:
        raise InputError(f"{path}: has no recorded gaze or labels: {predicted}")
    raise InputError(
        f"{path}: found no recording; give a tracker's or data set's whole folder. "
        "A plain one is NAME.mp4 beside NAME.csv with the columns "
        "frame, time_s, x_px and y_px, in UTF-8 text"
    )


def _some_names(paths: list[Path]) -> str:
    return listed([path.name for path in paths])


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


def _despite_marker(recording: Recording) -> Recording:
    if not recording.shows_marker:
        return recording
    assumptions = (*recording.assumptions, "The gaze marker in the video gives nothing away.")
    return dataclasses.replace(recording, shows_marker=False, assumptions=assumptions)


def _explain(place: Path, error: Exception) -> str:
    message = describe(error)
    if not isinstance(error, InputError | OSError):
        message = f"cannot be read ({type(error).__name__}: {message})"
    return message if str(place) in message else f"{place}: {message}"

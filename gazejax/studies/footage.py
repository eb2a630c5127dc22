"""Finding a study's recordings, bare videos and trackers' alike, and accounting for the rest."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazejax.batch import find_inputs
from gazejax.errors import InputError, describe
from gazejax.files.paths import listed
from gazejax.recordings import ReadOptions, Recording, open_recordings
from gazejax.recordings.assembly import assemble
from gazejax.recordings.index import Index
from gazejax.recordings.readers.plain import MARKED_APART_S
from gazejax.recordings.timeline import Timeline, assumed_rate
from gazejax.video import Video, is_video, open_video

_SIDE_FILES = {".csv", ".eaf", ".html", ".json", ".tsv", ".txt", ".vtt"}
"""Nobody expects these to be read as footage, so no note mentions them."""


class Footage(NamedTuple):
    """One recording of a study, which is sure to have a video."""

    name: str
    """Its path from the study's folder, such as P01/walk."""
    recording: Recording
    video: Video

    @property
    def has_recorded_gaze(self) -> bool:
        """Whether a tracker followed the eyes. A few marked looks are not such a record."""
        times_s = self.recording.time_s[self.recording.valid]
        if self.recording.format != "plain":
            return bool(len(times_s))
        apart_s = max(MARKED_APART_S, 1.5 / self.video.fps)  # Slow video has gaze on each frame.
        return len(times_s) > 1 and bool(np.median(np.diff(times_s)) < apart_s)

    @property
    def size_bytes(self) -> int:
        """How much video there is to read."""
        return sum(file.stat().st_size for file in self.video.files)

    def participant(self, level: int = 1) -> str:
        """Gives the folder at this depth in its name, or else the name's last part."""
        return self.name.split("/")[:level][-1]


class Found(NamedTuple):
    """The recordings that a study can use, and a line about everything that it cannot."""

    footage: list[Footage]
    failures: list[str]
    notes: list[str]


def find_footage(paths: Sequence[Path], options: ReadOptions, pages: Path) -> Found:
    """Reads every recording and bare video under some paths, except in the folder of `pages`."""
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (links keep their names)
    collection = open_recordings(paths, options, unlabelled=True)
    recordings, failures, notes = [], collection.failures, collection.notes
    for each in collection.recordings:
        if not each.video or each.video.stills:
            notes.append(f"passed over {each.name}, which has no video")
        elif each.video.files[0].resolve().is_relative_to(pages.resolve()):
            notes.append(f"passed over {each.video.name}, which lies among the review pages")
        else:
            recordings.append(each)

    folders = [path for path in paths if path.is_dir()]
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    places = [_place(each) for each in recordings]
    pictures = _picture_folders(folders, collection.recordings, places)
    if options.fps is None and recordings and pictures:
        kind = "numbered pictures among videos, which --fps would read too"
        notes.append(f"passed over {kind}, in {listed(pictures)}")
    elif pictures:
        # To the readers, a folder that holds nothing but pictures is empty.
        failures = [line for line in failures if "found no recording" not in line]
        for folder in pictures:
            try:
                recordings.append(_of_pictures(folder, options))
                places.append(folder)
            except (InputError, OSError) as error:
                failures.append(describe(error))
    notes += _left_over(folders, collection.recordings, places, failures, pages)

    footage, namesakes = [], Counter[str]()
    sharing = Counter(str(place).lower() for place in places)
    for place, each in zip(places, recordings, strict=True):
        assert each.video
        name = place.relative_to(root).as_posix() if root in place.parents else place.name
        # Neither of two namesakes keeps the short name, or it could get the other's corrections.
        name += Path(each.video.name).suffix if sharing[str(place).lower()] > 1 else ""
        namesakes[name.lower()] += 1
        name += f" ({count})" if (count := namesakes[name.lower()]) > 1 else ""
        footage.append(Footage(name, each, each.video))
    return Found(footage, failures, notes)


def _place(recording: Recording) -> Path:
    """The tracker's folder or the file that names a recording.

    Its own name will not do: that begins at the folder which holds all the recordings, and so
    would change when a second participant is added.
    """
    assert recording.video
    video = Path(recording.video.name)
    stem = video if video.is_dir() else video.with_suffix("")
    candidates = [] if recording.format == "plain" else [stem, *recording.files[0].parents]
    return next((at for at in candidates if at.as_posix().endswith(f"/{recording.name}")), stem)


def _picture_folders(
    folders: list[Path], recordings: list[Recording], places: list[Path]
) -> list[Path]:
    """The folders of numbered pictures that belong to no recording."""
    taken = {*places, *(Path(each.video.name) for each in recordings if each.video)}
    found = find_inputs(folders, with_pictures=True).inputs.values() if folders else ()
    return [at for at in map(Path, found) if at.is_dir() and taken.isdisjoint([at, *at.parents])]


def _of_pictures(folder: Path, options: ReadOptions) -> Recording:
    video = open_video(folder, fps=options.fps)
    timeline = Timeline.of(video)
    if options.fps is None:
        timeline = timeline.assuming(assumed_rate(video.fps))
    return replace(assemble("plain", timeline, None, None, options), files=video.files)


def _left_over(
    folders: list[Path],
    recordings: list[Recording],
    places: list[Path],
    failures: list[str],
    pages: Path,
) -> list[str]:
    """A line for each kind of file that is neither part of a recording nor the study's own."""
    used = {file for each in recordings for file in each.files}
    accounted_for = {*places, pages.absolute()}
    left = [
        file
        for folder in folders
        for file in Index(folder).files
        if file not in used
        and file.suffix.lower() not in _SIDE_FILES
        and accounted_for.isdisjoint(file.parents)
        and not any(str(file.with_suffix("")) in line for line in failures)
    ]
    kinds = {
        "overlays, masks and other videos that are not footage": list(filter(is_video, left)),
        "files that are not named like videos": [file for file in left if not is_video(file)],
    }
    return [f"passed over {kind}: {listed(files)}" for kind, files in kinds.items() if files]

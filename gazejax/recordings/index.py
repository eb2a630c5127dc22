"""The files under a folder, listed once for all readers."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from gazejax.files import natural_order
from gazejax.recordings.predictions import is_prediction
from gazejax.video import is_video
from gazejax.video.chapters import Chapters, join_chapters
from gazejax.video.container import is_own_video
from gazejax.video.sources import IMAGE_SUFFIXES

_INSIDE_A_RECORDING = re.compile(r"offline_data|neon_player|(.*_)?exports?", re.IGNORECASE)
"""The folders that trackers' software makes within a recording's own."""


class Index:
    """Finds files by name, in any letter case and however an archive nested them.

    No look-up takes longer in a larger tree, except `matching`, which passes over it once. Videos
    that gazejax drew are never offered as footage.
    """

    def __init__(self, root: Path, deep: bool = True, split: str | None = None) -> None:
        """Lists a tree or, if not `deep`, only what can belong to a recording in `root` itself."""
        self.root, self.split = root, split
        self.files: list[Path] = []
        self.claimed: set[Path] = set()
        """Files that a reader has taken, and that later readers no longer find."""
        self.predictions: set[Path] = set()
        """Tables that lie where truth would, but that gazejax predicted."""
        self.notes: list[str] = []
        """What readers have to say about the folder as a whole."""
        self.is_overlay = functools.cache(lambda path: path.is_file() and is_own_video(path))
        """Whether gazejax drew a video. Each file is opened once at most."""
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._in_folder: dict[Path, dict[str, Path]] = defaultdict(dict)
        self._videos_in_folder: dict[tuple[Path, str], list[Path]] = defaultdict(list)
        self._under: dict[tuple[str, str], dict[Path, Path]] = {}
        self._walk(deep)
        self.chapters = self._joined_chapters() if deep else {}
        """The GoPro recordings that are in several files, by the first of them."""

    def claim(self, files: Iterable[Path | None]) -> None:
        """Takes files for a recording, so that no later reader makes another of them."""
        self.claimed.update(filter(None, files))

    def recorded(self, path: Path | None) -> Path | None:
        """The table itself, unless gazejax predicted it. Then it is remembered, for a note."""
        if path and is_prediction(path):
            self.predictions.add(path)
            return None
        return path

    def matching(self, pattern: str, folder: Path | None = None) -> list[Path]:
        """The unclaimed files whose whole name matches, in the whole tree or in one folder."""
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        files = self._in_folder[folder].values() if folder else self.files
        return [path for path in files if matches(path.name) and path not in self.claimed]

    def inside(self, folder: Path, *names: str) -> Path | None:
        """The file in a folder that has the first of these names that any has."""
        files = self._in_folder[folder]
        return next(filter(None, (files.get(name.lower()) for name in names)), None)

    def named(self, name: str, near: Path) -> Path | None:
        """The file of that name that is closest in the tree."""
        key = ("file", name.lower())
        if key not in self._under:
            self._under[key] = _first_under_each_folder(self._by_name[name.lower()])
        return _closest(self._under[key], near)

    def video(self, stem: str, near: Path) -> Path | None:
        """The footage of that name that is closest in the tree, or else a folder of pictures."""
        key = ("video", stem.lower())
        if key not in self._under:
            footage = [path for path in self._by_stem[stem.lower()] if not self.is_overlay(path)]
            self._under[key] = _first_under_each_folder(
                [path for path in footage if path.is_file()] or footage
            )
        return _closest(self._under[key], near)

    def namesakes(self, folder: Path, stem: str) -> list[Path]:
        """A folder's videos and folders of pictures of that name, best first, overlays included."""
        videos = self._videos_in_folder[folder, stem.lower()]
        return sorted(videos, key=lambda video: (video.is_dir(), video.suffix.lower() != ".mp4"))

    def video_inside(self, folder: Path, stem: str) -> Path | None:
        """The footage of that name in a folder."""
        return next((v for v in self.namesakes(folder, stem) if not self.is_overlay(v)), None)

    def videos_in(self, folder: Path) -> list[Path]:
        """All the footage in a folder."""
        videos = filter(is_video, self._in_folder[folder].values())
        return [video for video in videos if not self.is_overlay(video)]

    def files_of(self, video: Path) -> tuple[Path, ...]:
        """The video, and the later chapters of the recording that it begins."""
        return self.chapters[video].files if video in self.chapters else (video,)

    def _joined_chapters(self) -> dict[Path, Chapters]:
        """Chapters stay apart if any but the first has gaze or labels of its own."""
        found = join_chapters(filter(is_video, self.files))
        return {
            each.files[0]: each
            for each in found
            if isinstance(each, Chapters)
            and not any(map(self._has_truth, each.files[each.numbers[0] == 1 :]))
            and not any(map(self.is_overlay, each.files))
        }

    def _has_truth(self, video: Path) -> bool:
        kinds = (f"{kind}.{suffix}" for kind in ("", ".events") for suffix in ("csv", "tsv", "eaf"))
        tables = (self.inside(video.parent, video.stem + kind) for kind in kinds)
        return any(table and not is_prediction(table) for table in tables)

    def _walk(self, deep: bool) -> None:
        visited = set()
        for name, folders, names in os.walk(self.root, followlinks=True):
            folder = Path(name)
            if (real := folder.resolve()) in visited:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(filter(_is_content, folders), key=natural_order)
            below = folder.parts[len(self.root.parts) :]
            wanted = deep or not below or bool(_INSIDE_A_RECORDING.fullmatch(below[0]))
            if not wanted:  # It is listed only in case it is a folder of pictures.
                folders.clear()
            self._add(folder, list(filter(_is_content, names)), wanted)

    def _add(self, folder: Path, names: list[str], with_files: bool) -> None:
        others = [name for name in names if name[name.rfind(".") :].lower() not in IMAGE_SUFFIXES]
        if len(others) < len(names):
            self._add_video(folder, folder.name)
        for name in sorted(others, key=natural_order) if with_files else ():
            path = folder / name
            # Events written for ELAN can have the name of a data set's labels.
            if path.suffix == ".txt" and path.is_file() and not self.recorded(path):
                continue
            self.files.append(path)
            self._by_name[name.lower()].append(path)
            self._in_folder[folder][name.lower()] = path
            if is_video(path):
                self._add_video(path, path.stem)

    def _add_video(self, path: Path, stem: str) -> None:
        self._by_stem[stem.lower()].append(path)
        self._videos_in_folder[path.parent, stem.lower()].append(path)


def _is_content(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _first_under_each_folder(paths: list[Path]) -> dict[Path, Path]:
    return {folder: path for path in reversed(paths) for folder in path.parents}


def _closest(first_under: dict[Path, Path], near: Path) -> Path | None:
    return next(filter(None, map(first_under.get, (near, *near.parents))), None)

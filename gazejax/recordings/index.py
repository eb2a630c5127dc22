"""The files under a folder, listed once for all readers."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from gazejax.files import natural_order
from gazejax.recordings.predictions import is_prediction
from gazejax.video import is_video
from gazejax.video.container import is_own_video
from gazejax.video.sources import IMAGE_SUFFIXES


class Index:
    """Finds files by name, in any letter case and however an archive nested them."""

    def __init__(self, root: Path, deep: bool = True, split: str | None = None) -> None:
        self.root, self.split = root, split
        self.claimed: set[Path] = set()
        """Files that a reader has taken, and that later readers no longer find."""
        self.scenes: set[Path] = set()
        """The first video of each recording among them."""
        self.files: list[Path] = []
        self.notes: list[str] = []
        """What readers have to say about the folder as a whole."""
        self._videos: dict[str, list[Path]] = defaultdict(list)
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_folder: dict[Path, list[Path]] = defaultdict(list)
        visited = set()
        for name, folders, names in os.walk(root, followlinks=True):
            folder = Path(name)
            if folder.resolve() in visited:
                folders.clear()
                continue
            visited.add(folder.resolve())
            folders[:] = sorted(filter(_is_content, folders), key=natural_order)
            if not deep and folder != root:  # One level more, for folders of pictures.
                folders.clear()
            self._add(folder, list(filter(_is_content, names)), deep or folder == root)

    def claim(self, files: Iterable[Path | None]) -> None:
        present = [path for path in files if path]
        self.claimed.update(present)
        self.scenes.update([path for path in present if is_video(path)][:1])

    def matching(self, pattern: str) -> list[Path]:
        """The files whose whole name matches."""
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        return [path for path in self.files if matches(path.name) and path not in self.claimed]

    def beside(self, path: Path, name: str) -> Path | None:
        """The file of that name in the same folder."""
        return next(
            (file for file in self._by_name[name.lower()] if file.parent == path.parent), None
        )

    def named(self, name: str, near: Path) -> Path | None:
        """The file of that name that is closest in the tree."""
        return _closest(self._by_name[name.lower()], near)

    def video(self, stem: str, near: Path) -> Path | None:
        """The video of that name that is closest in the tree, or else such a folder of pictures."""
        candidates = self._videos[stem.lower()]
        if len(candidates) > 1:  # An overlay has its video's name.
            candidates = [path for path in candidates if path.is_dir() or not is_own_video(path)]
        return _closest([path for path in candidates if path.is_file()] or candidates, near)

    def video_beside(self, path: Path, stem: str) -> Path | None:
        candidates = [video for video in self._videos[stem.lower()] if video.parent == path.parent]
        return min(
            candidates,
            key=lambda video: (video.is_dir(), video.suffix.lower() != ".mp4"),
            default=None,
        )

    def videos_in(self, folder: Path) -> list[Path]:
        return [path for path in self._by_folder[folder] if is_video(path)]

    def _add(self, folder: Path, names: list[str], with_files: bool) -> None:
        others = [name for name in names if name[name.rfind(".") :].lower() not in IMAGE_SUFFIXES]
        if len(others) < len(names):
            self._videos[folder.name.lower()].append(folder)
        for name in sorted(others, key=natural_order) if with_files else ():
            path = folder / name
            if path.suffix == ".txt" and path.is_file() and is_prediction(path):
                continue  # It has the name of a data set's labels.
            self.files.append(path)
            self._by_name[name.lower()].append(path)
            self._by_folder[folder].append(path)
            if is_video(path):
                self._videos[path.stem.lower()].append(path)


def _is_content(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _closest(candidates: Iterable[Path], near: Path) -> Path | None:
    return max(candidates, key=lambda path: len(os.path.commonpath([path, near])), default=None)

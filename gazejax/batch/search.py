"""Finding the footage in some files and folders, and accounting for everything else."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gazejax.errors import describe
from gazejax.files import natural_order, provenance
from gazejax.files.paths import listed
from gazejax.video import is_video
from gazejax.video.chapters import Chapters, join_chapters
from gazejax.video.container import is_own_video
from gazejax.video.proxy import PROXY_SUFFIXES
from gazejax.video.sources import IMAGE_SUFFIXES

_SIDE_FILES = {".csv", ".eaf", ".json", ".tsv", ".txt", ".thm", *PROXY_SUFFIXES}
"""Nobody expects these to be read as footage, so no note mentions them."""


class Search(NamedTuple):
    """The footage that a search found, and what it has to say about the rest."""

    inputs: dict[str, Path | Chapters]
    """Each video or folder of pictures, by the name that its results get, such as P01/walk."""
    notes: list[str]
    """A line for each kind of file that was passed over."""
    failures: list[str]


def find_inputs(paths: Sequence[Path], with_pictures: bool = False) -> Search:
    """Searches folders and their subfolders. Names mirror the folders, so that they stay apart.

    A GoPro's chapters in a folder are one input, which is named after the first.

    Args:
        paths: files, which are taken whatever they are called, and folders.
        with_pictures: takes numbered pictures for footage even in a folder that also has videos,
            where they are more likely to be photographs.
    """
    found: list[Path] = []
    passed_over: dict[str, list[Path]] = defaultdict(list)
    failures: list[str] = []
    for path in paths:
        if not path.exists():
            failures.append(f"{path}: no such file or folder")
        elif not path.is_dir():
            found.append(path)
        elif inside := _search(path, with_pictures, passed_over, failures):
            found += inside
        else:
            failures.append(f"{path}: holds no videos and no numbered pictures")
    found = list({_absolute(path): path for path in found}.values())
    if len(paths) > 1 or paths[0].is_dir():
        # A shell's * names the proxies along with their videos.
        found = [path for path in found if path.suffix.lower() not in PROXY_SUFFIXES] or found
        passed_over["overlays that gazejax drew"] = overlays = [
            path for path in found if path.is_file() and is_own_video(path)
        ]
        drawn = set(overlays)
        found = [path for path in found if path not in drawn]
    notes = [f"passed over {kind}: {listed(some)}" for kind, some in passed_over.items() if some]
    given = set(map(_absolute, paths))
    searched = join_chapters(path for path in found if _absolute(path) not in given)
    chapters = {Path(each): each for each in searched if isinstance(each, Chapters)}
    later = {path for each in chapters.values() for path in each.files[1:]}
    found = [path for path in found if path not in later]
    inputs = [chapters.get(path, path) for path in found]
    return Search(dict(zip(_names(found, paths), inputs, strict=True)), notes, failures)


def files_of(source: Path | Chapters) -> list[Path]:
    """Gives the files that an input consists of: itself, its chapters or its numbered pictures."""
    if isinstance(source, Chapters):
        return list(source.files)
    if not source.is_dir():
        return [source]
    return [source / name for name in _visible(os.listdir(source)) if _is_frame(Path(name))]  # noqa: PTH208


def _is_frame(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and any(map(str.isdigit, path.stem))


def _search(
    root: Path, with_pictures: bool, passed_over: dict[str, list[Path]], failures: list[str]
) -> list[Path]:
    videos: list[Path] = []
    picture_folders: dict[Path, None] = {}
    for folder, files in _walk(root, failures):
        written = provenance.entries_in(folder)
        for path in files:
            if ".hands" in (Path(path.stem).suffix, folder.suffix):
                passed_over["hand masks"].append(path)
            elif is_video(path):
                videos.append(path)
            elif path.name in written or path.suffix.lower() in _SIDE_FILES:
                continue
            elif _is_frame(path):
                picture_folders[folder] = None
            else:
                passed_over["files that are not named like videos"].append(path)
    if videos and not with_pictures:
        kind = "numbered pictures among videos, which --fps would read too, in"
        passed_over[kind] += picture_folders
        return videos
    return [*videos, *picture_folders]


def _walk(root: Path, failures: list[str]) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder, once however many links lead to it, with its files that are not hidden."""
    visited = set()
    walk = os.walk(root, onerror=lambda error: failures.append(describe(error)), followlinks=True)
    for name, folders, files in walk:
        folder = Path(name)
        folders[:] = [] if folder.resolve() in visited else _visible(folders)
        if folder.resolve() not in visited:
            visited.add(folder.resolve())
            yield folder, [folder / name for name in _visible(files)]


def _visible(names: Iterable[str]) -> list[str]:
    shown = (name for name in names if not name.startswith(".") and name != "__MACOSX")
    return sorted(shown, key=natural_order)


def _names(inputs: Sequence[Path], given: Sequence[Path]) -> list[str]:
    """Each input's path from the folder that holds all that was given, without its suffix unless
    only that tells it from another."""
    whole = [_absolute(path) for path in inputs]
    folders = [_absolute(path) for path in given if path.is_dir()]
    root = os.path.commonpath([*folders, *(path.parent for path in whole)] or [Path()])
    short = [path if path.is_dir() else path.with_suffix("") for path in whole]
    namesakes = Counter(str(path).lower() for path in short)
    return [
        (stem if namesakes[str(stem).lower()] == 1 else path).relative_to(root).as_posix()
        for path, stem in zip(whole, short, strict=True)
    ]


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (links keep their names)

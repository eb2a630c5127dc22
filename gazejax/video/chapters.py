"""GoPro's chapters: the files of a few gigabytes into which a camera cuts one long recording."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from gazejax.errors import InputError
from gazejax.video.base import Video
from gazejax.video.container import VideoFile
from gazejax.video.parts import Part, VideoInParts

# GH020042 or GX020042 is chapter 2 of recording 42. Before the HERO6, GP010042 followed GOPR0042.
_NAME = re.compile(r"(?:G(?P<codec>[HX])(?P<chapter>\d\d)|GP(?P<later>\d\d)|GOPR)(?P<take>\d{4})")


@dataclass(frozen=True)
class Chapters:
    """The files of one recording. As a path, it stands for the first of them."""

    files: tuple[Path, ...]
    numbers: tuple[int, ...]
    """Each file's chapter, counted from 1."""

    def __fspath__(self) -> str:
        return str(self.files[0])

    def __str__(self) -> str:
        return str(self.files[0])

    def open(self, fps: float | None = None) -> Video:
        """Opens the chapters as one video. Any that are missing or unreadable count as damage."""
        parts, left_out = [], []
        if missing := [str(n) for n in range(1, self.numbers[-1]) if n not in self.numbers]:
            chapters = f"chapter{'s' * (len(missing) > 1)} {', '.join(missing)}"
            left_out.append(f"{self}: its recording is missing {chapters}")
        for path in self.files:
            try:
                parts.append(Part(VideoFile.open(path, fps)))
            except InputError as error:
                left_out.append(str(error))
        if not parts:
            raise InputError(left_out[-1])
        return VideoInParts.of(parts, left_out)


def join_chapters(paths: Iterable[Path]) -> list[Path | Chapters]:
    """Puts the chapters of each recording together, in the place of the first of them.

    Example:
        >>> names = ["GX020042.MP4", "GX010042.MP4", "GX010043.MP4"]
        >>> [str(each) for each in join_chapters(map(Path, names))]
        ['GX010042.MP4', 'GX010043.MP4']
    """
    takes: dict[object, dict[int, Path]] = defaultdict(dict)
    for path in paths:
        name = _NAME.fullmatch(path.stem.upper())
        number = int(name["chapter"] or int(name["later"] or 0) + 1) if name else 0
        take = name and (path.parent, name["codec"], name["take"], path.suffix.lower())
        if number and number not in takes.get(take, ()):
            takes[take][number] = path
        else:
            takes[path][1] = path
    return [
        take[1]
        if list(take) == [1]
        else Chapters(tuple(take[number] for number in sorted(take)), tuple(sorted(take)))
        for take in takes.values()
    ]


def chapters_from(first: Path) -> Chapters | None:
    """Gives the recording that a file begins, if later chapters lie beside it."""
    joined = (each for each in join_chapters(first.parent.iterdir()) if isinstance(each, Chapters))
    return next((each for each in joined if Path(each) == first), None)

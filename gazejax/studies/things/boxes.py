"""The things CSV, in which each row is a box round one thing in one frame."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazejax.errors import InputError, describe
from gazejax.files.delimited import Table
from gazejax.files.tables import as_typed
from gazejax.recordings.actions import as_it_looks
from gazejax.studies.footage import Footage
from gazejax.studies.things.describers import GLANCING
from gazejax.times import nearest
from gazejax.video import Video, open_video
from gazejax.video.chapters import chapters_from
from gazejax.viz.review import ExampleBox

OTHER = "other"
"""The name of a box that shows what is none of the things."""
_EDGES = ("left_px", "top_px", "right_px", "bottom_px")
_ROUNDING_PX, _ROUNDING_S = 1.0, 0.05
"""How far past the frame's edge, and past the video's end, a rounded number may lie."""
_LEAST_SIDE_PATCHES = 0.5
"""The closest view of a box doubles its size, and must show at least one patch of it."""
_MOST_THINGS = 100


class Box(NamedTuple):
    """A row of the things CSV, with the frame that it was drawn on."""

    row: ExampleBox
    video: Video
    frame_s: float
    """The time of the frame that is closest to the row's."""

    @property
    def corners_xy(self) -> np.ndarray:
        """Its top-left and bottom-right corners (2, 2), as fractions of the frame."""
        return np.reshape(self.row[3:], (2, 2)) / [self.video.width_px, self.video.height_px]


def thing_names(boxes: Sequence[Box]) -> list[str]:
    """Gives the things that boxes define, in the order of their first rows."""
    return [name for name in dict.fromkeys(box.row.thing for box in boxes) if name != OTHER]


def read_boxes(path: Path, footage: Sequence[Footage], fps: float | None = None) -> list[Box]:
    """Reads a things CSV. A box that cannot be used is refused, with its line.

    A box may be in any video, whether or not that is among the study's `footage`. In a GoPro's
    first chapter, its time may run on into the later ones.
    """
    table = Table(path, "thing", "video", "time_s", *_EDGES, words=["thing", "video"])
    if not len(table):
        return []
    for column in ("thing", "video"):
        table.refuse(table.text(column) == "", column, "is empty")
    numbers = {column: table.numbers(column) for column in ("time_s", *_EDGES)}
    for column, values in numbers.items():
        table.refuse(np.isnan(values), column, "is not a number")
    known = {Path(each.video.name).resolve(): each for each in footage}

    @functools.cache
    def opened(place: Path) -> tuple[Video, np.ndarray]:
        if each := known.get(place.resolve()):
            return each.video, each.recording.time_s
        return (video := open_video(place, fps=fps)), video.times_s()

    @functools.cache
    def with_later_chapters(place: Path) -> tuple[Video, np.ndarray]:
        if chapters := chapters_from(place):
            return (video := chapters.open(fps)), video.times_s()
        return opened(place)

    boxes, names = [], _names(table.text("thing"))
    for index, written in enumerate(table.text("video")):
        refuse = functools.partial(table.refuse, np.arange(len(table)) == index)
        place = path.absolute().parent / as_typed(written).replace("\\", "/")
        if not place.exists():
            refuse("video", "does not exist; a video's path begins at this file's folder")
        try:
            video, times_s = opened(place)
            if numbers["time_s"][index] > times_s[-1] + 0.5 / video.fps:
                video, times_s = with_later_chapters(place)
        except (InputError, OSError) as error:
            refuse("video", f"cannot be read: {describe(error)}")
        row = ExampleBox(names[index], place, *(float(cells[index]) for cells in numbers.values()))
        if fault := _fault(row, video, times_s[-1] + 1 / video.fps):
            refuse(*fault)
        boxes.append(Box(row, video, float(times_s[nearest(times_s, np.array(row.time_s))])))
    if not 1 <= len(thing_names(boxes)) <= _MOST_THINGS:
        raise InputError(f"{path}: must name from 1 to {_MOST_THINGS} things besides {OTHER!r}")
    return boxes


def _names(cells: np.ndarray) -> list[str]:
    """Names that differ only in capitals or spaces are one thing, spelt as it first was."""
    spellings = {OTHER: OTHER}
    tidy = (as_it_looks(as_typed(cell)) for cell in cells)
    return [spellings.setdefault(name.casefold(), name) for name in tidy]


def _fault(row: ExampleBox, video: Video, duration_s: float) -> tuple[str, str] | None:
    """The column that keeps a box from being used, and what is wrong with it."""
    if not 0 <= row.time_s <= duration_s + _ROUNDING_S:
        return "time_s", f"is outside the video, which lasts {duration_s:.2f} s"
    size_px = (video.width_px, video.height_px)
    for column, edge_px, side_px in zip(_EDGES, row[3:], 2 * size_px, strict=True):
        if not -_ROUNDING_PX <= float(edge_px) <= side_px + _ROUNDING_PX:
            return column, f"is outside the frame of {size_px[0]}×{size_px[1]} pixels"
    least_px = np.ceil(_LEAST_SIDE_PATCHES * np.divide(size_px, GLANCING.grid(*size_px)[::-1]))
    for axis, extent_px in enumerate([row.right_px - row.left_px, row.bottom_px - row.top_px]):
        if extent_px < least_px[axis]:
            return _EDGES[axis + 2], (
                f"must be at least {least_px[axis]:g} pixels more than {_EDGES[axis]}"
            )
    return None

"""What the boxes teach: patches that show each thing, and patches that show none.

One box shows a thing at one size in one light, so its frame is described again from nearer and
further away, lighter and darker.
"""

import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from gazejax.errors import InputError
from gazejax.studies.cache import Cache, load_arrays, save_arrays
from gazejax.studies.things.boxes import OTHER, Box, thing_names
from gazejax.studies.things.describers import CHANNELS, GLANCING, Describer, form_for
from gazejax.studies.things.patches import pack, unpack
from gazejax.video import Video, open_video

NONE = -1
"""The class of a patch that shows none of the things."""
_UNSURE = -2
_VIEWS = ((1.0, 1.0), (0.5, 1.25), (0.7, 0.55), (1.4, 1.25), (2.0, 0.55), (1.05, 0.4))
"""The zoom and the gain of each view of a box. The first is the frame as it is."""
_MARGIN_PATCHES = 0.5
"""A patch whose middle is closer than this to a box overlaps it, and so teaches nothing."""
_MOST_PATCHES = 6000
"""Of one class. More would only cost time."""


class Lessons(NamedTuple):
    """Patches whose class is known."""

    names: list[str]
    """The things. Class i is `names[i]`, and one more class holds any boxes named `other`."""
    vectors: np.ndarray
    """Of shape (patches, channels)."""
    classes: np.ndarray


def lessons_from(boxes: Sequence[Box], describer: Describer, cache: Cache) -> Lessons:
    """Describes the marked frames, unless the cache has them, and labels their patches."""
    names = thing_names(boxes)
    class_of = {name: index for index, name in enumerate([*names, OTHER])}
    by_frame: dict[tuple[Video, float], list[Box]] = defaultdict(list)
    for box in boxes:
        by_frame[box.video, box.frame_s].append(box)
    vectors, classes, boxed = [], [], []
    for (video, frame_s), together in by_frame.items():
        frame = _MarkedFrame(video, frame_s, describer, cache)
        present = np.isin(range(len(names)), [class_of[box.row.thing] for box in together])
        views = {(_window(box, zoom), gain): None for box in together for zoom, gain in _VIEWS}
        for window, gain in views:
            described = frame.view(window, gain)
            labels = _labels(together, class_of, np.array(window), described.shape[:2]).ravel()
            vectors.append(described.reshape(-1, CHANNELS))
            classes.append(labels)
            boxed.append(np.broadcast_to(present, (len(labels), len(names))))
    lessons = Lessons(names, np.concatenate(vectors), np.concatenate(classes))
    for name in (name for name in names if class_of[name] not in lessons.classes):
        raise InputError(f"the boxes of {name!r} are wholly covered by those of other things")
    return _without_unboxed_things(lessons, np.concatenate(boxed))


def some_of(chosen: np.ndarray, most: int = _MOST_PATCHES) -> np.ndarray:
    """Gives the indices at which a mask is set, thinned to at most so many in a repeatable way."""
    return np.sort(np.random.default_rng(0).permutation(np.flatnonzero(chosen))[:most])


class _MarkedFrame:
    """A frame with boxes on it, which is decoded only if a view of it is not in the cache."""

    def __init__(self, video: Video, time_s: float, describer: Describer, cache: Cache) -> None:
        self._video, self._time_s, self._describer, self._cache = video, time_s, describer, cache

    def view(self, window: tuple[float, ...], gain: float) -> np.ndarray:
        video, describer = self._video, self._describer
        settings = (describer.name, GLANCING.tokens, self._time_s, window, gain)
        path = self._cache.path(video, "view.npz", *settings)
        if not (stored := load_arrays(path)):
            form = form_for(describer, video.width_px, video.height_px)
            edges_px = np.round(np.multiply(window, 2 * self._picture.size)).tolist()
            seen = self._picture.crop(edges_px).resize(form[1::-1], Image.Resampling.BILINEAR)
            lit = (np.asarray(seen) * gain).clip(0, 255).astype(np.uint8)
            stored = {"records": pack(describer.of_picture(lit)[None], np.zeros(1))}
            save_arrays(path, stored)
        return unpack(stored["records"])[0]

    @functools.cached_property
    def _picture(self) -> Image.Image:
        video = open_video(self._video, start_s=self._time_s)
        return Image.fromarray(video.reducer()(next(video.pictures(for_display=True)).frame))


def _window(box: Box, zoom: float) -> tuple[float, ...]:
    """The left, top, right and bottom of a view of a box, as fractions of the frame."""
    side = 1 / zoom
    # A patch's vector also tells where it lies, so close views move the box to the middle.
    origin = (box.corners_xy.mean(axis=0) if zoom > 1 else np.full(2, 0.5)) - side / 2
    return tuple(np.append(origin, origin + side).round(4).tolist())


def _labels(
    boxes: Sequence[Box], class_of: dict[str, int], window: np.ndarray, grid: tuple[int, ...]
) -> np.ndarray:
    """The class of each patch of a view. Where boxes overlap, the smaller one wins."""
    patch_xy = (window[2:] - window[:2]) / grid[::-1]
    middles_xy = window[:2] + (np.moveaxis(np.indices(grid)[::-1], 0, -1) + 0.5) * patch_xy

    def within(box: Box, margin_patches: float) -> np.ndarray:
        low, high = box.corners_xy + np.outer([-margin_patches, margin_patches], patch_xy)
        return ((low <= middles_xy) & (middles_xy <= high)).all(axis=-1)

    labels = np.full(grid, NONE)
    for box in boxes:
        labels[within(box, _MARGIN_PATCHES)] = _UNSURE
    for box in sorted(boxes, key=lambda box: -np.diff(box.corners_xy, axis=0).prod()):
        labels[within(box, 0)] = class_of[box.row.thing]
    return labels


def _without_unboxed_things(lessons: Lessons, boxed: np.ndarray) -> Lessons:
    """Drops the patches of a thing that is in view in a frame which was marked for another.

    Such a patch is more like one in the thing's boxes than like any round them. `boxed` says
    for each patch which things have a box in its frame.
    """
    names, vectors, classes = lessons
    rest, classes = classes == NONE, classes.copy()
    for thing in range(len(names)):
        inside = vectors[some_of(classes == thing, _MOST_PATCHES // 8)]
        around = vectors[some_of(rest & boxed[:, thing], _MOST_PATCHES // 2)]
        doubtful = np.flatnonzero(rest & ~boxed[:, thing])
        for rows in np.split(doubtful, range(1024, len(doubtful), 1024)):
            to_thing, to_rest = (
                (vectors[rows] @ known.T).max(axis=1, initial=-1) for known in (inside, around)
            )
            classes[rows[to_thing > to_rest]] = _UNSURE
    kept = np.concatenate([some_of(classes == each) for each in range(NONE, len(names) + 1)])
    return Lessons(names, vectors[kept], classes[kept])

"""The view: the part of a frame that shows the scene, without any black border around it.

Side bars, a letterbox and the corners around a fisheye's circle share one mark: however the head
moves, they stay at one dark level. So the view is found in the frames' mean brightness, and a
model is shown the view alone, stretched to the size of the frame.

These are pure NumPy functions, which run before a compiled model. A frame without a border passes
through them untouched.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

_BRIGHTEST_BORDER = 0.11
"""On a scale from black at 0 to white at 1. A frame with four brighter corners has no border."""
_LEAST_LIGHT = 1 / 255
"""A pixel within this of the border's level never counts as lit."""
_DIMMEST_PICTURE = 3 / 255
"""A frame that differs from its border by less than this is blank, or is noise."""
_LIT_SHARE = 0.06
"""A lit pixel differs from the border by this share of what the picture as a whole does."""
_LINE_SHARE = 1 / 8
"""A row or column is in the view if it has this share of the best one's lit pixels."""
_SMALLEST_VIEW = 0.15
"""A lit area under this share of the frame is a bright thing in the dark, and no picture."""
_MEMORY_S = 10.0
"""The mean brightness forgets over this long, so the view follows a change of camera."""
_LOOK_EVERY = 8
"""Once it has this many frames, the mean takes in only one frame of this many."""


class View(NamedTuple):
    """A box in the frame, less any black corners. Pictures of it keep the frame's resolution."""

    origin_xy: tuple[float, float] = (0.0, 0.0)
    """The box's top-left corner, as fractions of the frame's width and height."""
    size_xy: tuple[float, float] = (1.0, 1.0)
    inside: np.ndarray | None = None
    """Which of the frame's pixels lie within a round rim. None if the corners are not black."""
    source: np.ndarray | None = None
    """For each pixel in reading order, the place of the nearest one that is `inside`."""


WHOLE = View()
"""The view of a frame without a border."""


class Search(NamedTuple):
    """What the frames so far say about the view. `Search()` has seen none."""

    view: View = WHOLE
    light: np.ndarray | float = 0.0
    """Each pixel's mean brightness."""
    frames: int = 0
    """The frames since the first that was not blank."""
    looks: int = 0
    """How many of them are in the mean."""


def follow(
    search: Search, pictures: np.ndarray, intervals_s: np.ndarray, brightness: Callable
) -> tuple[Search, list[tuple[slice, View]]]:
    """Finds the view of each new frame from that frame and those before it.

    Args:
        search: the result for the frames before these.
        pictures: the new frames, in any form.
        intervals_s: each frame's time since the previous one.
        brightness: turns one of the pictures into (height, width) values from 0 to 1.

    Returns:
        The search after these frames, and each run of rows that shares a view.
    """
    view, light, frames, looks = search
    starts = {0: view}
    for row, interval_s in enumerate(intervals_s):
        if frames < _LOOK_EVERY or frames % _LOOK_EVERY == 0:
            latest = brightness(pictures[row])
            if not frames and np.ptp(latest) < _DIMMEST_PICTURE:
                continue  # Before a fade-in there is nothing to learn.
            looks += 1
            weight = max(1 / looks, min(_LOOK_EVERY * interval_s / _MEMORY_S, 1 / _LOOK_EVERY))
            light = light + (latest - light) * np.float32(weight)
            found = find(light, view)
            if found is not view:
                starts[row] = view = found
        frames += 1
    rows = map(slice, starts, [*list(starts)[1:], len(intervals_s)])
    return Search(view, light, frames, looks), list(zip(rows, starts.values(), strict=True))


def yuv_brightness(planes: np.ndarray) -> np.ndarray:
    """Returns the brightness of studio-range planes (3, height, width), for `follow`."""
    return (planes[0] - np.float32(16)) / 219


def rgb_brightness(picture: np.ndarray) -> np.ndarray:
    """Returns the brightness of a uint8 (height, width, 3) picture, for `follow`."""
    return picture @ np.full(3, 1 / (3 * 255), np.float32)


def find(light: np.ndarray, known: View = WHOLE) -> View:
    """The view in a picture of mean brightness from 0 to 1, or `known` if that is nearly right.

    >>> light = np.zeros((64, 64))
    >>> light[:, 8:56] = 0.5
    >>> find(light)[:2]
    ((0.125, 0.0), (0.75, 1.0))
    """
    height, width = light.shape
    border = _corners(light).min()  # Every kind of border covers a corner.
    if border > _BRIGHTEST_BORDER:
        return WHOLE
    above = abs(light - border)
    rank = round((1 - _SMALLEST_VIEW) * above.size)
    picture = np.partition(above, rank, axis=None)[rank]
    if picture < _DIMMEST_PICTURE:
        return WHOLE
    lit = above > max(_LIT_SHARE * picture, _LEAST_LIGHT)
    edges = np.array([_lit_span(above, lit), _lit_span(above.T, lit.T)]).T
    if (edges[0] > 0.5).any() or (edges[1] < 0.5).any():
        return WHOLE  # A border lies around the frame's centre, and never over it.
    known_edges = np.cumsum(known[:2], axis=0)
    same_box = (abs(edges - known_edges) * (width, height) < 0.5).all()
    box = View(*known[:2]) if same_box else View(tuple(edges[0].tolist()), _size(edges))
    inside = _without_corners(lit, box)
    if same_box and _nearly_equal(inside, known.inside):
        return known
    if inside is None:
        return WHOLE if box[:2] == WHOLE[:2] else box
    return box._replace(inside=inside, source=_nearest_inside(inside))


def crop(pictures: np.ndarray, view: View) -> np.ndarray:
    """Stretches the view of uint8 (..., height, width) pictures over their whole size.

    Black corners take the colour of the nearest pixel inside, so that their rim is no edge.
    """
    if view.source is not None:
        flat = pictures.reshape(*pictures.shape[:-2], -1)
        pictures = flat.take(view.source, axis=-1).reshape(pictures.shape)
    if view[:2] != WHOLE[:2]:
        pictures = (_stretch(pictures.astype(np.float32), view) + 0.5).astype(np.uint8)
    return pictures


def joined(outputs: list[Any], runs: list[tuple[slice, View]]) -> Any:
    """Takes each run's rows from its own pytree of outputs, without waiting if there is one run."""
    if len(runs) == 1:
        return outputs[0]
    rows = [rows for rows, _ in runs]
    return jax.tree.map(
        lambda *parts: np.concatenate([np.asarray(a)[b] for a, b in zip(parts, rows, strict=True)]),
        *outputs,
    )


def point_in_frame(xy: np.ndarray, view: View) -> np.ndarray:
    """Turns (time, 2) fractions of the view into fractions of the frame, outside any border."""
    xy = view.origin_xy + xy * view.size_xy
    if view.inside is not None and view.source is not None:
        size = np.array(view.inside.shape[::-1])
        column, row = (xy * size).astype(int).clip(0, size - 1).T
        nearest = np.column_stack(divmod(view.source[row * size[0] + column], size[0])[::-1])
        xy = np.where(view.inside[row, column][:, None], xy, (nearest + 0.5) / size)
    return xy


def map_in_frame(maps: np.ndarray, view: View) -> np.ndarray:
    """Redraws (time, rows, columns) maps of the view over the frame. Each still sums to 1."""
    rows, columns = maps.shape[1:]
    (left, top), (across, down) = view[:2]
    maps = _spread(rows, rows, top, down) @ maps @ _spread(columns, columns, left, across).T
    if view.inside is not None:
        height, width = view.inside.shape
        maps = maps * (_spread(height, rows) @ view.inside @ _spread(width, columns).T) + 1e-30
    return maps / maps.sum(axis=(1, 2), keepdims=True)


def _corners(picture: np.ndarray) -> np.ndarray:
    return picture[:: len(picture) - 1, :: picture.shape[1] - 1]


def _size(edges: np.ndarray) -> tuple[float, float]:
    return tuple((edges[1] - edges[0]).tolist())


def _lit_span(above: np.ndarray, lit: np.ndarray) -> tuple[float, float]:
    """Where the lit columns begin and end, as fractions of the width."""
    counts, sums = lit.sum(axis=0), above.sum(axis=0)
    first, last = np.flatnonzero(counts >= _LINE_SHARE * counts.max())[[0, -1]]
    # A column that the border partly covers is darker than its neighbour, in proportion.
    begin = first + 1 - sums[first] / sums[first : first + 2].max() if first else 0
    end = last + sums[last] / sums[last - 1 : last + 1].max() if last + 1 < len(sums) else last + 1
    return begin / len(sums), end / len(sums)


def _without_corners(lit: np.ndarray, box: View) -> np.ndarray | None:
    """What lies within a round rim, or None unless all four corners of the box are dark."""
    (left, top), (right, bottom) = np.round(np.cumsum(box[:2], axis=0) * lit.shape[::-1]).astype(
        int
    )
    if _corners(lit[top:bottom, left:right]).any():
        return None
    # A pixel beside a dark one is only partly lit, or is a speck of noise.
    padded = np.pad(lit, 1, "edge")
    padded = padded[2:] & padded[1:-1] & padded[:-2]
    lit = padded[:, 2:] & padded[:, 1:-1] & padded[:, :-2]
    inside = np.ones_like(lit)
    for flips in ((), 0, 1, (0, 1)):  # Outside is what has no light between itself and a corner.
        reached = np.logical_or.accumulate(np.logical_or.accumulate(np.flip(lit, flips)), axis=1)
        inside &= np.flip(reached, flips)
    return inside if inside[top:bottom, left:right].mean() > 0.5 else None


def _nearly_equal(mask: np.ndarray | None, other: np.ndarray | None) -> bool:
    if mask is None or other is None:
        return mask is other
    return bool((mask != other).mean() < 0.01)


def _nearest_inside(inside: np.ndarray) -> np.ndarray:
    rows, columns = np.divmod(source := np.arange(inside.size), inside.shape[1])
    rim = inside & ~(np.roll(inside, 1, 1) & np.roll(inside, -1, 1))
    rim |= inside & ~(np.roll(inside, 1, 0) & np.roll(inside, -1, 0))
    ours, outside = np.flatnonzero(rim), np.flatnonzero(~inside)
    squared = sum((axis[outside, None] - axis[ours]) ** 2 for axis in (rows, columns))
    source[outside] = ours[np.argmin(squared, axis=1)]
    return source


def _stretch(pictures: np.ndarray, view: View) -> np.ndarray:
    """Interpolates linearly, from only those pixels that lie wholly in the box."""

    def matrix(count: int, origin: float, size: float) -> np.ndarray:
        index, begin = np.arange(count), origin * count
        first, last = np.ceil(begin - 1e-3), np.floor(begin + size * count + 1e-3) - 1
        place = np.clip(begin + (index + 0.5) * size - 0.5, first, last)
        return np.maximum(1 - abs(place[:, None] - index), 0).astype(np.float32)

    (left, top), (across, down) = view[:2]
    if across < 1:
        pictures = pictures @ matrix(pictures.shape[-1], left, across).T
    if down < 1:
        pictures = matrix(pictures.shape[-2], top, down) @ pictures
    return pictures


def _spread(count: int, new_count: int, origin: float = 0.0, size: float = 1.0) -> np.ndarray:
    """The overlap of each of `new_count` cells over the frame with `count` cells over a span."""
    edges = origin + np.linspace(0, size, count + 1)
    new_edges = np.linspace(0, 1, new_count + 1)[:, None]
    overlap = np.minimum(new_edges[1:], edges[1:]) - np.maximum(new_edges[:-1], edges[:-1])
    return (overlap.clip(0) * new_count).astype(np.float32)

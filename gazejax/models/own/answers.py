"""Checking the points and maps that come from outside gazejax, and putting them in its form."""

from typing import Any

import numpy as np

from gazejax.errors import ModelError
from gazejax.models.base import Gaze
from gazejax.vision.filters import area_matrix

MAX_CELLS = 64
"""Finer maps are averaged down to this many rows and columns, the grid on which maps are scored."""
_ROUNDING = 1e-3
"""How far past the frame's edge a point may lie, as a share of it, and count as on the edge."""


def as_array(answer: Any, name: str) -> np.ndarray:
    """Turns an array of any framework, on any device, into float32."""
    if hasattr(answer, "detach"):  # PyTorch will not convert a tensor with a gradient by itself.
        answer = answer.detach().cpu().float()
    try:
        return np.asarray(answer, np.float32)
    except (TypeError, ValueError) as error:
        raise ModelError(f"{name} gave a {type(answer).__name__}, and not an array") from error


def checked_points(answer: Any, frames: int, name: str) -> np.ndarray:
    """Gives the points of so many frames, which must be fractions of the frame."""
    xy = as_array(answer, name)
    if xy.shape[1:] != (2,) or len(xy) < frames:
        raise ModelError(f"{name} gave points of shape {xy.shape}, and not ({frames}, 2)")
    xy = xy[:frames]
    if len(outside := xy[~(abs(xy - 0.5) <= 0.5 + _ROUNDING).all(axis=1)]):
        x, y = outside[0]
        hint = "; it seems to answer in pixels" if outside.max() > 2 else ""
        raise ModelError(
            f"{name} answered ({x:.4g}, {y:.4g}), but gaze must be in fractions of the frame's "
            f"width and height, from 0 to 1{hint}"
        )
    return xy.clip(0, 1)


def checked_maps(answer: Any, frames: int, name: str) -> np.ndarray:
    """Gives the maps of so many frames, which must be weights of zero or more on any scale."""
    maps = as_array(answer, name)
    if maps.ndim == 4 and 1 in (maps.shape[1], maps.shape[3]):  # Networks keep a channel axis.
        maps = maps.squeeze(1 if maps.shape[1] == 1 else 3)
    if maps.ndim != 3 or len(maps) < frames or not maps.size:
        raise ModelError(
            f"{name} gave shape {maps.shape} for {frames} frames, and not maps "
            f"({frames}, rows, columns)"
        )
    maps = maps[:frames]
    if not np.isfinite(maps).all():
        raise ModelError(f"{name} gave a map with NaN or infinity in it")
    if (least := maps.min()) < 0:
        raise ModelError(
            f"{name} gave a map with the value {least:.4g}, but weights must be 0 or more; "
            "logits need a softmax or a sigmoid"
        )
    return maps


def densities(maps: np.ndarray) -> np.ndarray:
    """Scales each map to sum to 1, on at most `MAX_CELLS` a side. An empty map becomes flat."""
    peaks = maps.max(axis=(1, 2), keepdims=True)
    maps = np.divide(maps, peaks, out=np.ones_like(maps), where=peaks > 0)
    rows, columns = (area_matrix(size, min(size, MAX_CELLS)) for size in maps.shape[1:])
    maps = rows @ maps @ columns.T
    return maps / maps.sum(axis=(1, 2), keepdims=True)


def gaze_from_maps(maps: np.ndarray) -> Gaze:
    """Takes each map's peak for the gaze. Of a plateau, such as a flat map, that is the middle."""
    return Gaze(np.array([_peak_xy(each) for each in maps], np.float32), densities(maps))


def _peak_xy(weights: np.ndarray) -> np.ndarray:
    is_top = weights == weights.max()
    cells = np.argwhere(is_top) + 0.5
    middle = cells.mean(axis=0)
    return ((middle if is_top[tuple(middle.astype(int))] else cells[0]) / weights.shape)[::-1]

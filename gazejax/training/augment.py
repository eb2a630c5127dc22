"""Varying examples at random, so that minutes of gaze teach more than those minutes.

An example is mirrored half of the time, shifted, and recoloured, alike in all of its frames. Gaze,
the teacher's maps and the prior move with the picture. An encoder's maps are changed as they are,
without encoding the picture again: a gain on each of their channels stands in for colour.
"""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from gazejax.models.gaze.hands import mirrored_cues
from gazejax.training.recipe import Batch

_MOST_SHIFT = 1 / 8
"""The largest shift, as a share of the frame. What comes into view is a reflection."""
_GAIN_SPREAD = 0.15
"""The deviation of the logarithm of a picture's brightness, and of each feature's strength."""
_TINT_SPREAD = 0.05
"""The deviation of the logarithm of each colour's own gain."""


def augmented(batch: Batch, rngs: Sequence[np.random.Generator]) -> Batch:
    """Varies each example of a batch by the draws of its own generator."""
    examples = [
        _varied(jax.tree.map(lambda rows, at=row: rows[at], batch), rng)
        for row, rng in enumerate(rngs)
    ]
    return jax.tree.map(lambda *rows: np.stack(rows), *examples)


def _varied(example: Batch, rng: np.random.Generator) -> Batch:
    mirror, inputs = rng.random() < 0.5, example.inputs
    shift_xy = np.zeros(2)
    if (looks := inputs.get("appearance", inputs.get("picture"))) is not None:
        cells = min(looks.shape[1], 32)  # Whole cells, so that nothing is blurred.
        most = int(cells * _MOST_SHIFT)
        shift_xy = rng.integers(-most, most + 1, 2) / cells

    def moved(maps: Any, rows_axis: int = 1) -> Any:
        if maps is None:
            return None
        maps = np.flip(maps, rows_axis + 1) if mirror else maps
        return _shifted(_shifted(maps, shift_xy[1], rows_axis), shift_xy[0], rows_axis + 1)

    def changed(name: str, rows: np.ndarray) -> np.ndarray:
        if name == "cues":
            return mirrored_cues(rows) if mirror else rows
        if name == "flow":
            return moved(rows) * np.array([-1 if mirror else 1, 1], rows.dtype)
        if name == "picture":
            gains = np.exp(rng.normal(0, _GAIN_SPREAD) + rng.normal(0, _TINT_SPREAD, 3))
            gains = np.tile(gains, (rows.shape[2], 1)).astype("f4")  # NumPy is slow on threes.
            return np.minimum(moved(rows) * gains, 255).astype(np.uint8)
        gains = np.exp(rng.normal(0, _GAIN_SPREAD, rows.shape[-1])).astype("f4")
        return moved(rows) * gains

    gaze_xy = example.gaze_xy * [-1, 1] + [1, 0] if mirror else example.gaze_xy
    return example._replace(
        inputs={name: changed(name, rows) for name, rows in inputs.items()},
        gaze_xy=(gaze_xy + shift_xy).astype(np.float32),
        log_prior=moved(example.log_prior, rows_axis=0),
        teacher_maps=moved(example.teacher_maps),
    )


def _shifted(array: np.ndarray, share: float, axis: int) -> np.ndarray:
    """Moves content along an axis by a share of its length, blending if that is between cells."""
    size = array.shape[axis]
    cells, part = divmod(round(share * size, 6), 1)

    def by(cells: float) -> np.ndarray:
        source = abs(np.arange(size) - int(cells))
        return array.take(np.minimum(source, 2 * size - 2 - source), axis)

    return (
        ((1 - part) * by(cells) + part * by(cells + 1)).astype(array.dtype) if part else by(cells)
    )

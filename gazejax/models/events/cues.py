"""What the default event model measures in frames, and its even clock.

Everything is counted in ticks of 1/15 s, so that no constant depends on the frame rate.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax.models.base import Frames, Setting
from gazejax.surprise import REDUCTION
from gazejax.vision import colour, filters, motion

TICKS_PER_S = 15
_CELLS = 8
# Colour planes vary about a third as much as brightness.
_PLANE_WEIGHTS = np.repeat(np.array([1, 3, 3], np.float32), _CELLS**2) / 255
_MISALIGNMENT = 0.15
"""The share of a moving picture's change that even a still scene leaves after alignment."""


class Cues(NamedTuple):
    """A row per frame."""

    look: Any
    """uint8: the frame on an 8 × 8 lattice."""
    measured: Any
    """Whether the frame is the first of its tick. Only those have a `motion`."""
    motion: Any
    """Since the last measured frame: the scene's own change, and the head's shift in x and y."""


class Ticks(NamedTuple):
    """Rows of `Cues`, resampled. Row i shows the time i/15 s, and the motion that led to it."""

    look: Any
    motion: Any


class Measuring:
    """The observer that gives `Cues`."""

    reduction = REDUCTION

    def init(self, setting: Setting) -> tuple[float, np.ndarray]:
        return -1 / setting.fps, motion.NO_PICTURE

    def run(self, state: tuple[float, Any], frames: Frames) -> tuple[tuple[float, Any], Cues]:
        time_s, previous = state
        times_s = time_s + np.cumsum([0, *frames.interval_s], dtype=float)
        measured = np.diff(np.floor(times_s * TICKS_PER_S + 0.1)) > 0
        measured[0] |= previous is motion.NO_PICTURE
        measured[frames.length :] = False
        previous, cues = _measure(previous, frames.pixels, measured)
        return (times_s[frames.length], previous), cues


@jax.jit
def _measure(previous: Array, pixels: Array, measured: Array) -> tuple[Array, Cues]:
    def compare(previous: Array, planes: Array) -> tuple[Array, Array]:
        current = colour.luma(planes)
        previous = jnp.where(jnp.isnan(previous), current, previous)
        head, left = motion.explain(previous, current)
        whole = abs(filters.blur(current - previous, 1.4, (32, 32))).mean()
        change = jnp.maximum(abs(left).mean() - _MISALIGNMENT * whole, 0)
        return current, jnp.append(change, head[:, 0])

    def step(previous: Array, frame: tuple[Array, Array]) -> tuple[Array, Array]:
        wanted, planes = frame
        return jax.lax.cond(wanted, compare, lambda kept, _: (kept, jnp.zeros(3)), previous, planes)

    previous, motions = jax.lax.scan(step, previous, (measured, pixels))
    look = jnp.round(filters.pool(pixels.astype(jnp.float32), _CELLS)).astype(jnp.uint8)
    return previous, Cues(look.reshape(len(pixels), -1), measured, motions)


def weighted(look: Any) -> Any:
    """Looks as floats between which distances make sense."""
    return look * _PLANE_WEIGHTS


def resample(cues: Cues, times_s: np.ndarray, ticks: np.ndarray) -> Ticks:
    """The cues at these ticks. Before the first frame and after the last, nothing happens."""
    rows = np.flatnonzero(cues.measured)
    place = np.interp(
        np.append(ticks[0] - 1, ticks) / TICKS_PER_S, times_s[rows], np.arange(len(rows))
    )
    before, after, share = place.astype(int), np.ceil(place).astype(int), place[:, None] % 1

    def between(values: np.ndarray) -> np.ndarray:
        return values[before - before[0]] * (1 - share) + values[after - before[0]] * share

    rows = rows[before[0] : after[-1] + 1]
    travelled = between(cues.motion[rows].cumsum(axis=0, dtype=float))
    look = between(weighted(cues.look[rows]))[1:]
    return Ticks(look.astype(np.float32), np.diff(travelled, axis=0).astype(np.float32))

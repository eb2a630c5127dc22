"""What the default event model measures in frames, and the even clock that it reads them on.

Everything is counted in ticks of 1/15 s, so that no constant depends on the frame rate, and is
measured inside the view, so that none depends on a black border.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax.models.base import Frames, VideoContext
from gazejax.surprise import REDUCTION
from gazejax.vision import colour, filters, motion, view

TICKS_PER_S = 15
LONGEST_INTERVAL_S = 0.5
"""The clock runs for at most this long between two frames. Time-lapse is thus read as it is
watched, speeded up, and a cut in it is as sudden as any other."""
LOOK_CELLS = 8
"""The side of the small picture that stands for a frame."""
LEAST_CONTRAST = 2 / 255
"""A flatter view counts as having this contrast, so that its noise is not stretched to surprise."""
PLANE_WEIGHTS = np.array([1, 3, 3], np.float32) / 255
"""What a level of each plane counts for. Colour varies about a third as much as brightness."""

_LOOK_STEPS = 256
"""A look is kept in this many steps to a grey level, since dim footage has few levels."""
_MISALIGNMENT = 0.15
"""The share of a moving picture's change that even a still scene leaves after alignment."""


class Cues(NamedTuple):
    """What was measured in some frames, with a row per frame."""

    look: Any
    """uint16: the view's three planes on an 8 × 8 lattice. `weighted` makes them comparable."""
    measured: Any
    """Whether the frame is the first of its tick. Only those have a `motion`."""
    motion: Any
    """Since the last measured frame: the scene's own change, and the head's shift in x and y."""
    flashed: Any
    """Whether a flash hid the frame. It is False until `without_flashes` has looked."""


class Ticks(NamedTuple):
    """Rows of `Cues`, resampled. Row i shows the time i/15 s, and the motion that led to it."""

    look: Any
    motion: Any


class MeasuringState(NamedTuple):
    """What the next frame's cues depend on."""

    clock_s: float
    search: view.Search
    previous: np.ndarray | None
    """The last measured frame, whole, so that it can be cropped to whatever the view becomes."""


class Measuring:
    """The observer that measures `Cues` in every frame."""

    reduction = REDUCTION

    def init(self, context: VideoContext) -> MeasuringState:
        """Returns the state before the first frame."""
        return MeasuringState(-min(1 / context.fps, LONGEST_INTERVAL_S), view.Search(), None)

    def run(self, state: MeasuringState, frames: Frames) -> tuple[MeasuringState, Cues]:
        """Measures a chunk of frames, and returns the state after it."""
        pixels, intervals_s = frames.pixels, frames.interval_s[: frames.length]
        steps_s = np.minimum(intervals_s, LONGEST_INTERVAL_S)
        clock_s = state.clock_s + np.cumsum([0, *steps_s], dtype=float)
        measured = np.diff(np.floor(clock_s * TICKS_PER_S + 0.1)) > 0
        measured[0] |= state.previous is None
        previous = pixels[0] if state.previous is None else state.previous
        search, runs = view.follow(state.search, pixels, intervals_s, view.yuv_brightness)
        parts = []
        for rows, seen in runs:
            wanted = np.zeros(len(pixels), bool)
            wanted[rows] = measured[rows]
            parts.append(_measure(view.crop(previous, seen), view.crop(pixels, seen), wanted))
            previous = pixels[np.flatnonzero(wanted)[-1]] if wanted.any() else previous
        return MeasuringState(clock_s[-1], search, previous), view.joined(parts, runs)


@jax.jit
def _measure(previous: Array, pixels: Array, measured: Array) -> Cues:
    def compare(previous: Array, planes: Array) -> tuple[Array, Array]:
        current = colour.luma(planes)
        head, left = motion.explain(previous, current)
        whole = abs(filters.blur(current - previous, 1.4, (32, 32))).mean()
        change = jnp.maximum(abs(left).mean() - _MISALIGNMENT * whole, 0)
        return current, jnp.append(change, head[:, 0])

    def step(previous: Array, frame: tuple[Array, Array]) -> tuple[Array, Array]:
        wanted, planes = frame
        return jax.lax.cond(wanted, compare, lambda kept, _: (kept, jnp.zeros(3)), previous, planes)

    _, motions = jax.lax.scan(step, colour.luma(previous), (measured, pixels))
    look = jnp.round(filters.pool(pixels.astype(jnp.float32), LOOK_CELLS) * _LOOK_STEPS)
    flashed = jnp.zeros_like(measured)
    return Cues(look.astype(jnp.uint16).reshape(len(pixels), -1), measured, motions, flashed)


def weighted(look: Any) -> Any:
    """Turns looks into floats between which distances make sense. Brightness spans about 1."""
    return look * np.repeat(PLANE_WEIGHTS / _LOOK_STEPS, LOOK_CELLS**2)


def on_clock(times_s: np.ndarray) -> np.ndarray:
    """The frames' times on the model's clock, which starts at 0 and skips long gaps."""
    skipped_s = np.maximum(np.diff(times_s, prepend=times_s[0]) - LONGEST_INTERVAL_S, 0)
    return times_s - times_s[0] - skipped_s.cumsum()


def resample(cues: Cues, clock_s: np.ndarray, ticks: np.ndarray) -> Ticks:
    """Interpolates the cues at these ticks. Beyond the first and last frames, nothing happens."""
    rows = np.flatnonzero(cues.measured)
    place = np.interp(
        np.append(ticks[0] - 1, ticks) / TICKS_PER_S, clock_s[rows], np.arange(len(rows))
    )
    before, after, share = place.astype(int), np.ceil(place).astype(int), place[:, None] % 1

    def between(values: np.ndarray) -> np.ndarray:
        return values[before - before[0]] * (1 - share) + values[after - before[0]] * share

    # Motion into or out of a flash means nothing, so what came before it is taken to go on.
    flashed = cues.flashed[rows]
    unknown = flashed | np.append(False, flashed[:-1])
    known = rows[np.maximum.accumulate(np.arange(len(rows)) * ~unknown)]
    needed = slice(before[0], after[-1] + 1)
    travelled = between(cues.motion[known[needed]].cumsum(axis=0, dtype=float))
    look = between(weighted(cues.look[rows[needed]]))[1:]
    return Ticks(look.astype(np.float32), np.diff(travelled, axis=0).astype(np.float32))

"""The default model's surprise at each tick.

A boundary is a burst of change after which the view stays different. So surprise is the geometric
mean of two things: how far the view differs across the moment, at three time scales, and how much
is happening at the moment. The latter is change in the scene with head motion taken out, plus any
turn of the head that is not part of a steady sweep.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from gazejax.models.events.cues import TICKS_PER_S, Ticks

SCALES = (4, 8, 16)
BEHIND = max(SCALES)
_MOMENT = 3
_MIN_CONTRAST = 0.04
"""Keeps the noise of a dark or blank picture from being stretched into surprise."""


class Weights(NamedTuple):
    """Of the two kinds of burst. Both are in frame contrasts a second."""

    scene: float = 1.0
    turn: float = 0.5


@jax.jit(static_argnames="ahead")
def surprise_curve(ticks: Ticks, weights: Weights, ahead: int) -> Float[Array, " ticks"]:
    """Surprise at each row that has `BEHIND` rows before it and `ahead` from it on."""
    count = len(ticks.look) - BEHIND - ahead + 1

    def mean(values: Array, start: int, stop: int) -> Array:
        rows = range(BEHIND + start, BEHIND + min(stop, ahead))
        return sum(values[row : row + count] for row in rows) / jnp.float32(len(rows))

    look, change, shift_xy = ticks.look, ticks.motion[:, 0], ticks.motion[:, 1:]
    lasting = sum(_size(mean(look, -scale, 0) - mean(look, 0, scale)) for scale in SCALES)
    planes = look.reshape(len(look), 3, -1)
    spread = jnp.sqrt(planes.var(axis=2).mean(axis=1))
    contrast = jnp.maximum(mean(spread, -BEHIND, BEHIND), _MIN_CONTRAST)

    scene = (mean(change, -1, 2) + mean(change, -_MOMENT, _MOMENT + 1)) / 2 / contrast
    unsteady = mean(shift_xy, -_MOMENT, _MOMENT + 1) - mean(shift_xy, -BEHIND, BEHIND)
    burst = weights.scene * scene + weights.turn * jnp.linalg.norm(unsteady, axis=1)
    return jnp.sqrt(lasting / len(SCALES) / contrast * burst * TICKS_PER_S)


def _size(difference: Array) -> Array:
    return jnp.sqrt((difference**2).mean(axis=1))

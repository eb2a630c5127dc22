"""The default event model's surprise at each tick.

A boundary is a burst of change after which the view stays different:

    surprise = sqrt(lasting × (scene + 0.5 turn))

`lasting` is how far the view differs across the moment, at three time scales. `scene` is the change
at the moment with head motion taken out, and `turn` is any turn of the head that is not part of a
steady sweep. The first two are relative to the view's contrast, so dimming changes nothing.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from gazejax.models.events.cues import LEAST_CONTRAST, PLANE_WEIGHTS, TICKS_PER_S, Ticks

SPANS_TICKS = (4, 8, 16)
"""The view is averaged over each of these spans, before a tick and after it, and compared."""
BEHIND_TICKS = max(SPANS_TICKS)
"""How far back the curve looks."""
_BURST_TICKS = 3
"""A burst is measured over this long on each side. Raising it smooths the curve."""
_CODEC_NOISE = PLANE_WEIGHTS * np.array([0.5, 0.75, 0.75], np.float32)
"""In levels of each plane, how far the cells of a still view can move at a codec's key frame."""
_ROUNDING = PLANE_WEIGHTS[:, None] / 2
"""How far rounding to whole levels can move all of a plane at once."""


class Weights(NamedTuple):
    """How much each kind of burst counts towards surprise."""

    scene: float = 1.0
    """For the scene's own change, in contrasts a second."""
    turn: float = 0.5
    """For an unsteady turn of the head, in widths of the view a second."""


@jax.jit(static_argnames="ahead")
def surprise_curve(ticks: Ticks, weights: Weights, ahead: int) -> Float[Array, " ticks"]:
    """Computes surprise at each row that has `BEHIND_TICKS` before it and `ahead` from it on."""
    count = len(ticks.look) - BEHIND_TICKS - ahead + 1

    def mean(values: Array, start: int, stop: int) -> Array:
        rows = range(BEHIND_TICKS + start, BEHIND_TICKS + min(stop, ahead))
        return sum(values[row : row + count] for row in rows) / jnp.float32(len(rows))

    look, change, shift_xy = ticks.look, ticks.motion[:, 0], ticks.motion[:, 1:]
    moment, surroundings = (-_BURST_TICKS, _BURST_TICKS + 1), (-BEHIND_TICKS, BEHIND_TICKS)
    lasting = sum(_size(mean(look, -span, 0) - mean(look, 0, span)) for span in SPANS_TICKS)
    planes = look.reshape(len(look), 3, -1)
    spread = jnp.sqrt(planes.var(axis=2).mean(axis=1))
    contrast = jnp.maximum(mean(spread, *surroundings), LEAST_CONTRAST)

    scene = (mean(change, -1, 2) + mean(change, *moment)) / 2 / contrast
    unsteady = mean(shift_xy, *moment) - mean(shift_xy, *surroundings)
    burst = weights.scene * scene + weights.turn * jnp.linalg.norm(unsteady, axis=1)
    return jnp.sqrt(lasting / len(SPANS_TICKS) / contrast * burst * TICKS_PER_S)


def _size(difference: Array) -> Array:
    """How much two looks differ, beyond a codec's noise."""
    planes = difference.reshape(len(difference), 3, -1)
    planes -= jnp.clip(planes.mean(axis=2, keepdims=True), -_ROUNDING, _ROUNDING)
    power = (planes**2).mean(axis=2)
    # What is twice as strong as the noise counts in full.
    return jnp.sqrt(jnp.clip(2 * (power - _CODEC_NOISE**2), 0, power).mean(axis=1))

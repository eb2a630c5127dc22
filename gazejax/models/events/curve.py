"""The default event model's surprise at each tick.

A boundary is a burst of change after which the view stays different:

    surprise = sqrt(lasting × (scene + 0.5 turn))

`lasting` is how far the view differs across the moment, at three time scales. `scene` is the change
at the moment with head motion taken out, and `turn` is any turn of the head that is not part of a
steady sweep. The first two are relative to the view's contrast, so dim footage gives the same curve.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from gazejax.models.events.cues import LEAST_CONTRAST, TICKS_PER_S, Ticks

SPANS_TICKS = (4, 8, 16)
"""The view is averaged over each of these spans, before a tick and after it, and compared."""
BEHIND_TICKS = max(SPANS_TICKS)
"""How far back the curve looks."""
_BURST_TICKS = 3
"""A burst is measured over this long on each side. Raising it smooths the curve."""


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
    lasting = sum(_rms(mean(look, -span, 0) - mean(look, 0, span)) for span in SPANS_TICKS)
    planes = look.reshape(len(look), 3, -1)
    spread = jnp.sqrt(planes.var(axis=2).mean(axis=1))
    contrast = jnp.maximum(mean(spread, *surroundings), LEAST_CONTRAST)

    scene = (mean(change, -1, 2) + mean(change, *moment)) / 2 / contrast
    unsteady = mean(shift_xy, *moment) - mean(shift_xy, *surroundings)
    burst = weights.scene * scene + weights.turn * jnp.linalg.norm(unsteady, axis=1)
    return jnp.sqrt(lasting / len(SPANS_TICKS) / contrast * burst * TICKS_PER_S)


def _rms(difference: Array) -> Array:
    return jnp.sqrt((difference**2).mean(axis=1))

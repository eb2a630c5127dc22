"""Looking ahead without training: gaze drifts from where it is to where it has lately been.

    habit     = the running mean of the answers so far, over `memory_s`
    gaze(t)   = habit + (gaze - habit) · exp(-t / τ)
    radius(t) = √(radius² + wander² · (1 - exp(-t / across_s)))

This is our own model. τ is `across_s` from side to side and `down_s` from top to bottom: a glance
or a turn to one side is soon over, while the height at which someone looks goes with their task.
The head's motion comes in through the present answer, which already runs ahead of a turn. Also
moving gaze back with the scene, as the turn goes on, is worse than holding it at some horizons.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Float

from gazejax.metrics.radius import rays_through
from gazejax.surprise.belief import Params
from gazejax.surprise.kernel import Info
from gazejax.surprise.observer import State
from gazejax.surprise.params import Scalar
from gazejax.surprise.radius import belief_radius_deg


class Drift(NamedTuple):
    """The constants of anticipation. docs/results/anticipation.md shows what each earns."""

    memory_s: Scalar = 1.0
    """The time over which the answers are averaged into the wearer's habit."""
    across_s: Scalar = 1.1
    """How long gaze takes to drift most of the way (63%) to that habit, from side to side."""
    down_s: Scalar = 10.0
    """How long it takes from top to bottom."""
    wander_deg: Scalar = 9.0
    """How far gaze strays in the long run, which is added to the radius in quadrature."""


DEFAULT_DRIFT = Drift()


class Forecast(NamedTuple):
    """Where the wearer is expected to look at each of some later times, and how surely."""

    xy: Any
    """(..., times, 2), in fractions of the frame's width and height."""
    radius_deg: Any
    """(..., times). True gaze should lie within this angle of the point two times in three."""


def no_habit() -> np.ndarray:
    """Gives the habit of a wearer who has not been seen yet, for the first `anticipate`."""
    return np.full(2, np.nan, np.float32)


@jax.jit
def anticipate(
    habit_xy: ArrayLike,
    state: State,
    info: Info,
    interval_s: ArrayLike,
    ahead_s: ArrayLike,
    params: Params,
    drift: Drift = DEFAULT_DRIFT,
) -> tuple[Float[Array, " 2"], Forecast]:
    """Looks ahead from one step of the default model, and gives the next habit and the forecast.

    Args:
        habit_xy: from `no_habit`, or from the call for the frame before.
        state: what `step` gave for this frame.
        info: likewise.
        interval_s: the time since the frame before.
        ahead_s: how far ahead to look (times,). At 0 the answer is the step's own.
        params: the constants that `step` was given.
        drift: the constants of anticipation.

    Example:
        >>> from gazejax import Camera, surprise
        >>> params, habit_xy = surprise.Params(), surprise.no_habit()
        >>> state = surprise.init(params, Camera(640, 480, fov_deg=60), fps=30)
        >>> grey = surprise.Frame(np.full(surprise.REDUCTION.shape, 128, np.uint8), 1 / 30)
        >>> state, info = surprise.step(jax.random.key(0), state, grey, params)
        >>> ahead_s = np.array([0.0, 0.5, 1.0])
        >>> habit_xy, forecast = surprise.anticipate(habit_xy, state, info, 1 / 30, ahead_s, params)
        >>> forecast.xy.shape, bool(forecast.radius_deg[2] > forecast.radius_deg[0])
        ((3, 2), True)
    """
    ray = rays_through(info.gaze_xy, state.directions.lens)
    radius_deg = belief_radius_deg(ray, info.map, state.directions.rays.reshape(3, -1), params)
    habit_xy = update_habit(habit_xy, info.gaze_xy, interval_s, drift)
    return habit_xy, extrapolate(info.gaze_xy, habit_xy, radius_deg, jnp.asarray(ahead_s), drift)


def update_habit(
    habit_xy: ArrayLike, gaze_xy: Array, interval_s: ArrayLike, drift: Drift
) -> Float[Array, " 2"]:
    """Takes one more answer into the running mean. The first answer becomes the mean."""
    habit_xy = jnp.where(jnp.isnan(habit_xy), gaze_xy, habit_xy)
    return gaze_xy + (habit_xy - gaze_xy) * jnp.exp(-jnp.asarray(interval_s) / drift.memory_s)


def extrapolate(
    gaze_xy: Any, habit_xy: Any, radius_deg: Any, ahead_s: Any, drift: Drift
) -> Forecast:
    """Applies the module's equations to answers (..., 2), for times (..., times) ahead of them.

    It answers in NumPy or in JAX, as it is asked.
    """
    xp = ahead_s.__array_namespace__()
    gone = -xp.expm1(-xp.stack([ahead_s / drift.across_s, ahead_s / drift.down_s], axis=-1))
    xy = gaze_xy[..., None, :] + (habit_xy - gaze_xy)[..., None, :] * gone
    return Forecast(xy, xp.sqrt(radius_deg[..., None] ** 2 + drift.wander_deg**2 * gone[..., 0]))

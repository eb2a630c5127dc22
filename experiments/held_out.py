"""Refitting a chain's constants without one source, to show what to expect on a new device.

The objective is that of `gazejax calibrate`, which descends on short random stretches. This runs
the chain over whole recordings, as the mount estimate of `surprise-deep` needs, and so holds every
frame's energies in memory.
"""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.optimize import minimize

from gazejax.inference.pipeline import gather, observe
from gazejax.metrics import angular_error_deg, maps
from gazejax.models.gaze.in_view import camera_of_view
from gazejax.models.gaze.surprise import EnergiesInView
from gazejax.recordings import Recording
from gazejax.surprise import Params
from gazejax.surprise.directions import directions_of
from gazejax.surprise.perception import Percept
from gazejax.vision.view import View

_STEP = {"prior_below_deg": 4.0, "lead_s": 0.2, "accept_proposal": 0.1}
"""A typical change in a constant. That of a gain is 1, and the others change by a factor."""
_BITS, _PULL = 0.03, 0.004
"""What a bit of likelihood earns and what a typical change costs, as in `gazejax calibrate`."""


class Seen(NamedTuple):
    """The frames of all recordings, end to end."""

    percept: Percept
    true_xy: Any
    afresh: Any
    """Whether the observer has seen nothing before the frame."""
    recording: Any


def held_out(
    sources: Mapping[str, list[Recording]], start: Params, free: list[str]
) -> dict[str, Params]:
    """Gives each source the constants that suit the others best, moving `free` from `start`."""
    recordings = [each for group in sources.values() for each in group]
    parts = [_watch(index, each, start) for index, each in enumerate(recordings)]
    seen = jax.tree.map(lambda *rows: np.concatenate(rows), *(frames for frames, _ in parts))
    directions = jax.tree.map(lambda *each: np.stack(each), *(each for _, each in parts))
    source = np.repeat(range(len(sources)), list(map(len, sources.values())))[seen.recording]
    valid = np.isfinite(seen.true_xy[:, 0])
    seen = seen._replace(true_xy=np.nan_to_num(seen.true_xy, nan=0.25))
    lenses = jax.tree.map(operator.itemgetter(seen.recording), directions.lens)
    center_deg = jax.vmap(angular_error_deg, (None, 0, 0))(jnp.full(2, 0.5), seen.true_xy, lenses)

    def fit(weights: np.ndarray) -> Params:
        weights = (weights / weights.sum()).astype(np.float32)
        given = (start, seen, directions, weights, weights @ center_deg)

        def slope(changes: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = _loss(
                dict(zip(free, np.asarray(changes, np.float32), strict=True)), *given
            )
            # Scaled so that the first step of L-BFGS is about one typical change.
            return 30 * float(loss), 30 * np.array([gradient[name] for name in free], float)

        limits = {"maxfun": 12, "ftol": 3e-4}
        best = minimize(slope, np.zeros(len(free)), jac=True, method="L-BFGS-B", options=limits).x
        return jax.tree.map(float, _changed(start, dict(zip(free, best, strict=True))))

    equal_shares = valid / np.bincount(source, valid)[source]
    return {name: fit(equal_shares * (source != index)) for index, name in enumerate(sources)}


def _watch(index: int, recording: Recording, params: Params) -> tuple[Seen, Any]:
    assert recording.video
    passing = observe(recording.video, {"energies": EnergiesInView(params)}, recording.camera)
    (_, times_s, outputs), _ = gather(passing)
    percept, boxes = outputs["energies"]
    true_xy = (recording.gaze_xy[recording.rows_at(times_s)] - boxes[:, 0]) / boxes[:, 1]
    camera = camera_of_view(recording.camera, View(*boxes[-1]))
    seen = Seen(percept, true_xy, percept.frame_index == 0, np.full(len(true_xy), index))
    return seen, directions_of(camera, params.config.cells)


def _changed(start: Params, changes: dict[str, Any]) -> Params:
    def moved(name: str, value: Any, change: Any) -> Any:
        if name in _STEP or name.endswith("_gain"):
            return value + _STEP.get(name, 1.0) * change
        return value * jnp.exp(0.4 * change)

    params = start._replace(
        **{name: moved(name, getattr(start, name), change) for name, change in changes.items()}
    )
    return params._replace(accept_proposal=jnp.clip(params.accept_proposal, 0, 1))


@jax.jit
@jax.value_and_grad
def _loss(
    changes: dict[str, Any], start: Params, seen: Seen, cameras: Any, weights: Any, unit_deg: Any
) -> jax.Array:
    params, blank = _changed(start, changes), start.kernel.init(start.config)

    def step(state: Any, frame: Seen) -> tuple[Any, jax.Array]:
        directions = jax.tree.map(operator.itemgetter(frame.recording), cameras)
        state = jax.tree.map(lambda *both: jnp.where(frame.afresh, *both), blank, state)
        state, info = params.kernel.attend(
            jax.random.key(0), state, frame.percept, directions, params
        )
        even = jnp.ones_like(info.map)
        bits = maps.information_gain(info.map + 1e-3 / even.size, even, frame.true_xy)
        error_deg = angular_error_deg(info.gaze_xy, frame.true_xy, directions.lens)
        return state, error_deg / unit_deg - _BITS * bits

    misfit = weights @ jax.lax.scan(step, blank, seen)[1]
    return misfit + _PULL * sum(change**2 for change in changes.values())

"""Fitting many constants at once, by gradient descent through the model's scan."""

import functools
import operator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from gazejax.models.gaze.constants_file import RANGES
from gazejax.surprise import Params
from gazejax.training.calibration.chain import scan
from gazejax.training.calibration.examples import Examples

_ROW_FRAMES = 48
"""The consecutive frames in one row of a batch: enough for the belief to settle many times."""
_BATCH_ROWS = 10
"""The rows behind each step. Raising it steadies the gradient, and slows the fit in proportion."""
_STEPS = 60
"""The steps of Adam in one fit, over which its rate falls to nothing."""

_FITTED_APART = ("prior_right_deg", "radius_scale")
"""These are left to `looks`, which has a direct estimate of each."""
# A typical change in each constant. Those not listed change by a factor.
_TYPICAL_CHANGE = {
    "prior_below_deg": 4.0,
    "lead_s": 0.2,
    "change_gain": 1.0,
    "contrast_gain": 1.0,
    "rarity_gain": 1.0,
    "attention_gain": 0.5,
    "accept_proposal": 0.1,
}
_LOG_FACTOR = 0.4
_BIT_WEIGHT = 0.03
"""A bit of likelihood is worth this share of the centre's error. It keeps the map honest."""
_PULL = 0.004
"""The cost of a typical change, in the same unit. It keeps a few seconds from misleading."""


def fit(examples: Examples, weights: np.ndarray, start: Params, share: float = 1.0) -> Params:
    """Moves the constants from `start` to lower the frames' weighted angular error, with Adam.

    They go only this `share` of the way to the best that it finds.
    """
    weights = np.where(examples.valid, weights, 0).astype(np.float32)
    unit_deg = max(np.nansum(weights * examples.center_deg) / weights.sum(), 1.0)
    rng, usable = np.random.default_rng(0), np.flatnonzero(weights)
    (frames, directions), start = examples.apart(), jax.tree.map(float, start)
    names = (name for name in RANGES if name in start.names and name not in _FITTED_APART)
    changes = dict.fromkeys(names, jnp.zeros(()))
    state = _optimiser().init(changes)
    for _ in range(_STEPS):
        firsts = rng.choice(usable, _BATCH_ROWS) - rng.integers(_ROW_FRAMES, size=_BATCH_ROWS)
        rows = (firsts[:, None] + np.arange(_ROW_FRAMES)) % len(weights)
        batch = jax.tree.map(operator.itemgetter(rows), frames)
        changes, state = _descend(
            changes, state, batch, directions, weights[rows], np.float32(unit_deg), start
        )
    shrunk = {name: share * change for name, change in changes.items()}
    return start._replace(**jax.tree.map(float, _changed(start, shrunk)))


@functools.cache
def _optimiser() -> Any:
    import optax  # A few looks need none, and should not wait for it.

    return optax.adam(optax.cosine_decay_schedule(0.2, _STEPS))


@jax.jit
def _descend(
    changes: dict,
    state: Any,
    batch: Examples,
    directions: Any,
    weights: Any,
    unit_deg: Any,
    start: Params,
) -> tuple[dict, Any]:
    def loss(changes: dict) -> jax.Array:
        params = start._replace(**_changed(start, changes))
        blank = params.kernel.init(params.config)
        _, found = jax.vmap(scan, (None, 0, None, None))(blank, batch, directions, params)
        misfit = jnp.average(found.error_deg / unit_deg - _BIT_WEIGHT * found.bits, weights=weights)
        return misfit + _PULL * sum(change**2 for change in changes.values())

    updates, state = _optimiser().update(jax.grad(loss)(changes), state)
    return jax.tree.map(operator.add, changes, updates), state


def _changed(start: Params, changes: dict) -> dict[str, Any]:
    def moved(name: str, value: jax.Array, change: jax.Array) -> jax.Array:
        if name in _TYPICAL_CHANGE:
            return value + _TYPICAL_CHANGE[name] * change
        return value * jnp.exp(_LOG_FACTOR * change)

    return {
        name: jnp.clip(moved(name, getattr(start, name), change), *RANGES[name])
        for name, change in changes.items()
    }

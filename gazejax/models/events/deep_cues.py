"""What `surprise-deep` measures for events, beyond the default model's cues.

Each glance's tokens are pooled at once into two vectors, so an hour of video keeps 17 MB of them:

    handled = the mean token, weighted by the scene's own change and by nearness to the work space
    scene   = the mean token of the whole view

Nothing here knows what a hand is. What moves by itself in front of the wearer is taken for the
hands and whatever they hold.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax.models.base import Frames, VideoContext
from gazejax.models.events.cues import Cues, Measuring, MeasuringState
from gazejax.models.glances import Glancing
from gazejax.vision import colour, filters, motion, view

_CELLS = 16
"""The side of the maps by which tokens are weighted."""
_WORK_CENTRE_XY, _WORK_DEVIATION = (0.5, 0.6), 0.25
"""The work space is a Gaussian a little below the centre. These are fractions of the view."""
_LEAST_CHANGE = 5e-4
"""A cell counts as having changed this much between glances, so a still view has weights too."""
_ACROSS, _DOWN = (
    np.exp(-0.5 * ((filters.centres(_CELLS) - centre) / _WORK_DEVIATION) ** 2)
    for centre in _WORK_CENTRE_XY
)
_WORK_SPACE = np.outer(_DOWN / _DOWN.sum(), _ACROSS / _ACROSS.sum())


class DeepCues(NamedTuple):
    """What was measured in some frames, with a row per frame."""

    plain: Cues
    """The default model's cues."""
    hands_xy: Any
    """How far things in the work space have moved by themselves since the last measured frame,
    in fractions of the view."""
    pooled: np.ndarray
    """Objects: None, or for a frame that was glanced at, `handled` and `scene` as (2, channels)."""


class DeepState(NamedTuple):
    """What the next frame's cues depend on."""

    plain: MeasuringState
    change: np.ndarray | float
    """A map of how much the scene itself has changed since the last glance."""


class DeepMeasuring:
    """The observer that measures `DeepCues` in every frame."""

    reduction, glancing = Measuring.reduction, Glancing()

    def init(self, context: VideoContext) -> DeepState:
        """Returns the state before the first frame."""
        return DeepState(Measuring().init(context), 0.0)

    def run(self, state: DeepState, frames: Frames) -> tuple[DeepState, DeepCues]:
        """Measures a chunk of frames, and returns the state after it."""
        assert frames.glances
        previous = frames.pixels[0] if state.plain.previous is None else state.plain.previous
        plain_state, cues = Measuring().run(state.plain, frames)
        seen = plain_state.search.view
        hands_xy, changes = jax.device_get(
            _own_motion(view.crop(previous, seen), view.crop(frames.pixels, seen), cues.measured)
        )
        pooled, change, first = np.full(frames.length, None), state.change, 0
        for row, tokens in zip(frames.glances.rows, frames.glances.tokens, strict=True):
            pooled[row] = _pool(tokens, change + changes[first : row + 1].sum(axis=0), seen)
            change, first = 0.0, row + 1
        change = change + changes[first:].sum(axis=0)
        return DeepState(plain_state, change), DeepCues(cues, hands_xy, pooled)


def _pool(tokens: np.ndarray, change: np.ndarray, seen: view.View) -> np.ndarray:
    """The weights are drawn in the view, while tokens tile the frame with any border."""
    in_view = np.stack([(change + _LEAST_CHANGE) * _WORK_SPACE, np.ones_like(change)])
    down, across = (filters.area_matrix(_CELLS, count) for count in tokens.shape[:2])
    weights = (down @ view.map_in_frame(in_view, seen) @ across.T).reshape(2, -1)
    tokens = tokens.reshape(weights.shape[1], -1)
    directions = tokens / (np.linalg.norm(tokens, axis=1, keepdims=True) + 1e-6)
    sums = np.einsum("mp,pc->mc", weights, directions)
    return (sums / weights.sum(axis=1, keepdims=True)).astype(np.float16)


@jax.jit
def _own_motion(previous: Array, pixels: Array, measured: Array) -> tuple[Array, Array]:
    """For each measured frame, the work space's flow and a map of change, less the head's part."""

    def compare(previous: Array, planes: Array) -> tuple[Array, tuple[Array, Array]]:
        current = colour.luma(planes)
        head, left = motion.explain(previous, current)
        flow = motion.optical_flow(previous, current) - motion.displacement(head, *current.shape)
        hands_xy = (filters.pool(flow, _CELLS) * _WORK_SPACE).sum(axis=(1, 2))
        return current, (hands_xy, filters.pool(abs(left), _CELLS))

    def skip(previous: Array, planes: Array) -> tuple[Array, tuple[Array, Array]]:
        return previous, (jnp.zeros(2), jnp.zeros((_CELLS, _CELLS)))

    def step(previous: Array, frame: tuple[Array, Array]) -> tuple[Array, tuple[Array, Array]]:
        wanted, planes = frame
        return jax.lax.cond(wanted, compare, skip, previous, planes)

    return jax.lax.scan(step, colour.luma(previous), (measured, pixels))[1]

"""The first half of a step: from a frame to its energies. Nothing here is random."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Float, Int

from gazejax.surprise import bonds, glance, lattice
from gazejax.surprise.glance import Glance
from gazejax.surprise.lattice import Generators, Lattice
from gazejax.surprise.params import REDUCTION, BondConstants, Config
from gazejax.vision import colour, filters, motion

MAX_LAGS = 120
"""The most past frames that are remembered, however high the frame rate."""
_SIZE = REDUCTION.width
_PLANES = {"luma": 1, "rgb": 3, "rgb+flow": 5}
"""For each kind of feature, how many planes are cut into generators."""
_FLOW_UNIT = 1 / 16
"""Flow of this share of the frame weighs as much as the step from black to white."""


class Frame(NamedTuple):
    """One picture as the observer takes it, and when it came."""

    pixels: ArrayLike
    """uint8 (3, 64, 64), in the form `REDUCTION`."""
    interval_s: ArrayLike
    """The time since the previous frame."""
    glance: Glance | None = None
    """For `surprise-deep`: what the encoder saw, in the few frames a second that it looks at."""


class Memory(NamedTuple):
    """What the next frame is compared with."""

    frame_index: Int[Array, ""]
    luma: Float[Array, "size size"]
    history: Generators
    glances: glance.Memory | None = None


class Percept(NamedTuple):
    """All that a kernel knows of a frame."""

    frame_index: Int[Array, ""]
    interval_s: Float[Array, ""]
    shift_xy: Float[Array, " 2"]
    """How far the head's turn moved the scene, in fractions of the frame."""
    change: Lattice
    """How much each cell differs from its past: the energy of its temporal bonds."""
    contrast: Lattice
    """How much each cell differs from its neighbours: the energy of its spatial bonds."""
    glanced: Float[Array, "2 cells cells"] | None = None
    """Each cell's rarity and the encoder's attention to it, if the model takes glances."""


def history_length(config: Config, fps: float) -> int:
    """How many past frames each cell is compared with (k in Eq. 3)."""
    return min(max(round(config.history_s * fps), 1), MAX_LAGS)


def blank(config: Config, fps: float) -> Memory:
    """The memory before any frame. The frame rate sets only k, the length of the history."""
    lags, cells = history_length(config, fps), config.cells
    length = _PLANES[config.features] * (_SIZE // cells) ** 2
    features = np.zeros((lags, length, cells, cells), np.float32)
    history = Generators(features, features[:, 0], features[:, 0])  # type: ignore[arg-type]
    luma, glances = (
        np.zeros((_SIZE, _SIZE), np.float32),
        glance.blank(cells) if config.glances else None,
    )
    return jax.device_put(Memory(np.int32(0), luma, history, glances))  # type: ignore[arg-type]


def perceive(memory: Memory, frame: Frame, params: BondConstants) -> tuple[Memory, Percept]:
    """Measures a frame's energies, and remembers it for the next (lines 2, 3 of Algorithm 1)."""
    config, (index, _, history, glances) = params.config, memory
    luma = colour.luma(jnp.asarray(frame.pixels))
    previous = jnp.where(index > 0, memory.luma, luma)
    current = lattice.generators(_planes(frame, previous, luma, config), config.cells)

    shift_xy = jnp.zeros(2)
    if config.stabilise:
        head = motion.head_motion(previous, luma)
        past = motion.align(lattice.planes(history, _PLANES[config.features]), head)
        history, shift_xy = lattice.generators(past, config.cells), head[:, 0]
    change = bonds.temporal(current, history, index, params)
    change *= motion.seen_before(shift_xy, config.cells, config.cells)
    interval_s = jnp.maximum(frame.interval_s, 1e-3)
    percept = Percept(index, interval_s, shift_xy, change, bonds.spatial(current, params))
    if glances is not None:
        glances, cues = glance.carry(glances, frame.glance, shift_xy, interval_s)
        percept = percept._replace(glanced=cues)

    return Memory(index + 1, luma, lattice.remember(history, current, index), glances), percept


def _planes(frame: Frame, previous: Array, luma: Array, config: Config) -> Array:
    """What the generators are filled with."""
    if config.features == "luma":
        return filters.blur(luma, 1.0)[None]  # Finer detail cannot be aligned, and would flicker.
    rgb = colour.rgb(jnp.asarray(frame.pixels))
    if config.features == "rgb":
        return rgb
    return jnp.concatenate([rgb, motion.optical_flow(previous, luma) / _FLOW_UNIT])

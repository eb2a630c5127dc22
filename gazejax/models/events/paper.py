"""Events as in section 5.4 of the surprise paper: an error gate on configuration energy.

A frame begins an event when its energy stands far above the running average of those before it:

    E(t) > 2.5 P(t - 1),    P(t) = P(t - 1) + (E(t) - P(t - 1)) / n

The paper (Aakur and Bagavathi, https://arxiv.org/abs/2001.11580) gives no n. We also count a run of
such frames as one boundary, and keep the gate shut while P is unsettled or is only noise.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax import surprise
from gazejax.models.base import Frames, VideoContext
from gazejax.models.blocks import in_blocks
from gazejax.models.events.base import Cut
from gazejax.models.events.features import FromFeatures
from gazejax.models.gaze.surprise import Energies
from gazejax.surprise import bonds, lattice
from gazejax.surprise.perception import history_length
from gazejax.vision import filters

THRESHOLD = 2.5
"""How many times its running average the energy must be. Raising it gives fewer events."""
_MEMORY_FRAMES = 30
"""n of the running average, in frames: the span that Aakur and Sarkar's training code uses."""
_WARM_UP_FRAMES = 5
"""The gate stays shut for this long, until the average means something."""
_NOISE_ENERGY = 1e-4
"""The energy of a bond between two encodings of one picture. A ratio to less means nothing."""
_BLOCK_FRAMES = 256
_PAPER = surprise.PRESETS["surprise-paper"]


@jax.jit
def gate(state: tuple[Array, Array], energies: Array) -> tuple[tuple[Array, Array], Array]:
    """Tells whether each E(t) exceeds 2.5 P(t - 1), where P is E's running average.

    The state, (0, 0) at first, is the number of frames so far and P. The first frame has no
    bonds, and the gate stays shut while the next five fill the average.
    """

    def step(state: tuple[Array, Array], energy: Array) -> tuple[tuple[Array, Array], Array]:
        seen, average = state
        is_open = (seen > _WARM_UP_FRAMES) & (energy > THRESHOLD * (average + _NOISE_ENERGY))
        return (seen + 1, average + (energy - average) / jnp.clip(seen, 1, _MEMORY_FRAMES)), is_open

    return jax.lax.scan(step, state, energies)


class FrameGate:
    """The paper's event model, on the energies that `surprise-paper` measures in pictures."""

    reduction = surprise.REDUCTION

    def init(self, context: VideoContext) -> Any:
        """Returns a memory of no frames."""
        return Energies(_PAPER).init(context)

    def run(self, state: Any, frames: Frames) -> tuple[Any, tuple[Array, Array]]:
        """Measures each frame's energy, and a small picture of it by which events are grouped."""
        state, percept = Energies(_PAPER).run(state, frames)
        return state, _summarise(percept.change, frames.pixels)

    def cut(self, output: Any, times_s: np.ndarray) -> Cut:
        """Begins an event wherever the gate opens."""
        return _cut(*output)


class FeatureGate(FromFeatures):
    """The paper's event model on a feature vector per frame, as a lattice of one generator."""

    def cut(self, output: Any, times_s: np.ndarray) -> Cut:
        """Measures the energies of the vectors, and begins an event wherever the gate opens."""
        vectors = output["features"]
        fps = (len(times_s) - 1) / np.ptp(times_s) if np.ptp(times_s) else 1.0
        ring = np.zeros((history_length(_PAPER.config, fps), vectors.shape[1], 1, 1), np.float32)
        state = (np.int32(0), lattice.generators(jnp.asarray(ring), 1))
        return _cut(_scanned(_vector_energies, state, vectors), vectors)


def _cut(energies: np.ndarray, features: np.ndarray) -> Cut:
    is_open = _scanned(gate, (np.int32(0), np.float32(0)), energies)
    opens = np.flatnonzero(is_open[1:] & ~is_open[:-1]) + 1  # A run of frames is one boundary.
    return Cut.of(np.append(0, opens), energies, features)


def _scanned(scan: Any, state: Any, rows: np.ndarray) -> np.ndarray:
    """Runs a causal scan over blocks of one length, so that it compiles once."""

    def advance(block: np.ndarray) -> Any:
        nonlocal state
        state, output = scan(state, block.astype(np.float32))
        return output

    return in_blocks(advance, rows, _BLOCK_FRAMES)


@jax.jit
def _summarise(change: Array, pixels: Array) -> tuple[Array, Array]:
    looks = filters.pool(pixels.astype(jnp.float32), 8).astype(jnp.uint8)
    return change.mean(axis=(1, 2)), looks.reshape(len(looks), -1)


@jax.jit
def _vector_energies(state: Any, vectors: Array) -> tuple[Any, Array]:
    def step(state: Any, vector: Array) -> tuple[Any, Array]:
        index, history = state
        # Features come in any unit, and α would cap the bonds of large ones.
        current = lattice.generators((vector / (abs(vector).max() + 1e-12))[:, None, None], 1)
        energy = bonds.temporal(current, history, index, _PAPER).sum()
        return (index + 1, lattice.remember(history, current, index)), energy

    return jax.lax.scan(step, state, vectors)

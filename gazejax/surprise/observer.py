"""The observer: one frame in, one gaze point out."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Key

from gazejax.camera import Camera
from gazejax.surprise import acceptors, belief, lattice
from gazejax.surprise.directions import Directions, directions_of, turn_deg
from gazejax.surprise.lattice import Lattice
from gazejax.surprise.params import Config, Params
from gazejax.surprise.perception import Frame, Memory, Percept, blank, perceive


class Attention(NamedTuple):
    """What the acceptors carry from frame to frame."""

    head_deg_s: Float[Array, " 2"]
    gaze: Array
    """A distribution over the lattice, or under Algorithm 1 the index of one cell."""


class State(NamedTuple):
    """Everything that the next frame depends on."""

    memory: Memory
    attention: Attention
    directions: Directions


class Info(NamedTuple):
    """One output."""

    gaze_xy: Float[Array, " 2"]
    """Fractions of the frame's width and height."""
    confidence: Float[Array, ""]
    """From 0 to 1. NaN for a single random draw, which has none."""
    energy: Float[Array, ""]
    """Eq. 5: the frame's global surprise."""
    map: Lattice
    """Sums to 1. The belief, or under Algorithm 1 the scaled energies that were compared."""


def init(params: Params, camera: Camera, fps: float) -> State:
    """An observer that has seen nothing."""
    return State(
        blank(params.config, fps),
        at_rest(params.config),
        directions_of(camera, params.config.cells),
    )


@jax.jit
def step(key: Key[Array, ""], state: State, frame: Frame, params: Params) -> tuple[State, Info]:
    """Advances the observer by one frame (Algorithm 1 of Aakur and Bagavathi).

    Pass the same key for every frame. It is folded with the frame's index, so where a video is cut
    into chunks cannot change a scanpath.
    """
    memory, percept = perceive(state.memory, frame, params)
    attention, info = attend(key, state.attention, percept, state.directions, params)
    return State(memory, attention, state.directions), info


@jax.jit
def run(key: Key[Array, ""], state: State, frames: Frame, params: Params) -> tuple[State, Info]:
    """Scans `step` over the leading axis of `frames`."""
    return jax.lax.scan(lambda state, frame: step(key, state, frame, params), state, frames)


def at_rest(config: Config) -> Attention:
    """A still head, with gaze in the central cell or with no belief yet."""
    cells = config.cells
    middle, nothing = np.int32(cells // 2 * (cells + 1)), np.zeros((cells, cells), np.float32)
    gaze = middle if config.choice == "greedy" else nothing
    return Attention(*jax.device_put((np.zeros(2, np.float32), gaze)))


def attend(
    key: Key[Array, ""],
    attention: Attention,
    percept: Percept,
    directions: Directions,
    params: Params,
) -> tuple[Attention, Info]:
    """The second half of a step, lines 4 to 18: from energies to gaze."""
    cells, choice = params.config.cells, params.config.choice
    key = jax.random.fold_in(key, percept.frame_index)
    head_deg_s, gaze = attention

    turn_deg_s = turn_deg(percept.shift_xy, directions.lens) / percept.interval_s
    head_deg_s += (turn_deg_s - head_deg_s) * -jnp.expm1(-percept.interval_s / params.head_memory_s)
    bias = acceptors.centre_bias(directions, head_deg_s, params)

    confidence = jnp.float32(np.nan)
    if choice == "greedy":
        proposal_key, saccade_key = jax.random.split(key)
        energy = acceptors.accept_proposal(proposal_key, percept.change, bias, params)
        energy = acceptors.scale_by_distance(energy, gaze, params)
        gaze = acceptors.accept_saccade(saccade_key, energy, gaze, params)
        gaze_xy, gaze_map = (
            lattice.cell_centre(gaze, cells),
            (energy + 1e-12) / (energy + 1e-12).sum(),
        )
    else:
        proposal = belief.propose(percept.change, percept.contrast, bias, params)
        gaze = gaze_map = belief.advance(
            gaze, proposal, percept.shift_xy, percept.interval_s, params
        )
        if choice == "sampled":
            cell = jax.random.choice(key, gaze.size, p=gaze.ravel())
            gaze_xy = lattice.cell_centre(cell, cells)
            gaze = jax.nn.one_hot(cell, gaze.size).reshape(gaze.shape)
        else:
            gaze_xy, confidence = belief.read_out(gaze, directions)
            # How far the eyes lead a turn is as uncertain as the lead is long.
            confidence /= 1 + ((params.lead_s * head_deg_s / params.prior_width_deg) ** 2).sum()

    info = Info(gaze_xy, confidence, percept.change.sum(), gaze_map)
    return Attention(head_deg_s, gaze), info

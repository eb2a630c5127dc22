"""The observer, which takes one frame and gives one gaze point."""

from typing import Any, NamedTuple

import jax
from jax import Array
from jaxtyping import Key

from gazejax.camera import Camera
from gazejax.surprise.directions import Directions, directions_of
from gazejax.surprise.kernel import Constants, Info
from gazejax.surprise.perception import Frame, Memory, blank, perceive


class State(NamedTuple):
    """Everything that the next frame depends on."""

    memory: Memory
    """The past frames with which the next is compared."""
    attention: Any
    """The kernel's own state: a `belief.State`, a `deep.State` or an `algorithm1.State`."""
    directions: Directions
    """The camera, which never changes."""


def init(params: Constants, camera: Camera, fps: float) -> State:
    """Makes the state of an observer that has seen nothing.

    Args:
        params: one of `PRESETS`, or a variation on one.
        camera: what the frames were filmed with. Only its lens matters, and not its size.
        fps: the nominal frame rate, which sets how many past frames fit in `history_s`.
    """
    config = params.config
    return State(
        blank(config, fps), params.kernel.init(config), directions_of(camera, config.cells)
    )


@jax.jit
def step(key: Key[Array, ""], state: State, frame: Frame, params: Constants) -> tuple[State, Info]:
    """Advances the observer by one frame, and gives its next state and its gaze.

    Args:
        key: pass the same one for every frame. It is folded with the frame's index, so where a
            video is cut into chunks cannot change a scanpath.
        state: from `init`, or from the step before.
        frame: the picture, and the time since the last one.
        params: the constants. Their values may change between steps, but not their `config`.
    """
    memory, percept = perceive(state.memory, frame, params)
    attention, info = params.kernel.attend(key, state.attention, percept, state.directions, params)
    return State(memory, attention, state.directions), info


@jax.jit
def run(key: Key[Array, ""], state: State, frames: Frame, params: Constants) -> tuple[State, Info]:
    """Applies `step` to many frames. The arrays of `frames` and of the result have a time axis."""

    def advance(carried: tuple[Memory, Any], frame: Frame) -> tuple[tuple[Memory, Any], Info]:
        after, info = step(key, State(*carried, state.directions), frame, params)
        return (after.memory, after.attention), info

    carried, infos = jax.lax.scan(advance, (state.memory, state.attention), frames)
    return State(*carried, state.directions), infos

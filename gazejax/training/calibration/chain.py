"""Running the second half of the model over examples, which is all that a constant changes."""

import operator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from gazejax.metrics import gaze, maps
from gazejax.models.blocks import padded
from gazejax.surprise import Params
from gazejax.surprise.radius import belief_radius_deg
from gazejax.training.calibration.examples import AFRESH_S, Examples
from gazejax.video.chunks import CHUNK_FRAMES


class Answers(NamedTuple):
    """How the model fares on each frame. Those without gaze hold nothing of meaning."""

    error_deg: Any
    miss_deg: Any
    """(frames, 2): how far true gaze lies to the right of the answer, and below it."""
    radius_deg: Any
    bits: Any
    """The log likelihood of true gaze, over that of an even map."""


def answers(examples: Examples, params: Params, wanted: np.ndarray | None = None) -> Answers:
    """Runs the model over all the frames, or only as many as the `wanted` ones need."""
    (frames, cameras), count = examples.apart(), len(examples.look)
    # Plain floats and NumPy's would each compile a program of their own.
    state, params = params.kernel.init(params.config), jax.tree.map(np.float32, params)
    found = Answers(*(np.full((count, *shape), np.nan) for shape in ((), (2,), (), ())))
    for start in range(0, count, CHUNK_FRAMES):
        if wanted is not None and not wanted[start : start + 2 * CHUNK_FRAMES].any():
            continue
        rows = np.arange(start, min(start + CHUNK_FRAMES, count))
        block = jax.tree.map(operator.itemgetter(padded(rows, CHUNK_FRAMES)), frames)
        state, some = scan(state, block, cameras, params)
        for whole, part in zip(found, some, strict=True):
            whole[rows] = np.asarray(part)[: len(rows)]
    return found


def errors_deg(examples: Examples, params: Params) -> np.ndarray:
    """Gives the model's error on every frame, as `evaluate` would find it."""
    return answers(examples, params).error_deg


@jax.jit
def scan(state: Any, frames: Examples, cameras: Any, params: Params) -> tuple[Any, Answers]:
    """Takes the kernel's state through some consecutive frames. This can be differentiated."""

    def step(state: Any, frame: Examples) -> tuple[Any, Answers]:
        directions = jax.tree.map(operator.itemgetter(frame.camera), cameras)
        # The answer is projected only to be turned back into a ray, so the slow part is left out.
        lens = directions.lens._replace(tangential=np.zeros(2, np.float32))
        directions = directions._replace(lens=lens)
        # Every kernel's state begins as zeros.
        state = jax.tree.map(lambda part: part * (frame.percept.interval_s < AFRESH_S), state)
        state, info = params.kernel.attend(
            jax.random.key(0), state, frame.percept, directions, params
        )
        ray, even = lens.rays(info.gaze_xy, rounds=0), jnp.ones_like(info.map)
        true_deg, answer_deg = (
            jnp.degrees(jnp.arctan2(each[:2], each[2])) for each in (frame.true_ray, ray)
        )
        # The floor keeps a tracker's glitch from outweighing everything else.
        floored, true_xy = info.map + 1e-3 / even.size, jnp.nan_to_num(frame.true_xy, nan=0.5)
        return state, Answers(
            gaze.angle_deg(ray, frame.true_ray),
            true_deg - answer_deg,
            belief_radius_deg(ray, info.map, directions.rays.reshape(3, -1), params),
            maps.information_gain(floored, even, true_xy),
        )

    return jax.lax.scan(step, state, frames)

"""Scoring a gaze network on frames that it does not learn from, and weighing that evidence."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import stdtrit

from gazejax.evaluation.controls import fixed_point
from gazejax.metrics.gaze import angular_error_deg
from gazejax.models.blocks import padded
from gazejax.models.correction import Sight, answer, sight_of
from gazejax.networks.config import Config
from gazejax.recordings import Recording
from gazejax.training.data import Examples
from gazejax.training.recipes import recipe_of

TRUSTS = (0.0, 0.5, 1.0)
"""The strengths at which a network's correction is tried. The first is the prior alone."""

_LEAST_WINDOWS, _LEAST_FRAMES = 48, 1024
"""A score covers at least so many windows and frames, if there are that many."""
_BLOCK_S = 2.0
"""Errors within so long are taken for one observation, because gaze lingers."""
_CONFIDENCE = 0.999
"""How sure a gain must be. It is high because a run tries dozens of candidates on the same data."""
_LEAST_GAIN = 0.02
"""The share of the error that must surely be gained. Less would not outlast a change of wearer."""
_ENOUGH_BLOCKS = 15
"""With so many blocks of recorded gaze, a teacher has no say in the choice."""


class Judge:
    """Measures angular errors on a fixed sample of windows, which is spread evenly over some."""

    def __init__(self, config: Config, examples: Examples, firsts: np.ndarray) -> None:
        recipe = recipe_of(config.model)
        assert recipe.gaze
        self._config, self._examples, self._gaze = config.for_compiling(), examples, recipe.gaze
        self._window, counted = recipe.window(config), recipe.gaze.counted(config)
        most = max(_LEAST_WINDOWS, _LEAST_FRAMES // counted.sum())
        self._firsts = firsts[np.linspace(0, len(firsts) - 1, min(len(firsts), most)).astype(int)]
        frames, real = examples.frames_of(self._firsts, np.arange(self._window))
        self._scored = real & counted & np.isfinite(examples.gaze_xy[frames, 0])
        self.frames = frames[self._scored]
        """The frame that each error is of. Windows overlap, so one may come several times."""
        self.recorded = examples.recorded[self.frames]
        """Whether each error is against recorded gaze, and not against a teacher's."""
        self._blocks = _blocks(examples, self.frames)
        enough = len(set(self._blocks[self.recorded])) >= _ENOUGH_BLOCKS
        self._deciding = self.recorded | (not enough)

    def errors_deg(
        self, network: Any | None, points_xy: Sequence = ((0.5, 0.5),) * 2
    ) -> np.ndarray:
        """Gives a row of errors for each of `TRUSTS`, and then for each of some constant points.

        Without a network, the correction is flat.
        """
        config, examples, cells = self._config, self._examples, self._gaze.cells
        size, parts = self._gaze.windows_at_once(config), []
        for at in range(0, len(self._firsts), size):
            firsts = padded(self._firsts[at : at + size], size)
            cameras = examples.cameras_of(firsts)
            sights = [sight_of(camera, cells, config.start_prior_deg) for camera in cameras]
            sight = jax.tree.map(lambda *rows: np.stack(rows), *sights)
            batch = examples.batch(firsts, self._window)._replace(log_prior=sight.log_prior)
            if network is None:
                output: Any = np.zeros((size, self._window, cells, cells), np.float32)
            else:
                output = self._gaze.output(config, network, batch)
            parts.append(_errors_deg(output, sight, batch.gaze_xy, np.array(points_xy, "f4")))
        return np.concatenate(parts)[: len(self._firsts)][self._scored].T

    def mean_deg(self, errors_deg: np.ndarray) -> float:
        """Gives the mean of one row of errors, over the frames that decide a choice."""
        return float(errors_deg[self._deciding].mean(dtype=np.float32))

    def clearly_better(self, errors_deg: np.ndarray, rival_deg: np.ndarray) -> bool:
        """Says whether one row of errors is below another by more than luck explains."""
        gains_deg = ((1 - _LEAST_GAIN) * rival_deg - errors_deg)[self._deciding]
        return is_clear_gain(gains_deg, self._blocks[self._deciding])

    def scores_deg(
        self, network: Any, trust: float, learnt_from: Sequence[Recording]
    ) -> dict[str, float]:
        """Gives the mean error of a network and of the controls, against recorded gaze alone."""
        with_gaze = [each for each in learnt_from if each.has("gaze")]
        fixed_xy = fixed_point(with_gaze).xy if with_gaze else (0.5, 0.5)
        errors = self.errors_deg(network if trust else None, [(0.5, 0.5), fixed_xy])
        means = errors[:, self.recorded].mean(axis=1).tolist()
        scores = {self._config.model: means[TRUSTS.index(trust)], "center": means[-2]}
        scores |= {"fixed-point": means[-1]} if with_gaze else {}
        return scores | ({"prior": means[0]} if self._config.corrects_prior else {})


def is_clear_gain(gains: np.ndarray, blocks: np.ndarray) -> bool:
    """Tests whether a mean gain is above 0, by Student's t over the means of blocks of gains.

    >>> is_clear_gain(np.array([3.0, 3.2, 2.9, 3.1]), blocks=np.arange(4))
    True
    >>> is_clear_gain(np.array([3.0, 3.2, 2.9, 3.1]), blocks=np.zeros(4, int))
    False
    """
    blocks = np.unique(blocks, return_inverse=True)[1]
    means = np.bincount(blocks, gains) / np.bincount(blocks)
    if len(means) < 3:  # Two can agree by chance so closely that any gain looks sure.
        return False
    doubt = stdtrit(len(means) - 1, _CONFIDENCE) * means.std(ddof=1) / np.sqrt(len(means))
    return bool(means.mean() > doubt)


def _blocks(examples: Examples, frames: np.ndarray) -> np.ndarray:
    """Numbers frames by their block of time. Each still is a block of its own."""
    stills = np.array([bool(each.video and each.video.stills) for each in examples.recordings])
    owner = examples.owner[frames]
    within = np.where(stills[owner], frames, examples.time_s[frames] // _BLOCK_S)
    return np.unique(np.column_stack([owner, within]), axis=0, return_inverse=True)[1].ravel()


@jax.jit
@functools.partial(jax.vmap, in_axes=(0, 0, 0, None))
def _errors_deg(output: Array, sight: Sight, true_xy: Array, points_xy: Array) -> Array:
    """One window's errors (window, answers). Early frames that have no output get flat maps."""
    output = jnp.pad(output, ((len(true_xy) - len(output), 0), (0, 0), (0, 0)))
    xy = jax.lax.map(lambda trust: answer(output, sight, trust)[0], jnp.array(TRUSTS))
    xy = jnp.concatenate([xy, points_xy[:, None].repeat(len(true_xy), axis=1)])
    return angular_error_deg(xy, true_xy, sight.directions.lens).T

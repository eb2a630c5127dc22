"""The batch for each step, made on another thread while the devices work on earlier ones.

A batch depends on the seed and the step alone, so that a resumed or distributed run sees what an
unbroken one would.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import jax
import numpy as np

from gazejax.errors import InputError
from gazejax.models.correction import sight_of
from gazejax.networks.config import Config
from gazejax.training.augment import augmented
from gazejax.training.data import Examples
from gazejax.training.recipe import Batch
from gazejax.training.recipes import recipe_of
from gazejax.training.schedule import Schedule

_BATCHES_AHEAD = 2


class Feed:
    """Draws this host's share of each step's batch."""

    def __init__(self, config: Config, examples: Examples, schedule: Schedule) -> None:
        recipe = recipe_of(config.model)
        self._config, self._examples, self._schedule = config, examples, schedule
        self._window = recipe.window(config)
        self._firsts = [examples.firsts(stage.needs, self._window) for stage in schedule.stages]
        for stage, firsts in zip(schedule.stages, self._firsts, strict=True):
            if not len(firsts):
                lacking = "a label" if stage.needs == "label" else "gaze"
                raise InputError(f"none of the training frames has {lacking}")
        self._cells = recipe.gaze.cells if recipe.gaze else 0

    def batch(self, step: int) -> Batch:
        """Makes the batch of one step, counted from 0."""
        config, examples = self._config, self._examples
        choices = self._firsts[self._schedule.stage_at(step)]
        firsts = np.random.default_rng([config.seed, step]).choice(choices, config.batch)
        each = config.batch // jax.process_count()
        ours = slice(each * jax.process_index(), each * (jax.process_index() + 1))
        batch = examples.batch(firsts, self._window, ours)
        if config.corrects_prior:
            cameras = examples.cameras_of(firsts[ours])
            sights = [sight_of(each, self._cells, config.start_prior_deg) for each in cameras]
            batch = batch._replace(log_prior=np.stack([sight.log_prior for sight in sights]))
        if config.augment:
            rows = range(1, config.batch + 1)[ours]
            batch = augmented(batch, [np.random.default_rng([config.seed, step, r]) for r in rows])
        return batch

    def batches(self, steps: range) -> Iterator[Batch]:
        """Yields the batches of some steps, each of which was begun a few steps earlier."""
        begun: deque[Future[Batch]] = deque()
        with ThreadPoolExecutor(1) as worker:
            for step in steps:
                begun.append(worker.submit(self.batch, step))
                if len(begun) > _BATCHES_AHEAD:
                    yield begun.popleft().result()
            yield from (future.result() for future in begun)

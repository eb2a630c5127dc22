"""The state of a training run, and the steps that change it."""

from collections import deque
from typing import Any

import jax
import numpy as np
import pandas as pd
from flax import nnx

from gazejax.errors import InputError
from gazejax.files import Output
from gazejax.models import registry
from gazejax.networks.config import Config
from gazejax.networks.weights import Trained, Weights, set_weights, weights_of
from gazejax.training import steps
from gazejax.training.choice import Choice, Chooser
from gazejax.training.judge import Judge
from gazejax.training.recipe import Batch, Losses
from gazejax.training.schedule import Schedule
from gazejax.training.workdir import Checkpoints

_MAX_LOSSES = 3
"""The most losses that any stage reports."""
_STEPS_IN_FLIGHT = 4
"""How far the host may run ahead of the devices, so that they never wait for it."""


class Trainer:
    """The state of a run, which is also exactly what a checkpoint holds."""

    def __init__(
        self,
        config: Config,
        schedule: Schedule,
        workdir: Output,
        judge: Judge | None = None,
        start: Trained | None = None,
    ) -> None:
        """Resumes from the workdir, or else begins with the weights of `start` or with new ones.

        A `judge` scores candidates for the best weights.
        """
        self._config, self._schedule = config, schedule
        self._mesh = mesh = steps.device_mesh(config.batch)
        self._network = registry.design_of(config.model).network(config, nnx.Rngs(config.seed))
        weights = jax.tree.map(np.array, weights_of(start.network if start else self._network))
        moments = [steps.first_moments(self._network, stage, config) for stage in schedule.stages]
        self._state = steps.on_every_device({"weights": weights, "moments": moments}, mesh)
        self._history = np.full((config.steps, _MAX_LOSSES), np.nan, np.float32)
        self._in_flight: deque[tuple[int, Losses]] = deque()

        # The devices overwrite what they were given, which on a CPU may be this very memory.
        weights = jax.tree.map(np.copy, weights)
        trust = start.trust if start else float(not config.corrects_prior)
        self._start = Choice(0, trust, np.nan, weights) if config.keep == "best" else None
        self._chooser = judge and Chooser(judge, self._holding(weights), weights, trust)
        self._checkpoints = Checkpoints(workdir.path)
        self.done = self._checkpoints.step
        """How many steps have been taken."""
        if self.done:
            self._resume()

    def step(self, batch: Batch) -> None:
        """Starts learning from the next batch, and waits only if that step yields a candidate."""
        index, state = self._schedule.stage_at(self.done), self._state
        step = steps.step_of(self._config.for_compiling(), index, self._mesh)
        state["weights"], state["moments"][index], losses = step(
            state["weights"], state["moments"][index], steps.shared_out(batch, self._mesh)
        )
        self._in_flight.append((self.done, losses))
        self.done += 1
        self._record_losses(leaving=_STEPS_IN_FLIGHT)
        if self._chooser and self._schedule.scores_after(self.done):
            weights = self._latest()
            self._chooser.consider(self.done, self._holding(weights), weights)

    def save(self) -> None:
        """Stores a checkpoint."""
        self._record_losses()
        if not all(np.isfinite(array).all() for array in self._state["weights"].values()):
            raise self._diverged(self.done + 1)
        self._checkpoints.save(self.done, self._saved(self._history))

    def trained(self) -> tuple[Trained, int]:
        """Gives the network that is to be kept, ready to predict, and the step that it is from.

        If that is the prior alone, it comes with the latest weights, so that all which the
        generator has learnt is there to see, and all that the rest has learnt to go on from.
        """
        best = self._chooser.best if self._chooser else self._start
        trust = best.trust if best else 1.0
        step, weights = (best.step, best.weights) if best and trust else (self.done, self._latest())
        return Trained(self._config, self._holding(weights), trust=trust), step

    def losses(self) -> pd.DataFrame:
        """Gives every loss of every step so far."""
        self._record_losses()
        rows = [
            (step + 1, stage.name, name, value)
            for step in range(self.done)
            for stage in [self._schedule.stages[self._schedule.stage_at(step)]]
            for name, value in zip(stage.losses, self._history[step].tolist(), strict=False)
        ]
        return pd.DataFrame(rows, columns=["step", "stage", "loss", "value"])

    def _latest(self) -> Weights:
        self._record_losses()
        return jax.tree.map(np.array, self._state["weights"])

    def _holding(self, weights: Weights) -> Any:
        set_weights(self._network, jax.device_put(weights))
        self._network.eval()
        return self._network

    def _record_losses(self, leaving: int = 0) -> None:
        while len(self._in_flight) > leaving:
            step, losses = self._in_flight.popleft()
            stage = self._schedule.stages[self._schedule.stage_at(step)]
            values = [float(losses[name]) for name in stage.losses]
            if not np.isfinite(values).all():
                raise self._diverged(step + 1)
            self._history[step, : len(values)] = values

    def _saved(self, history: np.ndarray) -> dict[str, Any]:
        on_host: dict[str, Any] = {"history": history}
        if self._chooser:
            step, trust, error_deg, weights = self._chooser.best
            on_host["best"] = {"step": np.array([step], np.int32), "weights": weights}
            on_host["best"]["score"] = np.array([trust, error_deg], np.float32)
        return self._state | steps.on_every_device(on_host, self._mesh)

    def _resume(self) -> None:
        # The run may have been given more steps since it was saved.
        history = np.zeros(self._checkpoints.shape_of("history"), np.float32)
        self._state = self._checkpoints.restore(self._saved(history))
        self._history[: self.done] = np.asarray(self._state.pop("history"))[: self.done]
        if self._chooser:
            best = jax.tree.map(np.array, self._state.pop("best"))
            trust, error_deg = best["score"].tolist()
            self._chooser.best = Choice(best["step"].item(), trust, error_deg, best["weights"])

    def _diverged(self, step: int) -> InputError:
        saved = self._checkpoints.step
        kept = f"the checkpoint of step {saved} is kept" if saved else "nothing was saved"
        return InputError(
            f"the loss is not finite at step {step}; {kept}. "
            "Try a lower --learning-rate in a new workdir"
        )

"""The state of a training run, and the steps that change it."""

import bisect
from typing import Any

import jax
import numpy as np
import pandas as pd
from flax import nnx

from gazejax.errors import InputError
from gazejax.files import Output, writing
from gazejax.files.tables import write_csv
from gazejax.models import registry
from gazejax.models.future.dfg import DeepFutureGaze
from gazejax.networks.config import Config
from gazejax.networks.weights import Trained, set_weights, weights_of
from gazejax.training import steps
from gazejax.training.data import Examples
from gazejax.training.recipes import recipe_of
from gazejax.training.workdir import Checkpoints
from gazejax.viz.future import future_figure
from gazejax.viz.losses import loss_figure

_MAX_LOSSES = 3
"""The most losses that any stage reports."""


class Trainer:
    """The state of a run, which is also exactly what a checkpoint holds."""

    def __init__(
        self, config: Config, examples: Examples, workdir: Output, mesh: jax.sharding.Mesh
    ) -> None:
        recipe = recipe_of(config.model)
        self._config, self._examples, self._workdir, self._mesh = config, examples, workdir, mesh
        self._stages, self._window = recipe.stages(config), recipe.window(config)
        self._firsts = [examples.firsts(stage.needs, self._window) for stage in self._stages]
        shares = np.cumsum([stage.share for stage in self._stages])
        spare = config.steps - len(shares)  # Every stage has at least one step.
        self.ends = (
            (np.round(shares / shares[-1] * spare) + np.arange(len(shares)) + 1)
            .astype(int)
            .tolist()
        )

        self._network = registry.design_of(config.model).network(config, nnx.Rngs(config.seed))
        self._steps = [
            steps.compile_step(self._network, stage, config, mesh) for stage in self._stages
        ]
        moments = [steps.first_moments(self._network, stage, config) for stage in self._stages]
        self.state = steps.on_every_device(
            {"weights": jax.device_get(weights_of(self._network)), "moments": moments}, mesh
        )
        self._history = np.full((config.steps, _MAX_LOSSES), np.nan, np.float32)
        self._checkpoints = Checkpoints(workdir.path)
        self.done = self._checkpoints.step
        if self.done:
            self.state = self._checkpoints.restore(self._saved())
            self._history = np.array(self.state.pop("history"))

    def step(self) -> None:
        """Learns from one batch, which depends only on the seed and on the step's number."""
        index, batch = self._stage_at(self.done), self._config.batch
        firsts = np.random.default_rng([self._config.seed, self.done]).choice(
            self._firsts[index], batch
        )
        each = batch // jax.process_count()
        ours = slice(each * jax.process_index(), each * (jax.process_index() + 1))
        rows = steps.shared_out(self._examples.batch(firsts, self._window, ours), self._mesh)
        state = self.state
        state["weights"], state["moments"][index], losses = self._steps[index](
            state["weights"], state["moments"][index], rows
        )
        values = [float(losses[name]) for name in self._stages[index].losses]
        self._stop_unless(np.isfinite(values).all())
        self._history[self.done, : len(values)] = values
        self.done += 1

    def save(self) -> None:
        """Stores a checkpoint, and shows how far the run has come."""
        self._stop_unless(all(np.isfinite(array).all() for array in self.state["weights"].values()))
        self._checkpoints.save(self.done, self._saved())
        if jax.process_index() == 0 and self.done < self._config.steps:
            self.draw()

    def trained(self) -> Trained:
        """Gives the network as it is now, ready to predict."""
        set_weights(self._network, jax.device_put(jax.device_get(self.state["weights"])))
        self._network.eval()
        return Trained(self._config, self._network)

    def draw(self) -> None:
        """Writes losses.csv, losses.png and, for the models that anticipate, samples.png."""
        write_csv(self._workdir / "losses.csv", losses := self.losses())
        figures = {"losses.png": loss_figure(losses)}
        if registry.lookup(self._config.model).future:
            places = np.linspace(0, len(self._firsts[-1]) - 1, 5).astype(int)[1:-1]
            sample = self._examples.batch(self._firsts[-1][places], self._window)
            clips = sample.inputs["picture"]
            gaze_xy = np.where(sample.gaze_weight[..., None] > 0, sample.gaze_xy, np.nan)
            imagined = DeepFutureGaze(self.trained()).imagine(clips[:, 0])
            figures["samples.png"] = future_figure(*imagined, clips, gaze_xy)
        for name, figure in figures.items():
            with writing(self._workdir / name) as scratch:
                figure.savefig(scratch, dpi=100)

    def losses(self) -> pd.DataFrame:
        """Gives every loss of every step so far."""
        rows = [
            (step + 1, stage.name, name, value)
            for step in range(self.done)
            for stage in [self._stages[self._stage_at(step)]]
            for name, value in zip(stage.losses, self._history[step].tolist(), strict=False)
        ]
        return pd.DataFrame(rows, columns=["step", "stage", "loss", "value"])

    def _saved(self) -> dict[str, Any]:
        return {**self.state, "history": steps.on_every_device(self._history, self._mesh)}

    def _stage_at(self, step: int) -> int:
        return bisect.bisect_right(self.ends, step)

    def _stop_unless(self, finite: object) -> None:
        if not finite:
            kept = (
                f"the checkpoint of step {self._checkpoints.step} is kept"
                if self._checkpoints.step
                else "nothing was saved"
            )
            raise InputError(
                f"the loss is not finite at step {self.done + 1}; {kept}. "
                "Try a lower --learning-rate in a new workdir"
            )

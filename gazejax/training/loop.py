"""The training loop."""

import bisect
import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd
from flax import nnx

from gazejax.errors import InputError
from gazejax.files import PathLike, check_outputs
from gazejax.files.progress import progress_bar
from gazejax.recordings import ReadOptions, Recording, Truth, open_recordings
from gazejax.recordings.actions import BACKGROUND
from gazejax.recordings.discovery import Paths
from gazejax.recordings.fingerprints import fingerprint, side_digest
from gazejax.training import steps, storage
from gazejax.training.config import Config
from gazejax.training.data import Examples, frequent_classes, hold_out
from gazejax.training.recipe import configure, recipe_of
from gazejax.viz.training import write_progress

RECOGNISED_CLASSES = 44
_MAX_LOSSES = 3


class Run(NamedTuple):
    """A finished run. Its workdir is a checkpoint for `predict`, `anticipate` or `segment`."""

    config: Config
    losses: pd.DataFrame
    """step, stage, loss and value."""
    held_out: list[Recording]


def train(
    model: str,
    data: Paths,
    workdir: PathLike,
    *,
    preset: str = "tiny",
    reading: ReadOptions = ReadOptions(),
    save_every: int = 200,
    progress: bool = False,
    **settings: Any,
) -> Run:
    """Trains a model, or resumes the same run, and exports its weights to `workdir/weights`.

    Args:
        model: a trainable model from `gazejax models`.
        data: recordings. DFG's frame generator also learns from videos that have no gaze.
        workdir: for the cache, checkpoints, loss curves, sample pictures and weights.
        preset: "paper" for the published size, or "tiny" for a laptop.
        reading: the split, and other options of the readers.
        save_every: the steps between checkpoints. It does not affect the result.
        progress: shows a bar on a terminal.
        **settings: fields of `gazejax.training.config.Config`, such as steps and batch.
    """
    config, workdir = configure(model, preset, **settings), Path(workdir)
    recipe = recipe_of(model)
    stages = recipe.stages(config)
    if config.steps < len(stages):
        config = dataclasses.replace(config, steps=len(stages))
    mesh = steps.device_mesh(config.batch)
    needs = {stage.needs for stage in stages}
    truth: Truth = "action labels" if "label" in needs else "gaze"
    found = open_recordings(data, reading, progress, unlabelled="video" in needs).whole()
    labelled = found.having(truth)
    usable = [each for each in found.recordings if each.video] if "video" in needs else labelled
    recordings, held_out = hold_out(usable, truth, config.holdout, config.seed)
    if recipe.task in ("events", "recognition"):
        limits = (RECOGNISED_CLASSES, BACKGROUND) if recipe.task == "recognition" else (None, "")
        config = dataclasses.replace(config, classes=frequent_classes(recordings, *limits))
    recordings = recipe.prepare(recordings, config)
    inputs, identity = recipe.inputs(config), fingerprint(*recordings)
    check_outputs([workdir / name for name in ("losses.csv", "losses.png", "samples.png")])
    storage.claim(
        workdir, config, {"data": identity, "feature_files": side_digest(config.features)}
    )

    within_actions = recipe.task == "recognition"
    examples = Examples(
        recordings, inputs, workdir / "cache", config.classes, within_actions, progress
    )
    if "features" in examples.inputs:
        config = dataclasses.replace(config, channels=examples.inputs["features"].shape[-1])
    trainer = _Trainer(config, examples, workdir, mesh)
    with progress_bar(model, config.steps - trainer.done, " steps", progress) as advance:
        while trainer.done < config.steps:
            trainer.step()
            advance(1)
            if trainer.done % max(save_every, 1) == 0 or trainer.done in trainer.ends:
                trainer.save()
    if jax.process_index() == 0:
        trainer.draw()
        storage.export(workdir, config, trainer.state["weights"])
    return Run(config, trainer.losses(), held_out)


class _Trainer:
    """The state of a run, which is also exactly what a checkpoint holds."""

    def __init__(
        self, config: Config, examples: Examples, workdir: Path, mesh: jax.sharding.Mesh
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

        self._network = recipe.network(config, nnx.Rngs(config.seed))
        self._steps = [
            steps.compile_step(self._network, stage, config, mesh) for stage in self._stages
        ]
        moments = [steps.first_moments(self._network, stage, config) for stage in self._stages]
        self.state = steps.on_every_device(
            {"weights": jax.device_get(steps.weights_of(self._network)), "moments": moments}, mesh
        )
        self._history = np.full((config.steps, _MAX_LOSSES), np.nan, np.float32)
        self._checkpoints = storage.Checkpoints(workdir)
        self.done = self._checkpoints.step
        if self.done:
            self.state = self._checkpoints.restore(self._saved())
            self._history = np.array(self.state.pop("history"))

    def step(self) -> None:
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
        self._stop_unless(all(np.isfinite(array).all() for array in self.state["weights"].values()))
        self._checkpoints.save(self.done, self._saved())
        if jax.process_index() == 0 and self.done < self._config.steps:
            self.draw()

    def draw(self) -> None:
        steps.set_weights(self._network, jax.device_put(jax.device_get(self.state["weights"])))
        self._network.eval()
        firsts = self._firsts[-1][np.linspace(0, len(self._firsts[-1]) - 1, 5).astype(int)[1:-1]]
        sample = self._examples.batch(firsts, self._window)
        write_progress(
            self._workdir, self.losses(), storage.Trained(self._config, self._network), sample
        )

    def losses(self) -> pd.DataFrame:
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

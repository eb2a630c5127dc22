"""Training a network from start to end."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd

from gazejax.evaluation import Scores, evaluate
from gazejax.files import Origin, Output, PathLike
from gazejax.files.progress import progress_bar
from gazejax.files.scratch import sole_use
from gazejax.models import registry
from gazejax.models.base import Observer
from gazejax.networks.config import Config
from gazejax.networks.weights import FOLDER_IN_WORKDIR, InputForm, Trained, save_weights
from gazejax.recordings import ReadOptions, Recording, Truth, open_recordings
from gazejax.recordings.discovery import Paths, watchable
from gazejax.recordings.fingerprints import fingerprint, footage_id, side_digest
from gazejax.training import steps
from gazejax.training.data import Examples, hold_out
from gazejax.training.recipes import configure, recipe_of
from gazejax.training.trainer import Trainer
from gazejax.training.workdir import claim

_ANTICIPATED_FRAMES = 200
"""About so many held-out frames are anticipated from, to score a run quickly."""


class Run(NamedTuple):
    """A finished run. Its workdir is a checkpoint for `predict`, `anticipate` or `segment`."""

    config: Config
    losses: pd.DataFrame
    """step, stage, loss and value."""
    held_out: list[Recording]
    workdir: Path

    def held_out_scores(self) -> Scores:
        """Scores the model, beside the controls, on the recordings that it did not see."""
        horizons = bool(registry.lookup(self.config.model).future)
        every = sum(map(len, self.held_out)) // _ANTICIPATED_FRAMES + 1 if horizons else 1
        return evaluate(
            self.held_out,
            self.config.model,
            checkpoint=self.workdir,
            horizons=horizons,
            every=every,
        )


def train(
    model: str,
    data: Paths,
    workdir: PathLike,
    *,
    preset: str = "tiny",
    reading: ReadOptions = ReadOptions(),
    save_every: int = 200,
    force: bool = False,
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
        force: replaces curves, pictures and weights in the workdir even if they were edited.
        progress: shows a bar on a terminal.
        **settings: fields of `gazejax.networks.config.Config`, such as steps and batch.

    Example:
        >>> from gazejax.recordings.synthetic import synthetic_recordings
        >>> run = train("yin", synthetic_recordings([0], duration_s=1), "run", steps=2, batch=1)
        >>> run.losses["step"].tolist()
        [1, 2]
    """
    config = configure(model, preset, **settings)
    recipe = recipe_of(model)
    config = dataclasses.replace(config, steps=max(config.steps, len(recipe.stages(config))))
    mesh = steps.device_mesh(config.batch)
    recordings, held_out = _read(data, config, reading, progress)
    config = dataclasses.replace(config, classes=recipe.classes(recordings))
    recordings = recipe.prepare(recordings, config)
    inputs = registry.design_of(model).inputs(config)
    digests = {"data": fingerprint(*recordings), "feature_files": side_digest(config.features)}
    folder = Output(Path(workdir), Origin("train", settings=config.as_json() | digests), force)

    with sole_use(folder.path, "training", jax.process_index()):
        claim(folder, config, digests)
        if recipe.fit:
            fitted = recipe.fit(recordings, config, folder.path, progress)
            names = {footage_id(each): each.name for each in recordings}
            form = _input_form(inputs, recordings)
            save_weights(folder / FOLDER_IN_WORKDIR, Trained(config, fitted, form, names))
            return Run(config, pd.DataFrame(), held_out, folder.path)
        cache = folder.path / "cache"
        examples = Examples(
            recordings, inputs, cache, config.classes, recipe.within_actions, progress
        )
        if "features" in examples.inputs:
            config = dataclasses.replace(config, channels=examples.inputs["features"].shape[-1])
        trainer = Trainer(config, examples, folder, mesh)
        with progress_bar(model, config.steps - trainer.done, " steps", progress) as advance:
            while trainer.done < config.steps:
                trainer.step()
                advance(1)
                if trainer.done % max(save_every, 1) == 0 or trainer.done in trainer.ends:
                    trainer.save()
        if jax.process_index() == 0:
            trainer.draw()
            trained = trainer.trained()._replace(
                input=_input_form(inputs, recordings),
                learnt_from={footage_id(each): each.name for each in recordings},
            )
            save_weights(folder / FOLDER_IN_WORKDIR, trained)
    return Run(config, trainer.losses(), held_out, folder.path)


def _read(
    data: Paths, config: Config, reading: ReadOptions, progress: bool
) -> tuple[list[Recording], list[Recording]]:
    """The recordings to learn from, and those that are held out."""
    needs = {stage.needs for stage in recipe_of(config.model).stages(config)}
    truth: Truth = "action labels" if "label" in needs else "gaze"
    found = open_recordings(data, reading, progress, unlabelled="video" in needs).whole()
    labelled = found.having(truth)
    usable = watchable(found.recordings)[0] if "video" in needs else labelled
    return hold_out(usable, truth, config.holdout, config.seed)


def _input_form(inputs: Observer, recordings: Sequence[Recording]) -> InputForm:
    rates = [each.video.fps for each in recordings if each.video and not each.video.stills]
    return InputForm(
        getattr(inputs, "encoder", None),
        inputs.reduction and (inputs.reduction.width, inputs.reduction.height),
        float(np.median(rates)) if rates else None,
    )

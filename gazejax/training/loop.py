"""Training a network from start to end."""

import dataclasses
import warnings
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
from gazejax.models.trained import WeightsWarning
from gazejax.networks.config import Config
from gazejax.networks.weights import FOLDER_IN_WORKDIR, Trained, Verdict, save_weights
from gazejax.recordings import ReadOptions, Recording
from gazejax.recordings.discovery import Paths
from gazejax.training.data import Examples, fill_cache
from gazejax.training.feed import Feed
from gazejax.training.judge import Judge
from gazejax.training.pictures import draw_progress
from gazejax.training.plan import Plan, plan_run
from gazejax.training.recipes import recipe_of
from gazejax.training.schedule import Schedule
from gazejax.training.splits import choosing_from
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
    """The recordings that had no part in it."""
    workdir: Path
    trained: Trained
    """What was exported, with its `trust`, its `verdict` and any `cautions()`."""

    def held_out_scores(self) -> Scores:
        """Scores the model, beside the controls, on the recordings that it did not see."""
        horizons = bool(registry.lookup(self.config.model).future)
        every = sum(map(len, self.held_out)) // _ANTICIPATED_FRAMES + 1 if horizons else 1
        with warnings.catch_warnings(action="ignore", category=WeightsWarning):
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
    init: PathLike | None = None,
    reading: ReadOptions = ReadOptions(),
    save_every: int = 200,
    force: bool = False,
    progress: bool = False,
    **settings: Any,
) -> Run:
    """Trains a model, or goes on with the same run, and exports its weights to `workdir/weights`.

    Args:
        model: a trainable model from `gazejax models`.
        data: recordings. Videos that have no gaze train DFG's frame generator and, with a
            `teacher`, any gaze network.
        workdir: for the cache, checkpoints, loss curves, sample pictures and weights.
        preset: "paper" for the published size and method, or "tiny" for a laptop and little data.
        init: a workdir or exported weights of the same model, to start from.
        reading: the split, and other options of the readers.
        save_every: the steps between checkpoints and exports. It does not affect the result.
        force: replaces curves, pictures and weights in the workdir even if they were edited.
        progress: shows a bar on a terminal.
        **settings: fields of `gazejax.networks.config.Config`, such as steps, batch and teacher.

    Example:
        >>> from gazejax.recordings.synthetic import synthetic_recordings
        >>> run = train("yin", synthetic_recordings([0], duration_s=1), "run", steps=2, batch=1)
        >>> run.losses["step"].tolist()
        [1, 2]
        >>> run.trained.trust  # One second of gaze is no reason to leave the prior.
        0.0
    """
    plan = plan_run(model, data, Path(workdir), preset, init, reading, progress, settings)
    config, stages = plan.config, recipe_of(model).stages(plan.config)
    origin = Origin("train", settings=config.as_json() | plan.digests)
    folder = Output(Path(workdir), origin, force)

    with sole_use(folder.path, "training", jax.process_index()):
        schedule = Schedule(stages, claim(folder, config, plan.digests, len(stages)))
        if fit := recipe_of(model).fit:
            network = fit(plan.recordings, config, folder.path, progress)
            fitted = Trained(config, network, plan.input_form, plan.learnt_from)
            save_weights(folder / FOLDER_IN_WORKDIR, fitted)
            return Run(config, pd.DataFrame(), plan.held_out, folder.path, fitted)
        examples, choosing, scoring = _examples(plan, folder.path / "cache", progress)
        if "features" in examples.inputs:
            config = dataclasses.replace(config, channels=examples.inputs["features"].shape[-1])
        plan.check_start(config)
        feed = Feed(config, examples, schedule)
        trainer = Trainer(config, schedule, folder, choosing, plan.start)

        def export() -> Trained:
            trained, step_kept = trainer.trained()
            verdict = Verdict(trainer.done, step_kept, *_scores(scoring, trained, examples))
            trained = trained._replace(
                input=plan.input_form, learnt_from=plan.learnt_from, verdict=verdict
            )
            if jax.process_index() == 0:
                save_weights(folder / FOLDER_IN_WORKDIR, trained)
                draw_progress(folder, trainer.losses(), trained, examples)
            return trained

        with progress_bar(model, config.steps - trainer.done, " steps", progress) as advance:
            for batch in feed.batches(range(trainer.done, config.steps)):
                trainer.step(batch)
                advance(1)
                if trainer.done % max(save_every, 1) == 0 or trainer.done in schedule.ends:
                    trainer.save()
                    if trainer.done < config.steps:
                        export()
        return Run(config, trainer.losses(), plan.held_out, folder.path, export())


def _examples(
    plan: Plan, cache: Path, progress: bool
) -> tuple[Examples, Judge | None, Judge | None]:
    """What is learnt from, the judge of candidates, and the judge whose score is stored."""
    config, recipe = plan.config, recipe_of(plan.config.model)

    def judge_of(examples: Examples) -> Judge | None:
        firsts = examples.firsts("gaze", recipe.window(config), aside=True)
        judge = Judge(config, examples, firsts) if len(firsts) else None
        return judge if judge and len(judge.frames) else None

    aside_from = None
    if config.keep == "best":
        aside_from = choosing_from(plan.recordings, bool(plan.teacher), config.seed)
    fill_cache(plan.recordings, plan.inputs, cache, plan.teacher, progress)
    examples = Examples(plan.recordings, cache, config, recipe.within_actions, aside_from)
    scoring = choosing = judge_of(examples)
    if recipe.gaze and (held_out := [each for each in plan.held_out if each.has("gaze")]):
        cache = fill_cache(held_out, plan.inputs, cache / "held-out", None, progress)
        scoring = judge_of(Examples(held_out, cache, config, aside_from=[0] * len(held_out)))
    return examples, choosing, scoring


def _scores(
    judge: Judge | None, trained: Trained, examples: Examples
) -> tuple[dict[str, float], int]:
    """The errors and the number of frames for a `Verdict`."""
    if not (judge and judge.recorded.any()):
        return {}, 0
    errors_deg = judge.scores_deg(trained.network, trained.trust, _learnt_part(examples))
    return errors_deg, len(set(judge.frames[judge.recorded]))


def _learnt_part(examples: Examples) -> Sequence[Recording]:
    """The training recordings, without the gaze that is set aside."""
    learnt = np.bincount(examples.owner[~examples.aside], minlength=len(examples.recordings))
    return [
        dataclasses.replace(
            each, gaze_px=np.where(np.arange(len(each))[:, None] < rows, each.gaze_px, np.nan)
        )
        for each, rows in zip(examples.recordings, learnt, strict=True)
    ]

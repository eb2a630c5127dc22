"""Errors as a mean and a deviation over seeds, for the models that draw at random."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import pandas as pd

import gazejax
from experiments.common import DEVIATION, SEED, Experiment
from gazejax.errors import InputError
from gazejax.models.registry import MODELS
from gazejax.recordings import Recording

RANDOM = ["surprise-paper", "surprise-sampled", "surprise-flow", "surprise-saccade"]
"""Our models whose answer depends on the seed."""


def errors_over_seeds(
    experiment: Experiment,
    column: str,
    recordings: Sequence[Recording],
    models: Sequence[str],
    seeds: int,
    **options: Any,
) -> pd.DataFrame:
    """Gives the mean error of each model and control in `column`, and its deviation in the next.

    Only the models that draw at random are run with every seed, and have a deviation. Whether
    someone else's model does is found by giving it a second seed. `options` go to `evaluate`.
    """
    gaze_only = [dataclasses.replace(recording, actions=None) for recording in recordings]

    def score(some: list[str], seed: int) -> dict[str, float]:
        scores = gazejax.evaluate(gaze_only, some, seed=seed, progress=True, **options)
        if scores.failures:
            raise InputError(scores.failures[0])
        return scores.gaze["error_deg"].to_dict()

    def errors_with(some: list[str], seed: int) -> pd.Series:
        return pd.Series(
            experiment.step(f"{column}: {', '.join(some)}, seed {seed}", score, some, seed)
        )

    runs = [errors_with(list(models), SEED.value)]
    drawing = [model for model in models if model in RANDOM]
    foreign = [model for model in models if model not in MODELS]
    for seed in range(SEED.value + 1, SEED.value + seeds):
        if drawing or foreign:
            runs.append(errors_with(drawing + foreign, seed))
        if foreign and _varies(runs).difference(drawing).empty:
            foreign = []
    table = pd.concat(runs, axis=1)
    deviation = table.loc[_varies(runs).union(drawing)].std(axis=1)
    return pd.DataFrame({column: table.mean(axis=1)}).assign(**{column + DEVIATION: deviation})


def about_seeds(seeds: int) -> str:
    """Gives the sentence that a caption needs if its table has deviations."""
    return f" ± is the standard deviation over {seeds} seeds." if seeds > 1 else ""


def _varies(runs: list[pd.Series]) -> pd.Index:
    table = pd.concat(runs, axis=1)
    return table.index[table.nunique(axis=1) > 1]

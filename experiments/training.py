"""What the experiments that train networks share."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from absl import flags

import gazejax
from experiments.common import SEED, SMOKE, Experiment
from gazejax.errors import InputError
from gazejax.recordings import Recording
from gazejax.recordings.fingerprints import fingerprint

PRESET = flags.DEFINE_enum("preset", "tiny", ["tiny", "paper"], "The networks' size.")
STEPS = flags.DEFINE_integer("steps", None, "Replaces each preset's number of steps.")

_SMOKE_SIZE = {"steps": 2, "width": 2, "batch": 2}
_SMOKE_RATES = {"dfg": 1e-4}
"""The tests train a DFG of this size and rate, so they share its compiled steps."""


def trained(
    experiment: Experiment, model: str, recordings: Sequence[Recording], **settings: Any
) -> Path:
    """The workdir of a finished run. An interrupted one resumes."""
    experiment = experiment.shared()
    workdir = experiment.folder(repr((model, fingerprint(*recordings), settings)))

    def train() -> None:
        smoke = _SMOKE_SIZE | {"learning_rate": _SMOKE_RATES.get(model)}
        size: dict[str, Any] = smoke if SMOKE.value else {"steps": STEPS.value}
        size["holdout"] = 0
        gazejax.train(
            model,
            recordings,
            workdir,
            preset=PRESET.value,
            seed=SEED.value,
            progress=True,
            **size | settings,
        )

    experiment.step(f"training {model} in {workdir}", train)
    return workdir


def horizon_scores(
    experiment: Experiment,
    model: str,
    data: tuple[list[Recording], list[Recording]],
    protocol: str,
    **settings: Any,
) -> pd.DataFrame:
    """Trains a model that anticipates, and scores it and its controls at every horizon."""
    workdir = trained(experiment, model, data[0], **settings)

    def score() -> list[dict]:
        every = 8 if SMOKE.value else 1
        table = gazejax.evaluate(
            data[1],
            checkpoint=workdir,
            horizons=True,
            every=every,
            protocol=protocol,
            progress=True,
        ).horizons
        return table.reset_index().to_dict("records")

    return pd.DataFrame(experiment.step(f"scoring {workdir.name}", score)).set_index(
        ["model", "horizon"]
    )


def errors_deg(
    experiment: Experiment, label: str, recordings: Sequence[Recording], models: Any, **options: Any
) -> pd.Series:
    """`evaluate`'s mean error of each model and control, as a step that is kept."""

    def score() -> dict[str, float]:
        gaze_only = [dataclasses.replace(recording, actions=None) for recording in recordings]
        scores = gazejax.evaluate(gaze_only, models, seed=SEED.value, progress=True, **options)
        if scores.failures:
            raise InputError(scores.failures[0])
        return scores.gaze["error_deg"].to_dict()

    return pd.Series(experiment.step(label, score))


def chosen(models: Sequence[str]) -> list[str]:
    """A smoke run checks a script, for which one model of a kind is enough."""
    return list(models[:1] if SMOKE.value else models)

"""How gaze networks that were trained on a little data do on other devices' recordings.

    python -m experiments.transfer --train VIDEOS --teacher surprise --data A,B --steps 200

Each network stands beside the prior that it started from, `surprise` and the centre. With `tiny`,
200 steps take about two minutes for DFG, and under one for each of the others.
"""

import dataclasses
from typing import Any

import pandas as pd
from absl import flags

import gazejax
from experiments.common import SMOKE, Experiment, run
from experiments.training import trained
from gazejax.errors import InputError
from gazejax.models import registry
from gazejax.recordings import Recording, open_recordings
from gazejax.recordings.synthetic import synthetic_recordings

TRAIN = flags.DEFINE_list("train", [], "The recordings or videos to train on.")
MODELS = flags.DEFINE_list("models", ["dfg"], "The gaze networks to train.")
TEACHER = flags.DEFINE_string("teacher", None, "A gaze model that stands in for missing gaze.")
EVERY = flags.DEFINE_integer("every", 1, "Anticipates only from every so many frames.")

SHOWN_HORIZONS = [0, 15, 31]


def errors_deg(name: str, model: Any, recordings: list[Recording]) -> pd.Series:
    """Gives the mean error by model and horizon, of a network and of what it is compared with."""
    ahead = bool(registry.lookup(name).future)
    prior = dataclasses.replace(model, trained=model.trained._replace(trust=0.0))
    surprise = registry.build("surprise", task="future" if ahead else "gaze")
    gaze_only = [dataclasses.replace(each, actions=None) for each in recordings]
    # A network that kept its prior would only be scored twice.
    models = {name: model, "surprise": surprise} | ({"prior": prior} if model.trained.trust else {})
    every = (32 if SMOKE.value else EVERY.value) if ahead else 1
    scores = gazejax.evaluate(gaze_only, models, horizons=ahead, every=every)
    if ahead:
        return scores.horizons["error_deg"].loc[[*models, "center"], SHOWN_HORIZONS]
    return pd.concat({0: scores.gaze["error_deg"][[*models, "center"]]}).swaplevel()


def main(experiment: Experiment) -> None:
    sources = experiment.sources()
    if TRAIN.value:
        train = open_recordings(TRAIN.value, unlabelled=True).whole().recordings
    elif SMOKE.value:
        train = synthetic_recordings([100], duration_s=1)
    else:
        raise InputError("give the training data with --train")
    for name in MODELS.value:
        workdir = trained(experiment, name, train, teacher=TEACHER.value)
        model = registry.build(name, registry.Options(workdir), registry.lookup(name).trained_for)
        table = pd.DataFrame({f"{key} °": errors_deg(name, model, sources[key]) for key in sources})
        table = table.rename_axis(["model", "horizon"])
        table["relative"] = table.div(table.loc["center"], level="horizon").mean(axis=1)
        experiment.report(table, model.trained.summary(), part=name)


if __name__ == "__main__":
    run(main)

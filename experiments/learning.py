"""That every network learns: each is trained on synthetic scenes, and scored on unseen ones.

    python -m experiments.learning

About twenty minutes, of which DFG takes six. It needs no data, and says nothing about people.
"""

import time
from functools import partial
from typing import Any

import pandas as pd
from absl import flags

import gazejax
from experiments.common import SMOKE, Experiment, run
from experiments.training import errors_deg, horizon_scores, trained
from gazejax.models import registry
from gazejax.recordings import Recording
from gazejax.recordings.synthetic import synthetic_recordings
from gazejax.video.synthetic import scene, turntable

_TRAINABLE = [name for name, model in registry.MODELS.items() if model.design]
MODELS = flags.DEFINE_list("models", _TRAINABLE, "The networks to train.")


def scenes(task: str) -> tuple[list[Recording], list[Recording]]:
    """Scenes to train on and to test on, in which the task can be learnt."""
    # Features of one frame can tell actions apart only if they look different.
    make: Any = turntable if task == "future" else partial(scene, tools=task == "events")
    duration_s, *counts = (3, 150, 12) if task == "future" else (12, 16, 6)
    train, test = (
        range(first, first + (2 if SMOKE.value else count))
        for first, count in zip((0, 900), counts, strict=True)
    )
    return synthetic_recordings(train, duration_s, make=make), synthetic_recordings(
        test, duration_s, make=make
    )


def main(experiment: Experiment) -> None:
    rows: dict[str, dict] = {}
    for model in ["dfg"] if SMOKE.value else MODELS.value:
        task = registry.lookup(model).trained_for
        train, test = scenes(task)
        start = time.perf_counter()
        # A mirror would hide which way the turntable turns.
        settings = {"augment": False} if task == "future" else {}
        workdir = trained(experiment, model, train, **settings)
        minutes = experiment.step(f"time of {model}", float, (time.perf_counter() - start) / 60)
        if task == "future":
            errors = horizon_scores(experiment, model, (train, test), "gazejax", **settings)[
                "error_deg"
            ].unstack("model")
            scores = {f"error ° at horizon {h}": errors.loc[h] for h in (0, 15, 31)}
        elif task == "gaze":
            scores = {"error °": errors_deg(experiment, model, test, model, checkpoint=workdir)}
        elif task == "events":
            events = gazejax.evaluate(test, model, checkpoint=workdir).events
            scores = {"frame accuracy": events["clustered_accuracy"]}
        else:
            result = gazejax.evaluate(test, model, checkpoint=workdir)
            scores = {
                "accuracy": pd.Series(
                    {model: result.actions_named, "commonest": result.commonest_action}
                )
            }
        for measure, row in scores.items():
            rows[f"{model}: {measure}"] = {**row.rename({model: "model"}), "minutes": minutes}
    table = pd.DataFrame(rows).T.rename_axis("score")
    order = ["model", *table.columns.drop(["model", "minutes"]), "minutes"]
    experiment.report(table[order], "Measured on synthetic scenes that training did not see.")


if __name__ == "__main__":
    run(main)

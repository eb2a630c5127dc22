"""Table S7 of DFG's supplement: activity recognition by bags of words, and by C3D with gaze.

    python -m experiments.table_s7 --data GTEA_GAZE_PLUS --published_split 1
    python -m experiments.table_s7 --data GTEA --folds 4 --models stip,cuboids

With `tiny`, about a minute for each row. Recorded gaze is left out if there is none.
"""

from typing import Any

import numpy as np
import pandas as pd
from absl import flags

import gazejax
from experiments import quoted
from experiments.common import Experiment, run
from experiments.figure_s5 import PREDICTOR
from experiments.splits import PUBLISHED, Halves, folds, train_and_test
from experiments.training import chosen, trained
from gazejax.errors import InputError
from gazejax.models import registry

MODELS = flags.DEFINE_list("models", ["stip", "cuboids", "c3d"], "The models to train.")
FOLDS = flags.DEFINE_integer("folds", None, "Tests on each of so many parts in turn.", 2)


def main(experiment: Experiment) -> None:
    """Trains and scores every model on every source, beside the supplement's figures."""
    if not MODELS.value or (FOLDS.value and PUBLISHED.value):
        raise InputError("give at least one model, and not both --folds and --published_split")
    for model in MODELS.value:
        registry.lookup(model, "actions")
    if FOLDS.value:
        whole = experiment.sources("action labels")
        sources = {name: folds(name, group, FOLDS.value) for name, group in whole.items()}
    else:
        sources = {name: [two] for name, two in train_and_test(experiment, "action labels").items()}
    columns, counts = {}, []
    for name, splits in sources.items():
        kinds = {"center": "center", "none": "none", "predicted": PREDICTOR.value}
        if all(any(recording.valid.any() for recording in train) for train, _ in splits):
            kinds["recorded"] = "recorded"
        rows: dict[str, tuple] = {m: (m, {}) for m in MODELS.value if m != "c3d"}
        if "c3d" in MODELS.value:
            rows |= {f"c3d, gaze {k}": ("c3d", {"gaze": kinds[k]}) for k in chosen(list(kinds))}
        right = {}
        for row, (model, settings) in rows.items():
            tallies = [tally(experiment, model, split, **settings) for split in splits]
            right[row], commonest, by_chance, actions = np.sum(tallies, axis=0)
        right |= {"always the commonest": commonest, "guess at random": by_chance}
        columns[f"{name} accuracy %"] = 100 * pd.Series(right) / actions
        counts.append(f"{actions:.0f} in {name}")
    caption = f"Actions named rightly, of {', '.join(counts)}."
    experiment.report(quoted.beside(pd.DataFrame(columns), quoted.TABLE_S7), caption)


def tally(experiment: Experiment, model: str, split: Halves, **settings: Any) -> list[float]:
    """Counts the test actions that the model, the commonest name and chance get right, and all."""
    workdir = trained(experiment, model, split[0], **settings)

    def score() -> list[float]:
        result = gazejax.evaluate(split[1], model, checkpoint=workdir)
        shares = (result.actions_named, result.commonest_action, 1 / len(result.confusion), 1)
        return [share * result.confusion.to_numpy().sum() for share in shares]

    return experiment.step(f"scoring {workdir.name}", score)


if __name__ == "__main__":
    run(main)

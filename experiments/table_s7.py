"""Table S7 of DFG's supplement: activity recognition with and without a gaze channel.

    python -m experiments.table_s7 --data GTEA_GAZE_PLUS --published_split 1

With `tiny`, about a minute for each kind of gaze. Recorded gaze is left out if there is none.
"""

import pandas as pd
from absl import flags

import gazejax
from experiments import quoted
from experiments.common import Experiment, run
from experiments.splits import train_and_test
from experiments.training import chosen, trained

PREDICTOR = flags.DEFINE_string("predictor", "surprise", "MODEL[:CHECKPOINT] for predicted gaze.")


def main(experiment: Experiment) -> None:
    columns = {}
    for name, (train, test) in train_and_test(experiment, "action labels").items():
        kinds = {"center": "center", "none": "none", "predicted": PREDICTOR.value}
        if any(recording.valid.any() for recording in train):
            kinds["recorded"] = "recorded"
        accuracy = {}
        for kind in chosen(list(kinds)):
            workdir = trained(experiment, "c3d", train, gaze=kinds[kind])
            result = gazejax.evaluate(test, "c3d", checkpoint=workdir)
            accuracy[f"c3d, gaze {kind}"] = result.actions_named
        accuracy |= {
            "always the commonest": result.commonest_action,
            "guess at random": 1 / len(result.confusion),
        }
        columns[f"{name} accuracy %"] = 100 * pd.Series(accuracy)
    experiment.report(
        quoted.beside(pd.DataFrame(columns), quoted.TABLE_S7), "Actions named rightly."
    )


if __name__ == "__main__":
    run(main)

"""Figure S5 of DFG's supplement: the confusion matrix of C3D with predicted gaze.

    python -m experiments.figure_s5 --data GTEA_GAZE_PLUS --published_split 1

With `tiny`, about a minute.
"""

import pandas as pd
from absl import flags
from matplotlib.figure import Figure

import gazejax
from experiments.common import SMOKE, Experiment, run
from experiments.splits import train_and_test
from experiments.training import trained

PREDICTOR = flags.DEFINE_string("predictor", "surprise", "MODEL[:CHECKPOINT] for predicted gaze.")


def main(experiment: Experiment) -> None:
    """Trains C3D on each source, and reports its confusion matrix."""
    for name, (train, test) in train_and_test(experiment, "action labels").items():
        gaze = "center" if SMOKE.value else PREDICTOR.value
        workdir = trained(experiment, "c3d", train, gaze=gaze)
        result = gazejax.evaluate(test, "c3d", checkpoint=workdir)
        caption = f"With gaze from {gaze}, c3d names {result.actions_named:.1%} of the actions."
        experiment.report(result.confusion, caption, plot(result.confusion), part=name)


def plot(confusion: pd.DataFrame) -> Figure:
    """Draws the share of each true class that gets each name."""
    side, places = 3.5 + 0.17 * len(confusion), range(len(confusion))
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    shares = confusion.div(confusion.sum(axis=1).clip(lower=1), axis=0)
    figure.colorbar(axes.imshow(shares, "Blues", vmin=0, vmax=1), label="share of the true class")
    axes.set_xticks(places, confusion.columns, rotation=90, parse_math=False)
    axes.set_yticks(places, confusion.index, parse_math=False)
    axes.set(xlabel="predicted", ylabel="true")
    return figure


if __name__ == "__main__":
    run(main)

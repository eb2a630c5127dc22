"""Figure S4 of DFG's supplement: error and AUC at each horizon, for DFG and its ablations.

    python -m experiments.figure_s4 --data GTEA_GAZE --published_split 1

With `tiny`, about fifteen minutes for each source. It also draws the patches that excite GP's
first and fourth layers most (section 6).
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments.common import Experiment, run
from experiments.filter_patches import patches_figure, top_patches
from experiments.splits import train_and_test
from experiments.training import chosen, horizon_scores, trained
from gazejax.models import registry
from gazejax.models.future.dfg import DeepFutureGaze
from gazejax.recordings import Recording
from gazejax.video.chunks import chunks


def main(experiment: Experiment) -> None:
    for name, data in train_and_test(experiment).items():
        first, *others = chosen(["dfg", "saldirect", "salfusion"])
        tables = [horizon_scores(experiment, first, data, "dfg")]
        tables += [horizon_scores(experiment, model, data, "dfg").loc[[model]] for model in others]
        table = pd.concat(tables)[["error_deg", "auc"]]
        experiment.report(
            table, "Protocol dfg. hold keeps dfg's own horizon-0 answer.", plot(table), part=name
        )

        dfg = registry.build("dfg", registry.Options(trained(experiment, "dfg", data[0])), "future")
        predictor = dfg.trained.network.predictor
        for layer in (1, 4):
            figure = patches_figure(top_patches(predictor, clips(data[1]), layer))
            experiment.draw(f"patches-{name}-layer{layer}.png", figure)


def clips(recordings: Sequence[Recording]) -> Iterator[np.ndarray]:
    for video in (recording.video for recording in recordings if recording.video):
        yield from (
            chunk.pixels[DeepFutureGaze.reduction]
            for chunk in chunks(video, [DeepFutureGaze.reduction], 32)
            if len(chunk.numbers) == 32
        )


def plot(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, (metric, label) in zip(
        figure.subplots(1, 2), {"error_deg": "error (°)", "auc": "AUC"}.items(), strict=True
    ):
        for model, curve in table[metric].unstack("model", sort=False).items():
            axes.plot(
                curve, "--" if model in ("hold", "center", "fixed-point") else "-", label=model
            )
        axes.set(xlabel="frames ahead", ylabel=label)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure


if __name__ == "__main__":
    run(main)

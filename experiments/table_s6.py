"""Table S6 of DFG's supplement: training on only the first 2, 4, 8, 16 or 32 frames.

    python -m experiments.table_s6 --data GTEA_GAZE --published_split 1

With `tiny`, five runs of about six minutes for each source.
"""

import pandas as pd

from experiments import quoted
from experiments.common import SMOKE, Experiment, run
from experiments.splits import train_and_test
from experiments.training import horizon_scores

SPANS = ((1, 2), (3, 4), (5, 8), (9, 16), (17, 32))


def main(experiment: Experiment) -> None:
    columns: dict[str, dict[str, float]] = {}
    for name, data in train_and_test(experiment).items():
        for frames in (32,) if SMOKE.value else (2, 4, 8, 16, 32):
            # All 32 is the usual run, which other scripts share.
            settings = {"horizon_weights": (1.0,) * frames} if frames < 32 else {}
            scores = horizon_scores(experiment, "dfg", data, "dfg", **settings).loc["dfg"]
            for first, last in (span for span in SPANS if span[1] <= frames):
                for metric, unit in (("error_deg", "°"), ("auc", "AUC")):
                    row = f"trained on {frames}, frames {first}-{last}"
                    columns.setdefault(f"{name} {unit}", {})[row] = (
                        scores[metric].iloc[first - 1 : last].mean()
                    )
    experiment.report(quoted.beside(pd.DataFrame(columns), quoted.TABLE_S6, "dfg"), "Protocol dfg.")


if __name__ == "__main__":
    run(main)

"""Table S4 of DFG's supplement: how far gaze and the camera move between frames.

    python -m experiments.table_s4 --data GTEA_GAZE,GTEA_GAZE_PLUS

It runs at about 1,000 frames a second. Without video only gaze is measured.
"""

import pandas as pd

from experiments import quoted
from experiments.common import Experiment, run
from experiments.motion_statistics import motion_statistics


def main(experiment: Experiment) -> None:
    """Reports the motion in each source, beside the supplement's figures."""
    rows: dict[str, dict] = {}
    for name, group in experiment.sources(video=False).items():
        statistics = experiment.step(
            name, lambda some: motion_statistics(some).to_dict("index"), group
        )
        rows |= {f"{name}, {what}": row for what, row in statistics.items()}
    table = quoted.beside(pd.DataFrame(rows).T, quoted.TABLE_S4, "motion")
    experiment.report(table, "Pixels of a 640 × 480 frame, from one frame to the next.")


if __name__ == "__main__":
    run(main)

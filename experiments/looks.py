"""How much calibrating on a few of a person's looks cuts the error on their others.

    python -m experiments.looks --data stills

Each recording is one person. Five looks should cut the error by an eighth or more. About two
minutes with `surprise-deep`.
"""

import numpy as np
import pandas as pd
from absl import flags

from experiments.common import SEED, SMOKE, Experiment, run
from gazejax.models.gaze.constants_file import MODELS, constants_of
from gazejax.recordings import Recording
from gazejax.surprise import PRESETS, Params
from gazejax.training import calibration
from gazejax.training.calibration.looks import FEW_LOOKS

NAMES = flags.DEFINE_list("models", list(MODELS), "The models to calibrate.")
LOOKS = flags.DEFINE_list("looks", ["3", "5", "9", "20"], "How many looks to calibrate on.")
DRAWS = flags.DEFINE_integer("draws", 10, "Random choices of the looks, for each person.")
LEAST_LEFT = 5
"""A person counts only if so many looks are left to score."""


def main(experiment: Experiment) -> None:
    """Reports the error before and after calibration, by model and number of looks."""
    people = [each for group in experiment.sources().values() for each in group]
    rows = [
        row
        for model in NAMES.value[: 1 if SMOKE.value else None]
        for place, person in enumerate(people)
        for row in experiment.step(f"{model} {place}", trials, model, person)
    ]
    grouped = pd.DataFrame(rows).groupby(["model", "looks"])
    sums = grouped[["frames", "before (°)", "after (°)", "in radius"]].sum()
    table = sums.drop(columns="frames").div(sums["frames"], axis=0)
    table["cut (%)"] = 100 * (1 - table["after (°)"] / table["before (°)"])
    table["people"] = grouped["person"].nunique()
    experiment.report(table, "Mean error on the frames that the calibration did not see.")


def trials(model: str, person: Recording) -> list[dict[str, object]]:
    """Calibrates on random frames of one person, and sums the errors on the rest."""
    default, rng, rows = PRESETS[model], np.random.default_rng(SEED.value), []
    assert isinstance(default, Params)
    examples = calibration.collect([person], default, [])
    before_deg, start = (
        calibration.errors_deg(examples, default),
        default.calibrated(constants_of(default)),
    )
    looks = np.unique(examples.look[examples.valid])
    for count in (count for count in map(int, LOOKS.value) if count + LEAST_LEFT <= len(looks)):
        # A descent takes seconds, where an offset takes milliseconds.
        for _ in range(1 if SMOKE.value or count > FEW_LOOKS else DRAWS.value):
            marked = np.isin(examples.look, rng.choice(looks, count, replace=False))
            fitted = calibration.fit_to_looks(examples, examples.valid & marked, start)
            after, rest = calibration.answers(examples, fitted), examples.valid & ~marked
            rows.append(
                {"model": model, "looks": count, "person": person.name, "frames": int(rest.sum())}
                | {"before (°)": before_deg[rest].sum(), "after (°)": after.error_deg[rest].sum()}
                | {"in radius": int((after.error_deg <= after.radius_deg)[rest].sum())}
            )
    return rows


if __name__ == "__main__":
    run(main)

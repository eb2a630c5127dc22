"""Anticipation without training, beside holding the present point, and what each part earns.

    python -m experiments.anticipation --data gtea-gaze,tobii-g3,neon

Relative error is a source's mean error over the centre's, averaged over the sources. Half a second
ahead it should be at most 0.76. About a minute for 40 s of video.
"""

from typing import Any

import numpy as np
import pandas as pd
from absl import flags

import gazejax
from experiments.common import SMOKE, Experiment, run
from gazejax.models import registry
from gazejax.models.future.drifting import Drifting
from gazejax.recordings import Recording
from gazejax.surprise import Drift

DEEP = flags.DEFINE_bool("deep", True, "Whether surprise-deep is scored too.")
AHEAD_S = (0.0, 0.25, 0.5, 1.0)
VARIANTS = {
    "surprise": Drift(),
    "as quick up and down": Drift(down_s=Drift().across_s),
    "twice as quick across": Drift(across_s=Drift().across_s / 2),
    "with a memory of 10 s": Drift(memory_s=10.0),
}


def main(experiment: Experiment) -> None:
    """Reports relative errors by time ahead, the margin over `hold`, and the radius's coverage."""
    sources = experiment.sources()
    scores = pd.concat(
        pd.DataFrame(experiment.step(name, score, group)).assign(source=name)
        for name, group in sources.items()
    )
    wide = scores.pivot_table("error_deg", ["source", "ahead_s"], "model", sort=False)
    relative = wide.div(wide["center"], axis=0)
    table = _at_times(relative).groupby("ahead_s").mean().T.add_suffix(" s")
    # Pooled over all frames, as `evaluate --horizons` gives it.
    sums = scores.assign(error_deg=scores["error_deg"] * scores["frames"])
    sums = sums.groupby(["horizon", "model"])[["error_deg", "frames"]].sum()
    pooled = (sums["error_deg"] / sums["frames"]).unstack().iloc[1:]
    table["worst horizon against hold (°)"] = pooled.sub(pooled["hold"], axis=0).max()
    experiment.report(table, "Relative error by time ahead.")
    experiment.report(
        _at_times(relative).xs(0.5, level="ahead_s").T, "Half a second ahead.", part="sources"
    )
    covered = scores.pivot_table("radius_coverage", ["source", "ahead_s"], "model", sort=False)
    covered = _at_times(covered).filter(regex="^surprise|hold").stack().unstack("ahead_s")
    experiment.report(100 * covered.add_suffix(" s"), "Within the radius (%).", part="radius")


def score(recordings: list[Recording]) -> list[dict[str, Any]]:
    """Scores every variant at every horizon, on recordings of one frame rate."""
    present = registry.build("surprise")
    models = {name: Drifting(present, drift) for name, drift in VARIANTS.items()}
    if DEEP.value and not SMOKE.value:
        models["surprise-deep"] = registry.build("surprise-deep", task="future")
    every = 8 if SMOKE.value else 1
    table = gazejax.evaluate(recordings, models, horizons=True, every=every).horizons.reset_index()
    assert recordings[0].video
    table["ahead_s"] = table["horizon"] / recordings[0].video.fps
    return table[table["model"] != "fixed-point"].to_dict("records")


def _at_times(by_horizon: pd.DataFrame) -> pd.DataFrame:
    """Interpolates each source's rows, whose times go by its frame rate, at `AHEAD_S`."""
    times_s, parts = pd.Index(AHEAD_S, name="ahead_s"), {}
    for source, rows in by_horizon.groupby("source", sort=False):
        own_s = rows.index.get_level_values("ahead_s")
        parts[source] = pd.DataFrame({m: np.interp(AHEAD_S, own_s, rows[m]) for m in rows}, times_s)
    return pd.concat(parts, names=["source"]).rename_axis(columns="model")


if __name__ == "__main__":
    run(main)

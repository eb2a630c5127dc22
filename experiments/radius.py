"""How often true gaze lies within the radius, with its scale chosen on the other sources.

    python -m experiments.radius --data gtea-gaze,tobii-g3,neon,stills

Each model should cover 55 to 80% of every source's frames. About a minute with `surprise-deep`.
"""

import numpy as np
import pandas as pd
from absl import flags

from experiments.common import SMOKE, Experiment, run
from gazejax.inference.prediction import tracks_of
from gazejax.metrics import angular_error_deg, radius_deg
from gazejax.metrics.radius import COVERAGE
from gazejax.models import registry
from gazejax.recordings import Recording

MODELS = flags.DEFINE_list("models", ["surprise", "surprise-deep"], "Models with a density.")
HARDER = 1.2
"""Errors on devices that played no part in choosing the constants are about this much larger."""


def main(experiment: Experiment) -> None:
    """Reports the coverage of each model's radius, and of two simpler ones."""
    sources, rows = experiment.sources(at_least=2), {}
    for model in MODELS.value[: 1 if SMOKE.value else None]:
        frames = pd.concat(
            pd.DataFrame(experiment.step(f"{model} {name}", measure, model, group)).assign(of=name)
            for name, group in sources.items()
        ).dropna()
        errors_deg, source = frames["error"].to_numpy(), frames["of"].to_numpy()
        for label, ratios in {
            "as shipped": errors_deg / frames["radius"],
            "errors a fifth larger": HARDER * errors_deg / frames["radius"],
            "scale from other sources": rescaled(errors_deg / frames["radius"].to_numpy(), source),
            "the map alone": rescaled(errors_deg / frames["map alone"].to_numpy(), source),
            "one radius for all": rescaled(errors_deg, source),
        }.items():
            rows[model, label] = pd.Series(ratios <= 1).groupby(source, sort=False).mean() * 100
        rows[model, "mean radius (°)"] = frames["radius"].groupby(source, sort=False).mean()
    table = pd.DataFrame(rows).T.rename_axis(["model", "radius"])
    experiment.report(table, "Frames whose gaze lies within the radius, in percent.")


def measure(model: str, recordings: list[Recording]) -> dict[str, list[float]]:
    """Gives every frame's error, its radius, and the radius of its map alone."""
    built, columns = registry.build(model), []
    for recording in recordings:
        assert recording.video
        lens = recording.camera.lens
        track = tracks_of(recording.video, {model: built}, recording.camera, map_size=32)[model]
        true_xy = recording.gaze_xy[recording.rows_at(track.time_s)]
        error_deg = np.asarray(angular_error_deg(track.xy, true_xy, lens))
        columns.append([error_deg, track.radius_deg, radius_deg(track.xy, track.maps, lens)])
    return dict(zip(("error", "radius", "map alone"), np.hstack(columns).tolist(), strict=True))


def rescaled(ratios: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Divides each source's errors by the scale that covers the others, weighted equally."""
    _, place, counts = np.unique(source, return_inverse=True, return_counts=True)
    scales = [
        np.quantile(ratios, COVERAGE, weights=(place != out) / counts[place], method="inverted_cdf")
        for out in range(len(counts))
    ]
    return ratios / np.array(scales)[place]


if __name__ == "__main__":
    run(main)

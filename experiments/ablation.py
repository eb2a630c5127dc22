"""What each part of the default gaze model earns, beside the paper's presets and the controls.

    python -m experiments.ablation --data gtea-gaze,tobii-g3,neon,stills

Relative error is a source's mean error over the centre's, averaged over the sources. About three
minutes for a minute of video and a thousand stills.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from absl import flags

import gazejax
from experiments.common import SMOKE, Experiment, run
from gazejax import surprise
from gazejax.evaluation.controls import fixed_points
from gazejax.inference.pipeline import gather, observe
from gazejax.metrics import angular_error_deg
from gazejax.models.gaze.surprise import Surprise
from gazejax.recordings import Recording
from gazejax.training import calibration

SEEDS = flags.DEFINE_integer("seeds", 20, "For the models that draw at random.")

Sources = Mapping[str, list[Recording]]
DEFAULT = surprise.Params()
NO_LEAD = {"lead_s": 0.0}
NO_HOLD = {"hold_s": 1e-3}
VARIANTS: dict[str, dict[str, Any]] = {
    "surprise": {},
    "without change": {"change_gain": 0.0},
    "without contrast": {"contrast_gain": 0.0},
    "without the lead": NO_LEAD,
    "without holding": NO_HOLD,
    "without the first acceptor": {"accept_proposal": 1.0},
    "without the low prior": {"prior_below_deg": 0.0},
    "without head motion": {"config": dataclasses.replace(DEFAULT.config, stabilise=False)},
    "prior alone": {"change_gain": 0.0, "contrast_gain": 0.0, **NO_LEAD, **NO_HOLD},
}
# Cross-validation must not start from constants that have seen every source.
UNINFORMED = DEFAULT._replace(
    accept_proposal=0.8,
    prior_below_deg=5.0,
    prior_width_deg=8.0,
    prior_height_deg=8.0,
    lead_s=0.25,
    head_memory_s=0.2,
    change_gain=1.0,
    contrast_gain=1.0,
    hold_s=0.25,
)


def main(experiment: Experiment) -> None:
    """Scores every variant on every source, and writes the three tables."""
    sources = experiment.sources(at_least=2)
    scores = pd.DataFrame(experiment.step("variants", score_variants, sources))
    seeds = range(2 if SMOKE.value else SEEDS.value)
    drawn = pd.concat(
        pd.DataFrame(experiment.step(f"seed {seed}", score_draws, sources, seed)) for seed in seeds
    )
    scores = pd.concat([scores.assign(seed=0), drawn])
    centre = scores[scores["model"] == "center"].set_index("source")["error_deg"]
    scores["relative"] = scores["error_deg"] / scores["source"].map(centre)

    table = scores.pivot_table("error_deg", "model", "source", sort=False).add_suffix(" (°)")
    relative = scores.groupby(["model", "seed"], sort=False)["relative"].mean().groupby("model")
    table["relative error"], table["± over seeds"] = relative.mean(), relative.std()
    bits = scores.pivot_table("info_gain_bits", "model", "source")
    gains = bits - bits.loc["fixed-point"]
    table["gain over Gaussian (bits)"] = gains.mean(axis=1)
    experiment.report(
        table, "Mean angular error. fixed-point and the Gaussian are fitted on the other sources."
    )
    experiment.report(
        gains.loc[["surprise"]], "Bits gained over that Gaussian, by source.", part="gain"
    )
    experiment.report(
        by_confidence(sources), "Error by the default's confidence.", part="confidence"
    )


def score_variants(sources: Sources) -> list[dict[str, Any]]:
    """Scores the default with one part removed at a time, and with held-out constants."""
    models = {name: Surprise(DEFAULT._replace(**changes)) for name, changes in VARIANTS.items()}
    recordings = [recording for group in sources.values() for recording in group]
    examples = calibration.collect(recordings, DEFAULT, [])
    source_of = np.repeat(range(len(sources)), list(map(len, sources.values())))[examples.recording]
    valid = np.isfinite(examples.true_xy[:, 0])
    equal_shares = valid / np.bincount(source_of, valid)[source_of]
    rows, gaussians = [], fixed_points(sources)
    for index, (source, group) in enumerate(sources.items()):
        held_out = calibration.fit(examples, equal_shares * (source_of != index), UNINFORMED)
        extra = {"constants from other sources": Surprise(held_out), "gaussian": gaussians[source]}
        table = gazejax.evaluate(group, {**models, **extra}).gaze.drop(
            "fixed-point", errors="ignore"
        )
        rows += _rows(table.rename({"gaussian": "fixed-point"}), source=source)
    return rows


def score_draws(sources: Sources, seed: int) -> list[dict[str, Any]]:
    """Scores the models that draw at random, with one seed."""
    names = ["surprise-sampled", "surprise-paper", "surprise-flow", "surprise-saccade"]
    return [
        row
        for source, group in sources.items()
        for row in _rows(
            gazejax.evaluate(group, names, seed=seed).gaze.loc[names], source=source, seed=seed
        )
    ]


def by_confidence(sources: Sources) -> pd.DataFrame:
    """Gives the default's mean error in each fifth of frames, from least to most confident."""
    parts = []
    for recording in (each for group in sources.values() for each in group):
        assert recording.video
        camera = recording.camera
        seen, _ = gather(observe(recording.video, {"gaze": Surprise(DEFAULT)}, camera))
        gaze = seen.outputs["gaze"]
        error = angular_error_deg(gaze.xy, recording.gaze_xy, camera.lens)
        parts.append(pd.DataFrame({"confidence": gaze.confidence, "error (°)": error}).dropna())
    frames = pd.concat(parts, ignore_index=True).astype(float)
    fifth = pd.qcut(frames["confidence"].rank(method="first"), 5, labels=range(1, 6))
    return frames.groupby(fifth.rename("fifth of frames")).mean()


def _rows(table: pd.DataFrame, **labels: Any) -> list[dict[str, Any]]:
    return table[["error_deg", "info_gain_bits"]].assign(**labels).reset_index().to_dict("records")


if __name__ == "__main__":
    run(main)

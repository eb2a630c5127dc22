"""What each part of `surprise` and `surprise-deep` earns, beside the paper's presets and controls.

    python -m experiments.ablation --data gtea-gaze,tobii-g3,neon,stills

Relative error is a source's mean error over the centre's, averaged over the sources. About five
minutes for a minute of video and a thousand stills.
"""

import dataclasses
import tempfile
from collections.abc import Mapping
from typing import Any

import pandas as pd
from absl import flags

import gazejax
from experiments.common import SMOKE, Experiment, run
from experiments.held_out import held_out
from experiments.seeds import RANDOM
from gazejax import surprise
from gazejax.evaluation.controls import fixed_points
from gazejax.inference.pipeline import gather, observe
from gazejax.metrics import angular_error_deg
from gazejax.models.gaze.surprise import Surprise
from gazejax.recordings import Recording

SEEDS = flags.DEFINE_integer("seeds", 20, "For the models that draw at random.")
DEEP = flags.DEFINE_bool("deep", True, "Also score surprise-deep, which downloads its encoder.")

Sources = Mapping[str, list[Recording]]
DEFAULT = surprise.Params()
NO_LEAD, NO_HOLD = {"lead_s": 0.0}, {"hold_s": 1e-3}
NO_ENCODER = {"rarity_gain": 0.0, "attention_gain": 0.0}
SHARED_CHANGES: dict[str, dict[str, Any]] = {
    "without change": {"change_gain": 0.0},
    "without the lead": NO_LEAD,
    "without holding": NO_HOLD,
    "without the low prior": {"prior_below_deg": 0.0},
}
CHANGES: dict[str, dict[str, dict[str, Any]]] = {
    "surprise-deep": {
        "without rarity": {"rarity_gain": 0.0},
        "without attention": {"attention_gain": 0.0},
        "without either": NO_ENCODER,
        "without the mount": {"mount_gain": 0.0},
        **SHARED_CHANGES,
    },
    "surprise": {
        "without contrast": {"contrast_gain": 0.0},
        **SHARED_CHANGES,
        "without the first acceptor": {"accept_proposal": 1.0},
        "without head motion": {"config": dataclasses.replace(DEFAULT.config, stabilise=False)},
        "its prior alone": {"change_gain": 0.0, "contrast_gain": 0.0, **NO_LEAD, **NO_HOLD},
    },
}
# Cross-validation must not start from constants that have seen every source.
SHARED_START = {
    "accept_proposal": 0.8,
    "prior_below_deg": 5.0,
    "prior_width_deg": 8.0,
    "prior_height_deg": 8.0,
    "lead_s": 0.25,
    "head_memory_s": 0.2,
    "change_gain": 1.0,
    "hold_s": 0.25,
}
UNINFORMED = {
    "surprise-deep": SHARED_START | {"rarity_gain": 3.0, "attention_gain": 1.0},
    "surprise": SHARED_START | {"contrast_gain": 1.0},
}


def main(experiment: Experiment) -> None:
    """Scores every variant on every source, and writes the three tables."""
    sources = experiment.sources(at_least=2)
    names = ["surprise-deep", "surprise"] if DEEP.value and not SMOKE.value else ["surprise"]
    scores = pd.DataFrame(experiment.step("variants", score_variants, sources, names))
    drawn = experiment.step("draws", score_draws, sources, 2 if SMOKE.value else SEEDS.value)
    scores = pd.concat([scores.assign(seed=0), pd.DataFrame(drawn)])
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
    experiment.report(gains.loc[names], "Bits gained over that Gaussian, by source.", part="gain")
    experiment.report(
        by_confidence(sources), "Error by the default's confidence.", part="confidence"
    )


def score_variants(sources: Sources, names: list[str]) -> list[dict[str, Any]]:
    """Scores each model whole, with held-out constants, and with one part removed at a time."""
    presets: dict[str, Any] = {name: surprise.PRESETS[name] for name in names}
    refitted = {
        name: held_out(sources, params._replace(**UNINFORMED[name]), list(UNINFORMED[name]))
        for name, params in presets.items()
    }
    rows, gaussians = [], fixed_points(sources)
    for source, group in sources.items():
        models: dict[str, Any] = {}
        for name, params in presets.items():
            models[name] = Surprise(params)
            models[f"{name}, constants from other sources"] = Surprise(refitted[name][source])
            for label, changes in list(CHANGES[name].items())[: 1 if SMOKE.value else None]:
                models[f"{name}, {label}"] = Surprise(params._replace(**changes))
        table = gazejax.evaluate(group, {**models, "gaussian": gaussians[source]}).gaze
        table = table.drop("fixed-point", errors="ignore").rename({"gaussian": "fixed-point"})
        scores = table[["error_deg", "info_gain_bits"]].assign(source=source)
        rows += scores.reset_index().to_dict("records")
    return rows


def score_draws(sources: Sources, seeds: int) -> list[dict[str, Any]]:
    """Gives the error of each model that draws at random, for each source and seed."""
    rows = []
    for source, group in sources.items():
        with tempfile.TemporaryDirectory() as folder:
            runs = gazejax.sweep(group, RANDOM[: 1 if SMOKE.value else None], folder, seeds=seeds)
        runs["error_deg"] *= runs["frames_scored"]
        totals = runs.groupby(["model", "seed"])[["error_deg", "frames_scored"]].sum()
        totals["error_deg"] /= totals.pop("frames_scored")
        rows += totals.assign(source=source).reset_index().to_dict("records")
    return rows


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


if __name__ == "__main__":
    run(main)

"""Scores of anticipation at each horizon, beside the controls."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
import pandas as pd

from gazejax.errors import InputError
from gazejax.evaluation import controls
from gazejax.evaluation.protocols import protocol_named, score_frames
from gazejax.inference.anticipation import look_ahead
from gazejax.networks.dfg import HORIZONS
from gazejax.recordings import Recording
from gazejax.times import nearest
from gazejax.training.storage import Trained


def score_horizons(
    recordings: Sequence[Recording],
    trained: Trained,
    protocol: str = "gazejax",
    every: int = 1,
    progress: bool = False,
) -> pd.DataFrame:
    """Mean error and AUC by model and horizon. `hold` keeps the model's own horizon-0 answer."""
    rules, name = protocol_named(protocol), trained.config.model
    usable = [each for each in recordings if each.video and each.has("gaze")]
    sums: dict[str, np.ndarray] = {}
    for recording, constants in controls.for_each(usable).items():
        assert recording.video
        truth = np.vstack([rules.truth(recording), np.full((HORIZONS, 2), np.nan)])
        camera = (
            rules.lens(recording.camera),
            np.array(rules.view(recording.camera), np.float32),
        )
        fixed = {
            label: (
                np.tile(np.array(model.xy, np.float32), (HORIZONS, 1)),
                np.tile(model.density(), (HORIZONS, 1, 1)),
            )
            for label, model in constants.items()
        }
        for _, times_s, (points, maps) in look_ahead(recording.video, trained, every, progress):
            for row, xy, density in zip(
                nearest(recording.time_s, times_s), points, maps, strict=True
            ):
                true_xy = truth[row : row + HORIZONS].astype(np.float32)
                known = np.isfinite(true_xy[:, 0]) & (
                    (np.arange(HORIZONS) == 0) | (not recording.video.stills)
                )
                held = (xy[:1].repeat(HORIZONS, 0), density[:1].repeat(HORIZONS, 0))
                for label, answer in {name: (xy, density), "hold": held, **fixed}.items():
                    own_point = label in fixed or rules.point == "own"
                    scores = _error_and_auc(
                        rules, *answer, np.nan_to_num(true_xy), *camera, own_point
                    )
                    sums[label] = sums.get(label, 0) + np.vstack([*scores, known]) * known
    if not sums:
        raise InputError("no recording has both video and gaze")
    tables = {
        label: pd.DataFrame({"error_deg": error, "auc": auc})
        .div(frames, axis=0)
        .assign(frames=frames.astype(int))
        for label, (error, auc, frames) in sums.items()
    }
    return pd.concat(tables, names=["model", "horizon"]).assign(protocol=rules.name)


def horizon_summary(table: pd.DataFrame) -> str:
    """The errors at a few horizons, as text."""
    errors = table["error_deg"].unstack(sort=False)[[0, 7, 15, 23, 31]]
    title = f"Mean error (°) by frames ahead, protocol {table['protocol'].iloc[0]}:"
    return f"{title}\n{errors.rename_axis(index=None).to_string(float_format='%.2f', na_rep='-')}"


@jax.jit(static_argnums=(0, 6))
def _error_and_auc(*arguments: Any) -> tuple[jax.Array, jax.Array]:
    scores = score_frames(*arguments)
    return scores["error_deg"], scores["auc"]

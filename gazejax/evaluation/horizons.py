"""Scores of anticipation at each horizon, beside the controls."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np
import pandas as pd

from gazejax.evaluation import controls
from gazejax.evaluation.protocols import Protocol, score_frames
from gazejax.inference.anticipation import look_ahead
from gazejax.models.future.base import HORIZONS, Future, FutureModel
from gazejax.recordings import Recording


def score_horizons(
    recordings: Sequence[Recording],
    models: Mapping[str, FutureModel],
    rules: Protocol,
    every: int = 1,
    progress: bool = False,
) -> pd.DataFrame:
    """Gives the mean error and AUC by model and horizon.

    Beside the usual controls there is `hold`, which keeps the first model's horizon-0 answer.
    """
    sums: dict[str, np.ndarray] = dict.fromkeys([*models, "hold"], np.zeros((3, HORIZONS)))
    for recording, constants in controls.for_each(recordings).items():
        assert recording.video
        truth = np.vstack([rules.truth(recording), np.full((HORIZONS, 2), np.nan)]).astype("f4")
        fixed = {
            name: _held(Future(np.array([model.xy], np.float32), model.density()[None]))
            for name, model in constants.items()
        }
        for place, (name, model) in enumerate(models.items()):
            for seen in look_ahead(recording.video, model, recording.camera, every, progress):
                for row, *answer in zip(
                    recording.rows_at(seen.times_s), *seen.outputs["future"], strict=True
                ):
                    answers = {name: Future(*answer)}
                    answers |= {} if place else {"hold": _held(answers[name]), **fixed}
                    for label, future in answers.items():
                        scores = _score(future, truth[row:], recording, rules, label in fixed)
                        sums[label] = sums.get(label, 0) + scores
    tables = {
        label: pd.DataFrame({"error_deg": error, "auc": auc})
        .div(frames, axis=0)
        .assign(frames=frames.astype(int))
        for label, (error, auc, frames) in sums.items()
    }
    return pd.concat(tables, names=["model", "horizon"]).assign(protocol=rules.name)


def _held(future: Future) -> Future:
    return Future(*(part[:1].repeat(HORIZONS, axis=0) for part in future))


def _score(
    future: Future, truth: np.ndarray, recording: Recording, rules: Protocol, blind: bool
) -> np.ndarray:
    """The error, the AUC and 1 at each horizon of one answer, or zeros where there is no gaze."""
    known = np.isfinite(truth[:HORIZONS, 0])
    known[1:] &= not (recording.video and recording.video.stills)
    camera = rules.lens(recording.camera), np.array(rules.view(recording.camera), np.float32)
    true_xy, own_point = np.nan_to_num(truth[:HORIZONS]), blind or rules.point == "own"
    return np.vstack([*_error_and_auc(rules, *future, true_xy, *camera, own_point), known]) * known


@jax.jit(static_argnums=(0, 6))
def _error_and_auc(*arguments: Any) -> tuple[jax.Array, jax.Array]:
    scores = score_frames(*arguments)
    return scores["error_deg"], scores["auc"]

"""Scores of anticipation at each horizon, beside the controls and the model to beat."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import jax
import numpy as np
import pandas as pd

from gazejax.batch import Task, Workers, run_tasks
from gazejax.evaluation import controls
from gazejax.evaluation.lineup import Lineup
from gazejax.evaluation.protocols import Protocol, radius_scores, score_frames
from gazejax.inference.anticipation import observe_every
from gazejax.models.future.base import HORIZONS, Future, FutureModel, radii_of
from gazejax.models.gaze.constant import Constant
from gazejax.recordings import Recording
from gazejax.recordings.fingerprints import size_bytes

_COLUMNS = ("error_deg", "auc", "frames", "radius_deg", "radius_coverage")


def score_horizons(
    recordings: Sequence[Recording],
    lineup: Callable[[], Lineup],
    rules: Protocol,
    every: int,
    failures: list[str],
    workers: Workers,
    progress: bool,
) -> pd.DataFrame:
    """Gives the mean error, AUC, radius and its coverage, by model and horizon.

    Beside the usual controls there is `hold`, which keeps the first model's horizon-0 answer.
    Each video is decoded once, however many models there are. A recording that cannot be scored
    is added to `failures`, and the table is empty if none can.
    """
    tasks = [
        Task(each.name, partial(_sums, each, lineup, constants, rules, every), size_bytes(each))
        for each, constants in controls.for_each(recordings).items()
    ]
    sums: dict[str, np.ndarray] = {}
    for outcome in run_tasks(tasks, workers, progress):
        failures += filter(None, [outcome.failure])
        for name, scores in (outcome.result or {}).items():
            sums[name] = sums.get(name, 0) + scores
    if not sums:
        return pd.DataFrame()
    totals = pd.concat(
        {name: pd.DataFrame(each, columns=_COLUMNS) for name, each in sums.items()},
        names=["model", "horizon"],
    )
    table = totals.div(totals["frames"], axis=0).assign(frames=totals["frames"].astype(int))
    table.insert(3, "protocol", rules.name)
    return table


def _sums(
    recording: Recording,
    lineup: Callable[[], Lineup],
    constants: Mapping[str, Constant],
    rules: Protocol,
    every: int,
) -> dict[str, np.ndarray]:
    """For each model and control, the sums of `_COLUMNS` by horizon over one recording."""
    models = lineup()["future"]
    sums = dict.fromkeys([*models, "hold", *constants], np.zeros((HORIZONS, len(_COLUMNS))))
    truth = np.vstack([rules.truth(recording), np.full((HORIZONS, 2), np.nan)]).astype("f4")
    fixed = {name: _of_constant(model, recording) for name, model in constants.items()}
    for row, answers in _answers(recording, models, every):
        if np.isnan(later_xy := truth[row : row + HORIZONS]).all():
            continue
        answers |= {"hold": _held(answers[next(iter(models))]), **fixed}
        for name, answer in answers.items():
            sums[name] = sums[name] + _score(answer, later_xy, recording, rules, name in fixed)
    return sums


def _answers(
    recording: Recording, models: Mapping[str, FutureModel], every: int
) -> Iterator[tuple[int, dict[str, Future]]]:
    """Yields a frame's row in the recording, and what each model anticipates from it."""
    assert recording.video
    for seen in observe_every(recording.video, models, recording.camera, every):
        futures = {}
        for name, model in models.items():
            future = model.look_ahead(seen.outputs[name])
            futures[name] = future._replace(radius_deg=radii_of(future, recording.camera))
        for at, row in enumerate(recording.rows_at(seen.times_s)):
            yield row, jax.tree.map(itemgetter(at), futures)


def _of_constant(model: Constant, recording: Recording) -> Future:
    now = Future(np.array([[model.xy]], np.float32), model.density()[None, None])
    return _held(Future(now.xy[0], now.map[0], radii_of(now, recording.camera)[0]))


def _held(answer: Future) -> Future:
    return Future(*(part[:1].repeat(HORIZONS, axis=0) for part in answer))


def _score(
    answer: Future, true_xy: np.ndarray, recording: Recording, rules: Protocol, blind: bool
) -> np.ndarray:
    """A row of `_COLUMNS` for each horizon of one answer, with zeros where there is no gaze."""
    known, camera = np.isfinite(true_xy[:, 0]), recording.camera
    known[1:] &= not (recording.video and recording.video.stills)
    geometry = rules.lens(camera), np.array(rules.view(camera), np.float32)
    true_xy, own_point = np.nan_to_num(true_xy), blind or rules.point == "own"
    scores = _error_and_auc(rules, answer.xy, answer.map, true_xy, *geometry, own_point)
    scores |= radius_scores(answer.xy, answer.radius_deg, true_xy, camera) | {"frames": known}
    return np.column_stack([scores[name] for name in _COLUMNS]) * known[:, None]


@jax.jit(static_argnums=(0, 6))
def _error_and_auc(*arguments: Any) -> dict[str, Any]:
    scores = score_frames(*arguments)
    return {name: scores[name] for name in ("error_deg", "auc")}

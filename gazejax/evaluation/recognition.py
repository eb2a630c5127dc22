"""Scoring a model that names actions."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gazejax.errors import InputError
from gazejax.inference.pipeline import observe
from gazejax.inference.prediction import tracks_of
from gazejax.metrics.segments import run_starts
from gazejax.models import registry
from gazejax.recordings import Recording
from gazejax.times import nearest

if TYPE_CHECKING:
    from gazejax.models.recognition import Recogniser


def confusion(recordings: Sequence[Recording], model: "Recogniser") -> pd.DataFrame:
    """Counts the labelled actions of known classes by true class and by the class that is named.

    An action is named from all of its `action_clips` together.
    """
    classes = list(model.classes)
    counts = np.zeros((len(classes), len(classes)), int)
    usable = [each for each in recordings if np.isin(np.asarray(each.actions), classes).any()]
    if not usable:
        raise InputError("no video has an action of a class that the model knows")
    for recording in with_gaze_from(model.gaze_source, usable):
        for label, votes in _votes(recording, model):
            counts[classes.index(label), votes.argmax()] += 1
    return pd.DataFrame(counts, pd.Index(classes, name="true"), classes)


def with_gaze_from(source: str, recordings: Sequence[Recording]) -> list[Recording]:
    """Gives recordings the gaze of `MODEL[:CHECKPOINT]` or `package.module:name`.

    `none` and `recorded` change nothing.
    """
    if source in ("none", "recorded"):
        return list(recordings)
    name, _, checkpoint = source.partition(":")
    if name not in registry.MODELS:
        name, checkpoint = source, ""
    model, changed = registry.build(name, registry.Options(checkpoint or None)), []
    for recording in recordings:
        assert recording.video
        track = tracks_of(recording.video, {name: model}, recording.camera)[name]
        gaze_px = track.xy_px[nearest(track.time_s, recording.time_s)]
        changed.append(dataclasses.replace(recording, gaze_px=gaze_px))
    return changed


def action_clips(
    recording: Recording, model: Any, classes: Sequence[str]
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Cuts the actions of some classes into clips, each of which begins half way through the last.

    Args:
        recording: a video with action labels.
        model: an observer that hands pictures on, and has a number of `clip_frames`.
        classes: the labels of the actions to cut.

    Yields:
        For a few clips at a time: the row at which each one's action starts, their pictures, and
        their gaze, which is NaN where there is none.
    """
    if recording.actions is None or not np.isin(recording.actions, list(classes)).any():
        return
    assert recording.video
    length, starts = model.clip_frames, run_starts(recording.actions)
    firsts, lasts, owners = np.transpose(
        [
            (first, min(first + length, end) - 1, start)
            for start, end in zip(starts, [*starts[1:], len(recording)], strict=True)
            if recording.actions[start] in classes
            for first in range(start, max(end - length, start) + 1, length // 2)
        ]
    )
    # A clip of a short action repeats its last frame, without gaze.
    wanted = firsts[:, None] + np.arange(length)
    rows = np.minimum(wanted, lasts[:, None])
    gaze_xy = np.where((rows == wanted)[..., None], recording.gaze_xy[rows], np.nan).astype("f4")
    earlier: list[np.ndarray] = []
    for seen in observe(recording.video, {"pictures": model}, recording.camera):
        pictures = np.concatenate([*earlier, seen.outputs["pictures"]])
        ending = slice(*np.searchsorted(lasts, [seen.numbers[0], seen.numbers[-1] + 1]))
        if len(places := rows[ending] - (seen.numbers[-1] + 1 - len(pictures))):
            yield owners[ending], pictures[places], gaze_xy[ending]
        earlier = [pictures[-length:]]


def _votes(recording: Recording, model: "Recogniser") -> Iterator[tuple[str, np.ndarray]]:
    """Each action's true label, and a score for each class.

    That is the sum of its clips' probabilities, unless the model pools `evidence` of its own.
    """
    evidence_of = getattr(model, "evidence", model.probabilities)
    scores_from = getattr(model, "probabilities_from", np.asarray)
    sums: dict[int, np.ndarray] = {}
    for starts, clips, gaze_xy in action_clips(recording, model, model.classes):
        for start, evidence in zip(starts, evidence_of(clips, gaze_xy), strict=True):
            sums[start] = sums.get(start, 0) + evidence
    for start, summed in sums.items():
        yield np.asarray(recording.actions)[start], scores_from(summed[None])[0]

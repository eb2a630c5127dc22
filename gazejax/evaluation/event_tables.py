"""Scores of event models, by recording and over a data set."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazejax.evaluation.summary import Resampling
from gazejax.metrics import segments
from gazejax.models.events.base import Cut
from gazejax.recordings.actions import BACKGROUND


class Segmented(NamedTuple):
    """One recording's frames, with their true labels and each model's events."""

    name: str
    session: str
    times_s: np.ndarray
    truth: np.ndarray
    cuts: Mapping[str, Cut]
    marked_starts: np.ndarray | None = None
    """Where a person began events, which parts two in a row that have one name."""


def event_tables(results: Sequence[Segmented]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per model, with means over recordings; and a row per recording and model."""
    if not results:
        return pd.DataFrame(), pd.DataFrame()
    resampling, ones = Resampling([result.session for result in results]), np.ones(len(results))
    frames = np.array([len(result.truth) for result in results])
    overall, details = [], []
    for model in dict.fromkeys(name for result in results for name in result.cuts):
        named = _frame_labels(results, model)
        detail = pd.DataFrame(map(_score, results, [model] * len(results), named))
        row = {"model": model, "recordings": len(results)}
        for metric in detail.columns[2:]:
            # As in the paper, the clustered accuracy is over all of the data set's frames.
            weights = frames if metric == "clustered_accuracy" else ones
            row |= resampling.estimate(metric, detail[metric].to_numpy() * weights, weights)
        overall.append(row)
        details.append(detail)
    by_recording = pd.concat(details).sort_index(kind="stable").reset_index(drop=True)
    return pd.DataFrame(overall).set_index("model"), by_recording


def _frame_labels(results: Sequence[Segmented], model: str) -> Sequence[np.ndarray | None]:
    """A class for every frame: the model's own, or from its way of grouping the whole data set's
    events, with as many groups as there are classes."""
    cuts, truth = [result.cuts[model] for result in results], [result.truth for result in results]
    lengths = np.concatenate(
        [np.diff(cut.starts, append=len(t)) for cut, t in zip(cuts, truth, strict=True)]
    )
    own = [cut.labels for cut in cuts if cut.labels is not None]
    features = [cut.features for cut in cuts if cut.features is not None]
    if len(own) == len(cuts):
        labels = np.concatenate(own).repeat(lengths)
        if not set(labels) & set(np.concatenate(truth)) - {BACKGROUND}:  # Groups, and not names.
            groups = np.unique(labels, return_inverse=True)[1]
            labels = segments.name_groups(groups, np.concatenate(truth))
    elif len(features) == len(cuts):
        groups = cuts[0].grouping(features, len(set(np.concatenate(truth))))
        labels = segments.name_groups(groups.repeat(lengths), np.concatenate(truth))
    else:
        return [None] * len(results)
    return np.split(labels, np.cumsum([len(each) for each in truth])[:-1])


def _score(result: Segmented, model: str, labels: np.ndarray | None) -> dict[str, object]:
    starts, true_starts = result.cuts[model].starts, segments.run_starts(result.truth)
    if result.marked_starts is not None:
        marked = result.marked_starts
        true_starts = np.union1d(true_starts, marked[marked < len(result.truth)])
    row = {
        "recording": result.name,
        "model": model,
        "events": len(starts),
        "true_events": len(true_starts),
        "boundary_f1": segments.boundary_f1(
            result.times_s[starts[1:]], result.times_s[true_starts[1:]]
        ),
        "segment_accuracy": segments.segment_accuracy(starts, true_starts, len(result.truth)),
    }
    if labels is not None:
        row["clustered_accuracy"] = (labels == result.truth).mean()
        for percent in (10, 25, 50):
            row[f"f1_at_{percent}"] = segments.segmental_f1(
                labels, result.truth, percent / 100, BACKGROUND
            )
        row["edit"] = segments.edit_score(labels, result.truth, BACKGROUND)
    return row

"""`surprise-deep` for events: its boundaries, shared labels and names, and what each part earns.

    python -m experiments.deep_events --data GTEA

Each video is named after the others. It is encoded once, so five minutes of video take about one.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from experiments.common import SMOKE, Experiment, run
from gazejax.errors import InputError
from gazejax.evaluation.event_tables import Segmented, event_tables
from gazejax.inference.pipeline import gather, observe
from gazejax.metrics.segments import name_groups
from gazejax.models.events.base import Cut
from gazejax.models.events.boundaries import SurpriseEvents
from gazejax.models.events.deep import DEEP_RULE, DeepEvents
from gazejax.models.events.deep_cues import DeepCues
from gazejax.models.events.moments import Emphasis
from gazejax.models.events.naming import Namer, example_rows
from gazejax.recordings import Recording

VARIANTS = {
    "surprise-deep": DeepEvents(),
    "without novelty": DeepEvents(SurpriseEvents(), novelty_power=0),
    "without renaming": DeepEvents(renaming_weight=0),
    "without what is handled": DeepEvents(emphasis=Emphasis(handled=0)),
    "without the scene": DeepEvents(emphasis=Emphasis(scene=0)),
    "without trends": DeepEvents(emphasis=Emphasis(trend=0)),
    "without the hands' motion": DeepEvents(emphasis=Emphasis(hands=0)),
    "without the head's motion": DeepEvents(emphasis=Emphasis(head=0)),
    "without trends or any motion": DeepEvents(emphasis=Emphasis(trend=0, hands=0, head=0)),
}
RATIOS = (1.2, 1.3, 1.4, 1.5, 1.6)
"""The heights of the bar among which each video's is chosen on the other videos."""
CONFIDENCE_EDGES = (0, 0.4, 0.6, 0.8, 1)


class Measured(NamedTuple):
    """One video's cues, and the truth for each of its frames."""

    cues: DeepCues
    times_s: np.ndarray
    truth: np.ndarray


def main(experiment: Experiment) -> None:
    """Reports the ablation, and how well confidence ranks names."""
    recordings = [each for group in experiment.sources("action labels").values() for each in group]
    if len(recordings) < 3:
        raise InputError("it takes three or more videos to choose constants on the others")
    videos = list(map(measure, recordings[:3] if SMOKE.value else recordings))
    plain = [SurpriseEvents().cut(each.cues.plain, each.times_s) for each in videos]
    rows = {"surprise": scores(videos, plain)}
    for name, model in itertools.islice(VARIANTS.items(), 2 if SMOKE.value else None):
        rows[name] = scores(videos, cut_alone(videos, model), cut_after_others(videos, model))
    rows["with the bar chosen on the other videos"] = scores(videos, *cross_validated(videos))
    experiment.report(
        pd.DataFrame(rows).T.rename_axis("model"),
        "Means over videos; clustered accuracy is over all frames.",
    )
    named = cut_after_others(videos, DeepEvents())
    experiment.report(*reliability(videos, named), part="confidence")


def measure(recording: Recording) -> Measured:
    """Runs the one pass over a video that every variant shares."""
    assert recording.video and recording.actions is not None
    (_, times_s, outputs), _ = gather(
        observe(recording.video, {"cues": DeepEvents()}, recording.camera)
    )
    return Measured(outputs["cues"], times_s, recording.actions[recording.rows_at(times_s)])


def cut_alone(videos: Sequence[Measured], model: DeepEvents) -> list[Cut]:
    """Cuts each video without examples."""
    return [model.cut(each.cues, each.times_s) for each in videos]


def namers_from_others(videos: Sequence[Measured], model: DeepEvents) -> list[Namer]:
    """Gives, for each video, the names that all the others teach."""
    chosen = example_rows([each.times_s for each in videos], [each.truth for each in videos])
    examples = [model.example(*each, rows) for each, rows in zip(videos, chosen, strict=True)]
    return [Namer.fit(examples[:at] + examples[at + 1 :], {}) for at in range(len(videos))]


def cut_after_others(videos: Sequence[Measured], model: DeepEvents) -> list[Cut]:
    """Cuts and names each video, with all the others as its examples."""
    pairs = zip(videos, namers_from_others(videos, model), strict=True)
    return [replace(model, namer=namer).cut(each.cues, each.times_s) for each, namer in pairs]


def cross_validated(videos: Sequence[Measured]) -> tuple[list[Cut], list[Cut]]:
    """Cuts each video, without examples and with, at the bar that is best on the others alone."""
    models = [DeepEvents(replace(DEEP_RULE, ratio=ratio)) for ratio in RATIOS]
    namers = namers_from_others(videos, DeepEvents())
    alone: list[Cut] = []
    named: list[Cut] = []
    for at, video in enumerate(videos):
        others = [*videos[:at], *videos[at + 1 :]]
        for cuts, cutter, namer in (
            (alone, cut_alone, None),
            (named, cut_after_others, namers[at]),
        ):
            merit = [table(others, cutter(others, model))["boundary_f1"] for model in models]
            cuts.append(replace(models[np.argmax(merit)], namer=namer).cut(*video[:2]))
    return alone, named


def table(videos: Sequence[Measured], cuts: Sequence[Cut]) -> pd.Series:
    """Gives the scores that `evaluate` would."""
    results = [
        Segmented(str(index), "", each.times_s, each.truth, {"": cut})
        for index, (each, cut) in enumerate(zip(videos, cuts, strict=True))
    ]
    return event_tables(results)[0].iloc[0]


def scores(
    videos: Sequence[Measured], alone: Sequence[Cut], named: Sequence[Cut] = ()
) -> Mapping[str, float]:
    """Gives a row of the ablation, from the cuts without examples and any with them."""
    truth, unnamed = np.concatenate([each.truth for each in videos]), table(videos, alone)
    groups = alone[0].grouping([np.asarray(cut.features) for cut in alone], None)
    grouped = name_groups(groups.repeat(lengths(videos, alone)), truth)
    row = {
        "boundary F1": unnamed["boundary_f1"],
        "clustered %": 100 * unnamed["clustered_accuracy"],
        "clustered %, count not told": 100 * (grouped == truth).mean(),
    }
    if named:
        taught = table(videos, named)
        names = np.concatenate([np.asarray(cut.labels) for cut in named])
        right = names.repeat(lengths(videos, named)) == truth
        row |= {
            "boundary F1, with examples": taught["boundary_f1"],
            "named %": 100 * right.mean(),
            "take and put named %": 100 * pd.Series(right[np.isin(truth, ["take", "put"])]).mean(),
        }
    return row


def lengths(videos: Sequence[Measured], cuts: Sequence[Cut]) -> np.ndarray:
    """Gives the number of frames in every event of every video."""
    pairs = zip(videos, cuts, strict=True)
    return np.concatenate([np.diff(cut.starts, append=len(each.truth)) for each, cut in pairs])


def reliability(videos: Sequence[Measured], cuts: Sequence[Cut]) -> tuple[pd.DataFrame, str]:
    """Tabulates how often a name is its event's commonest true one, by confidence."""
    truth = np.concatenate([each.truth for each in videos])
    parts = np.split(truth, lengths(videos, cuts).cumsum()[:-1])
    commonest = [pd.Series(part).mode()[0] for part in parts]
    right = np.concatenate([np.asarray(cut.labels) for cut in cuts]) == commonest
    confidence = np.concatenate([np.asarray(cut.confidence) for cut in cuts])
    bands = pd.Series(100.0 * right).groupby(pd.cut(confidence, CONFIDENCE_EDGES), observed=True)
    summary = bands.agg(["size", "mean"]).set_axis(["events", "right %"], axis=1)
    caption = "Events by their names' confidence."
    if right.any() and not right.all():
        wins = mannwhitneyu(confidence[right], confidence[~right]).statistic
        share = wins / right.sum() / (~right).sum()
        caption += f" A right name outranks a wrong one in {share:.0%} of pairs."
    return summary.rename(index=str).rename_axis("confidence"), caption


if __name__ == "__main__":
    run(main)

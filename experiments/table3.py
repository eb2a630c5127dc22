"""Table 3 of the surprise paper: events, beside even cuts, ruptures and PySceneDetect.

    python -m experiments.table3 --data GTEA --supervised spatial-cnn,egonet,dilated-tcn,ed-tcn

About three minutes for five minutes of video, and half a minute for each network and fold.
"""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from absl import flags

from experiments import quoted
from experiments.common import SMOKE, Experiment, run
from experiments.reference.change_points import PEERS
from experiments.training import trained
from gazejax.evaluation.event_tables import Segmented, event_tables
from gazejax.files import atomic
from gazejax.inference.pipeline import gather, observe
from gazejax.models.events.base import Cut
from gazejax.models.events.boundaries import SurpriseEvents
from gazejax.models.events.curve import Weights
from gazejax.models.events.features import Encoded
from gazejax.models.registry import Options, build
from gazejax.recordings import Recording
from gazejax.training.splits import grouping

SUPERVISED = flags.DEFINE_list("supervised", [], "Networks to train, leaving out each fold.")
C3D = flags.DEFINE_string("c3d", None, "A trained c3d, for the paper's 3D-CNN features.")
FOLDS = flags.DEFINE_integer("folds", 4, "The most folds of people, or else of videos.")
SCORES = [
    "boundary_f1",
    "segment_accuracy",
    "clustered_accuracy",
    "f1_at_10",
    "f1_at_25",
    "f1_at_50",
    "edit",
]


def main(experiment: Experiment) -> None:
    """Scores every event model and peer, and sets the accuracies beside the paper's."""
    recordings = [each for group in experiment.sources("action labels").values() for each in group]
    group = grouping(recordings)  # On the whole of GTEA this gives its four published splits.
    groups = sorted(set(map(group, recordings)))
    count = min(2 if SMOKE.value else FOLDS.value, len(groups))
    folds = [[r for r in recordings if group(r) in groups[first::count]] for first in range(count)]
    models: dict[str, Any] = {
        "surprise": SurpriseEvents(),
        "surprise, streaming": SurpriseEvents(streaming=True),
        "surprise, without the turn cue": SurpriseEvents(weights=Weights(turn=0.0)),
        "surprise, without the scene cue": SurpriseEvents(weights=Weights(scene=0.0)),
        "surprise-paper": build("surprise-paper", task="events"),
        "even-cuts": build("even-cuts", task="events"),
    }
    if not SMOKE.value:  # experiments.deep_events has its ablation, and its names.
        models["surprise-deep"] = build("surprise-deep", task="events")
    encoders = {} if SMOKE.value else {"ResNet-18": "resnet18", "DINOv2": "dinov2"}
    sources = {**encoders, "3D-CNN": C3D.value}
    for label, source in sources.items():
        if source:
            models[f"surprise-paper, {label} features"] = build(
                "surprise-paper", Options(features=source), "events"
            )
    cutters = {name: cutter(dict.fromkeys(recordings, model)) for name, model in models.items()}
    if count > 1:
        for name, streaming in (("surprise", False), ("surprise, streaming", True)):
            cutters[f"{name}, constants from other videos"] = cross_validated(folds, streaming)
        for model in ["dilated-tcn"] * SMOKE.value or SUPERVISED.value:
            cutters[model] = supervised(experiment, model, folds)
    on_disk = all(each.video and len(each.video.files) == 1 for each in recordings)
    cutters |= {name: peer for name, peer in PEERS.items() if on_disk or name != "PySceneDetect"}

    rows = {name: experiment.step(name, score, recordings, cut) for name, cut in cutters.items()}
    table = pd.DataFrame(rows).T.rename_axis("model")
    experiment.report(
        table, "Means over videos; seconds are for all of them, with decoding.", part="all"
    )
    accuracy = table["clustered_accuracy"].dropna()
    for name in ("surprise", "surprise-paper"):
        accuracy[f"{name}, per video"] = table["segment_accuracy"][name]
    rows_shown = [
        name for name in accuracy.index if "without" not in name and "constants" not in name
    ]
    layout = (100 * accuracy[rows_shown]).to_frame("accuracy %")
    experiment.report(
        quoted.beside(layout, quoted.TABLE_3),
        "Frame accuracy over the data set, or per video where it says so.",
    )


Cutter = Callable[[Recording], Cut]
"""Any way of cutting a recording into events."""


def cutter(models: Mapping[Recording, Any]) -> Cutter:
    """Cuts each recording with the model that is meant for it."""

    def cut(recording: Recording) -> Cut:
        assert recording.video
        model = models[recording]
        seen, _ = gather(observe(recording.video, {"cues": model}, recording.camera))
        return model.cut(seen.outputs["cues"], seen.times_s)

    return cut


def cross_validated(folds: Sequence[Sequence[Recording]], streaming: bool) -> Cutter:
    """The bar, the floor and the turn cue's weight, each fold's chosen on the other folds."""
    values = itertools.product(
        (1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6), (0.4, 0.5, 0.6, 0.7), (0.0, 0.5, 1.0)
    )
    grid = {
        str(v): SurpriseEvents(
            streaming=streaming, ratio=v[0], floor=v[1], weights=Weights(turn=v[2])
        )
        for v in itertools.islice(values, 2 if SMOKE.value else None)
    }
    merit: dict[Recording, pd.Series] = {}
    for recording in itertools.chain(*folds):
        assert recording.video and recording.actions is not None
        (_, times_s, outputs), _ = gather(
            observe(recording.video, {"cues": SurpriseEvents()}, recording.camera)
        )
        cuts = {
            name: model.cut(outputs["cues"], times_s)._replace(features=None)
            for name, model in grid.items()
        }
        table, _ = event_tables(
            [Segmented("", "", times_s, recording.actions[: len(times_s)], cuts)]
        )
        merit[recording] = table["boundary_f1"] + table["segment_accuracy"]
    best = {
        r: pd.concat([m for other, m in merit.items() if other not in fold], axis=1)
        .sum(axis=1)
        .idxmax()
        for fold in folds
        for r in fold
    }
    return cutter({recording: grid[name] for recording, name in best.items()})


def supervised(experiment: Experiment, model: str, folds: Sequence[Sequence[Recording]]) -> Cutter:
    """Trains a network for each fold on the other folds, and cuts that fold with it."""
    recordings = [recording for fold in folds for recording in fold]
    features = None if model == "egonet" else encoded_once(experiment, recordings)
    networks: dict[Recording, Any] = {}
    for fold in folds:
        others = [recording for other in folds if other is not fold for recording in other]
        networks |= dict.fromkeys(
            fold,
            build(
                model,
                Options(trained(experiment, model, others, features=features)),
                "events",
            ),
        )
    return cutter(networks)


def encoded_once(experiment: Experiment, recordings: Sequence[Recording]) -> str:
    """A folder of ResNet-18 features, which every fold and network then shares."""
    stems = [Path(recording.video.name).stem for recording in recordings if recording.video]
    if len(set(stems)) < len(stems):  # Stored features are found by their video's name.
        return "resnet18"
    folder = experiment.folder("features")
    for recording, stem in zip(recordings, stems, strict=True):
        assert recording.video
        if not (path := folder / f"{stem}.npy").exists():
            seen, _ = gather(observe(recording.video, {"encoded": Encoded()}, recording.camera))
            with atomic(path) as scratch:
                np.save(scratch, seen.outputs["encoded"]["features"])
    return str(folder)


def score(recordings: Sequence[Recording], cut: Cutter) -> dict[str, float]:
    """Gives the means of the scores over the recordings, and the time that cutting them took."""
    cut(recordings[0])  # Compiles.
    start = time.perf_counter()
    cuts = list(map(cut, recordings))
    seconds = time.perf_counter() - start
    results = [
        Segmented(r.name, r.session, r.time_s, np.asarray(r.actions), {"": c})
        for r, c in zip(recordings, cuts, strict=True)
    ]
    return {**event_tables(results)[0].iloc[0].reindex(SCORES), "seconds": seconds}


if __name__ == "__main__":
    run(main)

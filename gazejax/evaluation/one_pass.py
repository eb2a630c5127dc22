"""Scoring every model on one recording, from one decoding of its video."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gazejax.evaluation.event_tables import Segmented
from gazejax.evaluation.saved_gaze import SavedGaze
from gazejax.evaluation.tally import Tally
from gazejax.inference.pipeline import Observations, Pictures, Runner, gather, observe
from gazejax.models.base import GazeModel, Observer, VideoContext
from gazejax.models.events.base import Cut, Segmenter
from gazejax.models.events.even import EvenCuts
from gazejax.recordings import Recording
from gazejax.video import Reduction
from gazejax.video.chunks import CHUNK_FRAMES, Chunk

_THUMBNAIL_PX = 240


def score_recording(
    tally: Tally,
    gaze_models: Mapping[str, GazeModel],
    segmenters: Mapping[str, Segmenter],
    saved_gaze: Mapping[str, SavedGaze],
    saved_cuts: Mapping[str, Cut],
    seed: int,
    thumbnails: bool,
) -> tuple[Segmented | None, str | None]:
    """Fills the tally with every gaze model's scores, and those of other tools' saved gaze.

    Returns each event model's cut and the other tools', and where the video broke, if it did.
    """
    recording = tally.recording
    observers: dict[str, Observer] = {f"gaze {name}": m for name, m in gaze_models.items()}
    if recording.actions is None:
        segmenters = {}
    elif segmenters:
        segmenters = {**segmenters, "even-cuts": EvenCuts()}
    observers |= {f"events {name}": segmenter for name, segmenter in segmenters.items()}
    if thumbnails and gaze_models and recording.video:
        size = recording.camera.size_px * _THUMBNAIL_PX / recording.camera.size_px.max()
        width, height = (max(round(side), 1) for side in size)
        observers["pictures"] = Pictures(Reduction(height, width, "rgb24"))

    def scored() -> Iterator[Observations]:
        for seen in _watch(recording, observers, seed):
            outputs, rows = seen.outputs, recording.rows_at(seen.times_s)
            points: dict[str, Any] = {n: (saved, saved.at(rows)) for n, saved in saved_gaze.items()}
            points |= {
                name: (model, outputs[f"gaze {name}"]) for name, model in gaze_models.items()
            }
            tally.add(rows, points, outputs.get("pictures"))
            yield seen._replace(outputs={name: outputs[f"events {name}"] for name in segmenters})

    (_, times_s, outputs), damage = gather(scored())
    if recording.actions is None:
        return None, damage
    cuts = {name: model.cut(outputs[name], times_s) for name, model in segmenters.items()}
    cuts = cuts or {"even-cuts": EvenCuts().cut(None, times_s)}
    cuts = {name: _within(cut, len(times_s)) for name, cut in saved_cuts.items()} | cuts
    truth = recording.actions[recording.rows_at(times_s)]
    name, session = recording.name, recording.session_name
    return Segmented(name, session, times_s, truth, cuts, recording.event_starts), damage


def _within(cut: Cut, frames: int) -> Cut:
    """The events that begin in the part of a video that decoded."""
    assert cut.labels is not None
    kept = cut.starts < frames
    return cut._replace(starts=cut.starts[kept], labels=cut.labels[kept])


def _watch(
    recording: Recording, observers: Mapping[str, Observer], seed: int
) -> Iterator[Observations]:
    """Observes the recording, and decodes nothing if no observer looks at the picture."""
    if recording.video and any(observer.reduction for observer in observers.values()):
        yield from observe(recording.video, observers, recording.camera, seed)
        return
    runner = Runner(observers, VideoContext(recording.camera, 1.0, seed, video=recording.video))
    for start in range(0, len(recording), CHUNK_FRAMES):
        numbers = np.arange(start, min(start + CHUNK_FRAMES, len(recording)))
        yield runner.push(Chunk(numbers, recording.time_s[numbers], {})).fetch()

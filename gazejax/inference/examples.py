"""Teaching `surprise-deep` the names of events, from a few labelled videos."""

from dataclasses import replace

import numpy as np

from gazejax.errors import InputError, warn_of_damage
from gazejax.inference.pipeline import gather, observe
from gazejax.models.base import Observer
from gazejax.models.events.deep import DeepEvents
from gazejax.models.events.naming import Namer, example_rows
from gazejax.models.registry import NAMING_MODEL
from gazejax.recordings import ReadOptions, open_recordings
from gazejax.recordings.discovery import Paths
from gazejax.recordings.fingerprints import footage_id


def taught(
    model: Observer, examples: Paths, fps: float | None = None, progress: bool = False
) -> DeepEvents:
    """Gives a copy of an event model that names events after some labelled videos.

    It takes one pass over those videos. Keep the result to name any number of others.

    Args:
        model: `surprise-deep`, as the registry builds it for events.
        examples: recordings with action labels, in any form that `evaluate` reads.
        fps: for examples whose video is a folder of pictures.
        progress: whether to show a progress bar.
    """
    if not isinstance(model, DeepEvents):
        raise InputError(f"--examples applies only to {NAMING_MODEL}")
    try:
        # A gaze marker gives no action's name away.
        found = open_recordings(examples, ReadOptions(fps=fps, with_marker=True))
        recordings = found.whole().having("action labels")
    except InputError as error:
        raise InputError(f"--examples: {error}") from error
    names = [np.asarray(each.actions) for each in recordings]
    chosen = example_rows([each.time_s for each in recordings], names)
    described = []
    for recording, labels, rows in zip(recordings, names, chosen, strict=True):
        assert recording.video
        passing = observe(recording.video, {"cues": model}, recording.camera, progress=progress)
        (numbers, times_s, outputs), damage = gather(passing)
        warn_of_damage(damage, len(numbers))
        decoded = recording.rows_at(times_s)
        wanted = np.flatnonzero(np.isin(decoded, rows))
        described.append(model.example(outputs["cues"], times_s, labels[decoded], wanted))
    learnt_from = {footage_id(each): each.name for each in recordings}
    return replace(model, namer=Namer.fit(described, learnt_from))

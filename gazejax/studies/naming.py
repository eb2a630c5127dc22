"""Naming a study's events after examples, from cached cues, so that new names need no decoding."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gazejax.models.events.cues import Cues
from gazejax.models.events.deep import DeepEvents
from gazejax.models.events.deep_cues import DeepCues
from gazejax.models.events.naming import Namer, example_rows
from gazejax.studies.cache import Cache, load_arrays, save_arrays
from gazejax.studies.corrections import Corrections
from gazejax.studies.footage import Footage
from gazejax.version import __version__
from gazejax.video import Video


def save_cues(video: Video, cache: Cache, cues: DeepCues, times_s: np.ndarray) -> None:
    """Keeps what the event model measured in a video."""
    glanced = np.flatnonzero([each is not None for each in cues.pooled])
    arrays = {"times_s": times_s, "hands_xy": cues.hands_xy, "glanced": glanced}
    arrays |= {"pooled": np.stack(cues.pooled[glanced].tolist()), **cues.plain._asdict()}
    save_arrays(_path(video, cache), arrays)


def load_cues(video: Video, cache: Cache) -> tuple[DeepCues, np.ndarray] | None:
    """Gives a video's cues and its frames' times, or None if they are not in the cache."""
    if not (arrays := load_arrays(_path(video, cache))):
        return None
    pooled = np.full(len(arrays["times_s"]), None)
    for row, vectors in zip(arrays["glanced"], arrays["pooled"], strict=True):
        pooled[row] = vectors
    plain = Cues(*(arrays[field] for field in Cues._fields))
    return DeepCues(plain, arrays["hands_xy"], pooled), arrays["times_s"]


def teach(examples: Sequence[tuple[Footage, Corrections]], cache: Cache) -> DeepEvents:
    """Gives a model that names events as a person named those of some watched recordings."""
    times_s = [_cues(footage.video, cache)[1] for footage, _ in examples]
    names = [each.labels_at(own_s) for (_, each), own_s in zip(examples, times_s, strict=True)]
    described = [
        DeepEvents().example(*_cues(footage.video, cache), own, rows)
        for (footage, _), own, rows in zip(
            examples, names, example_rows(times_s, names), strict=True
        )
    ]
    return DeepEvents(namer=Namer.fit(described, {}))


def named(video: Video, cache: Cache, taught: DeepEvents) -> tuple[np.ndarray, np.ndarray]:
    """Gives the first frame and the name of each event of a watched video."""
    cut = taught.cut(*_cues(video, cache))
    return cut.starts, np.asarray(cut.labels)


def _cues(video: Video, cache: Cache) -> tuple[DeepCues, np.ndarray]:
    cues = load_cues(video, cache)
    assert cues, "the video has been watched"
    return cues


def _path(video: Video, cache: Cache) -> Path:
    return cache.path(video, "cues.npz", __version__)

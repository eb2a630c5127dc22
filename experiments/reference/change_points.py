"""ruptures and PySceneDetect as event models, where they are installed."""

from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec

import numpy as np

from gazejax.metrics.segments import run_starts
from gazejax.models.events.base import Cut
from gazejax.recordings import Recording
from gazejax.video import Reduction

_PENALTY = 4.0
"""It gives about the true number of events on GTEA, which flatters ruptures there."""


def kernel_change_points(recording: Recording, told_count: bool) -> Cut:
    import ruptures

    assert recording.video and recording.actions is not None
    reduce = recording.video.reducer(Reduction(18, 32, "rgb24"))
    signal = np.array(
        [reduce(picture.frame).ravel() / 255 for picture in recording.video.pictures()]
    )
    rule = {"n_bkps": len(run_starts(recording.actions)) - 1} if told_count else {"pen": _PENALTY}
    return _cut(ruptures.KernelCPD("rbf").fit_predict(signal, **rule)[:-1], recording)


def scene_detect(recording: Recording) -> Cut:
    import scenedetect

    assert recording.video
    scenes = scenedetect.detect(recording.video.name, scenedetect.AdaptiveDetector())
    return _cut([start.frame_num for start, _ in scenes], recording)


def _cut(starts: Iterable[int], recording: Recording) -> Cut:
    return Cut(np.unique([0, *starts]), np.zeros(len(recording)), None)


PEERS: dict[str, Callable[[Recording], Cut]] = {}
if find_spec("ruptures"):
    PEERS["ruptures, told the count"] = partial(kernel_change_points, told_count=True)
    PEERS["ruptures"] = partial(kernel_change_points, told_count=False)
if find_spec("scenedetect"):
    PEERS["PySceneDetect"] = scene_detect

"""Where the wearer of a head camera looks, and where one event gives way to the next."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gazejax.errors import InputError, InputWarning
from gazejax.version import __version__

if TYPE_CHECKING:
    from gazejax.anticipation import anticipate
    from gazejax.camera import Camera
    from gazejax.evaluation import Scores, evaluate
    from gazejax.evaluation.sweeps import sweep
    from gazejax.inference.anticipation import Anticipation, AnticipationStream
    from gazejax.inference.edited import read_events
    from gazejax.inference.event_stream import EventStream
    from gazejax.inference.events import Events
    from gazejax.inference.exporting import export
    from gazejax.inference.prediction import Stream, predict
    from gazejax.inference.segmentation import segment, segment_many
    from gazejax.inference.track import Track
    from gazejax.recordings import Recording, open_recording
    from gazejax.studies.review import review
    from gazejax.studies.run import Study, study
    from gazejax.training.calibration import calibrate
    from gazejax.training.loop import train
    from gazejax.viz.overlay import write_overlay
    from gazejax.viz.timeline import write_timeline

__all__ = [
    "Anticipation",
    "AnticipationStream",
    "Camera",
    "EventStream",
    "Events",
    "InputError",
    "InputWarning",
    "Recording",
    "Scores",
    "Stream",
    "Study",
    "Track",
    "__version__",
    "anticipate",
    "calibrate",
    "evaluate",
    "export",
    "open_recording",
    "predict",
    "read_events",
    "review",
    "segment",
    "segment_many",
    "study",
    "sweep",
    "train",
    "write_overlay",
    "write_timeline",
]

# Loaded on first use, so that no command waits for the libraries of another.
_HOMES = {
    "Anticipation": "inference.anticipation",
    "AnticipationStream": "inference.anticipation",
    "Camera": "camera",
    "EventStream": "inference.event_stream",
    "Events": "inference.events",
    "Recording": "recordings",
    "Scores": "evaluation",
    "Stream": "inference.prediction",
    "Study": "studies.run",
    "Track": "inference.track",
    "anticipate": "anticipation",
    "calibrate": "training.calibration",
    "evaluate": "evaluation",
    "export": "inference.exporting",
    "open_recording": "recordings",
    "predict": "inference.prediction",
    "read_events": "inference.edited",
    "review": "studies.review",
    "segment": "inference.segmentation",
    "segment_many": "inference.segmentation",
    "study": "studies.run",
    "sweep": "evaluation.sweeps",
    "train": "training.loop",
    "write_overlay": "viz.overlay",
    "write_timeline": "viz.timeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazejax' has no attribute {name!r}")
    return getattr(import_module(f"gazejax.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

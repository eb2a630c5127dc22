"""Event models by name. Nothing heavy is imported until one is built."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from gazejax.errors import InputError, refuse_unused
from gazejax.files import PathLike

if TYPE_CHECKING:
    from gazejax.models.events.base import Segmenter


@dataclass(frozen=True)
class EventOptions:
    coarseness: float | None = None
    count: int | None = None
    streaming: bool | None = None
    features: PathLike | None = None
    checkpoint: PathLike | None = None


class Entry(NamedTuple):
    summary: str
    build: Callable[[str, EventOptions], "Segmenter"]
    takes: tuple[str, ...] = ()


def _surprise(name: str, options: EventOptions) -> "Segmenter":
    from gazejax.models.events.boundaries import SurpriseEvents

    coarseness = 1.0 if options.coarseness is None else options.coarseness
    return SurpriseEvents(coarseness, options.count, bool(options.streaming))


def _paper(name: str, options: EventOptions) -> "Segmenter":
    from gazejax.models.events.features import feature_source
    from gazejax.models.events.paper import FeatureGate, FrameGate

    return FeatureGate(feature_source(options.features)) if options.features else FrameGate()


def _even(name: str, options: EventOptions) -> "Segmenter":
    from gazejax.models.events.even import EvenCuts

    return EvenCuts()


def _trained(name: str, options: EventOptions) -> "Segmenter":
    from gazejax.models.events.supervised import Labeller
    from gazejax.training import storage

    trained = storage.load(options.checkpoint, [name])
    return Labeller.of(trained, options.features)


_TRAINED = ("checkpoint", "features")

SEGMENTERS = {
    "surprise": Entry("lasting change", _surprise, ("coarseness", "count", "streaming")),
    "surprise-paper": Entry("the error gate", _paper, ("features", "streaming")),
    "even-cuts": Entry("control: a cut every two seconds", _even, ("streaming",)),
    "spatial-cnn": Entry("trained: a classifier of single frames", _trained, _TRAINED),
    "bi-lstm": Entry("trained: a bidirectional LSTM", _trained, _TRAINED),
    "dilated-tcn": Entry("trained: a dilated temporal network", _trained, _TRAINED),
    "ed-tcn": Entry("trained: an encoder-decoder temporal network", _trained, _TRAINED),
}


def build(model: "str | Segmenter", options: EventOptions) -> "Segmenter":
    """The event model of that name. One that is already built passes through."""
    if not isinstance(model, str):
        return model
    if model not in SEGMENTERS:
        raise InputError(f"there is no event model {model!r}; choose from {', '.join(SEGMENTERS)}")
    refuse_unused(vars(options), SEGMENTERS[model].takes, [model])
    return SEGMENTERS[model].build(model, options)

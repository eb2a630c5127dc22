"""Models by name. Nothing heavy is imported until one is built."""

import difflib
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from gazejax.errors import InputError, refuse_unused
from gazejax.files import PathLike

if TYPE_CHECKING:
    from gazejax.models.base import GazeModel

DEFAULT_MODEL = "surprise"


class Options(NamedTuple):
    """What a user can hand to a model."""

    checkpoint: PathLike | None = None
    params: PathLike | None = None
    features: str | None = None


class Entry(NamedTuple):
    summary: str
    build: Callable[[str, Options], "GazeModel"]
    takes: tuple[str, ...] = ()
    """The options that it uses."""


def _surprise(name: str, options: Options) -> "GazeModel":
    from gazejax.models.gaze.surprise import load

    return load(name, options.params, options.features)


def _future(name: str, options: Options) -> "GazeModel":
    from gazejax.models.future import CurrentGaze
    from gazejax.training import storage

    return CurrentGaze(storage.load(options.checkpoint, [name]))


def _saliency(name: str, options: Options) -> "GazeModel":
    from gazejax.models.gaze.saliency import Saliency

    return Saliency(import_module(f"gazejax.saliency.{name.replace('-', '_')}"))


def _supervised(name: str, options: Options) -> "GazeModel":
    from gazejax.models.gaze.supervised import Supervised
    from gazejax.training import storage

    return Supervised(storage.load(options.checkpoint, [name]))


def _center(name: str, options: Options) -> "GazeModel":
    from gazejax.models.gaze.constant import Constant

    return Constant()


def _fixed_point(name: str, options: Options) -> "GazeModel":
    raise InputError(f"{name} is fitted on other recordings' gaze, so only evaluate can run it")


_TUNABLE, _TRAINED = ("params", "features"), ("checkpoint",)

MODELS = {
    "surprise": Entry(
        "the default: expected gaze, with head motion taken out", _surprise, _TUNABLE
    ),
    "surprise-sampled": Entry("one scanpath drawn from the default, by seed", _surprise, _TUNABLE),
    "surprise-paper": Entry("Algorithm 1 of Aakur and Bagavathi", _surprise, ("features",)),
    "surprise-flow": Entry("that paper's ablation with optical flow", _surprise),
    "surprise-saccade": Entry("that paper's ablation without distance scaling", _surprise),
    "center": Entry("control: always the centre of the frame", _center),
    "fixed-point": Entry("control: the best constant point on the other recordings", _fixed_point),
    "itti": Entry("centre against surround (Itti, Koch and Niebur)", _saliency),
    "gbvs": Entry("graph-based visual saliency", _saliency),
    "aim": Entry("self-information, on a fixed basis", _saliency),
    "aws": Entry("adaptive whitening saliency", _saliency),
    "aws-d": Entry("a stand-in for dynamic AWS", _saliency),
    "imsig": Entry("the image signature", _saliency),
    "obdl": Entry("a stand-in for OBDL, with estimated bits per block", _saliency),
    "dfg": Entry("trained: Deep Future Gaze; also anticipates", _future, _TRAINED),
    "saldirect": Entry("trained: DFG's ablation that generates no frames", _future, _TRAINED),
    "salfusion": Entry("trained: the mean of dfg and saldirect", _future, _TRAINED),
    "salicon": Entry("trained: an encoder at two scales", _supervised, _TRAINED),
    "cnn-lstm": Entry("trained: an LSTM on encoded frames", _supervised, _TRAINED),
    "two-stream": Entry("trained: appearance and optical flow", _supervised, _TRAINED),
    "two-stream-lstm": Entry("trained: two-stream with an LSTM", _supervised, _TRAINED),
    "ldtat": Entry("trained: two-stream with attention transition", _supervised, _TRAINED),
    "yin": Entry("trained: head motion and hand cues", _supervised, _TRAINED),
}


def lookup(name: str) -> Entry:
    if name not in MODELS:
        close = difflib.get_close_matches(name.lower(), MODELS, n=1)
        hint = f"did you mean {close[0]}?" if close else "`gazejax models` lists them"
        raise InputError(f"there is no model named {name!r}; {hint}")
    return MODELS[name]


def check_options(names: list[str], options: Options) -> None:
    """Refuses an option that none of the models would use."""
    taken = {option for name in names for option in lookup(name).takes}
    refuse_unused(options._asdict(), taken, names)


def build_among(name: str, options: Options) -> "GazeModel":
    """One of several models that share the options, with only those that apply to it."""
    entry = lookup(name)
    return entry.build(name, Options(**{key: getattr(options, key) for key in entry.takes}))


def build(model: "str | GazeModel", options: Options = Options()) -> "GazeModel":  # noqa: B008
    """The model of that name. One that is already built passes through."""
    check_options([model] if isinstance(model, str) else [], options)
    return build_among(model, options) if isinstance(model, str) else model

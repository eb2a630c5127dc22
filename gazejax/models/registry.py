"""Every model by name, with what it can do.

A model has a builder for each of its tasks. The builder's parameters after `name` are the options
that the model takes. Builders import their models late, so that listing them takes no time.
"""

import difflib
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from gazejax.errors import InputError, refuse_unused
from gazejax.files import PathLike
from gazejax.models.tasks import TASKS, Task

if TYPE_CHECKING:
    from gazejax.models.base import Observer
    from gazejax.models.trained import Design
    from gazejax.surprise import Constants

DEFAULT_MODEL = "surprise"
NAMING_MODEL = "surprise-deep"
"""The model that can name events after examples, and whose labels a batch shares."""


@dataclass(frozen=True)
class Options:
    """Everything that a user can hand to a model. None means that it was not given."""

    checkpoint: PathLike | None = None
    params: "PathLike | Constants | None" = None
    features: PathLike | None = None
    coarseness: float | None = None
    count: int | None = None
    streaming: bool | None = None


Builder = Callable[..., "Observer"]


class Model(NamedTuple):
    """One model: what it is, and a builder for each task that it can do."""

    summary: str
    gaze: Builder | None = None
    events: Builder | None = None
    future: Builder | None = None
    actions: Builder | None = None
    design: Callable[[str], "Design"] | None = None
    """For a model that is trained: gives its design, from its name."""

    @property
    def tasks(self) -> list[Task]:
        """The tasks for which it has a builder."""
        return [task for task in TASKS if getattr(self, task)]

    @property
    def trained_for(self) -> Task:
        """The task that a trained model learns."""
        return self.tasks[-1]

    def takes(self, task: Task) -> list[str]:
        """The names of the options that it uses for a task."""
        return list(inspect.signature(getattr(self, task)).parameters)[1:]


def _chain(name: str, params: "PathLike | Constants | None") -> "Observer":
    from gazejax.models.gaze.surprise import load

    return load(name, params)


def _algorithm1(name: str) -> "Observer":
    return _chain(name, None)


def _drifting(name: str, params: PathLike | None) -> "Observer":
    from gazejax.models.future.drifting import Drifting

    return Drifting(build_among(name, Options(params=params)))


def _center(name: str) -> "Observer":
    from gazejax.models.gaze.constant import Constant

    return Constant()


def _fixed_point(name: str) -> "Observer":
    raise InputError(f"{name} is fitted on other recordings' gaze, so only evaluate can run it")


def _saliency(name: str) -> "Observer":
    from gazejax.models.gaze.saliency import Saliency

    return Saliency.named(name)


def _coding_cost(name: str) -> "Observer":
    from gazejax.models.gaze.saliency import CodingCost

    return CodingCost()


def _peaks(
    name: str, coarseness: float | None, count: int | None, streaming: bool | None
) -> "Observer":
    from gazejax.models.events.boundaries import SurpriseEvents

    return SurpriseEvents(1.0 if coarseness is None else coarseness, count, bool(streaming))


def _deep_peaks(name: str, coarseness: float | None, count: int | None) -> "Observer":
    from gazejax.models.events.deep import DEEP_RULE, DeepEvents

    coarseness = 1.0 if coarseness is None else coarseness
    return DeepEvents(replace(DEEP_RULE, coarseness=coarseness, count=count))


def _gate(name: str, features: PathLike | None, streaming: bool | None) -> "Observer":
    from gazejax.models.events.features import feature_source
    from gazejax.models.events.paper import FeatureGate, FrameGate

    return FeatureGate(feature_source(features)) if features else FrameGate()


def _even_cuts(name: str, streaming: bool | None) -> "Observer":
    from gazejax.models.events.even import EvenCuts

    return EvenCuts()


def _dfg_design(name: str) -> "Design":
    from gazejax.models.future.dfg import DESIGNS

    return DESIGNS[name]


def _gaze_design(name: str) -> "Design":
    from gazejax.models.gaze.supervised import DESIGNS

    return DESIGNS[name]


def _labeller_design(name: str) -> "Design":
    from gazejax.models.events.supervised import DESIGNS

    return DESIGNS[name]


def _c3d_design(name: str) -> "Design":
    from gazejax.models.recognition import DESIGN

    return DESIGN


def _egonet_design(name: str) -> "Design":
    from gazejax.models.events.egonet import DESIGN

    return DESIGN


def _words_design(name: str) -> "Design":
    from gazejax.models.words import DESIGN

    return DESIGN


def _trained(summary: str, task: Task, design: Callable[[str], "Design"]) -> Model:
    """The line of a trained model. One that anticipates also predicts gaze, as its horizon 0."""

    def build(name: str, checkpoint: PathLike | None) -> "Observer":
        return design(name).load(name, checkpoint)

    def build_present(name: str, checkpoint: PathLike | None) -> "Observer":
        from gazejax.models.future.base import Present

        return Present(design(name).load(name, checkpoint))

    def build_on_features(
        name: str, checkpoint: PathLike | None, features: PathLike | None
    ) -> "Observer":
        return design(name).load(name, checkpoint, features=features)

    builders: dict[Task, dict[str, Any]] = {
        "gaze": {"gaze": build},
        "events": {"events": build_on_features if design is _labeller_design else build},
        "future": {"future": build, "gaze": build_present},
        "actions": {"actions": build},
    }
    return Model(f"trained: {summary}", design=design, **builders[task])


MODELS = {
    "surprise": Model(
        "the default: expected gaze, and lasting change", _chain, _peaks, future=_drifting
    ),
    "surprise-deep": Model(
        "the default, with what DINOv2 sees; downloads 88 MB", _chain, _deep_peaks, future=_drifting
    ),
    "surprise-sampled": Model("one scanpath drawn from the default, by seed", _chain),
    "surprise-paper": Model(
        "Algorithm 1 and the error gate of Aakur and Bagavathi", _algorithm1, _gate
    ),
    "surprise-flow": Model("that paper's ablation with optical flow", _algorithm1),
    "surprise-saccade": Model("that paper's ablation without distance scaling", _algorithm1),
    "center": Model("control: always the centre of the frame", _center),
    "fixed-point": Model("control: the best constant point on the other recordings", _fixed_point),
    "even-cuts": Model("control: a cut every two seconds", events=_even_cuts),
    "itti": Model("centre against surround (Itti, Koch and Niebur)", _saliency),
    "gbvs": Model("graph-based visual saliency", _saliency),
    "aim": Model("self-information of independent components", _saliency),
    "aws": Model("adaptive whitening saliency", _saliency),
    "aws-d": Model("an approximation of dynamic AWS, from its abstract", _saliency),
    "imsig": Model("the image signature", _saliency),
    "obdl": Model("the bits that H.264 spends on each block, in a random field", _coding_cost),
    "dfg": _trained("Deep Future Gaze", "future", _dfg_design),
    "saldirect": _trained("DFG's ablation that generates no frames", "future", _dfg_design),
    "salfusion": _trained("the mean of dfg and saldirect", "future", _dfg_design),
    "salicon": _trained("an encoder at two scales", "gaze", _gaze_design),
    "cnn-lstm": _trained("an LSTM on encoded frames", "gaze", _gaze_design),
    "two-stream": _trained("appearance and optical flow", "gaze", _gaze_design),
    "two-stream-lstm": _trained("two-stream with an LSTM", "gaze", _gaze_design),
    "ldtat": _trained("two-stream with attention transition", "gaze", _gaze_design),
    "yin": _trained(
        "an approximation of Li et al., on head motion and hand cues", "gaze", _gaze_design
    ),
    "spatial-cnn": _trained("a classifier of single frames", "events", _labeller_design),
    "bi-lstm": _trained("a bidirectional LSTM", "events", _labeller_design),
    "dilated-tcn": _trained("a dilated temporal network", "events", _labeller_design),
    "ed-tcn": _trained("an encoder-decoder temporal network", "events", _labeller_design),
    "egonet": _trained(
        "a small network on hands, head motion and saliency", "events", _egonet_design
    ),
    "stip": _trained("a bag of space-time corners (Laptev)", "actions", _words_design),
    "cuboids": _trained("a bag of flickering cuboids (Dollár et al.)", "actions", _words_design),
    "c3d": _trained("gaze-aided recognition, and features for segment", "actions", _c3d_design),
}

APPROXIMATIONS = ("aws-d", "yin")
"""The models whose published method was not to be had in full, so that they only resemble it."""


def title_of(name: str) -> str:
    """Gives a model's name as a table should show it, which says if it is an approximation."""
    return f"{name} (approximation)" if name in APPROXIMATIONS else name


def lookup(name: str, task: Task | None = None) -> Model:
    """Finds a model's line. With a task, the model must be able to do it."""
    if "," in name:
        raise InputError(f"{name}: give one model here; `evaluate` compares several")
    if name not in MODELS:
        close = difflib.get_close_matches(name.lower(), MODELS, n=1)
        hint = f"did you mean {close[0]}?" if close else "`gazejax models` lists them"
        raise InputError(f"there is no model named {name!r}; {hint}")
    if task and task not in MODELS[name].tasks:
        able = ", ".join(other for other, model in MODELS.items() if task in model.tasks)
        raise InputError(f"{name} cannot {TASKS[task]}; these can: {able}")
    return MODELS[name]


def design_of(name: str) -> "Design":
    """Gives the design of a model that is trained."""
    if not (design := lookup(name).design):
        trainable = ", ".join(other for other, model in MODELS.items() if model.design)
        raise InputError(f"{name} cannot be trained; these can: {trainable}")
    return design(name)


def check_options(names: Sequence[str], options: Options, task: Task = "gaze") -> None:
    """Refuses an option that none of the models would use."""
    taken = {option for name in names for option in lookup(name, task).takes(task)}
    refuse_unused(vars(options), taken, names)


def build_among(name: str, options: Options, task: Task = "gaze") -> Any:
    """Builds one of several models that share the options, with only those that apply to it."""
    model = lookup(name, task)
    return getattr(model, task)(name, *(getattr(options, each) for each in model.takes(task)))


def build(model: Any, options: Options = Options(), task: Task = "gaze") -> Any:
    """Builds a model for a task, from a name or from anything that `own.adopt` takes."""
    if is_built_in(model):
        check_options([model], options, task)
        return build_among(model, options, task)
    from gazejax.models import own

    name = model if isinstance(model, str) else own.name_of(model)
    refuse_unused(vars(options), (), [name])
    return own.adopt(model, name, task)


def is_built_in(model: Any) -> bool:
    """Whether a model is given by a name that should be in `MODELS`, and is not a user's own."""
    return isinstance(model, str) and ":" not in model


def model_in(checkpoint: PathLike) -> str:
    """Names the model that a checkpoint holds."""
    from gazejax.networks.weights import stored_model

    return stored_model(checkpoint)

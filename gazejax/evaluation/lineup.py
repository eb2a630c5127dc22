"""Which models an evaluation runs."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gazejax.errors import InputError, refuse_unused
from gazejax.models import registry
from gazejax.models.base import GazeModel
from gazejax.models.events.base import Segmenter
from gazejax.models.events.registry import SEGMENTERS, EventOptions

Models = str | Sequence[str] | Mapping[str, Any]
_CONTROLS = ("center", "fixed-point", "even-cuts")


class Lineup(NamedTuple):
    """The models that were asked for, without the controls. A name can be in both parts."""

    gaze: dict[str, GazeModel]
    events: dict[str, Segmenter]

    @property
    def needs_video(self) -> bool:
        return any(model.reduction for model in self.gaze.values()) or bool(self.events)


def line_up(models: Models, options: registry.Options, has_gaze: bool, has_actions: bool) -> Lineup:
    """Builds the models for which the recordings have something to be scored on."""
    lineup = Lineup({}, {})
    if isinstance(models, Mapping):
        for name, model in models.items():
            (lineup.events if hasattr(model, "cut") else lineup.gaze)[name] = model
        return lineup
    used: set[str] = set()
    names = [name.strip() for name in (models.split(",") if isinstance(models, str) else models)]
    for name in (name for name in names if name not in ("", *_CONTROLS)):
        if name not in SEGMENTERS:
            registry.lookup(name)
        if has_gaze and (entry := registry.MODELS.get(name)):
            lineup.gaze[name] = registry.build_among(name, options)
            used.update(entry.takes)
        if has_actions and (cutter := SEGMENTERS.get(name)):
            given = EventOptions(features=options.features, checkpoint=options.checkpoint)
            lineup.events[name] = cutter.build(name, given)
            used.update(cutter.takes)
        if (has_gaze or has_actions) and name not in lineup.gaze | lineup.events:
            lacking = "action labels" if has_gaze else "gaze"
            raise InputError(f"{name} cannot be scored, because no recording has {lacking}")
    if has_gaze or has_actions:
        refuse_unused(options._asdict(), used, names)
    return lineup

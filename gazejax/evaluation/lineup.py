"""Which models an evaluation runs."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from gazejax.errors import InputError, refuse_unused
from gazejax.models import registry
from gazejax.models.base import Observer
from gazejax.models.registry import Task

Models = str | Sequence[str] | Mapping[str, Any]
Lineup = dict[Task, dict[str, Any]]
"""For each task, the models that were asked for, by name. The controls are not among them."""

_CONTROLS = ("center", "fixed-point", "even-cuts")
_TRUTH = {"gaze": "gaze", "future": "gaze", "events": "action labels", "actions": "action labels"}


def line_up(models: Models, options: registry.Options, tasks: Collection[Task]) -> Lineup:
    """Builds the models for those tasks on which the recordings can score them."""
    lineup: Lineup = {task: {} for task in registry.TASKS}
    if isinstance(models, Mapping):
        for name, model in models.items():
            lineup[_task_of(model)][name] = model
        return lineup
    used: set[str] = set()
    names = [name.strip() for name in (models.split(",") if isinstance(models, str) else models)]
    for name in dict.fromkeys(name for name in names if name not in ("", *_CONTROLS)):
        model = registry.lookup(name, "future" if "future" in tasks else None)
        scorable = [task for task in model.tasks if task in tasks]
        if tasks and not scorable:
            lacking = _TRUTH[model.tasks[0]]
            raise InputError(f"{name} cannot be scored, because no recording has {lacking}")
        for task in scorable:
            lineup[task][name] = registry.build_among(name, options, task)
            used.update(model.takes(task))
    if tasks:
        refuse_unused(vars(options), used, names)
    return lineup


def members(lineup: Lineup) -> list[tuple[str, Observer]]:
    """Lists every model with its name, whatever its task."""
    return [member for models in lineup.values() for member in models.items()]


def needs_video(lineup: Lineup) -> bool:
    """Whether any of the models cannot do without the picture."""
    return bool(lineup["events"]) or any(model.reduction for _, model in members(lineup))


def _task_of(model: Any) -> Task:
    marks: dict[Task, str] = {"events": "cut", "future": "look_ahead", "actions": "probabilities"}
    return next((task for task, method in marks.items() if hasattr(model, method)), "gaze")

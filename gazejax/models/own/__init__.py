"""Models that users bring: instances, plain functions, and `package.module:name`."""

import importlib
import inspect
import sys
from functools import reduce
from pathlib import Path
from typing import Any

from gazejax.errors import InputError
from gazejax.models.gaze.surprise import Surprise
from gazejax.models.own.checked import Checked
from gazejax.models.own.function import MapFunction
from gazejax.models.tasks import TASKS, Task
from gazejax.surprise import Constants

__all__ = ["MapFunction", "adopt", "imported", "name_of", "task_of"]

_INTERFACE = ("reduction", "init", "run")
_MARKS: dict[Task, str] = {"events": "cut", "future": "look_ahead", "actions": "probabilities"}
"""The method by which a model of each task is known. One with none of them predicts gaze."""


def adopt(model: Any, name: str, task: Task | None = None) -> Any:
    """Makes a model that can be run of whatever a user gave.

    Args:
        model: an instance or its class, a function, a surprise model's constants, or an address.
        name: what to call it in messages.
        task: what it must be able to do, if that matters.
    """
    if isinstance(model, str):
        model = imported(model)
    if inspect.isclass(model):
        model = model()
    if isinstance(model, Constants):
        model = Surprise(model)
    if callable(model) and not hasattr(model, "reduction"):
        model = MapFunction(model)
    if task and task_of(model) != task:
        raise InputError(f"{name} cannot {TASKS[task]}")
    is_gaze = task_of(model) == "gaze"
    needed = (*_INTERFACE, "has_density") if is_gaze else _INTERFACE
    if lacking := [part for part in needed if not hasattr(model, part)]:
        raise InputError(
            f"{name} is neither a function of frames nor a model: it has no {', '.join(lacking)}"
        )
    if isinstance(model, MapFunction):
        return model.called(name)
    is_ours = type(model).__module__.startswith("gazejax.")
    return Checked(model, name) if is_gaze and not is_ours else model


def imported(address: str) -> Any:
    """Imports `package.module:name`. As with `python -m`, the working folder is searched too."""
    module, _, name = address.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), *name.split("."))):
        raise InputError(f"{address}: write your own model as package.module:name")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        found = importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"{address}: there is no module {error.name} here or installed") from error
    try:
        return reduce(getattr, name.split("."), found)
    except AttributeError as error:
        raise InputError(f"{address}: {module} has nothing named {name}") from error


def name_of(model: Any) -> str:
    """What a model is called in tables if its user gave it no name: its function's or class's."""
    if isinstance(model, Constants):
        return "params"
    if isinstance(model, MapFunction):
        return model.name or name_of(model.function)
    model = getattr(model, "func", model)  # A `functools.partial` has no name of its own.
    return getattr(model, "__name__", type(model).__name__).strip("<>")


def task_of(model: Any) -> Task:
    """Tells by its methods which of the registry's tasks a model does."""
    return next((task for task, method in _MARKS.items() if hasattr(model, method)), "gaze")

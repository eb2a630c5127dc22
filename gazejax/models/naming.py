"""Giving a name to each of the models that a user asks for, in whichever way they were listed."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from gazejax.errors import InputError
from gazejax.models import own, registry
from gazejax.models.base import GazeModel

Models = Any
"""A model, a list of models, or a dict of models by the names to show.

A model is a name from `gazejax models`, `package.module:name`, an instance, a function from frames
to maps, or the constants of a surprise model. Text can list several, as in `itti,mine=lab:net`.
"""


def is_several(models: Models) -> bool:
    """Whether models were given as a list or a dict, of any length, or as text with a comma."""
    if isinstance(models, str):
        return "," in models
    return isinstance(models, Mapping | list) or type(models) is tuple


def by_name(models: Models, reserved: Collection[str] = ()) -> dict[str, Any]:
    """Gives each model under its name in tables, in the order given, and builds none.

    Args:
        models: see `Models`.
        reserved: names that only the built-in model of that name may have.
    """
    if isinstance(models, Mapping):
        pairs = [(str(name), model) for name, model in models.items()]
    else:
        listed = models if is_several(models) and not isinstance(models, str) else [models]
        pairs = _numbered([pair for model in listed for pair in _named(model)])
    for name, model in pairs:
        if name in reserved and not (registry.is_built_in(model) and model == name):
            raise InputError(f"{name} is the name of a control, so give that model another")
    return dict(pairs)


def build_all(models: Mapping[str, Any], options: registry.Options) -> dict[str, GazeModel]:
    """Builds named gaze models. Each takes those of the options that apply to it."""
    built_in = {name: model for name, model in models.items() if registry.is_built_in(model)}
    registry.check_options(list(built_in.values()), options)
    return {
        name: registry.build_among(m, options) if name in built_in else own.adopt(m, name, "gaze")
        for name, m in models.items()
    }


def _named(model: Any) -> list[tuple[str, Any]]:
    if not isinstance(model, str):
        return [(own.name_of(model), model)]
    items = (item.split("=", 1) for item in model.split(",") if item.strip())
    return [(parts[0].strip(), parts[-1].strip()) for parts in items]


def _numbered(pairs: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Drops a model that is listed twice, and numbers different models that share a name."""
    distinct = {(name, m if isinstance(m, str) else id(m)): (name, m) for name, m in pairs}
    counts, seen = Counter(name for name, _ in distinct), Counter[str]()
    numbered = []
    for name, model in distinct.values():
        seen[name] += 1
        numbered.append((f"{name}-{seen[name]}" if counts[name] > 1 else name, model))
    return numbered

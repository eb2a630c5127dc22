"""Which models an evaluation runs, under which names, and with which weights."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gazejax.errors import InputError, refuse_unused
from gazejax.files import PathLike
from gazejax.models import naming, own, registry
from gazejax.models.base import Observer
from gazejax.models.tasks import TASKS, Task

NamedPaths = PathLike | Sequence[PathLike | tuple[str, PathLike]] | Mapping[str, PathLike]
"""One path, a list of them, or a dict of them by the names to show."""

Lineup = dict[Task, dict[str, Any]]
"""For each task, the models that were asked for, by name. The controls are not among them."""

CONTROLS = ("center", "fixed-point", "even-cuts", "hold")
_TRUTH = {"gaze": "gaze", "future": "gaze", "events": "action labels", "actions": "action labels"}


class Entry(NamedTuple):
    """A model as its user gave it, which is not yet built, and any weights for it."""

    model: Any
    checkpoint: Path | None = None


def entries_of(models: naming.Models, checkpoints: NamedPaths | None) -> dict[str, Entry]:
    """Names a row of the tables for each model and for each checkpoint.

    A checkpoint that has no name goes by that of the model in it or, if another holds the same
    model, by that of its folder.
    """
    asked = naming.by_name(models, reserved=CONTROLS)
    weights = [(n, Entry(registry.model_in(path), path)) for n, path in listed_paths(checkpoints)]
    copies = Counter(entry.model for _, entry in weights)
    folders = short_names([entry.checkpoint for _, entry in weights if entry.checkpoint])
    aliases = {model: name for name, model in asked.items() if registry.is_built_in(model)}
    rows = [
        (name or (aliases.get(e.model, e.model) if copies[e.model] == 1 else folder), e)
        for (name, e), folder in zip(weights, folders, strict=True)
    ]
    for name, model in asked.items():
        if not registry.is_built_in(model):
            rows.append((name, Entry(model)))
        elif name not in CONTROLS and model not in copies:
            # A trained model is handed the wrong weights, so that it can say whose they are.
            rows.append((name, Entry(model, weights[0][1].checkpoint if weights else None)))
    refuse_shared_names([name for name, _ in rows])
    return dict(rows)


def listed_paths(paths: NamedPaths | None) -> list[tuple[str | None, Path]]:
    """Gives each path with the name that its user gave it, if any."""
    if isinstance(paths, Mapping):
        return [(str(name), Path(path)) for name, path in paths.items()]
    items = paths if isinstance(paths, list | tuple) else [paths] if paths else []
    pairs: list[Any] = [item if isinstance(item, tuple) else (None, item) for item in items]
    return [(name, Path(path)) for name, path in dict.fromkeys(pairs)]


def short_names(paths: Sequence[Path]) -> list[str]:
    """Names each path by as few of its last parts as tell them all apart."""
    parts = [path.resolve().parts for path in paths]
    depths = range(1, max(map(len, parts), default=0) + 1)
    depth = next((d for d in depths if len({each[-d:] for each in parts}) == len(parts)), 1)
    return ["/".join(each[-depth:]) for each in parts]


def refuse_shared_names(names: Sequence[str]) -> None:
    """Makes sure that no two rows of a table, the controls among them, have one name."""
    if shared := [name for name, count in Counter([*names, *CONTROLS]).items() if count > 1]:
        raise InputError(f"two rows would be called {shared[0]}; name one, as in NAME=PATH")


def line_up(entries: Mapping[str, Entry], params: Any, tasks: Collection[Task]) -> Lineup:
    """Builds the models for those tasks on which the recordings can score them."""
    lineup: Lineup = {task: {} for task in TASKS}
    options, used = registry.Options(params=params), set[str]()
    for name, (model, checkpoint) in entries.items():
        if registry.is_built_in(model):
            line = registry.lookup(model, "future" if "future" in tasks else None)
            for task in _scorable(name, line.tasks, tasks):
                given = replace(options, checkpoint=checkpoint)
                lineup[task][name] = registry.build_among(model, given, task)
                used.update(line.takes(task))
        else:
            built = own.adopt(model, name)
            for task in _scorable(name, [own.task_of(built)], tasks):
                lineup[task][name] = built
    if tasks:
        refuse_unused(vars(options), used, list(entries))
    return lineup


def members(lineup: Lineup) -> list[tuple[str, Observer]]:
    """Lists every model with its name, whatever its task."""
    return [member for models in lineup.values() for member in models.items()]


def needs_video(lineup: Lineup) -> bool:
    """Whether any of the models cannot do without the picture."""
    return bool(lineup["events"]) or any(model.reduction for _, model in members(lineup))


def _scorable(name: str, able: Sequence[Task], tasks: Collection[Task]) -> list[Task]:
    """Those of a model's tasks that are being scored. A model that has none is refused."""
    scorable = [task for task in able if task in tasks]
    if tasks and not scorable:
        if "future" in tasks:
            raise InputError(f"{name} cannot anticipate: it has no `look_ahead`")
        if able == ["future"] and "gaze" in tasks:
            raise InputError(f"{name} anticipates, so score it with --horizons")
        raise InputError(f"{name} cannot be scored, because no recording has {_TRUTH[able[0]]}")
    return scorable

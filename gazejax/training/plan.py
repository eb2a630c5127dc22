"""Everything about a run that is settled before its first frame is decoded."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gazejax.errors import InputError, refuse_unused
from gazejax.files import PathLike
from gazejax.models import registry
from gazejax.models.base import GazeModel, Observer, learnt_from
from gazejax.networks.config import Config
from gazejax.networks.weights import InputForm, Trained, load_weights
from gazejax.recordings import ReadOptions, Recording, Truth, open_recordings
from gazejax.recordings.discovery import Paths, watchable
from gazejax.recordings.fingerprints import fingerprint, footage_id, side_digest
from gazejax.training import steps
from gazejax.training.recipes import configure, recipe_of
from gazejax.training.splits import hold_out
from gazejax.training.workdir import stored_run

_METHOD = ("start_prior_deg", "augment", "keep", "burn_in", "trained_fps")
"""A run keeps these as it began, even if a later gazejax has changed its preset."""
_STRUCTURE = ("width", "prior", "horizon", "features", "gaze", "start_prior_deg", "trained_fps")
"""A run takes these from the weights that it starts from."""


class Plan(NamedTuple):
    """A run's settings, its data, and the other models that have a part in it."""

    config: Config
    recordings: list[Recording]
    """Those that it learns from, or chooses its weights on."""
    held_out: list[Recording]
    """Those that are only scored."""
    inputs: Observer
    teacher: GazeModel | None
    start: Trained | None
    """The weights that it starts from, if they are not new."""
    digests: dict[str, str | None]
    """Of all that it learns from, by which a workdir knows its own run."""

    @property
    def input_form(self) -> InputForm:
        """What the network is fed."""
        form, fps = self.inputs.reduction, self.config.trained_fps or _usual_fps(self.recordings)
        size_px = (form.width, form.height) if form else None
        return InputForm(getattr(self.inputs, "encoder", None), size_px, fps or None)

    @property
    def learnt_from(self) -> Mapping[str, str]:
        """Its own recordings, and those that its start and its teacher are known to have had."""
        names = {footage_id(each): each.name for each in self.recordings}
        others = [self.start.learnt_from] if self.start else []
        others += [learnt_from(self.teacher)] if self.teacher else []
        return {key: name for each in [*others, names] for key, name in (each or {}).items()}

    def check_start(self, config: Config) -> None:
        """Refuses weights to start from that are not of the network which these settings build."""
        if not self.start:
            return
        fixed = ["preset", "width", "prior", "classes", "channels", "corrects_prior"]
        fixed += ["features"] if recipe_of(config.model).gaze else ["gaze"]
        for name in fixed:
            ours, theirs = getattr(config, name), getattr(self.start.config, name)
            if ours != theirs:
                raise InputError(f"--init: those weights have {name} {theirs}, not {ours}")


def plan_run(
    model: str,
    data: Paths,
    workdir: Path,
    preset: str,
    init: PathLike | None,
    reading: ReadOptions,
    progress: bool,
    settings: Mapping[str, Any],
) -> Plan:
    """Checks the arguments of `train`, and reads the recordings."""
    config = configure(model, preset, **settings)
    design, recipe = registry.design_of(model), recipe_of(model)
    refuse_unused({"init": init}, () if recipe.fit else ["init"], [model])
    start = load_weights(init, model, design.network) if init else None
    if init and Path(init).resolve().is_relative_to(workdir.resolve()):
        raise InputError(f"{init}: --init needs a new workdir; to go on in this one, raise --steps")
    theirs = start.config.as_json() if start else {}
    inherited = {name: value for name, value in theirs.items() if name in _STRUCTURE}
    inherited |= {name: value for name, value in stored_run(workdir).items() if name in _METHOD}
    inherited |= {name: value for name, value in settings.items() if value is not None}
    config = Config.from_json(config.as_json() | inherited)
    config = dataclasses.replace(config, steps=max(config.steps, len(recipe.stages(config))))
    steps.device_mesh(config.batch)
    teacher_name, _, teacher_files = config.teacher.partition(":")
    teacher = None
    if config.teacher:
        teacher = registry.build(teacher_name, registry.Options(teacher_files or None))

    recordings, held_out = _read(data, config, reading, progress)
    config = dataclasses.replace(config, classes=recipe.classes(recordings))
    if recipe.gaze and "trained_fps" not in inherited:
        config = dataclasses.replace(config, trained_fps=_usual_fps(recordings))
    recordings = recipe.prepare(recordings, config)
    digests = {
        "data": fingerprint(*recordings),
        "feature_files": side_digest(config.features),
        "teacher_files": side_digest(teacher_files),
        "init": side_digest(init),
    }
    plan = Plan(config, recordings, held_out, design.inputs(config), teacher, start, digests)
    # Features are counted only once they are cached.
    plan.check_start(dataclasses.replace(config, channels=theirs.get("channels", 0)))
    return plan


def _read(
    data: Paths, config: Config, reading: ReadOptions, progress: bool
) -> tuple[list[Recording], list[Recording]]:
    """The recordings to learn from, and those that are held out."""
    needs = {stage.needs for stage in recipe_of(config.model).stages(config)}
    truth: Truth = "action labels" if "label" in needs else "gaze"
    any_video = "video" in needs or bool(config.teacher)
    found = open_recordings(data, reading, progress, unlabelled=any_video).whole()
    videos = watchable(found.recordings)[0]
    only_video = (
        truth == "gaze" and videos and not any(each.has(truth) for each in found.recordings)
    )
    if not only_video:
        labelled = found.having(truth)
        videos = videos if any_video else labelled
    elif not config.teacher:
        raise InputError("no recording has gaze; `--teacher surprise` trains on video alone")
    return hold_out(videos, truth, config.holdout, config.seed)


def _usual_fps(recordings: Sequence[Recording]) -> float:
    """The rate of the median video, or 0 if there are only stills."""
    rates = [each.video.fps for each in recordings if each.video and not each.video.stills]
    return float(np.quantile(rates, 0.5, method="lower")) if rates else 0.0

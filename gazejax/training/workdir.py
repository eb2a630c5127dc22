"""A training run's folder: its settings, and the checkpoints from which it resumes."""

import shutil
from pathlib import Path
from typing import Any

import jax

from gazejax.errors import InputError
from gazejax.files import Output, as_json, check_outputs, provenance, read_versioned, write_text
from gazejax.networks import weights
from gazejax.networks.config import Config

FORMAT_VERSION = 2
"""Version 1 has one round, and lacks the settings that `Config` has for gaze networks."""
_RUN = "run.json"
_OTHER = {
    "data": "other data",
    "feature_files": "other data",
    "teacher_files": "another teacher",
    "init": "another --init",
}
_PROGRESS = ("losses.csv", "losses.png", "samples.png")
_WEIGHTS = tuple(
    f"{weights.FOLDER_IN_WORKDIR}/{name}"
    for name in (weights.ARRAYS_FILE, weights.DESCRIPTION_FILE)
)


def stored_run(workdir: Path) -> dict[str, Any]:
    """Gives what a workdir's run was begun with, in today's format, or nothing if there is none."""
    if not (workdir / _RUN).exists():
        return {}
    stored = read_versioned(workdir / _RUN, FORMAT_VERSION)
    return Config.defaults() | {"round_ends": [stored.get("steps")]} | stored


def claim(workdir: Output, config: Config, data: dict[str, Any], least_round: int) -> list[int]:
    """Records a new run, or checks that this is the workdir's own run, perhaps with more steps.

    Args:
        workdir: the folder.
        config: the run's settings.
        data: digests of whatever it learns from.
        least_round: the fewest steps that can be added.

    Returns:
        The number of steps at the end of each of the run's rounds.
    """
    wanted, stored = config.as_json() | data, stored_run(workdir.path)
    for key in wanted if stored else ():
        if stored.get(key) != wanted[key] and not (key == "steps" and wanted[key] > stored[key]):
            what = _OTHER[key] if key in data else f"{key} {stored.get(key)}, not {wanted[key]}"
            raise InputError(
                f"{workdir}: holds a run with {what}; repeat its settings or use a new workdir"
            )
    round_ends = stored.get("round_ends", [])
    if round_ends and 0 < config.steps - round_ends[-1] < least_round:
        raise InputError(
            f"{workdir}: each stage needs a step, so --steps must be "
            f"{round_ends[-1] + least_round} or more to go on"
        )
    round_ends = sorted({*round_ends, config.steps})
    if jax.process_index() == 0:
        run_file = workdir / _RUN
        if not stored:
            _refuse_other_state(workdir.path)
        elif not provenance.entries_for(run_file.path.resolve()):
            _adopt(workdir)
        check_outputs([workdir / name for name in (*_PROGRESS, *_WEIGHTS)])
        content = {"format_version": FORMAT_VERSION, **wanted, "round_ends": round_ends}
        write_text(run_file, as_json(content), force=True)  # If it is there, it is this run's.
    return round_ends


def _refuse_other_state(folder: Path) -> None:
    for name in ("checkpoints", "cache"):
        if (folder / name).exists():
            raise InputError(f"{folder / name}: is not this run's; use a new workdir")


def _adopt(workdir: Output) -> None:
    """Takes over a run from before there were provenance records.

    Nothing tells whether its files were edited, so they are copied aside first.
    """
    for path in (workdir.path.resolve() / name for name in (*_PROGRESS, *_WEIGHTS)):
        if path.is_file():
            shutil.copy2(path, path.with_stem(f"{path.stem}.earlier"))
            provenance.record(path, path, workdir.origin)


class Checkpoints:
    """The last two saved states of a run. One that was cut off in mid-save is never seen."""

    def __init__(self, workdir: Path) -> None:
        import orbax.checkpoint as ocp

        options = ocp.CheckpointManagerOptions(
            max_to_keep=2, enable_async_checkpointing=False, cleanup_tmp_directories=True
        )
        self._arguments = ocp.args
        self._manager = ocp.CheckpointManager(
            (workdir / "checkpoints").resolve(),
            options=options,
            item_handlers=ocp.StandardCheckpointHandler(),
        )

    @property
    def step(self) -> int:
        """The number of steps that are safely done."""
        return self._manager.latest_step() or 0

    def save(self, step: int, state: Any) -> None:
        """Stores the state after so many steps."""
        self._manager.save(step, args=self._arguments.StandardSave(state), force=True)

    def shape_of(self, name: str) -> tuple[int, ...]:
        """Gives the shape of one array in the latest state."""
        return self._manager.item_metadata(self.step)[name].shape

    def restore(self, like: Any) -> Any:
        """Loads the latest state, with the shapes and the devices of `like`."""
        return self._manager.restore(self.step, args=self._arguments.StandardRestore(like))

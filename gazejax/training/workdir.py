"""A training run's folder: its settings, and the checkpoints from which it resumes."""

import shutil
from pathlib import Path
from typing import Any

import jax

from gazejax.errors import InputError
from gazejax.files import Output, as_json, check_outputs, provenance, read_versioned, write_text
from gazejax.networks import weights
from gazejax.networks.config import Config

FORMAT_VERSION = 1
_RUN = "run.json"
_PROGRESS = ("losses.csv", "losses.png", "samples.png")
_WEIGHTS = tuple(
    f"{weights.FOLDER_IN_WORKDIR}/{name}"
    for name in (weights.ARRAYS_FILE, weights.DESCRIPTION_FILE)
)


def claim(workdir: Output, config: Config, data: dict[str, Any]) -> None:
    """Records a new run, or checks that this is the run that the workdir already holds.

    Args:
        workdir: the folder.
        config: the run's settings.
        data: digests of whatever it learns from.
    """
    wanted = {"format_version": FORMAT_VERSION, **config.as_json(), **data}
    run_file = workdir / _RUN
    if run_file.path.exists():
        stored = read_versioned(run_file.path, FORMAT_VERSION)
        if changed := [key for key in wanted if stored.get(key) != wanted[key]]:
            key = changed[0]
            what = "other data" if key in data else f"{key} {stored.get(key)}, not {wanted[key]}"
            raise InputError(
                f"{workdir}: holds a run with {what}; repeat its settings or use a new workdir"
            )
    if jax.process_index() > 0:
        return
    if not run_file.path.exists():
        _refuse_other_state(workdir.path)
    elif not provenance.entries_for(run_file.path.resolve()):
        _adopt(workdir)
    check_outputs([workdir / name for name in (*_PROGRESS, *_WEIGHTS)])
    write_text(run_file, as_json(wanted), force=True)  # If it is there, it says the same.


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
        self._manager = ocp.CheckpointManager((workdir / "checkpoints").resolve(), options=options)

    @property
    def step(self) -> int:
        """The number of steps that are safely done."""
        return self._manager.latest_step() or 0

    def save(self, step: int, state: Any) -> None:
        """Stores the state after so many steps."""
        self._manager.save(step, args=self._arguments.StandardSave(state), force=True)

    def restore(self, like: Any) -> Any:
        """Loads the latest state, with the shapes and the devices of `like`."""
        return self._manager.restore(self.step, args=self._arguments.StandardRestore(like))

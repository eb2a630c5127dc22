"""Running a sweep: one task for each recording, which does only what is not yet stored."""

import hashlib
import json
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from gazejax.batch import PerProcess, Task, Workers, run_tasks
from gazejax.errors import InputError
from gazejax.evaluation.sweeps import kernel
from gazejax.evaluation.sweeps.grid import Grid, Variant, variants
from gazejax.files import (
    Output,
    PathLike,
    as_json,
    atomic,
    check_outputs,
    read_json,
    read_versioned,
    write_text,
)
from gazejax.files.digests import code_digest
from gazejax.files.tables import write_csv
from gazejax.models import naming, registry
from gazejax.recordings import ReadOptions, open_recordings
from gazejax.recordings.discovery import Paths
from gazejax.recordings.fingerprints import (
    fingerprint,
    origin_in,
    side_digest,
    size_bytes,
    software,
)

FORMAT_VERSION = 1
MAX_SEEDS = 10_000
_COLUMNS = ["model", "parameters", "recording", "seed", "frames_scored", "error_deg"]


def sweep(
    data: Paths,
    models: naming.Models,
    out: PathLike,
    *,
    seeds: int = 1,
    grid: Grid | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    checkpoint: PathLike | None = None,
    reading: ReadOptions = ReadOptions(),
    force: bool = False,
    progress: bool = False,
) -> pd.DataFrame:
    """Scores every model, grid point and seed on every recording, into `out/results.csv`.

    Args:
        data: recordings with video and gaze.
        models: gaze models, as for `evaluate`. Your own are run afresh each time.
        out: a folder. A rerun there computes only what is missing.
        seeds: how many, from 0. Each gives what `evaluate` gives with that seed.
        grid: values for the surprise models' own constants, such as {"lead_s": [0.3, 0.6]}.
        jobs: how many local processes to use. None means as many as pay.
        scheduler: a Dask scheduler's address. Its workers must see the videos at the same paths.
        checkpoint: for a trained model.
        reading: the split, and other options of the readers.
        force: replaces results even if someone has edited them, or they are of other data.
        progress: shows a bar on a terminal.

    Example:
        >>> from gazejax.recordings.synthetic import synthetic_recordings
        >>> data = synthetic_recordings([0], duration_s=1)
        >>> sweep(data, ["surprise"], "sweep", grid={"lead_s": [0, 0.5]})["parameters"].tolist()
        ['lead_s=0.0', 'lead_s=0.5']
    """
    models = naming.by_name(models)
    if not (1 <= seeds <= MAX_SEEDS and models):
        raise InputError(f"a sweep needs a model, and from 1 to {MAX_SEEDS} seeds")
    out, options = Path(out), registry.Options(checkpoint and Path(checkpoint).resolve())
    built = PerProcess(partial(naming.build_all, models, options))
    built_in = {name: model for name, model in models.items() if registry.is_built_in(model)}
    wanted = variants(built() | built_in, grid or {})
    recordings = open_recordings(data, reading).whole().having("gaze")
    settings = {
        "models": list(models),
        "seeds": seeds,
        "grid": {k: list(map(float, v)) for k, v in (grid or {}).items()},
    }
    folder = Output(out, origin_in(recordings, "sweep", settings), force)
    table_file, about_file = folder / "results.csv", folder / "sweep.json"
    check_outputs([table_file, about_file], [path for each in recordings for path in each.files])

    prints = {recording.name: fingerprint(recording) for recording in recordings}
    weights = side_digest(checkpoint)
    identity = [code_digest(), *map(version, ("jax", "av")), weights]
    stores = {
        name: _Store(out / "store" / f"{_digest([data, *identity])}.json")
        for name, data in prints.items()
    }
    missing = {
        each: some for each in recordings if (some := stores[each.name].missing(wanted, seeds))
    }
    tasks = [
        Task(each.name, partial(kernel.score, each, some, built), size_bytes(each))
        for each, some in missing.items()
    ]
    failures = []
    for each, outcome in zip(
        missing, run_tasks(tasks, Workers(jobs, scheduler), progress), strict=True
    ):
        if outcome.failure:
            failures.append(outcome.failure)
        else:
            stores[each.name].add(missing[each], outcome.result)
    if failures:  # A table without them would pass for the whole. The rest is stored for a rerun.
        raise InputError("; ".join(failures))

    rows = [
        (variant.model, variant.label, name, seed, *stores[name].get(variant, seed))
        for variant in sorted(wanted, key=lambda variant: (variant.model, variant.changes))
        for name in sorted(stores)
        for seed in range(seeds)
    ]
    write_csv(table_file, pd.DataFrame(rows, columns=_COLUMNS))
    about = {
        "format_version": FORMAT_VERSION,
        "protocol": "gazejax",
        **settings,
        "weights": weights,
        "data": prints,
    }
    write_text(about_file, as_json(about | software()))
    return read_results(out)


def read_results(out: PathLike) -> pd.DataFrame:
    """The table of a finished sweep."""
    read_versioned(Path(out, "sweep.json"), FORMAT_VERSION)
    names = dict.fromkeys(_COLUMNS[:3], str)
    return pd.read_csv(Path(out, "results.csv"), dtype=names, keep_default_na=False)


Missing = dict[Variant, list[int]]


class _Store:
    """One recording's results, in a file that is named for everything else they depend on."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._results: dict[str, dict[str, list]] = read_json(path) if path.exists() else {}
        self._unstored: dict[str, dict[str, list]] = {}

    def missing(self, wanted: Sequence[Variant], seeds: int) -> Missing:
        lacking = {
            variant: [
                s for s in range(seeds if variant.draws else 1) if str(s) not in self._of(variant)
            ]
            for variant in wanted
        }
        return {variant: some for variant, some in lacking.items() if some}

    def add(self, seeds: Missing, scores: list[kernel.Scored]) -> None:
        for variant, (frames, errors_deg) in zip(seeds, scores, strict=True):
            self._of(variant).update(
                {str(s): [frames, e] for s, e in zip(seeds[variant], errors_deg, strict=True)}
            )
        with atomic(self._path) as scratch:
            scratch.write_text(json.dumps(self._results))

    def get(self, variant: Variant, seed: int) -> list:
        return self._of(variant)[str(seed if variant.draws else 0)]

    def _of(self, variant: Variant) -> dict[str, list]:
        if variant.base is None:  # Nothing shows whether a user's own model has changed.
            return self._unstored.setdefault(variant.model, {})
        return self._results.setdefault(f"{variant.base} {variant.label}", {})


def _digest(parts: list) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]

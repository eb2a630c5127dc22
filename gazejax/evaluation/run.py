"""One evaluation from start to end, with each video decoded once."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from gazejax.batch import PerProcess, Workers
from gazejax.errors import InputError
from gazejax.evaluation import external, selection
from gazejax.evaluation.frames import Scoring
from gazejax.evaluation.horizons import score_horizons
from gazejax.evaluation.lineup import (
    Entry,
    Lineup,
    NamedPaths,
    entries_of,
    line_up,
    refuse_shared_names,
)
from gazejax.evaluation.protocols import Protocol, protocol_named
from gazejax.evaluation.recognition import confusion
from gazejax.evaluation.scores import Scores, output_files
from gazejax.files import PathLike, check_outputs
from gazejax.inference.examples import taught
from gazejax.models import registry
from gazejax.models.base import learnt_from
from gazejax.models.events.deep import DeepEvents
from gazejax.models.naming import Models
from gazejax.models.tasks import Task
from gazejax.recordings import Collection, ReadOptions, Recording, open_recordings
from gazejax.recordings.discovery import Paths
from gazejax.recordings.fingerprints import origin_in
from gazejax.surprise import Constants


def evaluate(
    recordings: Paths,
    models: Models | None = None,
    *,
    protocol: str = "gazejax",
    out: PathLike | None = None,
    predictions: NamedPaths | None = None,
    horizons: bool = False,
    every: int = 1,
    with_training_data: bool = False,
    with_marker: bool = False,
    split: str | None = None,
    fov_deg: float | None = None,
    fisheye: bool = False,
    offset_s: float = 0.0,
    fps: float | None = None,
    seed: int = 0,
    checkpoint: NamedPaths | None = None,
    params: PathLike | Constants | None = None,
    examples: Paths | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    force: bool = False,
    progress: bool = False,
) -> Scores:
    """Scores models on recorded gaze and action labels, always beside the controls.

    Args:
        recordings: files or folders from any supported tracker or data set.
        models: one model, a list, or a dict by the names to show. Each is a name, an instance, a
            function from frames to maps, or `package.module:name`. By default `surprise`.
        protocol: gazejax, dfg, huang or glc.
        out: a folder for the tables, scores.json and report.html.
        predictions: another tool's gaze CSV, events CSV or maps, or a folder with them for each
            recording. Several tools are a list, or a dict by the names to show.
        checkpoint: a trained model to score. Several are a list or a dict.
        horizons: scores anticipation, at every horizon and beside `surprise`, not present gaze.
        every: anticipates only from every so many frames.
        with_training_data: also scores the recordings that a model learnt from.
        with_marker: also scores video that shows the tracker's gaze marker.
        split: one of a data set's published splits, such as "test".
        fov_deg: the horizontal field of view of recordings that do not give theirs.
        fisheye: whether those recordings were made through a fisheye lens.
        offset_s: added to the time of every recorded gaze sample.
        fps: for plain recordings whose video is a folder of pictures.
        examples: labelled videos after which `surprise-deep` names events. They are not scored.
        jobs: how many local processes to use. None means as many as pay.
        scheduler: the address of a Dask scheduler, whose workers see the files at the same paths.
        force: replaces files in `out` even if they were edited, or are of other recordings.
        seed, params, progress: as for `predict`.

    Example:
        >>> from gazejax.recordings.synthetic import synthetic_recordings
        >>> errors_deg = evaluate(synthetic_recordings(range(2), duration_s=2)).gaze["error_deg"]
        >>> list(errors_deg.index), bool(errors_deg["surprise"] < errors_deg["center"])
        (['surprise', 'center', 'fixed-point'], True)
    """
    rules = protocol_named(protocol)
    reading = ReadOptions(fov_deg, offset_s, split, fps, fisheye, with_marker)
    workers = Workers(jobs, scheduler)
    if horizons and predictions:
        raise InputError("--predictions does not apply to --horizons")
    found = open_recordings(recordings, reading, progress)
    if models is None and examples is not None:
        models = [registry.NAMING_MODEL]
    elif models is None:
        models = [] if horizons else _by_default(found, predictions)
    entries, tools = entries_of(models, checkpoint), external.named(predictions)
    if horizons:
        entries.setdefault(registry.DEFAULT_MODEL, Entry(registry.DEFAULT_MODEL))
    refuse_shared_names([*entries, *(name for name, _ in tools)])
    tasks = _tasks(found.recordings, rules, horizons)
    built = PerProcess(partial(_taught_lineup, entries, params, tasks, examples, fps))
    lineup = built()
    usable = selection.select(found, lineup, rules, with_training_data)
    if not usable:
        raise InputError(_nothing_scored(found))
    with_gaze = [each for each in usable if selection.has_gaze(each, rules)]
    labelled = [each for each in usable if each.actions is not None]
    others = {name: external.find_files(path, with_gaze, labelled) for name, path in tools}
    inputs = [p for tool in others.values() for files in tool.values() for p in files if p]
    inputs += [path for each in found.recordings for path in each.files]
    given = {"seed": seed, "predictions": predictions, **reading._asdict()}
    given |= {"checkpoint": checkpoint, "params": params}
    if examples is not None:
        given["examples"] = [
            n for m in lineup["events"].values() for n in (learnt_from(m) or {}).values()
        ]
    origin = origin_in(usable, "evaluate", {k: v for k, v in given.items() if v is not None})
    check_outputs(output_files(out, origin, force).values() if out else [], inputs)

    results: dict[str, Any] = {}
    if lineup["future"]:
        table = score_horizons(with_gaze, built, rules, every, found.failures, workers, progress)
        results |= {"horizons": table} if len(table) else {}
    if lineup["actions"]:
        results["confusions"] = {n: confusion(labelled, m) for n, m in lineup["actions"].items()}
    if lineup["gaze"] or lineup["events"] or not (results or horizons):
        scoring = Scoring(built, rules, seed, thumbnails=bool(out))
        results |= scoring.tables(usable, others, found, workers, progress)
    if not results:
        raise InputError(_nothing_scored(found))
    scores = Scores(
        rules,
        notes=found.notes,
        assumptions=selection.assumptions_of(usable),
        failures=found.failures,
        origin=origin,
        inputs=inputs,
        **results,
    )
    if out:
        scores.save(out, force=force)
    return scores


def _taught_lineup(
    entries: Mapping[str, Entry],
    params: PathLike | Constants | None,
    tasks: Sequence[Task],
    examples: Paths | None,
    fps: float | None,
) -> Lineup:
    """The lineup, in which the models that can learn names have been shown any examples."""
    lineup = line_up(entries, params, tasks)
    if examples is not None and tasks:
        able = {name: m for name, m in lineup["events"].items() if isinstance(m, DeepEvents)}
        if not able:
            raise InputError(
                f"--examples applies only to {registry.NAMING_MODEL}, on recordings that have "
                "action labels"
            )
        lineup["events"] |= {name: taught(model, examples, fps) for name, model in able.items()}
    return lineup


def _by_default(found: Collection, predictions: NamedPaths | None) -> list[str]:
    has_video = any(each.video for each in found.recordings)
    if found.recordings and not has_video:
        found.notes.append("there is no video here, so only models that ignore it are scored")
    return [registry.DEFAULT_MODEL] if has_video and not predictions else []


def _tasks(recordings: Sequence[Recording], rules: Protocol, horizons: bool) -> list[Task]:
    """The tasks for which the recordings hold some truth."""
    tasks: list[Task] = []
    if any(selection.has_gaze(each, rules) for each in recordings):
        tasks.append("future" if horizons else "gaze")
    if not horizons and any(each.actions is not None for each in recordings):
        tasks += ["events", "actions"]
    if horizons and recordings and not tasks:
        raise InputError("anticipation cannot be scored, because no recording has gaze")
    return tasks


def _nothing_scored(found: Collection) -> str:
    if len(found.failures) == 1:
        return found.failures[0]
    return "; ".join(["nothing could be scored", *(found.failures or found.notes)])

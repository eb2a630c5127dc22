"""One evaluation from start to end, with each video decoded once."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gazejax.errors import InputError, describe, is_expected
from gazejax.evaluation import controls, external, selection, summary
from gazejax.evaluation.event_tables import Segmented, event_tables
from gazejax.evaluation.horizons import score_horizons
from gazejax.evaluation.lineup import Lineup, Models, line_up
from gazejax.evaluation.one_pass import score_recording
from gazejax.evaluation.protocols import Protocol, protocol_named
from gazejax.evaluation.recognition import confusion
from gazejax.evaluation.scores import Scores, output_files
from gazejax.evaluation.tally import Moment, Tally, worst_apart
from gazejax.files import PathLike, check_outputs
from gazejax.files.progress import progress_bar
from gazejax.inference.anticipation import future_model_in
from gazejax.models import registry
from gazejax.recordings import Collection, ReadOptions, Recording, open_recordings
from gazejax.recordings.discovery import Paths
from gazejax.recordings.fingerprints import origin_in


def evaluate(
    recordings: Paths,
    models: Models | None = None,
    *,
    protocol: str = "gazejax",
    out: PathLike | None = None,
    predictions: PathLike | None = None,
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
    checkpoint: PathLike | None = None,
    params: PathLike | None = None,
    force: bool = False,
    progress: bool = False,
) -> Scores:
    """Scores models on recorded gaze and action labels, always beside the controls.

    Args:
        recordings: files or folders from any supported tracker or data set.
        models: names, or models by the names to show. By default `surprise`.
        protocol: gazejax, dfg, huang or glc.
        out: a folder for the tables, scores.json and report.html.
        predictions: another tool's gaze or events CSV, or a folder with one per recording.
        horizons: scores anticipation, at every horizon, and not present gaze.
        every: anticipates only from every so many frames.
        with_training_data: also scores the recordings that a model learnt from.
        with_marker: also scores video that shows the tracker's gaze marker.
        split: one of a data set's published splits, such as "test".
        fov_deg: the horizontal field of view of recordings that do not give theirs.
        fisheye: whether those recordings were made through a fisheye lens.
        offset_s: added to the time of every recorded gaze sample.
        fps: for plain recordings whose video is a folder of pictures.
        force: replaces files in `out` even if they were edited, or are of other recordings.
        seed, checkpoint, params, progress: as for `predict`.

    Example:
        >>> from gazejax.recordings.synthetic import synthetic_recordings
        >>> errors_deg = evaluate(synthetic_recordings(range(2), duration_s=2)).gaze["error_deg"]
        >>> list(errors_deg.index), bool(errors_deg["surprise"] < errors_deg["center"])
        (['surprise', 'center', 'fixed-point'], True)
    """
    rules, options = protocol_named(protocol), registry.Options(checkpoint, params)
    reading = ReadOptions(fov_deg, offset_s, split, fps, fisheye, with_marker)
    if horizons and predictions:
        raise InputError("--predictions does not apply to --horizons")
    found = open_recordings(recordings, reading, progress)
    if models is None:
        models = [future_model_in(checkpoint)] if horizons else _by_default(found, predictions)
    lineup = line_up(models, options, _tasks(found.recordings, rules, horizons))
    usable = selection.select(found, lineup, rules, with_training_data)
    if not usable:
        raise InputError(_nothing_scored(found))
    with_gaze = [each for each in usable if selection.has_gaze(each, rules)]
    labelled = [each for each in usable if each.actions is not None]
    others = external.find_tables(Path(predictions), with_gaze, labelled) if predictions else {}
    inputs = [path for files in others.values() for path in files if path]
    inputs += [path for each in found.recordings for path in each.files]
    given = {"seed": seed, "predictions": predictions, **reading._asdict(), **vars(options)}
    origin = origin_in(usable, "evaluate", {k: v for k, v in given.items() if v is not None})
    check_outputs(output_files(out, origin, force).values() if out else [], inputs)

    results: dict[str, Any] = {}
    if lineup["future"]:
        results["horizons"] = score_horizons(with_gaze, lineup["future"], rules, every, progress)
    for model in lineup["actions"].values():
        results["confusion"] = confusion(labelled, model)
    if lineup["gaze"] or lineup["events"] or not results:
        results |= _score_frames(usable, lineup, others, rules, found, seed, bool(out), progress)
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


def _by_default(found: Collection, predictions: PathLike | None) -> list[str]:
    has_video = any(each.video for each in found.recordings)
    if found.recordings and not has_video:
        found.notes.append("there is no video here, so only models that ignore it are scored")
    return [registry.DEFAULT_MODEL] if has_video and not predictions else []


def _tasks(recordings: Sequence[Recording], rules: Protocol, horizons: bool) -> list[registry.Task]:
    """The tasks for which the recordings hold some truth."""
    tasks: list[registry.Task] = []
    if any(selection.has_gaze(each, rules) for each in recordings):
        tasks.append("future" if horizons else "gaze")
    if not horizons and any(each.actions is not None for each in recordings):
        tasks += ["events", "actions"]
    if horizons and recordings and not tasks:
        raise InputError("anticipation cannot be scored, because no recording has gaze")
    return tasks


def _score_frames(
    recordings: Sequence[Recording],
    lineup: Lineup,
    others: Mapping[Recording, external.Tables],
    rules: Protocol,
    found: Collection,
    seed: int,
    thumbnails: bool,
    progress: bool,
) -> dict[str, Any]:
    """The fields of `Scores` for present gaze and for events. A recording that fails is named."""
    with_gaze = [each for each in recordings if selection.has_gaze(each, rules)]
    beside = controls.for_each(with_gaze)
    if len({each.session_name for each in with_gaze or recordings}) == 1:
        found.notes.append("fixed-point and the intervals need more than one recording")
    tallies: list[Tally] = []
    moments: list[Moment] = []
    segmented: list[Segmented] = []
    with progress_bar("scoring", sum(map(len, recordings)), " frames", progress) as advance:
        for recording in recordings:
            tally, files = Tally(recording, rules), others.get(recording, external.Tables())
            gaze_models = {**lineup["gaze"], **beside[recording]} if recording in beside else {}
            try:
                xy = external.read_gaze(files.gaze, recording, found.notes) if files.gaze else None
                cut = external.read_events(files.events, recording) if files.events else None
                events, damage = score_recording(
                    tally, gaze_models, lineup["events"], xy, cut, seed, thumbnails, advance
                )
            except Exception as error:
                if not is_expected(error):
                    raise
                found.failures.append(describe(error))
                continue
            found.failures.extend([damage] if damage and not recording.damage else [])
            segmented += [events] if events else []
            tallies += [tally] if tally.frames else []
            moments, tally.worst = worst_apart(moments + tally.worst), []
    if not (tallies or segmented):
        raise InputError(_nothing_scored(found))
    tables = (*summary.gaze_tables(tallies, rules.name), *event_tables(segmented))
    names = ("gaze", "gaze_by_recording", "events", "events_by_recording")
    return {**dict(zip(names, tables, strict=True)), "tallies": tallies, "moments": moments}


def _nothing_scored(found: Collection) -> str:
    if len(found.failures) == 1:
        return found.failures[0]
    return "; ".join(["nothing could be scored", *(found.failures or found.notes)])

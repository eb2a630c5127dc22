"""One evaluation from start to end, with each video decoded once."""

from pathlib import Path

import numpy as np

from gazejax.errors import InputError, describe
from gazejax.evaluation import controls, external, summary
from gazejax.evaluation.event_tables import Segmented, event_tables
from gazejax.evaluation.lineup import Models, line_up
from gazejax.evaluation.one_pass import score_recording
from gazejax.evaluation.protocols import Protocol, protocol_named
from gazejax.evaluation.scores import Scores, output_files
from gazejax.evaluation.tally import Moment, Tally, worst_apart
from gazejax.files import Output, PathLike, check_outputs
from gazejax.files.progress import progress_bar
from gazejax.models import registry
from gazejax.recordings import ReadOptions, Recording, open_recordings
from gazejax.recordings.discovery import Paths
from gazejax.recordings.fingerprints import origin_in


def evaluate(
    recordings: Paths,
    models: Models | None = None,
    *,
    protocol: str = "gazejax",
    out: PathLike | None = None,
    predictions: PathLike | None = None,
    split: str | None = None,
    fov_deg: float | None = None,
    fisheye: bool = False,
    offset_s: float = 0.0,
    fps: float | None = None,
    seed: int = 0,
    checkpoint: PathLike | None = None,
    params: PathLike | None = None,
    features: str | None = None,
    force: bool = False,
    progress: bool = False,
) -> Scores:
    """Scores models on recorded gaze and action labels, always beside the controls.

    Args:
        recordings: files or folders from any supported tracker or data set.
        models: names, or models by the names to show. By default `surprise`.
        protocol: gazejax, dfg, huang or glc.
        out: a folder for the tables, scores.json and report.html.
        predictions: another tool's gaze CSV, or a folder with one per recording.
        split: one of a data set's published splits, such as "test".
        fov_deg: for recordings that do not give their field of view.
        offset_s: added to the time of every recorded gaze sample.
        fps: for plain recordings whose video is a folder of pictures.
        seed, checkpoint, params, features, progress: as for `predict`.
    """
    rules = protocol_named(protocol)
    found, failures, notes = open_recordings(
        recordings, ReadOptions(fov_deg, offset_s, split, fps, fisheye), progress
    )
    if models is None:
        has_video = any(recording.video for recording in found)
        models = [registry.DEFAULT_MODEL] if has_video and not predictions else []
        if found and not has_video:
            notes.append(
                "there is no video here, so only models that ignore the picture are scored"
            )
    has_gaze = any(_has_gaze(recording, rules) for recording in found)
    has_actions = any(recording.actions is not None for recording in found)
    lineup = line_up(models, registry.Options(checkpoint, params, features), has_gaze, has_actions)
    usable = _usable(found, lineup.needs_video, rules, failures, notes)
    with_gaze = [recording for recording in usable if _has_gaze(recording, rules)]
    others = external.prediction_files(Path(predictions), with_gaze) if predictions else {}
    inputs = [*others.values(), *(path for recording in found for path in recording.files)]
    out = out and Output(Path(out), origin_in(usable, "evaluate", {}), force)
    check_outputs(output_files(out) if out else [], inputs)
    beside = controls.for_each(with_gaze)
    if len(controls.by_session(with_gaze or usable)) == 1:
        notes.append("fixed-point and the intervals need more than one recording")

    tallies: list[Tally] = []
    moments: list[Moment] = []
    segmented: list[Segmented] = []
    with progress_bar("scoring", sum(map(len, usable)), " frames", progress) as advance:
        for recording in usable:
            tally = Tally(recording, rules)
            gaze_models = {**lineup.gaze, **beside[recording]} if recording in beside else {}
            try:
                other_xy = _other_tool(others.get(recording.name), recording, notes)
                events, damage = score_recording(
                    tally, gaze_models, lineup.events, other_xy, seed, bool(out), advance
                )
            except (InputError, OSError) as error:
                failures.append(describe(error))
                continue
            failures += [damage] if damage and not recording.damage else []
            segmented += [events] if events else []
            tallies += [tally] if tally.frames else []
            moments, tally.worst = worst_apart(moments + tally.worst), []
    if not (tallies or segmented):
        raise InputError(_nothing_scored(failures, notes))

    tables = (*summary.gaze_tables(tallies, rules.name), *event_tables(segmented))
    scores = Scores(rules, *tables, notes, failures, seed, tallies, moments, inputs)
    if out:
        scores.save(out)
    return scores


def _has_gaze(recording: Recording, rules: Protocol) -> bool:
    return bool(np.isfinite(rules.truth(recording)).any())


def _usable(
    found: list[Recording],
    needs_video: bool,
    rules: Protocol,
    failures: list[str],
    notes: list[str],
) -> list[Recording]:
    """The recordings on which every model can be scored, so that all rows share their frames."""
    usable, unseen = [], []
    for recording in found:
        if not _has_gaze(recording, rules) and recording.actions is None:
            failures.append(f"{recording.name}: no frame has gaze that can be scored")
        elif needs_video and not recording.video:
            unseen.append(recording.name)
        else:
            usable.append(recording)
    if unseen:
        more = f" and {len(unseen) - 5} more" if len(unseen) > 5 else ""
        notes.append(
            f"{len(unseen)} of {len(found)} recordings have no video, so only `--model center` "
            f"can score them: {', '.join(unseen[:5])}{more}"
        )
    unflagged = sum(r.fixation is None and r.valid.any() for r in usable)
    if rules.frames == "fixating" and unflagged:
        notes.append(f"{unflagged} recording(s) mark no fixations, so all their gaze is scored")
    return usable


def _other_tool(path: Path | None, recording: Recording, notes: list[str]) -> np.ndarray | None:
    if not path:
        return None
    xy = external.read_predictions(path, recording)
    # Leaving those frames out would reward a tool for not answering.
    if gaps := (np.isnan(xy[:, 0]) & recording.valid).sum():
        notes.append(f"{path}: the centre stands in on {gaps} frames that it has no point for")
    return np.nan_to_num(xy, nan=0.5)


def _nothing_scored(failures: list[str], notes: list[str]) -> str:
    if len(failures) == 1:
        return failures[0]
    return "; ".join(["nothing could be scored", *(failures or notes)])

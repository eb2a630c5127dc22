"""Write recorded gaze as a gaze CSV, a row per video frame."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gazejax.cli.destinations import (
    STANDARD_STREAM,
    Input,
    Outputs,
    marked_as_damaged,
    plan_outputs,
    unfinished,
)
from gazejax.cli.flags import (
    add_batch_flags,
    add_force_flag,
    add_reading_flags,
    reading_options,
    with_absolute_paths,
    workers_of,
)
from gazejax.cli.messages import report_failures, say

if TYPE_CHECKING:
    from gazejax.batch import PerProcess
    from gazejax.recordings import Entry, ReadOptions


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add = parser.add_argument
    add(
        "recording", type=Path, metavar="RECORDING", help="a tracker's or data set's file or folder"
    )
    add("--out", required=True, metavar="FILE.csv", help="a folder, if there are several")
    add_force_flag(parser)
    add_batch_flags(parser)
    add_reading_flags(parser)


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.batch import PerProcess, Task, run_tasks
    from gazejax.recordings.discovery import find_recordings

    flags = with_absolute_paths(flags) if flags.scheduler else flags
    options = reading_options(flags)
    # An entry holds the listing of the whole folder, so each process makes its own.
    found = PerProcess(partial(find_recordings, [flags.recording], options))
    entries, failures, notes = found()
    inputs = {name: _as_input(name, entry) for name, entry in entries.items()}
    plans = unfinished(plan_outputs(flags, {"out": ".csv"}, inputs, False), inputs, failures)
    tasks = [Task(name, partial(_convert, name, found, options, plans[name])) for name in plans]
    without_gaze = []
    for name, outcome in zip(plans, run_tasks(tasks, workers_of(flags), True), strict=True):
        summary, damage = outcome.result or (None, None)
        failures += filter(None, [outcome.failure, damage])
        if summary:
            (say if flags.out == STANDARD_STREAM else print)(summary)
        elif not outcome.failure:
            without_gaze.append(f"{name}: no frame has gaze")
    (failures if len(without_gaze) == len(entries) else notes).extend(without_gaze)
    for note in notes:
        say(note)
    return report_failures(failures)


def _as_input(name: str, entry: "Entry") -> Input:
    from gazejax.batch import files_of
    from gazejax.video import is_video

    files = [file for place in entry.files if place for file in files_of(place)]
    return Input(name, list(filter(is_video, files)) or files, [*files, entry.place])


def _convert(
    name: str, found: "PerProcess", options: "ReadOptions", outputs: Outputs
) -> tuple[str | None, str | None]:
    """A line about what was written, if the recording has gaze, and one about any damage."""
    from gazejax.recordings.discovery import damage_of, load_recording

    recording = load_recording(name, found()[0][name], options)
    if not recording.has("gaze"):
        return None, damage_of(recording)
    recording.to_csv((marked_as_damaged(outputs) if recording.damage else outputs)["out"])
    camera, source = recording.camera, recording.gaze_source and f", from {recording.gaze_source}"
    summary = (
        f"{name} -> {outputs['out']} ({recording.format}; {len(recording)} frames of "
        f"{camera.width_px}×{camera.height_px}, {recording.valid.mean():.0%} with gaze{source}; "
        f"field of view {camera.fov_deg:.1f}°, {recording.fov_source})"
    )
    return summary, damage_of(recording)

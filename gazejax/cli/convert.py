"""Write recorded gaze as a gaze CSV, a row per video frame."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.destinations import plan_outputs, without_refused
from gazejax.cli.flags import add_force_flag, add_reading_flags, reading_options
from gazejax.cli.messages import report_failures, say
from gazejax.errors import InputError


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add = parser.add_argument
    add(
        "recording", type=Path, metavar="RECORDING", help="a tracker's or data set's file or folder"
    )
    add("--out", required=True, metavar="FILE.csv", help="a folder, if there are several")
    add_force_flag(parser)
    add_reading_flags(parser)


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.recordings import open_recordings
    from gazejax.recordings.fingerprints import footage_files

    found, failures, notes = open_recordings(flags.recording, reading_options(flags), progress=True)
    recordings = {recording.name: recording for recording in found if recording.has("gaze")}
    if not recordings and not failures:
        raise InputError(f"{flags.recording}: no frame has gaze")
    notes += [f"{each.name}: no frame has gaze" for each in found if not each.has("gaze")]
    several = sum(not each.damage for each in found) + len(failures) > 1
    inputs = {name: (name, footage_files(recording)) for name, recording in recordings.items()}
    plans = plan_outputs(flags, {"out": ".csv"}, inputs, several)
    plans = without_refused(plans, [path for each in found for path in each.files], failures)
    for name, outputs in plans.items():
        recording, camera = recordings[name], recordings[name].camera
        recording.to_csv(outputs["out"])
        source = f", from {recording.gaze_source}" if recording.gaze_source else ""
        print(
            f"{name} -> {outputs['out']} ({recording.format}; {len(recording)} frames of "
            f"{camera.width_px}×{camera.height_px}, {recording.valid.mean():.0%} with gaze"
            f"{source}; field of view {camera.fov_deg:.1f}°, {recording.fov_source})"
        )
    for note in notes:
        say(note)
    return report_failures(failures)

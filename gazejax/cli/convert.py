"""Write recorded gaze as a gaze CSV, a row per video frame."""

import functools
from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.flags import add_reading_flags, reading_options
from gazejax.cli.messages import say
from gazejax.errors import InputError
from gazejax.files import check_outputs
from gazejax.files.outputs import CONVERTED, output_path, spare


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "recording", type=Path, metavar="RECORDING", help="a tracker's or data set's file or folder"
    )
    add("--out", required=True, metavar="FILE.csv", help="a folder, if there are several")
    add_reading_flags(parser)


def run(flags: Namespace) -> int:
    from gazejax.recordings import open_recordings

    found, failures, notes = open_recordings(flags.recording, reading_options(flags), progress=True)
    recordings = [recording for recording in found if recording.has("gaze")]
    if not recordings and not failures:
        raise InputError(f"{flags.recording}: no frame has gaze")
    notes += [f"{each.name}: no frame has gaze" for each in found if not each.has("gaze")]
    several = sum(not each.damage for each in found) + len(failures) > 1
    outputs = [output_path("out", flags.out, each.name, CONVERTED, several) for each in recordings]
    check_outputs(outputs, [path for recording in found for path in recording.files])
    videos_in = functools.cache(_videos_in)
    for recording, output in zip(recordings, outputs, strict=True):
        spare(output, CONVERTED, flags.out)
        namesakes = videos_in(output.parent).get(output.stem, []) if output.exists() else []
        if video := _other_video(namesakes, recording.files):
            raise InputError(f"{output}: is the gaze of {video}; delete it or choose another name")
    for recording, output in zip(recordings, outputs, strict=True):
        recording.to_csv(output)
        camera = recording.camera
        print(
            f"{recording.name} -> {output} ({recording.format}; {len(recording)} frames of "
            f"{camera.width_px}×{camera.height_px}, {recording.valid.mean():.0%} with gaze; "
            f"field of view {camera.fov_deg:.1f}°, {recording.fov_source})"
        )
    for line in (*notes, *failures):
        say(line)
    return int(bool(failures))


def _videos_in(folder: Path) -> dict[str, list[Path]]:
    """Videos and folders, by the name of the CSV with which each would be a plain recording."""
    from gazejax.video import is_video

    found: dict[str, list[Path]] = {}
    for path in folder.iterdir():
        if is_video(path) or path.is_dir():
            found.setdefault(path.name if path.is_dir() else path.stem, []).append(path)
    return found


def _other_video(videos: list[Path], own_files: tuple[Path, ...]) -> Path | None:
    if not videos:
        return None
    own = {place for path in own_files for place in (path.resolve(), *path.resolve().parents)}
    return next((video for video in videos if video.resolve() not in own), None)

"""Flags that several commands share."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gazejax.models.registry import Options

if TYPE_CHECKING:
    from gazejax.batch import Workers
    from gazejax.recordings import ReadOptions


def seconds(text: str) -> float:
    """Reads a time such as 90, 1:30 or 0:01:30 as a number of seconds."""
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


def add_force_flag(parser: ArgumentParser) -> None:
    """Declares the flag of every command that writes something."""
    parser.add_argument(
        "--force", action="store_true", help="replace outputs even if they hold someone's work"
    )


def add_batch_flags(parser: ArgumentParser) -> None:
    """Declares the flags of every command that can work on several inputs at once."""
    add = parser.add_argument
    add("--jobs", type=int, metavar="N", help="local processes (default: as many as pay)")
    add("--scheduler", metavar="ADDRESS", help="send the inputs to this Dask scheduler's workers")


def workers_of(flags: Namespace) -> "Workers":
    """Collects the flags of `add_batch_flags`."""
    from gazejax.batch import Workers

    return Workers(flags.jobs, flags.scheduler)


def with_absolute_paths(flags: Namespace) -> Namespace:
    """Gives the same flags for a cluster, whose workers have another working folder."""

    def absolute(name: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(absolute(name, item) for item in value)
        if isinstance(value, Path):
            return value.absolute()
        is_path = isinstance(value, str) and name == "features" and Path(value).exists()
        return str(Path(value).absolute()) if is_path else value

    return Namespace(**{name: absolute(name, value) for name, value in vars(flags).items()})


def add_video_flags(parser: ArgumentParser) -> None:
    """Declares the flags of the commands that run on bare video."""
    add = parser.add_argument
    add(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="a video, a folder of videos or of numbered pictures, or - for a pipe",
    )
    add("--out", required=True, metavar="PATH", help="a CSV file, a folder, or - to print it")
    add_force_flag(parser)
    add_batch_flags(parser)
    add("--start", type=seconds, metavar="TIME", help="where to begin: seconds, or h:mm:ss")
    add("--end", type=seconds, metavar="TIME", help="where to stop")
    add(
        "--proxy",
        action="store_true",
        default=None,
        help="decode the small copy (.LRV, .LRF) that an action camera stores beside each video",
    )
    add_camera_flags(parser)


def add_camera_flags(parser: ArgumentParser) -> None:
    """Declares what a bare video may not say of the camera that filmed it."""
    add = parser.add_argument
    add("--fps", type=float, help="the frame rate of a folder of pictures (default 30)")
    add(
        "--fov-deg",
        type=float,
        metavar="DEG",
        help="horizontal field of view (default: fov_deg in NAME.json beside the video, or 80)",
    )
    add("--fisheye", action="store_true", help="the lens is a fisheye, as in action cameras")


def add_overlay_height_flag(parser: ArgumentParser) -> None:
    """Declares the flag of every command that can write an overlay."""
    parser.add_argument(
        "--overlay-height", type=int, metavar="PX", help="a smaller overlay, such as 720"
    )


def named_path(text: str) -> Path | tuple[str, Path]:
    """Reads `NAME=PATH` or `PATH`. A path that exists is never split, whatever is in it."""
    name, is_named, path = text.partition("=")
    return (name, Path(path)) if is_named and not Path(text).exists() else Path(text)


REPEATED_PATH: dict[str, Any] = {"type": named_path, "action": "append", "metavar": "[NAME=]PATH"}
"""How a flag is declared that adds a row to the tables each time that it is given."""


def add_model_flags(parser: ArgumentParser, several: bool = False) -> None:
    """Declares what can be handed to a gaze model, or to the several that a command compares."""
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N", help="for models that draw at random")
    weights = "a training workdir or exported weights"
    if several:
        add("--checkpoint", **REPEATED_PATH, help=f"{weights} (can be repeated)")
    else:
        add("--checkpoint", type=Path, metavar="DIR", help=weights)
    add("--params", type=Path, metavar="FILE", help="constants from `gazejax calibrate`")


def add_examples_flag(parser: ArgumentParser) -> None:
    """Declares the labelled videos after which events are named."""
    parser.add_argument(
        "--examples",
        type=Path,
        action="append",
        metavar="PATH",
        help="name events after these labelled videos, with surprise-deep (can be repeated)",
    )


def model_options(flags: Namespace) -> Options:
    """Collects whichever of the models' options a command has."""
    return Options(*(getattr(flags, option.name, None) for option in fields(Options)))


def add_reading_flags(parser: ArgumentParser) -> None:
    """Declares the flags of the commands that read recordings."""
    add = parser.add_argument
    add("--split", metavar="NAME", help="a data set's published split, such as test or train2")
    add("--fov-deg", type=float, metavar="DEG", help="for recordings that do not say (default 80)")
    add("--fisheye", action="store_true", help="such recordings are through a fisheye lens")
    add("--with-marker", action="store_true", help="use video with the gaze marker burned in")
    add("--offset-s", type=float, default=0.0, metavar="S", help="added to recorded gaze's times")
    add("--fps", type=float, help="the frame rate of a plain recording's folder of pictures")


def reading_options(flags: Namespace) -> "ReadOptions":
    """Collects what `add_reading_flags` declared."""
    from gazejax.recordings import ReadOptions

    return ReadOptions(*(getattr(flags, option) for option in ReadOptions._fields))

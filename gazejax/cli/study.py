"""Say what was looked at, for how long and during which event, in a folder of footage."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from gazejax.cli.flags import add_batch_flags, add_force_flag
from gazejax.files import printable


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add = parser.add_argument
    add(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="a folder of videos and trackers' recordings, with a subfolder per participant",
    )
    add("--out", required=True, type=Path, metavar="DIR", help="for the tables and the pages")
    add("--things", type=Path, metavar="FILE.csv", help="example boxes (default: DIR/things.csv)")
    add("--examples", type=Path, metavar="PATH", help="name events after these corrected videos'")
    add(
        "--participant-level",
        type=int,
        default=1,
        metavar="N",
        help="which level of subfolders names the participants (default 1)",
    )
    add_force_flag(parser)
    add_batch_flags(parser)
    add_footage_flags(parser)


def add_footage_flags(parser: ArgumentParser) -> None:
    """Declares the flags of the commands that take bare videos and trackers' recordings alike."""
    add = parser.add_argument_group("for videos without recorded gaze").add_argument
    add("--model", metavar="NAME", help="default: surprise or, with things, surprise-deep")
    add("--checkpoint", type=Path, metavar="DIR", help="a training workdir or exported weights")
    add("--params", type=Path, metavar="FILE", help="constants from `gazejax calibrate`")
    add = parser.add_argument_group("for recordings that do not say").add_argument
    add("--fov-deg", type=float, metavar="DEG", help="horizontal field of view (default 80)")
    add("--fisheye", action="store_true", help="the lens is a fisheye, as in action cameras")
    add("--fps", type=float, help="the frame rate of folders of pictures")
    add("--offset-s", type=float, default=0.0, metavar="S", help="added to recorded gaze's times")


def footage_options(flags: Namespace) -> dict[str, Any]:
    """Collects what `add_footage_flags` declared, as keyword arguments."""
    names = ("model", "checkpoint", "params", "fov_deg", "fisheye", "fps", "offset_s")
    return {name: getattr(flags, name) for name in names}


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.studies.run import study

    found = study(
        flags.inputs,
        flags.out,
        things=flags.things,
        examples=flags.examples,
        participant_level=flags.participant_level,
        jobs=flags.jobs,
        scheduler=flags.scheduler,
        force=flags.force,
        progress=True,
        **footage_options(flags),
    )
    recorded = (found.recordings["gaze"] == "recorded").sum()
    print(
        f"Recordings: {len(found.recordings)} ({recorded} with recorded gaze). "
        f"Events: {len(found.events)}. Things: {found.dwell['thing'].nunique()}.\n"
        f"Open {printable(str(flags.out / found.page.name))}; the tables are beside it."
    )
    return int(bool(found.failures))

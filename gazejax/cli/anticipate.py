"""Anticipate gaze up to 31 frames ahead."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from gazejax.cli.flags import add_video_flags

if TYPE_CHECKING:
    from gazejax.cli.batch import Job
    from gazejax.inference.anticipation import Anticipation


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add_video_flags(parser)
    add = parser.add_argument
    add("--model", metavar="NAME", help="default: what --checkpoint holds, or else surprise")
    add("--params", type=Path, metavar="FILE", help="constants from `gazejax calibrate`")
    add("--checkpoint", type=Path, metavar="DIR", help="a training workdir or exported weights")
    add("--every", type=int, default=1, metavar="N", help="take only every Nth frame")
    add("--picture", metavar="FILE.png", help="generated frames, mask and gaze for the first frame")


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.cli.batch import Steps, run_batch

    return run_batch(flags, Steps({"out": ".csv", "picture": ".png"}, _build, _compute, _write))


def _build(flags: Namespace) -> object:
    from gazejax.inference.anticipation import build_future_model, check_every, check_picture

    check_every(flags.every)
    model = build_future_model(flags.model, flags.checkpoint, flags.params)
    check_picture(model, flags.picture)
    return model


def _compute(job: "Job") -> "Anticipation":
    from gazejax.anticipation import anticipate

    return anticipate(
        job.video,
        model=job.model(),
        every=job.flags.every,
        fov_deg=job.flags.fov_deg,
        fisheye=job.flags.fisheye,
        picture=job.outputs.get("picture"),
    )


def _write(job: "Job", anticipation: "Anticipation") -> None:
    anticipation.to_csv(job.outputs["out"])

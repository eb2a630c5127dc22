"""Predict gaze in videos."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gazejax.cli.flags import (
    add_model_flags,
    add_overlay_height_flag,
    add_video_flags,
    model_options,
)
from gazejax.models import registry

if TYPE_CHECKING:
    from gazejax.cli.batch import Job
    from gazejax.inference.track import Track


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add_video_flags(parser)
    add = parser.add_argument
    add(
        "--model",
        default=registry.DEFAULT_MODEL,
        metavar="NAME",
        help="see `gazejax models`, or your own as package.module:name",
    )
    add("--overlay", metavar="FILE.mp4", help="also draw gaze on the video (a folder for several)")
    add_overlay_height_flag(parser)
    add("--maps", metavar="FILE.npz", help="also save each frame's map (a folder for several)")
    add_model_flags(parser)


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.cli.batch import Steps, run_batch

    suffixes = {"out": ".csv", "overlay": ".mp4", "maps": ".npz"}
    return run_batch(flags, Steps(suffixes, _build, _compute, _write, as_it_comes=_as_it_comes))


def _build(flags: Namespace) -> object:
    return registry.build(flags.model, model_options(flags))


def _compute(job: "Job") -> "Track":
    from gazejax.inference.prediction import predict
    from gazejax.inference.track import HEAT_MAP_SIZE

    return predict(
        job.video,
        job.model(),
        seed=job.flags.seed,
        fov_deg=job.flags.fov_deg,
        fisheye=job.flags.fisheye,
        map_size=HEAT_MAP_SIZE if "overlay" in job.outputs else None,
        save_maps=job.outputs.get("maps"),
    )


def _as_it_comes(job: "Job") -> Iterator["Track"]:
    from gazejax.inference.as_it_comes import gaze_rows
    from gazejax.inference.prediction import camera_of

    camera = camera_of(job.video, job.flags.fov_deg, job.flags.fisheye)
    return gaze_rows(job.video, job.model(), camera, job.flags.seed)


def _write(job: "Job", track: "Track") -> None:
    track.to_csv(job.outputs["out"])
    if "overlay" in job.outputs:
        from gazejax.viz.overlay import write_overlay

        write_overlay(job.video, track, job.outputs["overlay"], height_px=job.flags.overlay_height)

"""Cut videos into events."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gazejax.cli.event_outputs import add_event_outputs, event_outputs, write_events
from gazejax.cli.flags import (
    add_examples_flag,
    add_video_flags,
    model_options,
)
from gazejax.errors import InputError
from gazejax.models import registry

if TYPE_CHECKING:
    from gazejax.cli.batch import Job
    from gazejax.inference.events import Events


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add_video_flags(parser)
    add = parser.add_argument
    add("--model", metavar="NAME", help="see `gazejax models` (default: surprise)")
    add_examples_flag(parser)
    add(
        "--coarseness", type=float, metavar="X", help="2 gives about half as many events; default 1"
    )
    add("--count", type=int, metavar="N", help="exactly this many events")
    add("--streaming", action="store_true", help="look at most one second ahead")
    add(
        "--groups",
        type=int,
        metavar="N",
        help="how many labels to use (default: the events decide)",
    )
    add("--features", metavar="SOURCE", help="an encoder, a trained c3d, or .npy file(s)")
    add("--checkpoint", type=Path, metavar="DIR", help="a training workdir or exported weights")
    add("--gaze", metavar="FILE.csv", help="also write predicted gaze, from the same decoding")
    add_event_outputs(parser, "further outputs, each a folder for several inputs")


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.cli.batch import Steps, run_batch

    one_array = flags.features and Path(flags.features).suffix == ".npy"
    if one_array and len(flags.inputs) > 1:
        raise InputError("--features: for several inputs, give a folder of NAME.npy files")
    suffixes = {"out": ".csv", "gaze": ".gaze.csv", **event_outputs(flags)}
    if not flags.model:
        flags.model = registry.NAMING_MODEL if flags.examples else registry.DEFAULT_MODEL
    shares_labels = flags.model == registry.NAMING_MODEL and not flags.examples
    together = _share_labels if shares_labels else None
    is_live = flags.streaming and flags.model == registry.DEFAULT_MODEL and not flags.groups
    as_it_comes = _as_it_comes if is_live else None
    return run_batch(flags, Steps(suffixes, _build, _compute, _write, together, as_it_comes))


def _build(flags: Namespace) -> object:
    from gazejax.inference.segmentation import check_groups, event_model

    check_groups(flags.groups, flags.examples)
    return event_model(flags.model, model_options(flags), flags.examples, flags.fps, progress=True)


def _compute(job: "Job") -> "Events":
    from gazejax.inference.segmentation import segment
    from gazejax.inference.track import HEAT_MAP_SIZE

    # Where the encoder runs anyway, the better gaze model comes at no further cost.
    is_deep = job.flags.model == registry.NAMING_MODEL
    gaze = registry.NAMING_MODEL if is_deep else registry.DEFAULT_MODEL
    return segment(
        job.video,
        job.model(),
        groups=job.flags.groups,
        gaze=gaze if job.outputs.keys() & {"gaze", "overlay"} else None,
        map_size=HEAT_MAP_SIZE if "overlay" in job.outputs else None,
        fov_deg=job.flags.fov_deg,
        fisheye=job.flags.fisheye,
    )


def _as_it_comes(job: "Job") -> Iterator["Events"]:
    from gazejax.inference.as_it_comes import event_rows
    from gazejax.inference.prediction import camera_of

    camera = camera_of(job.video, job.flags.fov_deg, job.flags.fisheye)
    return event_rows(job.video, job.model(), camera)


def _share_labels(flags: Namespace, videos: list["Events"]) -> list["Events"]:
    from gazejax.inference.events import share_labels

    return share_labels(videos, flags.groups)


def _write(job: "Job", events: "Events") -> None:
    events.to_csv(job.outputs["out"])
    if events.gaze and "gaze" in job.outputs:
        events.gaze.to_csv(job.outputs["gaze"])
    write_events(job.video, events, job.outputs, job.flags.overlay_height)

"""Predict gaze in videos."""

from argparse import ArgumentParser, Namespace

from gazejax.cli.destinations import Outputs
from gazejax.cli.flags import add_model_flags, add_video_flags, model_options
from gazejax.models import registry


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add_video_flags(parser)
    add = parser.add_argument
    add("--model", default=registry.DEFAULT_MODEL, metavar="NAME", help="see `gazejax models`")
    add("--overlay", metavar="FILE.mp4", help="also draw gaze on the video (a folder for several)")
    add_model_flags(parser)


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.cli.batch import run_batch
    from gazejax.inference.prediction import predict
    from gazejax.inference.track import HEAT_MAP_SIZE
    from gazejax.video import Video

    model = registry.build(flags.model, model_options(flags))

    def work(video: Video, outputs: Outputs) -> str | None:
        map_size = HEAT_MAP_SIZE if flags.overlay else None
        track = predict(
            video,
            model,
            seed=flags.seed,
            fov_deg=flags.fov_deg,
            fisheye=flags.fisheye,
            map_size=map_size,
            progress=True,
        )
        track.to_csv(outputs["out"])
        if flags.overlay:
            from gazejax.viz.overlay import write_overlay

            write_overlay(video, track, outputs["overlay"], progress=True)
        return track.damage

    return run_batch(flags, {"out": ".csv", "overlay": ".mp4"}, work)

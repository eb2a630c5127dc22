"""Anticipate gaze up to 31 frames ahead, with a trained DFG."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.destinations import Outputs
from gazejax.cli.flags import add_video_flags, model_options
from gazejax.models import registry


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add_video_flags(parser)
    add = parser.add_argument
    add("--checkpoint", type=Path, metavar="DIR", help="a training workdir or exported weights")
    add("--every", type=int, default=1, metavar="N", help="take only every Nth frame")
    add("--picture", metavar="FILE.png", help="generated frames, mask and gaze for the first frame")


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.anticipation import anticipate
    from gazejax.cli.batch import run_batch
    from gazejax.inference.anticipation import future_model_in
    from gazejax.video import Video

    model = registry.build(future_model_in(flags.checkpoint), model_options(flags), "future")

    def work(video: Video, outputs: Outputs) -> str | None:
        result = anticipate(
            video,
            model=model,
            every=flags.every,
            fov_deg=flags.fov_deg,
            fisheye=flags.fisheye,
            picture=outputs.get("picture"),
            progress=True,
        )
        result.to_csv(outputs["out"])
        return result.damage

    return run_batch(flags, {"out": ".csv", "picture": ".png"}, work)

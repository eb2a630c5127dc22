"""Anticipate gaze up to 31 frames ahead, with a trained DFG."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from gazejax.cli.destinations import Outputs
from gazejax.cli.flags import add_video_flags


def add_flags(parser: ArgumentParser) -> None:
    """Declares the command's flags."""
    add_video_flags(parser)
    add = parser.add_argument
    add("--checkpoint", type=Path, metavar="DIR", help="a training workdir or exported weights")
    add("--every", type=int, default=1, metavar="N", help="take only every Nth frame")
    add("--picture", metavar="FILE.png", help="generated frames, mask and gaze for the first frame")


def run(flags: Namespace) -> int:
    """Runs the command, and returns its exit status."""
    from gazejax.cli.batch import run_batch
    from gazejax.inference.anticipation import anticipate
    from gazejax.models.future import MODELS
    from gazejax.training import storage
    from gazejax.video import Video

    trained = storage.load(flags.checkpoint, MODELS)

    def work(video: Video, outputs: Outputs) -> str | None:
        result = anticipate(
            video, trained, every=flags.every, picture=outputs.get("picture"), progress=True
        )
        result.to_csv(outputs["out"])
        return result.damage

    return run_batch(flags, {"out": ".csv", "picture": ".png"}, work)

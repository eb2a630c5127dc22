"""`-` as a command's input or output: video from standard input, rows to standard output."""

import sys
from argparse import Namespace
from pathlib import Path

from gazejax.cli.destinations import STANDARD_STREAM
from gazejax.errors import InputError
from gazejax.video import Video, open_video
from gazejax.video.pipe import PipedVideo


def is_piped(flags: Namespace) -> bool:
    """Whether the video comes from standard input."""
    return Path(STANDARD_STREAM) in flags.inputs


def open_pipe(flags: Namespace) -> Video:
    """Opens standard input as the flags say."""
    if sys.stdin.isatty():
        raise InputError("-: nothing is piped in; try `ffmpeg -i CAMERA -f nut - | gazejax ...`")
    # Unbuffered, or a frame would wait for enough of the next ones to fill a buffer.
    video = PipedVideo.open(open(sys.stdin.fileno(), "rb", 0, closefd=False), flags.fps)  # noqa: SIM115
    return open_video(video, start_s=flags.start, end_s=flags.end)

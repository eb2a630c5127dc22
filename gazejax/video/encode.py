"""MP4 files that any browser plays."""

from collections.abc import Iterable
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from gazejax.files import PathLike, writing
from gazejax.video.container import MADE_BY
from gazejax.video.sequence import as_frame

_TICK_S = Fraction(1, 90_000)


def write_video(path: PathLike, frames: Iterable[tuple[float, np.ndarray]], fps: float) -> None:
    """Writes (time in seconds, RGB picture) pairs as H.264, each frame at its own time."""
    converter = VideoReformatter()
    with (
        writing(path) as scratch,
        av.open(str(scratch), "w", "mp4", {"movflags": "faststart"}) as container,
    ):
        container.metadata["comment"] = MADE_BY
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"preset": "superfast", "crf": "23"})
        encoder = stream.codec_context
        encoder.time_base = _TICK_S
        encoder.colorspace = 6  # BT.601, which players would not assume for HD.
        encoder.thread_type = "FRAME"
        tick = -1
        for time_s, pixels in frames:
            height, width = pixels.shape[:2]
            if height % 2 or width % 2:  # 4:2:0 needs even sides.
                pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
            if tick < 0:
                encoder.height, encoder.width = pixels.shape[:2]
            frame = converter.reformat(
                as_frame(pixels),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU601,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            frame.pts = tick = max(tick + 1, round(time_s / _TICK_S))
            frame.time_base = _TICK_S
            container.mux(stream.encode(frame))
        container.mux(stream.encode())

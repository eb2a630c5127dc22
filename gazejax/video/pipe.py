"""Video that arrives through a pipe, and so can be read only once and only in order."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO, Self

import av

from gazejax.errors import DamagedVideo, InputError
from gazejax.video.base import Listing, Orientation, Picture, Video
from gazejax.video.clock import FrameClock
from gazejax.video.reading import Decoded, Reading
from gazejax.video.streams import nominal_fps

NAME = "standard input"

_ADVICE = "most MP4 files cannot be piped, so send Matroska, NUT or MPEG-TS"
_OPTIONS = {
    "protocol_whitelist": "none",  # A playlist must not reach for other files.
    "analyzeduration": "500000",  # Microseconds. The default would hold back five seconds.
}


@dataclass(frozen=True, kw_only=True, eq=False)
class PipedVideo(Video):
    """Frames as they come, timed by the same clock as a file's."""

    reading: Reading
    first: list[Decoded]
    """The first frame, until it has been read."""
    rest: Iterator[Decoded]

    @classmethod
    def open(cls, pipe: IO[bytes], fps: float | None = None) -> Self:
        """Waits for the first frame. `fps` serves only a stream without timestamps."""
        try:
            container = av.open(pipe, "r", container_options=_OPTIONS)
        except av.FFmpegError as error:
            raise InputError(f"{NAME}: holds no video; {_ADVICE}") from error
        if not (stream := container.streams.best("video")):
            raise InputError(f"{NAME}: holds no video")
        assert isinstance(stream, av.VideoStream)
        reading = Reading(container, stream, nominal_fps(stream))
        reading.use_threads(for_display=False)
        stream.codec_context.thread_type = "SLICE"  # A thread per frame would hold frames back.
        rest = reading.frames(reading.packets())
        if not (first := next(rest, None)):
            raise InputError(f"{NAME}: no frame of it decodes; {_ADVICE}")
        orientation = Orientation.of(first.frame)
        size = (round(first.frame.width * (stream.sample_aspect_ratio or 1)), first.frame.height)
        width, height = size[::-1] if orientation.swap else size
        return cls(
            name=NAME,
            width_px=width,
            height_px=height,
            orientation=orientation,
            fps=fps if fps and math.isnan(first.stamp) else nominal_fps(stream),
            duration_s=None,
            reading=reading,
            first=[first],
            rest=rest,
        )

    def listing(self) -> Listing:
        """Refuses, because the frames to come are not known."""
        raise InputError(f"{NAME}: can be read only once, and this needs it twice; use a file")

    def _pictures(self, for_display: bool) -> Iterator[Picture]:
        if not self.first:
            self.listing()
        first, number = self.first.pop(), 0
        clock = FrameClock(first.stamp, self.reading.tick_s, self.fps)
        for number, decoded in enumerate(chain([first], self.rest)):
            yield Picture(number, clock.show(decoded.stamp), decoded.frame)
        if losses := self.reading.losses:
            place = min(*losses, number + 1)
            raise DamagedVideo(f"{NAME}: is damaged or cut short near frame {place}")

"""Video files, through FFmpeg."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import av
import numpy as np

from gazejax.errors import DamagedVideo, InputError
from gazejax.video.base import TIME_TOLERANCE_S, Listing, Orientation, Picture, Video
from gazejax.video.clock import FrameClock
from gazejax.video.reading import Reading
from gazejax.video.streams import nominal_fps, open_container, played_stream
from gazejax.video.survey import FirstFrame, Survey, survey

MADE_BY = "gazejax"
"""The comment in every video that gazejax writes."""


@dataclass(frozen=True, kw_only=True, eq=False)
class VideoFile(Video):
    """A file that FFmpeg decodes, with its frames timed as `gazejax.video.clock` describes."""

    stream_index: int
    tick_s: float
    """The unit of the stream's timestamps."""
    first: FirstFrame

    @classmethod
    def open(cls, path: Path, fps: float | None = None) -> Self:
        """Reads a file's header and first frame. `fps` serves only a stream without timestamps."""
        with open_container(path) as container:
            stream = played_stream(container, path)
            decoder = stream.codec_context
            decoder.thread_count = 1
            reading = Reading(container, stream, nominal_fps(stream))
            decoded = next(reading.frames(reading.packets()), None)
            if decoded is None:
                raise InputError(f"{path}: no frame of it decodes")
            frame, place, stamp = decoded
            if math.isnan(stamp):  # The last frames of an AVI have none, and it may have no others.
                stamp = reading.stamps[place]
            orientation = Orientation.of(frame)
            size = (round(frame.width * (stream.sample_aspect_ratio or 1)), frame.height)
            width, height = size[::-1] if orientation.swap else size
            return cls(
                name=str(path),
                files=(path,),
                width_px=width,
                height_px=height,
                orientation=orientation,
                fps=fps if fps and math.isnan(stamp) else nominal_fps(stream),
                duration_s=container.duration / av.time_base if container.duration else None,
                origin_s=0.0 if math.isnan(stamp) else stamp * reading.tick_s,
                stream_index=stream.index,
                tick_s=reading.tick_s,
                first=FirstFrame(
                    place, stamp, decoder.reorder_depth, frame.interlaced_frame, decoder.name
                ),
            )

    def listing(self) -> Listing:
        """Lists the frames' times from the packets, decoding only round trims, joins and damage."""
        clock = FrameClock(self.first.stamp, self.tick_s, self.fps)
        times_s = np.fromiter(map(clock.show, self._survey.stamps.tolist()), float)
        damage = f"{self.name}: is damaged or cut short" if self._survey.damaged else None
        return Listing(times_s, damage)

    @cached_property
    def _survey(self) -> Survey:
        return survey(self._reading, self.first)

    @contextmanager
    def _reading(self) -> Iterator[Reading]:
        with open_container(self.files[0]) as container:
            stream = container.streams[self.stream_index]
            assert isinstance(stream, av.VideoStream)
            yield Reading(container, stream, self.fps)

    def _pictures(self, for_display: bool) -> Iterator[Picture]:
        if self.start_s:
            times_s, (places, _, entries, _) = self.times_s(), self._survey
            wanted = int(np.searchsorted(times_s[:-1], self.start_s - TIME_TOLERANCE_S))
            # Not every key frame gives a picture at once: some only begin a gradual refresh.
            for entry in entries[(entries > 0) & (entries <= places[wanted:].min())][:-4:-1]:
                pictures = self._decode(for_display, int(entry), times_s)
                if (picture := next(pictures, None)) and picture.number <= wanted:
                    yield picture
                    yield from pictures
                    return
        yield from self._decode(for_display)

    def _decode(
        self, for_display: bool, entry: int = 0, times_s: np.ndarray | None = None
    ) -> Iterator[Picture]:
        """Decodes from the packet at `entry`. Past the first, it needs the listed `times_s`."""
        with self._reading() as reading:
            reading.use_threads(for_display)
            clock = FrameClock(self.first.stamp, self.tick_s, self.fps)
            packets = (placed for placed in reading.packets() if placed[0] >= entry)
            number, time_s, broke_at = -1, 0.0, None
            for frame, place, stamp in reading.frames(packets):
                if number < 0 and times_s is not None:
                    listed = np.flatnonzero(self._survey.places == place)
                    if not len(listed):
                        continue
                    number = int(listed[0]) - 1
                    before_s = float(times_s[number]) if number >= 0 else None
                    clock = FrameClock(self.first.stamp, self.tick_s, self.fps, before_s)
                number, time_s = number + 1, clock.show(stamp)
                if not broke_at and any(entry <= loss <= place for loss in reading.losses):
                    broke_at = f"frame {number} ({time_s:.2f} s)"
                if time_s >= self.end_s - TIME_TOLERANCE_S:
                    break
                yield Picture(number, time_s, frame)
            else:
                if not broke_at and any(entry <= loss for loss in reading.losses):
                    broke_at = f"frame {number + 1} ({time_s:.2f} s)"
            if broke_at:
                raise DamagedVideo(f"{self.name}: is damaged or cut short near {broke_at}")


def is_own_video(path: Path) -> bool:
    """Whether gazejax wrote a file, which is then an overlay."""
    try:
        with open_container(path) as container:
            return container.metadata.get("comment") == MADE_BY
    except InputError:
        return False


def read_image(path: Path) -> av.VideoFrame:
    """The first frame of a picture or video file."""
    return next(VideoFile.open(path).pictures(for_display=True)).frame

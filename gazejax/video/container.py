"""Video files, through FFmpeg."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import av
import numpy as np

from gazejax.errors import DamagedVideo, InputError
from gazejax.video.base import TIME_TOLERANCE_S, Listing, Orientation, Picture, Video
from gazejax.video.clock import FrameClock
from gazejax.video.reading import Reading
from gazejax.video.retiming import retimed
from gazejax.video.streams import is_mp4, nominal_fps, open_container, played_stream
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
    lost_lead_s: float
    """How long after the start of its stream the first frame that decodes comes."""
    probed: bool
    """Whether FFmpeg must probe the file. An MP4's header says all that decoding needs."""
    proxy: "VideoFile | None" = None
    """A small copy whose frames stand in for this file's, except for display."""
    surveyed: list[Survey] = field(default_factory=list, repr=False)
    """The survey once it has been made, which all ranges of the file share."""

    @classmethod
    def open(cls, path: Path, fps: float | None = None) -> Self:
        """Reads a file's header and first frame. `fps` serves only a stream without timestamps."""
        probed = not is_mp4(path)
        with open_container(path, probed) as container:
            stream = played_stream(container, path)
            reading = Reading(container, stream, nominal_fps(stream))
            if (decoded := reading.first_frame()) is None:
                raise InputError(f"{path}: no frame of it decodes")
            frame, place, stamp = decoded
            if math.isnan(stamp):  # The last frames of an AVI have none, and it may have no others.
                stamp = reading.stamps[place]
            orientation = Orientation.of(frame)
            aspect = stream.sample_aspect_ratio or reading.decoder.sample_aspect_ratio or 1
            size = (round(frame.width * aspect), frame.height)
            origin_s = 0.0 if math.isnan(stamp) else stamp * reading.tick_s
            width, height = size[::-1] if orientation.swap else size
            return cls(
                name=str(path),
                files=(path,),
                width_px=width,
                height_px=height,
                orientation=orientation,
                fps=fps if fps and math.isnan(stamp) else nominal_fps(stream),
                duration_s=container.duration / av.time_base if container.duration else None,
                origin_s=origin_s,
                stream_index=stream.index,
                tick_s=reading.tick_s,
                first=FirstFrame(
                    place, stamp, reading.decoder.reorder_depth, frame.interlaced_frame
                ),
                lost_lead_s=origin_s and origin_s - (stream.start_time or 0) * reading.tick_s,
                probed=probed,
            )

    def listing(self) -> Listing:
        """Lists the frames' times from the packets, decoding only round trims, joins and damage."""
        clock = FrameClock(self.first.stamp, self.tick_s, self.fps)
        times_s = np.fromiter(map(clock.show, self._survey.stamps.tolist()), float)
        damage = f"{self.name}: is damaged or cut short" if self._survey.damaged else None
        return Listing(times_s, damage)

    def stored_frames(self) -> np.ndarray:
        """Tells for each frame, in the order in which they are stored, whether it is shown."""
        return np.isin(np.arange(len(self._survey.findings.stamps)), self._survey.places)

    def key_frames(self, times_s: Iterable[float]) -> Iterator[tuple[float, av.VideoFrame]]:
        """Yields the time and picture of the last key frame before each of these times."""
        with open_container(self.files[0], self.probed) as container:
            stream = container.streams[self.stream_index]
            assert isinstance(stream, av.VideoStream)
            decoder = stream.codec_context
            decoder.thread_count, decoder.options = 1, {"skip_loop_filter": "all"}
            for time_s in times_s:
                with suppress(av.FFmpegError):  # Reading the file through reports its damage.
                    container.seek(round((self.origin_s + time_s) / self.tick_s), stream=stream)
                    for frame in [
                        *decoder.decode(next(container.demux(stream))),
                        *decoder.decode(),
                    ]:
                        yield (frame.pts or 0) * self.tick_s - self.origin_s, frame

    @property
    def _survey(self) -> Survey:
        if not self.surveyed:
            self.surveyed.append(survey(self._reading, self.first))
        return self.surveyed[0]

    @contextmanager
    def _reading(self) -> Iterator[Reading]:
        with open_container(self.files[0], self.probed) as container:
            stream = container.streams[self.stream_index]
            assert isinstance(stream, av.VideoStream)
            yield Reading(container, stream, self.fps)

    def _pictures(self, for_display: bool) -> Iterator[Picture]:
        if self.proxy and not for_display:
            yield from self._by_proxy(self.proxy)
            return
        if self.start_s:
            times_s, places, entries = self.times_s(), self._survey.places, self._survey.entries
            wanted = int(np.searchsorted(times_s[:-1], self.start_s - TIME_TOLERANCE_S))
            # Not every key frame gives a picture at once: some only begin a gradual refresh.
            for entry in entries[(entries > 0) & (entries <= places[wanted:].min())][:-4:-1]:
                pictures = self._decode(for_display, int(entry), times_s)
                if (picture := next(pictures, None)) and picture.number <= wanted:
                    yield picture
                    yield from pictures
                    return
        yield from self._decode(for_display)

    def _by_proxy(self, proxy: "VideoFile") -> Iterator[Picture]:
        """Gives each of this file's frames the proxy's picture of its time."""
        (times_s, damage), own_times_s = self.listing(), proxy.times_s()
        first, end = np.searchsorted(
            times_s + TIME_TOLERANCE_S, [self.start_s, self.end_s]
        ).tolist()
        if wanted_s := times_s[first:end].tolist():
            pictures = replace(
                proxy, start_s=own_times_s[own_times_s <= wanted_s[0]][-1]
            ).pictures()
            frames = retimed(pictures, wanted_s, tolerance_s=0.25 / self.fps)
            yield from map(Picture, range(first, end), wanted_s, frames)
            if end == len(times_s):
                deque(pictures, maxlen=0)  # The proxy tells of its own damage after its last frame.
        if damage:
            raise DamagedVideo(damage)

    def _decode(
        self, for_display: bool, entry: int = 0, times_s: np.ndarray | None = None
    ) -> Iterator[Picture]:
        """Decodes from the packet at `entry`. Past the first, it needs the listed `times_s`."""
        with self._reading() as reading:
            reading.use_threads(for_display, self.halvings)
            clock = FrameClock(self.first.stamp, self.tick_s, self.fps)
            packets = (
                reading.packets_again(self._survey.findings, entry) if entry else reading.packets()
            )
            number, time_s, broke_at, losses = -1, 0.0, None, reading.losses
            for frame, place, stamp in reading.frames(packets):
                if number < 0 and times_s is not None:
                    listed = np.flatnonzero(self._survey.places == place)
                    if not len(listed):
                        continue
                    number = int(listed[0]) - 1
                    before_s = float(times_s[number]) if number >= 0 else None
                    clock = FrameClock(self.first.stamp, self.tick_s, self.fps, before_s)
                number, time_s = number + 1, clock.show(stamp)
                if losses and not broke_at and any(entry <= loss <= place for loss in losses):
                    broke_at = f"frame {number} ({time_s:.2f} s)"
                if time_s >= self.end_s - TIME_TOLERANCE_S:
                    break
                yield Picture(number, time_s, frame)
            else:
                if not broke_at and any(entry <= loss for loss in losses):
                    broke_at = f"frame {number + 1} ({time_s:.2f} s)"
            if broke_at:
                raise DamagedVideo(f"{self.name}: is damaged or cut short near {broke_at}")


def is_own_video(path: Path) -> bool:
    """Whether gazejax wrote a file, which is then an overlay."""
    try:
        if not is_mp4(path):
            return False
        with open_container(path, probe=False) as container:
            return container.metadata.get("comment") == MADE_BY
    except InputError:
        return False

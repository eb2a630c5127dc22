"""A few stretches of a long video, read without decoding what lies between them."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import av
import numpy as np

from gazejax.video.base import TIME_TOLERANCE_S, Listing, Picture, Video
from gazejax.video.container import VideoFile
from gazejax.video.reading import Reading
from gazejax.video.streams import kind_of, open_container

_INDEXED = ("mov", "matroska")
"""The containers that have an index, and one clock from start to end."""
_SHORTEST_JUMP_S = 2.0
"""A shorter gap is decoded, because a jump goes back to a key frame anyway."""
_MOST_REOPENINGS = 16
"""Without an index each jump reads the file from its start, so only the longest gaps are jumped."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Excerpts(Video):
    """Some of a video's frames, with the numbers and times that they have in the whole."""

    video: Video
    wanted_s: np.ndarray
    """The times of those frames, in order."""

    @classmethod
    def of(cls, video: Video, wanted_s: np.ndarray) -> Self:
        """Picks the frames of a video that are shown at these times, which must be in order."""
        shared = {field.name: getattr(video, field.name) for field in dataclasses.fields(Video)}
        shared["duration_s"] = len(wanted_s) / video.fps
        return cls(**shared, video=video, wanted_s=wanted_s)

    def listing(self) -> Listing:
        """Lists the frames of the whole video, by which the excerpts are numbered."""
        return self.video.listing()

    def _pictures(self, for_display: bool) -> Iterator[Picture]:
        jumps = self.wanted_s[0] > 0 or _gaps_s(self.wanted_s).any()
        if jumps and isinstance(self.video, VideoFile):
            pictures = _by_index(self.video, self.wanted_s, for_display)
        else:
            pictures = _by_reopening(self.video, self.wanted_s, for_display)
        for picture in pictures:
            at = np.searchsorted(self.wanted_s, picture.time_s + TIME_TOLERANCE_S) - 1
            if at >= 0 and picture.time_s - self.wanted_s[at] <= TIME_TOLERANCE_S:
                yield picture


def _gaps_s(wanted_s: np.ndarray) -> np.ndarray:
    """The time from each wanted frame to the next, or 0 where that is too short to jump."""
    return np.where(np.diff(wanted_s) > _SHORTEST_JUMP_S, np.diff(wanted_s), 0)


def _stretches(wanted_s: np.ndarray, most: int | None = None) -> list[np.ndarray]:
    gaps_s = _gaps_s(wanted_s)
    longest = np.argsort(-gaps_s)[: np.count_nonzero(gaps_s)][:most]
    return np.split(wanted_s, np.sort(longest) + 1)


def _by_reopening(video: Video, wanted_s: np.ndarray, for_display: bool) -> Iterator[Picture]:
    for stretch_s in _stretches(wanted_s, _MOST_REOPENINGS):
        start_s, end_s = stretch_s[0], stretch_s[-1] + 2 * TIME_TOLERANCE_S
        part = dataclasses.replace(video, start_s=start_s, end_s=end_s)
        yield from part.pictures(for_display=for_display)


def _by_index(video: VideoFile, wanted_s: np.ndarray, for_display: bool) -> Iterator[Picture]:
    """Seeks to each stretch. From the first that the index does not lead to, it reopens instead."""
    (times_s, damage), done_s = video.listing(), -np.inf
    with open_container(video.files[0]) as container:
        stream = container.streams[video.stream_index]
        assert isinstance(stream, av.VideoStream)
        can_seek = kind_of(container) in _INDEXED and not damage and np.diff(times_s).all()
        Reading(container, stream, video.fps).use_threads(for_display)
        for stretch_s in _stretches(wanted_s) if can_seek else ():
            number, last = np.searchsorted(times_s, stretch_s[[0, -1]] - TIME_TOLERANCE_S).tolist()
            for frame, time_s in _frames_from(video, container, stream, times_s[number]):
                if abs(time_s - times_s[number]) > TIME_TOLERANCE_S:
                    break
                yield Picture(number, time_s, frame)
                number, done_s = number + 1, time_s
                if number > last:
                    break
            if number <= last:
                break
    if len(left_s := wanted_s[wanted_s > done_s + TIME_TOLERANCE_S]):
        yield from _by_reopening(video, left_s, for_display)


def _frames_from(
    video: VideoFile, container: av.container.InputContainer, stream: av.VideoStream, start_s: float
) -> Iterator[tuple[av.VideoFrame, float]]:
    """Decodes from the key frame before a time, and yields the frames from that time on."""
    start = round(video.first.stamp + start_s / video.tick_s)
    container.seek(start, stream=stream)
    reading = Reading(container, stream, video.fps)

    def packets() -> Iterator[tuple[int, av.Packet]]:
        for place, packet in reading.packets():
            # Of the frames before the start, only those that others are predicted from matter.
            early = reading.stamps[place] < start
            stream.codec_context.skip_frame = "NONREF" if early else "DEFAULT"
            yield place, packet

    for frame, _, stamp in reading.frames(packets()):
        if stamp >= start:
            yield frame, (stamp - video.first.stamp) * video.tick_s

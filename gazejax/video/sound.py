"""Carrying a video's sound over into a new file."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
from av.container import OutputContainer

from gazejax.video.base import Video
from gazejax.video.container import VideoFile
from gazejax.video.parts import VideoInParts
from gazejax.video.streams import open_container

_RATE_HZ = 48_000
_RESTART_S = 0.5
"""Sound whose time goes back by more than this has met a join, and runs on."""


class _Source(NamedTuple):
    path: Path
    shift_s: float
    """What is added to the file's timestamps to give times in the new file."""


class SoundTrack:
    """Adds a video's sound, from its `start_s` on, to a file whose pictures are being written.

    AAC from a single file is copied as it is. Anything else is encoded as AAC, which browsers play.
    """

    def __init__(self, container: OutputContainer, video: Video) -> None:
        self._container = container
        sources = [each for each in _sources(video) if _has_sound(each.path)]
        self._packets: Iterator[av.Packet] = iter(())
        self._next: av.Packet | None = None
        if not sources:
            return
        with open_container(sources[0].path) as first:
            sound = first.streams.audio[0]
            if len(sources) == 1 and sound.codec_context.name == "aac":
                self._stream = container.add_stream_from_template(sound)
                self._packets = self._copied(sources[0])
            else:
                self._stream = container.add_stream("aac", _RATE_HZ, layout="stereo")
                self._packets = self._encoded(sources)

    def write_until(self, time_s: float) -> None:
        """Writes the sound that begins before a time in the new file, and is not yet written."""
        while (packet := self._next or next(self._packets, None)) is not None:
            self._next = packet
            if (packet.pts or 0) * (packet.time_base or 0) >= time_s:
                return
            self._container.mux(packet)
            self._next = None

    def _copied(self, source: _Source) -> Iterator[av.Packet]:
        for packet in _shifted_packets(source):
            packet.stream = self._stream
            yield packet

    def _encoded(self, sources: list[_Source]) -> Iterator[av.Packet]:
        written = 0
        for source in sources:
            resampler = av.AudioResampler("fltp", "stereo", _RATE_HZ)
            for packet in _shifted_packets(source):
                try:
                    decoded = packet.decode()
                except av.InvalidDataError:
                    continue
                # A pause between parts becomes silence, or later sound would come early.
                pause = round((packet.pts or 0) * packet.time_base * _RATE_HZ) - written
                frames = [_silence(pause)] if pause > _RATE_HZ // 20 else []
                for frame in frames + [new for old in decoded for new in resampler.resample(old)]:
                    frame.pts, frame.time_base = written, Fraction(1, _RATE_HZ)
                    written += frame.samples
                    yield from self._stream.encode(frame)
        yield from self._stream.encode(None)


def _sources(video: Video) -> list[_Source]:
    parts = [(video, 0.0)]
    if isinstance(video, VideoInParts):
        parts = [(each, at[0]) for each, at in zip(video.videos, video.part_times_s, strict=True)]
    return [
        _Source(part.files[0], begins_s - part.origin_s - video.start_s)
        for part, begins_s in parts
        if isinstance(part, VideoFile)
    ]


def _has_sound(path: Path) -> bool:
    with open_container(path) as container:
        return bool(container.streams.audio and container.streams.audio[0].codec_context)


def _shifted_packets(source: _Source) -> Iterator[av.Packet]:
    """A file's sound from the new file's time 0 on, with times that rise."""
    with open_container(source.path) as container:
        stream = container.streams.audio[0]
        tick_s = float(stream.time_base or 1)
        shift, last, end = round(source.shift_s / tick_s), None, 0
        try:
            for packet in container.demux(stream):
                if not packet.size or packet.pts is None:
                    continue
                if last is not None and (last - packet.pts - shift) * tick_s > _RESTART_S:
                    shift = end - packet.pts
                packet.pts = packet.dts = packet.pts + shift
                if last is None or packet.pts > last:
                    last, end = packet.pts, packet.pts + (packet.duration or 1)
                    yield from [packet] if last >= 0 else []
        except av.InvalidDataError:
            return  # The pictures break here too, and that is reported.


def _silence(samples: int) -> av.AudioFrame:
    frame = av.AudioFrame("fltp", "stereo", samples)
    frame.sample_rate = _RATE_HZ
    for plane in frame.planes:
        plane.update(bytes(plane.buffer_size))
    return frame

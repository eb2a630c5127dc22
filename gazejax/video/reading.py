"""One pass over a video stream: its packets, their stamps and the frames that they decode to."""

import math
import os
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import av
from av.container import InputContainer

from gazejax.video.clock import Restarts
from gazejax.video.damage import DamageWatch
from gazejax.video.streams import kind_of

# From this size up, compression blocks are finer than any model's pixels.
_SKIP_DEBLOCKING_FROM_PX = 640 * 480


class Decoded(NamedTuple):
    """A frame, the place of its packet among the stream's, and its stamp in ticks."""

    frame: av.VideoFrame
    place: int
    stamp: float


class Reading:
    """One pass over a file, which carries on past damage and remembers where it was."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, fps: float) -> None:
        self._container, self._stream = container, stream
        self.tick_s = float(stream.time_base or 1)
        """The unit of the stamps."""
        self.stamps_in_stored_order = kind_of(container) == "avi"
        """AVI stamps packets as stored, and a frame is shown when the decoder lets go of it."""
        self.stamps = array("d")
        """The stamp of each packet so far, carried on across restarts of the file's clock."""
        self.breaks: list[int] = []
        """The places at which the stream may not follow on from what came before."""
        self.losses: list[int] = []
        """The places at which footage was lost."""
        self._may_restart = bool(container.format.flags & av.format.Flags.ts_discont.value)
        self._restarts = Restarts(self.tick_s, fps, self._may_restart)
        self._frame_ticks = 1 / (fps * self.tick_s)
        self._awaiting_key: set[int] = set()

    def use_threads(self, for_display: bool) -> None:
        """Sets the decoder up for a long run. Unless it is `for_display`, it may skip polish."""
        decoder = self._stream.codec_context
        decoder.thread_type = "AUTO"
        # Spare threads keep the decoder busy while the caller's reduces a frame.
        decoder.thread_count = min(_usable_cores() + 2, 16)
        if not for_display and decoder.width * decoder.height >= _SKIP_DEBLOCKING_FROM_PX:
            decoder.options = {"skip_loop_filter": "all"}

    def packets(self) -> Iterator[tuple[int, av.Packet]]:
        """Yields the video's packets as stored, each after its place among them."""
        watch, index = DamageWatch(self._container, self._stream), self._stream.index
        drops_corrupt = kind_of(self._container) != "mpegts"  # It flags intact ones at joins.
        has_key, decoded_before = False, math.nan
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                watch.note(packet)
                place = len(self.stamps)
                if drops_corrupt and packet.is_corrupt:
                    self.losses.append(place)
                    continue
                if packet.stream_index != index:
                    continue
                decoded_at = _ticks(packet.dts)
                stamp = decoded_at if self.stamps_in_stored_order else _ticks(packet.pts)
                restarted = False
                if not packet.is_discard:  # What an edit list hides has no place on the clock.
                    stamp, restarted = self._restarts.carry_on(stamp, decoded_at)
                self.stamps.append(stamp)
                if watch.lost_at(packet, restarted):
                    self.losses.append(place)
                late = self._may_restart and decoded_at - decoded_before > 1.5 * self._frame_ticks
                if restarted or (late and watch.pause_s()):
                    self.breaks.append(place)
                has_key, decoded_before = (
                    packet.is_keyframe or (has_key and not restarted),
                    decoded_at,
                )
                if not has_key:
                    self._awaiting_key.add(place)
                yield place, packet
        except av.FFmpegError:
            self.losses.append(len(self.stamps))
        if watch.ended_early():
            self.losses.append(len(self.stamps))

    def frames(self, packets: Iterable[tuple[int, av.Packet]]) -> Iterator[Decoded]:
        """Decodes consecutive packets afresh, and yields their frames in the order shown."""
        decoder = self._stream.codec_context
        decoder.flush_buffers()
        owed: int | None = None  # The first packet that has yet to give a frame.
        for place, packet in chain(packets, [(-1, None)]):
            if packet is not None:
                packet.pts = place  # The decoder hands this on, so a frame tells its packet.
            owed = max(place, 0) if owed is None else owed
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                self._complain(owed)
                continue
            for frame in frames:
                own = owed if frame.pts is None else frame.pts
                owed = max(owed, own + 1)
                if frame.is_corrupt:
                    self._complain(own)
                if self.stamps_in_stored_order:
                    yield Decoded(frame, own, _ticks(frame.dts))
                else:
                    yield Decoded(frame, own, math.nan if frame.pts is None else self.stamps[own])

    def _complain(self, place: int) -> None:
        # A stream may well begin, or be joined, between key frames.
        if place not in self._awaiting_key:
            self.losses.append(place)


def _ticks(stamp: int | None) -> float:
    return math.nan if stamp is None else stamp


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

"""One pass over a video stream: its packets, their stamps and the frames that they decode to."""

import math
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

import av
from av.container import InputContainer

from gazejax.video.base import HUGE_FROM_PX
from gazejax.video.clock import Restarts
from gazejax.video.cores import decoder_threads
from gazejax.video.damage import DamageWatch
from gazejax.video.streams import kind_of

# From this size up, compression blocks are finer than any model's pixels.
_SKIP_DEBLOCKING_FROM_PX = 640 * 480
# FFmpeg's errors for want of memory and of threads, which say nothing about the file.
_EXHAUSTED = (MemoryError, BlockingIOError)
_DECODER_BYTES_PER_PX = 64
_MAY_RESTART_FLAG: Any = av.format.Flags.ts_discont.value
# A float holds every whole number between minus this and this, with a bit to spare for sums.
_EXACT_TICKS = 2**52


class Decoded(NamedTuple):
    """A frame, the place of its packet among the stream's, and its stamp in ticks."""

    frame: av.VideoFrame
    place: int
    stamp: float


class Findings(NamedTuple):
    """What a pass found in a stream's packets, which a later pass need not work out again."""

    stamps: array
    losses: list[int]
    awaiting_key: set[int]


class Reading:
    """One pass over a file, which carries on past damage and remembers where it was."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, fps: float) -> None:
        self._container, self._stream = container, stream
        self.decoder = stream.codec_context
        """FFmpeg's decoder for the stream."""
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
        self._may_restart = bool(container.format.flags & _MAY_RESTART_FLAG)
        self._drops_corrupt = kind_of(container) != "mpegts"  # It flags intact ones at joins.
        self._restarts = Restarts(self.tick_s, fps, self._may_restart)
        self._frame_ticks = 1 / (fps * self.tick_s)
        self._awaiting_key: set[int] = set()

    @property
    def findings(self) -> Findings:
        """What this pass has found so far."""
        return Findings(self.stamps, self.losses, self._awaiting_key)

    def use_threads(self, for_display: bool, halvings: int = 0) -> None:
        """Sets the decoder up for a long run. Unless it is `for_display`, it may skip polish.

        A Motion JPEG decoder also halves the frames' sides so many times, which saves most work.
        """
        decoder = self.decoder
        decoder.thread_type, decoder.thread_count = "AUTO", decoder_threads()
        if for_display:
            if decoder.width * decoder.height > HUGE_FROM_PX:  # Each thread would hold a frame.
                decoder.thread_count = min(decoder.thread_count, 2)
            return
        if decoder.name == "mjpeg":
            decoder.options = {"lowres": str(halvings)}
        elif decoder.width * decoder.height >= _SKIP_DEBLOCKING_FROM_PX:
            decoder.options = {"skip_loop_filter": "all"}

    def packets(self) -> Iterator[tuple[int, av.Packet]]:
        """Yields the video's packets as stored, each after its place among them."""
        watch, index = DamageWatch(self._container, self._stream), self._stream.index
        stamps, carry_on = self.stamps, self._restarts.carry_on
        late_ticks = 1.5 * self._frame_ticks if self._may_restart else math.inf
        has_key, decoded_before, place = False, math.nan, 0
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                watch.note(packet)
                if packet.is_corrupt and self._drops_corrupt:
                    self.losses.append(place)
                    continue
                if packet.stream_index != index:
                    continue
                decoded_at = _ticks(packet.dts)
                stamp = decoded_at if self.stamps_in_stored_order else _ticks(packet.pts)
                if stamp < decoded_at:  # Where a file states no decoding time, FFmpeg guesses.
                    decoded_at = stamp
                restarted = False
                if not packet.is_discard:  # What an edit list hides has no place on the clock.
                    stamp, restarted = carry_on(stamp, decoded_at)
                stamps.append(stamp)
                if watch.lost_at(packet, restarted):
                    self.losses.append(place)
                if restarted or (decoded_at - decoded_before > late_ticks and watch.pause_s()):
                    self.breaks.append(place)
                decoded_before = decoded_at
                if not (has_key := (has_key and not restarted) or packet.is_keyframe):
                    self._awaiting_key.add(place)
                yield place, packet
                place += 1
        except _EXHAUSTED:
            raise
        except av.FFmpegError:
            self.losses.append(place)
        if watch.ended_early():
            self.losses.append(place)

    def packets_again(self, earlier: Findings, first: int = 0) -> Iterator[tuple[int, av.Packet]]:
        """Yields what `packets` would from the place `first`, but faster, after a whole pass."""
        self.stamps, self._awaiting_key = earlier.stamps, earlier.awaiting_key
        self.losses = list(earlier.losses)
        kept = (
            packet
            for packet in self._container.demux(self._stream)
            if packet.size and not (packet.is_corrupt and self._drops_corrupt)
        )
        # It stops before any error at which the earlier pass did.
        return islice(enumerate(kept), first, len(self.stamps))

    def frames(self, packets: Iterable[tuple[int, av.Packet]]) -> Iterator[Decoded]:
        """Decodes consecutive packets afresh, and yields their frames in the order shown."""
        self.decoder.flush_buffers()
        owed: int | None = None  # The first packet that has yet to give a frame.
        for place, packet in chain(packets, [(-1, None)]):
            if packet is not None:
                packet.pts = place  # The decoder hands this on, so a frame tells its packet.
            owed = max(place, 0) if owed is None else owed
            try:
                frames = self.decoder.decode(packet)
            except av.FFmpegError as error:
                if isinstance(error, _EXHAUSTED):
                    if self.decoder.name != "libdav1d":
                        raise
                    # AV1's decoder says this of some damage too. Only a real want fails again.
                    bytes(_DECODER_BYTES_PER_PX * self.decoder.width * self.decoder.height)
                self._complain(owed)
                continue
            for frame in frames:
                own = owed if frame.pts is None else frame.pts
                if own >= owed:
                    owed = own + 1
                if frame.is_corrupt:
                    self._complain(own)
                if self.stamps_in_stored_order:
                    yield Decoded(frame, own, _ticks(frame.dts))
                else:
                    yield Decoded(frame, own, math.nan if frame.pts is None else self.stamps[own])

    def first_frame(self) -> Decoded | None:
        """Decodes as little as will give the first frame shown, if any decodes."""
        self.decoder.thread_count, self.decoder.options = 1, {"skip_loop_filter": "all"}
        packets = self.packets()
        head = list(islice(packets, 2))
        # Frames that are shown before a key frame are stored right after it.
        in_order = len(head) == 2 and self.stamps[0] < self.stamps[1]
        if in_order and head[0][1].is_keyframe and not self.stamps_in_stored_order:
            with suppress(StopIteration):
                return next(self.frames(head[:1]))
        return next(self.frames(chain(head, packets)), None)

    def _complain(self, place: int) -> None:
        # A stream may well begin, or be joined, between key frames.
        if place not in self._awaiting_key:
            self.losses.append(place)


def _ticks(stamp: int | None) -> float:
    if stamp is None:
        return math.nan
    # Ogg wraps a stamp just below 0 round to a power of two, which a float could not tell from it.
    return (
        stamp
        if stamp < _EXACT_TICKS
        else (stamp + _EXACT_TICKS) % (2 * _EXACT_TICKS) - _EXACT_TICKS
    )

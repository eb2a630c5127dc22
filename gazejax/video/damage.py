"""The signs of lost footage that a container gives before anything is decoded."""

from collections import deque
from itertools import pairwise
from pathlib import Path

import av
from av.container import InputContainer

from gazejax.video.bitstream import length_bytes
from gazejax.video.streams import kind_of, nominal_fps

# Containers whose header states a length, against which a cut shows.
_DECLARE_LENGTH = {"mov", "matroska", "avi", "flv"}
# Codecs whose packets open with a header, and so never with a run of zeros.
_HEADED_CODECS = {"av1", "h264", "hevc", "mpeg2video", "mpeg4", "prores", "vp8", "vp9"}
# Enough of a stream's last packets to see past reordered frames.
_RECENT_PACKETS = 17
# FFmpeg flags a break in a transport stream up to this many video packets before it.
_FLAG_LEAD_PACKETS = 3
# FFmpeg takes a longer jump in a transport stream for the clock of another recording.
_OTHER_RECORDING_S = 10.0
_SYNC_BYTE = b"G"
# Matroska's own headers between two packets are far shorter than this.
_SKIPPED_BYTES = 512

# A packet's presentation time, decoding time and duration, in ticks.
_Timing = tuple[int | None, int | None, int | None]


class DamageWatch:
    """Follows a file's packets, and says at which of the video's some footage was lost."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self._container, self._stream, self._kind = container, stream, kind_of(container)
        self._tick_s, self._frame_s = float(stream.time_base or 0), 1 / nominal_fps(stream)
        decoder = stream.codec_context
        self._is_jpeg = decoder.name == "mjpeg"
        self._has_headers = decoder.codec.canonical_name in _HEADED_CODECS
        self._has_lengths = length_bytes(decoder.name, decoder.extradata or b"") == 4
        self._recent: dict[int, deque[_Timing]] = {}
        self._lead_s = 0.0
        self._video_packets = 0
        self._block_position = self._read_bytes = 0
        self._skipped_bytes = False
        self._since_flag: list[bool] | None = None

    def note(self, packet: av.Packet) -> None:
        """Takes in a packet of any stream, since all count towards how far the file reaches."""
        recent = self._recent.get(packet.stream_index)
        if recent is None:
            recent = self._recent[packet.stream_index] = deque(maxlen=_RECENT_PACKETS)
            if packet.stream.type == "audio":
                # A stated length includes the samples that prime a sound codec, before 0.
                self._lead_s = max(self._lead_s, -float((packet.pts or 0) * packet.time_base))
        recent.append((packet.pts, packet.dts, packet.duration))
        if self._kind == "matroska":
            if (position := packet.pos or 0) != self._block_position:
                self._skipped_bytes |= 0 < self._read_bytes < position - _SKIPPED_BYTES
                self._block_position = self._read_bytes = position
            self._read_bytes += packet.size

    def lost_at(self, packet: av.Packet, restarted: bool) -> bool:
        """Whether footage is missing in or just before the video packet that was last noted."""
        self._video_packets += 1
        if self._kind == "mpegts":
            return self._hole_in_transport_stream(packet, restarted)
        if self._skipped_bytes:
            self._skipped_bytes = False
            # Matroska passes over what it cannot parse in silence, and so does its clock.
            if not packet.has_sidedata("matroska_block_additional") and self.pause_s():
                return True
        head = memoryview(packet)[:16]
        if self._has_lengths:
            return not 0 < int.from_bytes(head[:4]) <= packet.size - 4
        if self._is_jpeg:
            return head[:2] != b"\xff\xd8" and b"\xff\xd8" not in bytes(packet)
        return self._has_headers and packet.size > 16 and not any(head)

    def pause_s(self) -> float:
        """How long the video stood still before its last packet; 0 for a step like recent ones."""
        timings = self._recent[self._stream.index]
        # Matroska stores no decoding times, and FFmpeg's guesses at them lag behind a pause.
        stamps = [pts if self._kind == "matroska" else dts for pts, dts, _ in timings]
        earlier, last = sorted(stamp for stamp in stamps[:-1] if stamp is not None), stamps[-1]
        if last is None or not earlier:
            return 0.0
        steps_s = sorted((after - before) * self._tick_s for before, after in pairwise(earlier))
        usual_s = max([self._frame_s, *steps_s[:-1]])
        step_s = (last - earlier[-1]) * self._tick_s
        return step_s if step_s > 1.5 * usual_s else 0.0

    def _hole_in_transport_stream(self, packet: av.Packet, restarted: bool) -> bool:
        """A transport stream flags every break in its counters, joins between segments included.

        After a join the clock restarts, or a key frame follows on another clock, or on time
        and with a new counter.
        """
        if self._since_flag is None:
            self._since_flag = [] if packet.is_corrupt else None
            return False
        pause_s = self.pause_s()
        if restarted or (packet.is_keyframe and pause_s > _OTHER_RECORDING_S):
            self._since_flag = None
            return False
        self._since_flag.append(packet.is_keyframe and self._counts_from_zero(packet))
        if not pause_s and len(self._since_flag) < _FLAG_LEAD_PACKETS:
            return False
        key_frames, self._since_flag = self._since_flag, None
        return bool(pause_s) or not any(key_frames)

    def _counts_from_zero(self, packet: av.Packet) -> bool:
        """Whether the counter starts afresh at a packet, as a new segment's does. A pipe's may."""
        path = Path(self._container.name)
        if packet.pos is None or not path.is_file():
            return True
        with path.open("rb") as file:
            file.seek(packet.pos)
            header = file.read(8)
        counter = header[3:4] if header.startswith(_SYNC_BYTE) else header[7:]  # M2TS adds four.
        return not int.from_bytes(counter) & 15

    def ended_early(self) -> bool:
        """Whether the file, now read to its end, holds less than its header or index says."""
        container, stream = self._container, self._stream
        if self._kind not in _DECLARE_LENGTH:
            return False
        if self._kind == "avi":  # Its duration is re-estimated from the file's size.
            if len(stream.index_entries) > self._video_packets:
                return True
            frames = stream.frames if stream.frames < 2**30 else 0  # A pipe's placeholder.
            declared_s = frames * self._tick_s
        else:
            declared_s = (container.duration or 0) / av.time_base
        reached_s = max(
            (
                ((pts or dts or 0) + (duration or 0))
                * float(container.streams[index].time_base or 0)
                for index, timings in self._recent.items()
                for pts, dts, duration in timings
            ),
            default=0.0,
        )
        reached_s += max(-(container.start_time or 0) / av.time_base, self._lead_s)
        # Headers of intact files are often a frame or two out.
        return declared_s - reached_s > max(2.5 * self._frame_s, 0.1)

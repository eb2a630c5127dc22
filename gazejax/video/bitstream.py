"""What a packet's own bytes tell about its frame, without decoding it."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import av

# A sector that a disk or a card has lost reads as at least so many zeros.
_LOST_SECTOR = bytes(256)
# An MPEG-4 packet this short only says that its frame was not coded.
_UNCODED_BYTES = 8
# Enough of a unit to hold the fields that are read here.
_HEADER_BYTES = 512
_START_CODE = re.compile(b"\0\0\1")
# The types of unit in H.264 (ITU-T H.264, Table 7-1) and HEVC (ITU-T H.265, Table 7-1).
_H264_SLICE, _H264_IDR, _H264_SEQUENCE = 1, 5, 7
_HEVC_IDR, _HEVC_CLEAN_ACCESS, _HEVC_SEQUENCE = (19, 20), 21, 33
_H264_BASIC_PROFILES = (66, 77, 88)


def may_give_no_frame(codec: str) -> Callable[[av.Packet], bool] | None:
    """Returns a test for the packets that a codec's decoder might drop, if it has such a test.

    The decoders of H.264, HEVC and MPEG-2 need none, because they patch a damaged frame up.
    """
    if codec == "mpeg4":
        return lambda packet: packet.size <= _UNCODED_BYTES
    if codec in ("av1", "vp8", "vp9"):
        return lambda packet: _LOST_SECTOR in bytes(packet)
    return _lacks_jpeg_headers if codec == "mjpeg" else None


def _lacks_jpeg_headers(packet: av.Packet) -> bool:
    """Follows a JPEG's segments, each of which states its length, to where the pixels begin."""
    data, at = memoryview(packet), 2
    while at + 4 < len(data) and data[at] == 0xFF:
        if data[at + 1] == 0xDA:
            return at + 16 > len(data)
        at += 2 + (data[at + 2] << 8 | data[at + 3])
    return True


def length_bytes(codec: str, setup: bytes) -> int:
    """Counts the bytes of the length before each unit of H.264 or HEVC (ISO/IEC 14496-15).

    It is 0 for other codecs, and where start codes separate the units instead.
    """
    place = {"h264": 4, "hevc": 21}.get(codec, len(setup))
    return (setup[place] & 3) + 1 if place < len(setup) and setup[0] == 1 else 0


class OrderCount(NamedTuple):
    """Where a key frame says that it stands among the frames shown."""

    value: int
    modulus: int
    resets: bool
    """Whether the decoder forgets all earlier frames here, so that any count will do."""
    steps: tuple[int, ...] = (1,)
    """By how much the count may rise with each packet."""

    def follows(self, earlier: "OrderCount", frames: int) -> bool:
        """Whether this key frame can come so many frames after another in one recording."""
        rise = (self.value - earlier.value) % self.modulus
        return self.resets or any(rise == step * frames % self.modulus for step in self.steps)


class OrderCounts:
    """Reads the picture order counts of key frames in H.264 and HEVC (sections 7.3 and 8 of each).

    A decoder shows frames in the order of these counts, whatever their timestamps. Where streams
    were joined at a key frame that does not reset them, it swaps some frames and drops others.
    """

    def __init__(self, codec: str, setup: bytes) -> None:
        self._codec, self._length_bytes = codec, length_bytes(codec, setup)
        self._count_bits = self._number_bits = 0
        self._has_fields = False
        if not self._length_bytes:
            self._read(_after_start_codes(setup))
        elif codec == "h264":
            self._read(iter([setup[8:]]))
        elif (at := setup.find(bytes([_HEVC_SEQUENCE << 1, 1]), 23)) > 0:
            self._read(iter([setup[at:]]))

    def of(self, packet: av.Packet) -> OrderCount | None:
        """Returns a key frame's count, or None if its stream has none or it cannot be read."""
        data = memoryview(packet)
        size = self._length_bytes
        return self._read(_after_lengths(data, size) if size else _after_start_codes(data))

    def _read(self, units: Iterator[bytes]) -> OrderCount | None:
        read = {"h264": self._read_h264, "hevc": self._read_hevc}.get(self._codec)
        try:
            return next(filter(None, (read(_Bits(unit)) for unit in units)), None) if read else None
        except ValueError:
            return None

    def _read_h264(self, bits: "_Bits") -> OrderCount | None:
        kind = bits.fixed(8) & 31
        if kind == _H264_SEQUENCE:
            self._read_h264_sequence(bits)
        if kind not in (_H264_SLICE, _H264_IDR) or not self._number_bits:
            return None
        bits.skip_numbers(3)
        number, resets = bits.fixed(self._number_bits), kind == _H264_IDR
        if not self._count_bits:  # A stream that never reorders frames only numbers them.
            return OrderCount(number, 1 << self._number_bits, resets)
        if self._has_fields and bits.fixed(1):
            bits.fixed(1)
        bits.skip_numbers(resets)
        # It counts fields, of which a packet has one or two.
        return OrderCount(bits.fixed(self._count_bits), 1 << self._count_bits, resets, (1, 2))

    def _read_h264_sequence(self, bits: "_Bits") -> None:
        profile = bits.fixed(24) >> 16
        bits.number()
        if profile not in _H264_BASIC_PROFILES:
            full_chroma = bits.number() == 3
            bits.fixed(full_chroma)
            bits.skip_numbers(2)
            for matrix in range(8 + 4 * full_chroma if bits.fixed(2) & 1 else 0):
                scale = 8
                for _ in range((16 if matrix < 6 else 64) * bits.fixed(1)):
                    code = bits.number()
                    if not (scale := (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256):
                        break
        self._number_bits = bits.number() + 4
        self._count_bits = 0 if bits.number() else bits.number() + 4
        if not self._count_bits:
            return
        bits.number()
        bits.fixed(1)
        bits.skip_numbers(2)
        self._has_fields = not bits.fixed(1)

    def _read_hevc(self, bits: "_Bits") -> OrderCount | None:
        kind = bits.fixed(16) >> 9
        if kind == _HEVC_SEQUENCE:
            sublayers = bits.fixed(8) >> 1 & 7
            bits.fixed(96)
            described = [bits.fixed(2) for _ in range(8 if sublayers else 0)][:sublayers]
            bits.fixed(sum(88 * (flags >> 1) + 8 * (flags & 1) for flags in described))
            bits.number()
            bits.fixed(bits.number() == 3)
            bits.skip_numbers(2)
            bits.skip_numbers(4 * bits.fixed(1) + 2)
            self._count_bits = bits.number() + 4
        if kind in _HEVC_IDR:
            return OrderCount(0, 1, True)
        if kind != _HEVC_CLEAN_ACCESS or not self._count_bits:
            return None
        bits.fixed(2)
        bits.skip_numbers(2)
        return OrderCount(bits.fixed(self._count_bits), 1 << self._count_bits, False)


class _Bits:
    """The start of a unit, read bit by bit. Reading past its end is a ValueError."""

    def __init__(self, unit: bytes) -> None:
        data = unit.replace(b"\0\0\3", b"\0\0")
        self._bits, self._at = f"{int.from_bytes(data):0{8 * len(data)}b}", 0

    def fixed(self, count: int) -> int:
        self._at += count
        if self._at > len(self._bits):
            raise ValueError
        return int("0" + self._bits[self._at - count : self._at], 2)

    def number(self) -> int:
        """An exponential Golomb code."""
        return self.fixed(2 * (self._bits.index("1", self._at) - self._at) + 1) - 1

    def skip_numbers(self, count: int) -> None:
        for _ in range(count):
            self.number()


def _after_lengths(data: memoryview, size: int) -> Iterator[bytes]:
    at = 0
    while length := int.from_bytes(data[at : at + size]):
        yield bytes(data[at + size : at + size + min(length, _HEADER_BYTES)])
        at += size + length


def _after_start_codes(data: bytes | memoryview) -> Iterator[bytes]:
    for code in _START_CODE.finditer(data):
        yield bytes(data[code.end() : code.end() + _HEADER_BYTES])

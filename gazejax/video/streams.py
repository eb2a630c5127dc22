"""Opening a container, and choosing the stream in it that a player would show."""

from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from gazejax.errors import InputError

# FFmpeg will happily render a text file as a film of a terminal.
_TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
# Cameras write tags that are not UTF-8, on which PyAV before 19 fails unless told otherwise.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
)
# Streams are interleaved, so a film shows itself among this many packets.
_PROBED_PACKETS = 500


def check_file(path: Path) -> None:
    """Refuses a file that is missing or empty, or that cannot be read twice."""
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if path.is_fifo():
        raise InputError(f"{path}: is a pipe, which can be read only as standard input; name it -")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")


def signature(path: Path) -> bytes:
    """Returns the first bytes of a file, which name its format."""
    check_file(path)
    if not path.is_file():  # What is read from a device or a named pipe would be lost.
        return b""
    try:
        with path.open("rb") as file:
            return file.read(8)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def is_mp4(path: Path) -> bool:
    """Whether a file is an MP4 or a MOV, whatever its name."""
    return signature(path)[4:] == b"ftyp"


def open_container(path: Path, probe: bool = True) -> InputContainer:
    """Opens a local file with FFmpeg, or says in one line why it cannot.

    FFmpeg decodes some frames to `probe` the streams. Without that, opening takes a fiftieth of the
    time, and only what the header states is known before the first frame.
    """
    check_file(path)
    # An absolute path cannot be taken for a protocol, and a playlist must not reach out.
    options = {"protocol_whitelist": "file"} | ({} if probe else {"codec_whitelist": "none"})
    try:
        return av.open(str(path.absolute()), container_options=options, **_ANY_TAGS)
    except MemoryError:
        raise
    except av.FFmpegError as error:
        cause = "not a video, or one that lacks its index (an unfinished MP4 does)"
        raise InputError(
            f"{path}: {error.strerror if isinstance(error, OSError) else cause}"
        ) from error


def played_stream(container: InputContainer, path: Path) -> av.VideoStream:
    """Chooses a film over a cover picture, then the default stream, then the largest."""
    streams = [
        stream
        for stream in container.streams.video
        if stream.codec_context and not stream.disposition & Disposition.attached_pic
    ]
    if not streams or kind_of(container) in _TEXT_FORMATS:
        raise InputError(f"{path}: holds no video")
    if len(streams) == 1:
        return streams[0]
    with open_container(path) as probe:
        packets = islice(probe.demux(), _PROBED_PACKETS)
        counts = Counter(packet.stream_index for packet in packets if packet.size)
    return max(
        streams,
        key=lambda stream: (
            max(counts[stream.index], stream.frames) > 1,
            bool(stream.disposition & Disposition.default),
            stream.codec_context.width * stream.codec_context.height,
        ),
    )


def kind_of(container: InputContainer) -> str:
    """Returns FFmpeg's short name for a container's format, such as "mov" or "mpegts"."""
    return container.format.name.split(",")[0]


def nominal_fps(stream: av.VideoStream) -> float:
    """Returns the frame rate that a stream declares, or 30 if it has no credible one."""
    # With irregular timestamps FFmpeg may guess the clock's rate, such as 1000 or 90000.
    rates = (stream.guessed_rate, stream.average_rate)
    return next((float(rate) for rate in rates if rate and rate <= 480), 30.0)

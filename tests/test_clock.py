"""Whole runs, ranges and listings agree with FFmpeg's own decoder, however a file came about."""

import zlib
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import av
import numpy as np
import pytest

from gazejax.errors import DamagedVideo
from gazejax.recordings.timeline import Timeline
from gazejax.video import open_video
from gazejax.video.reading import Reading
from tests.helpers import encode

FPS, LENGTH, GROUP = 25, 72, 12
X264 = f"keyint={GROUP}:scenecut=0:b-adapt=0"
CODECS = {
    "h264": ("libx264", {"x264-params": X264}),
    "h264 open": ("libx264", {"x264-params": f"{X264}:open-gop=1"}),
    "h264 refresh": ("libx264", {"tune": "zerolatency", "x264-params": f"{X264}:intra-refresh=1"}),
    "hevc": ("libx265", {"preset": "ultrafast", "x265-params": f"{X264}:min-keyint=1:log-level=0"}),
    "mpeg4": ("mpeg4", {"bf": "2", "g": f"{GROUP}"}),
    "mpeg2": ("mpeg2video", {"bf": "2", "g": f"{GROUP}"}),
    "vp9": ("libvpx-vp9", {"g": f"{GROUP}", "cpu-used": "8", "deadline": "realtime"}),
    "av1": ("libsvtav1", {"g": f"{GROUP}", "preset": "12", "svtav1-params": "lp=1"}),
    "mjpeg": ("mjpeg", {}),
}


class Shown(NamedTuple):
    number: int
    time_s: float
    digest: int


@pytest.fixture(scope="module")
def footage(frames, tmp_path_factory):
    """Encodes the same small film once for each codec, at a constant or a variable rate."""
    folder = tmp_path_factory.mktemp("footage")

    @cache
    def encoded(name, variable=False):
        codec, options = CODECS[name]
        steps = 1 + variable * np.random.default_rng(1).choice([0, 0, 0, 1, 2], LENGTH)
        return encode(
            folder / f"{name}{variable}.mp4",
            frames[:LENGTH, :128:2, ::2],
            FPS,
            codec,
            "yuvj420p" if codec == "mjpeg" else "yuv420p",
            times_ms=(np.cumsum(steps) - steps[0]) * 1000 // FPS if variable else None,
            options=options,
        )

    return encoded


def copied(source, path, *pieces):
    """Joins pieces (start_s, end_s) of a file without decoding them, as editors do.

    Each begins at the key frame before its start. In an MP4, the first's lead-in is hidden.
    """
    with av.open(str(source)) as old, av.open(str(path), "w") as new:
        original = old.streams.video[0]
        stream, tick_s = new.add_stream_from_template(original, opaque=True), original.time_base
        stored = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in old.demux(original) if p.size]
        offset, last_dts, frame_ticks = 0, -(10**9), round(1 / (FPS * tick_s))
        for start_s, end_s in pieces:
            start, end = round(start_s / tick_s), round(end_s / tick_s)
            first = max(n for n, (_, pts, _, key) in enumerate(stored) if key and pts <= start)
            piece = [row for row in stored[first:] if row[2] < end]
            if path.suffix == ".mkv":
                start = min(row[1] for row in piece)
            for data, pts, dts, is_key in piece:
                packet = av.Packet(data)
                packet.dts = last_dts = max(dts - start + offset, last_dts + 1)
                packet.pts, packet.duration = max(pts - start + offset, last_dts), frame_ticks
                packet.time_base, packet.stream, packet.is_keyframe = tick_s, stream, is_key
                new.mux(packet)
            offset += max(row[1] for row in piece) - start + frame_ticks
    return path


def rounded(time_s):
    return round(float(time_s) + 1e-8, 5)  # Off the ties.


def digest(frame):
    return zlib.crc32(frame.to_ndarray(format="gray").tobytes())


def by_ffmpeg(path):
    """A plain loop over the decoder, in which a frame whose time has passed is shown at once."""
    decoded = []
    with av.open(str(path)) as container:
        for packet in container.demux(video=0):
            try:
                decoded += [(frame.time, digest(frame)) for frame in packet.decode()]
            except av.FFmpegError:
                continue
    times_s = np.maximum.accumulate([time_s - decoded[0][0] for time_s, _ in decoded])
    return [Shown(n, rounded(times_s[n]), row[1]) for n, row in enumerate(decoded)]


def read(video):
    shown = []
    try:
        for number, time_s, frame in video.pictures(for_display=True):
            shown.append(Shown(number, rounded(time_s), digest(frame)))
    except DamagedVideo as error:
        return shown, str(error)
    return shown, None


def assert_one_clock(path, rng, expected=None):
    expected, video = expected or by_ffmpeg(path), open_video(path)
    # After a join in an open group, pictures lack their references and differ from run to run.
    assert [each[:2] for each in read(video)[0]] == [each[:2] for each in expected]
    np.testing.assert_allclose(video.times_s(), [each.time_s for each in expected], atol=1e-5)
    for start_s in (rng.random(4) + np.arange(4)) / 4 * (expected[-1].time_s - 0.2):
        part = [each[:2] for each in expected if start_s <= each.time_s < start_s + 0.6]
        if part:
            shown, _ = read(open_video(video, start_s=start_s, end_s=start_s + 0.6))
            assert [each[:2] for each in shown] == part


@pytest.mark.parametrize("name", CODECS)
@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_any_trim_or_join_is_timed_as_ffmpeg_times_it(footage, tmp_path, name, suffix):
    if suffix == ".ts" and name not in ("h264", "hevc", "mpeg2"):
        suffix = ".mov" if name not in ("vp9", "av1") else ".webm"
    rng = np.random.default_rng(zlib.crc32(f"x{name}{suffix}".encode()))
    for pieces in (1, 2, 3, 2, 3):
        variable = name != "mpeg2" and bool(rng.integers(2))
        starts_s = rng.uniform(0, 1.2, pieces)
        spans = zip(starts_s, starts_s + rng.uniform(1.2, 2.5, pieces), strict=True)
        assert_one_clock(copied(footage(name, variable), tmp_path / f"a{suffix}", *spans), rng)


def test_trimmed_and_joined_files_keep_their_numbers_in_a_range(footage, tmp_path, rng):
    path = copied(footage("h264"), tmp_path / "a.mp4", *[(0.7, 9)] * 3)
    assert_one_clock(path, rng)
    assert read(open_video(path, start_s=6))[0][-1] == by_ffmpeg(path)[-1]


def test_a_trim_at_a_variable_rate_lists_the_frames_that_it_shows(footage, tmp_path, rng):
    assert_one_clock(copied(footage("hevc", True), tmp_path / "a.mkv", (1.2, 9)), rng)


@pytest.mark.parametrize("name", ["h264 open", "hevc"])
def test_open_groups_are_decoded_only_where_they_were_joined(
    footage, tmp_path, rng, monkeypatch, name
):
    path = copied(footage(name), tmp_path / "a.mkv", *[(0.5, 2.1)] * 3)
    assert_one_clock(path, rng)
    intact = open_video(footage(name))
    monkeypatch.delattr(Reading, "frames")
    assert len(intact.times_s()) == LENGTH


def test_a_range_begins_on_time_without_key_frames(footage):
    path = footage("h264 refresh")
    assert read(open_video(path, start_s=1.1))[0] == by_ffmpeg(path)[28:]


def test_a_larger_cover_picture_is_not_the_film(frames, tmp_path):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        cover = container.add_stream("mjpeg", 1, width=320, height=240, pix_fmt="yuvj420p")
        film = container.add_stream("mpeg4", FPS, width=96, height=72)
        for stream, count in ((cover, 1), (film, 10)):
            for pixels in frames[:count]:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(stream.encode())
    video = open_video(tmp_path / "a.mkv")
    assert (video.width_px, len(read(video)[0]), len(video.times_s())) == (96, 10, 10)


def test_a_hole_in_a_transport_stream_is_reported(footage, tmp_path, command, rng):
    data = copied(footage("h264"), path := tmp_path / "a.ts", (0, 9)).read_bytes()
    assert open_video(path).listing().damage is None
    path.write_bytes(data[: len(data) // 188 // 3 * 188] + data[len(data) // 188 // 2 * 188 :])
    assert open_video(path).listing().damage
    assert_one_clock(path, rng)
    status, _, [line] = command("predict", path, "--out", tmp_path / "a.csv", "--model", "center")
    assert status == 1 and "damaged" in line


def test_a_packet_lost_beside_a_key_frame_is_no_join(footage, tmp_path):
    data = copied(footage("hevc"), path := tmp_path / "a.ts", (0, 9)).read_bytes()
    with av.open(str(path)) as container:
        at = [packet.pos for packet in container.demux() if packet.is_keyframe][2] + 188
    path.write_bytes(data[:at] + data[at + 188 :])
    assert open_video(path).listing().damage


def overwritten(source, path, place, start, filling=bytes):
    """Overwrites a packet from a byte on."""
    with av.open(str(source)) as container:
        at, size = [(packet.pos, packet.size) for packet in container.demux()][place]
    data = bytearray(source.read_bytes())
    data[at + start : at + size] = filling(size - start)
    path.write_bytes(data)
    return path


def test_damage_inside_an_av1_packet_is_in_the_listing(footage, tmp_path, rng):
    path = overwritten(footage("av1"), tmp_path / "a.mp4", 2 * GROUP, 40)
    shown, damage = read(open_video(path))
    assert damage and open_video(path).listing().damage and len(shown) < LENGTH
    assert_one_clock(path, rng, shown)


@pytest.mark.parametrize("start", [0, 30])
def test_frames_keep_their_own_times_past_a_broken_jpeg(footage, tmp_path, rng, start):
    path = overwritten(footage("mjpeg"), tmp_path / "world.mp4", 40, start)
    assert_one_clock(path, rng)
    # The camera missed a frame, which the file's even timestamps do not show.
    listed_s = np.delete(100 + np.arange(LENGTH + 1) / FPS, 10)
    timeline = Timeline.listed(path, (96, 64), listed_s)
    np.testing.assert_array_equal(timeline.clock_s, np.delete(listed_s, 40))
    assert timeline.damage


def test_stamps_that_wrapped_below_zero_keep_their_precision(footage):
    class Wrapped:
        def __init__(self, container):
            self.container = container

        def __getattr__(self, name):
            return getattr(self.container, name)

        def demux(self):
            for number, packet in enumerate(self.container.demux()):
                packet.pts = packet.dts = number - 2 + 2**58 * (number < GROUP)
                yield packet

    with av.open(str(footage("mjpeg"))) as container:
        reading = Reading(Wrapped(container), container.streams.video[0], FPS)
        stamps = [decoded.stamp for decoded in reading.frames(reading.packets())]
    assert stamps == list(range(-2, LENGTH - 2))


def test_running_out_of_memory_is_not_damage(footage):
    class Starved:
        name = "h264"

        def flush_buffers(self):
            pass

        def decode(self, packet):
            raise av.error.MemoryError(12, "Cannot allocate memory")

    with av.open(str(footage("h264"))) as container:
        reading = Reading(container, container.streams.video[0], FPS)
        reading.decoder = Starved()
        with pytest.raises(MemoryError):
            next(reading.frames(reading.packets()))
    assert not reading.losses


def test_a_ratio_of_pixels_in_the_stream_alone_is_honoured(frames, tmp_path):
    path = encode(tmp_path / "a.mp4", frames[:2, :, ::2], aspect=Fraction(2))
    data = path.read_bytes().replace(b"pasp", b"free")
    at = data.index(b"tkhd") + 80
    path.write_bytes(data[:at] + (96).to_bytes(2) + data[at + 2 :])
    assert open_video(path).width_px == 192

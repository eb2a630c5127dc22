"""Trackers' files, written from their descriptions. Gaze drifts right, so a slip in time shows."""

import gzip

import av
import msgpack
import numpy as np

from tests.helpers import encode

EPOCH_NS = 1_700_000_000_123_456_789
CORE_EPOCH_S = 500.0


def x_at(time_s):
    return 0.2 + 0.2 * time_s


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = "\n".join(content) + "\n" if isinstance(content, list) else content
    content = content.encode() if isinstance(content, str) else content
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def film(path, fps, count, size=(64, 48), codec="mpeg4", **options):
    return encode(path, np.zeros((count, *size[::-1], 3), np.uint8), fps, codec=codec, **options)


def wipe_frame(path, number):
    """Overwrites one frame's bytes with zeros."""
    with av.open(str(path)) as container:
        place, size = [(p.pos, p.size) for p in container.demux(video=0) if p.size][number]
    with path.open("r+b") as file:
        file.seek(place)
        file.write(bytes(size))


def check(recording, frames, lost=(), start_s=0.0, y=0.7):
    assert len(recording) == frames
    assert list(np.flatnonzero(~recording.valid)) == list(lost)
    expected = np.column_stack([x_at(start_s + recording.time_s), np.full(frames, y)])
    np.testing.assert_allclose(
        recording.gaze_xy[recording.valid], expected[recording.valid], atol=2e-3
    )


def nanoseconds(times_s):
    return EPOCH_NS + np.round(np.asarray(times_s) * 1e9).astype("<i8")


def phone_scene(folder, part=1, start_s=0, frames=20, camera="Neon Scene Camera", **options):
    video = film(folder / f"{camera} v1 ps{part}.mp4", 20, frames, **options)
    nanoseconds(start_s + np.arange(frames) / 20).tofile(video.with_suffix(".time"))
    return video


def phone_gaze(folder, stem="gaze ps1", span_s=(0, 1), size_px=(1600, 1200), y=0.7, hertz=200):
    times_s = np.arange(*span_s, 1 / hertz)
    nanoseconds(times_s).tofile(folder / f"{stem}.time")
    xy = np.column_stack([x_at(times_s), np.full(len(times_s), y)]) * size_px
    xy.astype("<f4").tofile(folder / f"{stem}.raw")


def gaze_table(path, span_s=(0, 1), size_px=(1600, 1200), y=0.7):
    rows = [
        f"r,{nanoseconds(t)},{size_px[0] * x_at(t)},{size_px[1] * y},True,,"
        for t in np.arange(*span_s, 0.01)
    ]
    header = "recording id,timestamp [ns],gaze x [px],gaze y [px],worn,fixation id,blink id"
    put(path, [header, *rows])


def frame_table(path, times_s, kind=int):
    put(path, ["recording id,timestamp [ns]", *(f"r,{kind(t)}" for t in nanoseconds(times_s))])


def core_scene(folder, stem="world", start_s=0, frames=20, **options):
    video = film(folder / f"{stem}.mp4", 20, frames, **options)
    np.save(folder / f"{stem}_timestamps.npy", CORE_EPOCH_S + start_s + np.arange(frames) / 20)
    return video


def pldata(path, items):
    put(path, b"".join(msgpack.packb(("topic", msgpack.packb(item))) for item in items))


def core_gaze(path, span_s=(0, 1), y=0.7):
    times_s = np.arange(*span_s, 0.01).tolist()
    if path.suffix == ".csv":
        rows = [f"{CORE_EPOCH_S + t},1,{x_at(t)},{1 - y}" for t in times_s]
        put(path, ["gaze_timestamp,confidence,norm_pos_x,norm_pos_y", *rows])
        return
    fields = ("timestamp", "norm_pos", "confidence")
    values = [(CORE_EPOCH_S + t, [x_at(t), 1 - y], 1.0) for t in times_s]
    pldata(path, [dict(zip(fields, each, strict=True)) for each in values])

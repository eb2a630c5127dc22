"""The overlay shows the footage as a player does, with its sound and with marks in their places."""

import dataclasses

import av
import numpy as np
import pytest

import gazejax
from gazejax.video import open_video
from gazejax.video.parts import Part, VideoInParts
from tests.helpers import encode, pixels_of


def overlay(source, path, **options):
    track = gazejax.predict(source, "center", start_s=options.pop("start_s", None))
    gazejax.write_overlay(source, track, path, **options)
    return pixels_of(open_video(path))


@pytest.mark.parametrize(
    "stored",
    [
        {},
        {"codec": "mjpeg", "pix_fmt": "yuvj422p"},
        {"codec": "ffv1", "pix_fmt": "bgr0"},
        {"codec": "ffv1", "pix_fmt": "yuv420p10le"},
        {"rotation": (90, True)},
    ],
)
def test_the_footage_looks_the_same_under_the_marks(frames, tmp_path, stored):
    source = encode(tmp_path / "a.mkv", frames[:12], **stored)
    drawn, original = overlay(source, tmp_path / "o.mp4"), pixels_of(open_video(source))
    assert np.median(abs(drawn.astype(int) - original)) <= 2


def test_the_radius_is_drawn_at_its_angle_on_a_smaller_overlay(tmp_path):
    black = np.zeros((2, 480, 640, 3), np.uint8)
    track = gazejax.predict(black, "center", fps=10, fov_deg=90)
    track = dataclasses.replace(track, radius_deg=np.full(2, 20.0))
    gazejax.write_overlay(black, track, tmp_path / "o.mp4", fps=10, height_px=240)
    picture = pixels_of(open_video(tmp_path / "o.mp4"))[0]
    reach = np.linalg.norm(np.argwhere(picture.min(axis=-1) > 200) - [120, 160], axis=1)
    assert picture.shape == (240, 320, 3)
    assert np.median(reach) == pytest.approx(160 * np.tan(np.radians(20)), abs=1)


def with_a_beep(path, frames, codec):
    """Two seconds of video, whose sound is silent but for a beep from 1.5 s on."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg4", 20, width=192, height=144)
        sound = container.add_stream(codec, 16_000, layout="mono")
        times_s = np.arange(32_000) / 16_000
        wave = (np.sin(3000 * times_s) * (times_s >= 1.5)).astype("f4")[None] / 2
        samples = av.AudioFrame.from_ndarray(wave, "fltp", "mono")
        samples.sample_rate, samples.pts = 16_000, 0
        container.mux([*sound.encode(samples), *sound.encode()])
        for pixels in frames[:40]:
            container.mux(video.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(video.encode())
    return open_video(path)


def beeps_s(path):
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    loud = np.array([abs(frame.to_ndarray()).mean() > 0.05 for frame in frames])
    return [frames[at].time for at in np.flatnonzero(loud[1:] & ~loud[:-1]) + 1]


@pytest.mark.parametrize("codec", ["aac", "pcm_s16le"])
def test_sound_stays_with_its_moment(frames, tmp_path, codec):
    video = with_a_beep(tmp_path / "a.mov", frames, codec)
    overlay(video, tmp_path / "late.mp4", start_s=1.0)
    assert beeps_s(tmp_path / "late.mp4") == pytest.approx([0.5], abs=0.07)
    overlay(VideoInParts.of([Part(video, 0), Part(video, 3)]), tmp_path / "parts.mp4")
    assert beeps_s(tmp_path / "parts.mp4") == pytest.approx([1.5, 4.5], abs=0.07)

from fractions import Fraction

import av
import numpy as np

from gazejax.video.chunks import chunks

SMALL_DFG = {"width": 2, "batch": 2, "learning_rate": 1e-4}
"""Tests that train a DFG of this size share its compiled steps with the experiments' smoke runs."""


def pixels_of(video):
    upright = video.reducer()
    return np.stack([upright(picture.frame) for picture in video.pictures(for_display=True)])


def reduced(video, reduction):
    parts = chunks(video, [reduction])
    return np.concatenate([part.pixels[reduction][: len(part.numbers)] for part in parts])


def encode(
    path,
    frames,
    fps=20,
    codec="libx264",
    pix_fmt="yuv420p",
    times_ms=None,
    aspect=None,
    rotation=None,
    options=None,
    audio_s=0,
    container_format=None,
):
    """Writes a video with PyAV alone, so that readers are not tested against our own writer."""
    path.parent.mkdir(parents=True, exist_ok=True)
    muxer = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", container_format, container_options=muxer) as container:
        stream = container.add_stream(codec, round(fps), options or {})
        stream.codec_context.height, stream.codec_context.width = frames.shape[1:3]
        stream.codec_context.pix_fmt = pix_fmt
        if times_ms is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        if rotation:
            stream.set_display_rotation(*rotation)
        if audio_s:
            sound = container.add_stream("aac", 8000, layout="mono")
            silence = np.zeros((1, int(8000 * audio_s)), np.float32)
            samples = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
            samples.sample_rate, samples.pts = 8000, 0
            container.mux([*sound.encode(samples), *sound.encode()])
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            if times_ms is not None:
                frame.pts, frame.time_base = int(times_ms[index]), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_recording(place, scene):
    """Stores a synthetic scene as a plain recording, and returns its video's path."""
    video = encode(place.with_name(f"{place.name}.mp4"), pixels_of(scene.video), scene.video.fps)
    rows = [
        f"{n},{n / scene.video.fps:.4f},{x:.1f},{y:.1f}" for n, (x, y) in enumerate(scene.gaze_px)
    ]
    video.with_suffix(".csv").write_text("\n".join(["frame,time_s,x_px,y_px", *rows, ""]))
    video.with_suffix(".json").write_text('{"fov_deg": 60}')
    starts = np.flatnonzero(np.append(True, scene.actions[1:] != scene.actions[:-1]))
    ends = [*starts[1:], len(scene.actions)]
    rows = [
        f"{start},{end},{scene.actions[start]}" for start, end in zip(starts, ends, strict=True)
    ]
    video.with_suffix(".events.csv").write_text(
        "\n".join(["start_frame,end_frame,label", *rows, ""])
    )
    return video

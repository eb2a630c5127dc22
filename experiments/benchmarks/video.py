"""Gaze and events from a file, against bare decoding and an OpenCV saliency loop.

    python -m experiments.benchmarks.video --video FOOTAGE.mp4
    python -m experiments.benchmarks.video --video FOOTAGE.mp4 --less_decoding --rounds 3

The first takes about three minutes, on H.264. The second takes under two, on the formats of which
gazejax decodes less: Motion JPEG, and 4K HEVC with a proxy.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from unittest import mock

import av
import cv2
import numpy as np
import pandas as pd
from absl import flags

import gazejax
from experiments.benchmarks.timing import FPS, VIDEO, footage, make_video, race, repeat
from experiments.common import SMOKE, Experiment, run
from gazejax.camera import DEFAULT_FOV_DEG, Camera
from gazejax.files import atomic
from gazejax.metrics.gaze import angular_error_deg
from gazejax.video import Video, open_video, synthetic

AS_IS = flags.DEFINE_bool("as_is", False, "Times --video itself, without encoding it again.")
LESS = flags.DEFINE_bool("less_decoding", False, "Times Motion JPEG and a proxy, and not H.264.")
SIZES = {"480p": ((640, 480), 90), "960p": ((1280, 960), 30), "1080p": ((1920, 1080), 20)}
# Each encoder's pixel format and options. Cameras store a key frame every second or so.
ENCODERS = {
    "mjpeg": ("yuvj422p", {"qmin": "4", "qmax": "4"}),
    "libx264": ("yuv420p", {"preset": "veryfast"}),
    "libx265": ("yuv420p", {"preset": "ultrafast", "x265-params": "crf=22:log-level=0"}),
}


def decode(path: Path) -> None:
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def opencv_loop(path: Path) -> None:
    capture = cv2.VideoCapture(str(path))
    saliency = cv2.saliency.StaticSaliencySpectralResidual.create()
    while (frame := capture.read()[1]) is not None:
        cv2.minMaxLoc(saliency.computeSaliency(frame)[1])


def camera_file(path: Path, codec: str, size: tuple[int, int], unit_s: int, length_s: int) -> Path:
    """Encodes `unit_s` of the footage as a camera would, and repeats that for `length_s`."""
    unit, (pixel_format, options) = path.with_name(f"unit-{path.name}.mp4"), ENCODERS[codec]
    if not path.exists():
        video = open_video(VIDEO.value or synthetic.scene().video)
        with atomic(unit) as scratch, av.open(str(scratch), "w") as container:
            stream = container.add_stream(codec, FPS, options, width=size[0], height=size[1])
            assert isinstance(stream, av.VideoStream)
            stream.pix_fmt, stream.codec_context.gop_size = pixel_format, FPS
            for number, picture in zip(range(unit_s * FPS), video.pictures(), strict=False):
                frame = picture.frame.reformat(*size, pixel_format)
                frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, FPS), 0
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        repeat(unit, path.with_suffix(".tmp.mp4"), length_s * FPS)
        path.with_suffix(".tmp.mp4").rename(path)
    return path


def predict_in_full(path: Path) -> gazejax.Track:
    """Predicts from frames that are decoded at their full size."""
    with mock.patch.object(Video, "halvings", 0):
        return gazejax.predict(path)


def less_decoding(experiment: Experiment) -> None:
    folder = experiment.out / "videos" / Path(VIDEO.value or "synthetic").stem
    shrink, length_s = (8, 1) if SMOKE.value else (1, 8)
    cases = {
        "Motion JPEG 720p": ("720.mp4", "mjpeg", (1280, 720), min(4, length_s)),
        "Motion JPEG 1080p": ("1080.mp4", "mjpeg", (1920, 1080), min(4, length_s)),
        "4K HEVC, --proxy": ("GX010001.MP4", "libx265", (3840, 2160), 1),
    }
    camera_file(folder / "GL010001.LRV", "libx264", (768 // shrink, 432 // shrink), 1, length_s)
    rows = {}
    for label, (name, codec, (width, height), unit_s) in cases.items():
        size = (width // shrink // 2 * 2, height // shrink // 2 * 2)
        path = camera_file(folder / name, codec, size, unit_s, length_s)
        predict: Callable = partial(gazejax.predict, path, proxy=codec != "mjpeg")
        seconds = race({"OpenCV": partial(opencv_loop, path), "predict": predict})
        lens, tracks = Camera(*size, DEFAULT_FOV_DEG).lens, (predict(), predict_in_full(path))
        apart_deg = angular_error_deg(tracks[0].xy_px / size, tracks[1].xy_px / size, lens)
        rows[label] = {
            "OpenCV frames/s": length_s * FPS / seconds["OpenCV"],
            "predict frames/s": length_s * FPS / seconds["predict"],
            "× OpenCV": seconds["OpenCV"] / seconds["predict"],
            "mean ° from full decoding": float(np.nanmean(apart_deg)),
        }
    experiment.report(pd.DataFrame(rows).T.rename_axis("input"), footage())


def main(experiment: Experiment) -> None:
    if LESS.value:
        less_decoding(experiment)
        return
    contenders: dict[str, Callable] = {
        "decoding": decode,
        "OpenCV loop": opencv_loop,
        "predict": gazejax.predict,
        "predict, surprise-paper": partial(gazejax.predict, model="surprise-paper"),
        "segment": gazejax.segment,
        "segment with gaze": partial(gazejax.segment, gaze="surprise"),
    }
    columns = {}
    sizes = {"tiny": ((96, 64), 1)} if SMOKE.value else SIZES
    videos = {
        label: (make_video(experiment, size, duration_s), duration_s * FPS)
        for label, (size, duration_s) in ({} if AS_IS.value else sizes).items()
    }
    if AS_IS.value:
        videos["as it is"] = Path(VIDEO.value or ""), len(open_video(VIDEO.value or "").times_s())
    for label, (path, frames) in videos.items():
        seconds = pd.Series(race({name: partial(work, path) for name, work in contenders.items()}))
        columns[f"{label} frames/s"] = frames / seconds
        columns[f"{label} × decoding"] = seconds["decoding"] / seconds
        columns[f"{label} × OpenCV"] = seconds["OpenCV loop"] / seconds
    caption = f"From {VIDEO.value}." if AS_IS.value else f"H.264 from a file. {footage()}"
    experiment.report(pd.DataFrame(columns).rename_axis("contender"), caption)


if __name__ == "__main__":
    run(main)

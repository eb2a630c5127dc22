"""What surrounds the model: batches of short clips, reruns, the overlay, and a pipe.

    python -m experiments.benchmarks.batches --video FOOTAGE

About five minutes on two cores.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
import pandas as pd
from absl import flags
from av.video.frame import PictureType

import gazejax
from experiments.benchmarks.timing import FPS, footage, make_video, race, run_python
from experiments.common import SMOKE, Experiment, run
from gazejax.inference.track import HEAT_MAP_SIZE
from gazejax.video.encode import encoder_options

PARTS = flags.DEFINE_list("parts", ["clips", "overlay", "pipe"], "Which of them to measure.")
CLIPS = flags.DEFINE_list("clips", ["200", "3000"], "The sizes of the batches.")
_CLIP_S = 2.0

Rows = Iterator[tuple[str, float]]


def clips(experiment: Experiment, scratch: Path) -> Rows:
    """Whole commands on many short clips, against one long file with as many frames as 200."""
    size, counts = ((64, 48), [2]) if SMOKE.value else ((640, 480), list(map(int, CLIPS.value)))
    clip, long = (make_video(experiment, size, _CLIP_S * count) for count in (1, counts[0]))

    def predict(source: Path, out: str) -> float:
        return run_python("-m", "gazejax", "predict", source, "--out", scratch / out)[0]

    if not SMOKE.value:
        predict(clip, "warm.csv")
    one_file = counts[0] * _CLIP_S * FPS / predict(long, "long.csv")
    yield "one long file (frames/s)", one_file
    for count in counts:
        (folder := scratch / f"clips-{count}").mkdir()
        for number in range(count):
            (folder / f"{number}.mp4").symlink_to(clip.resolve())
        rate = count * _CLIP_S * FPS / predict(folder, f"out-{count}")
        yield f"{count} clips (× the long file's rate)", rate / one_file
        yield f"{count} clips, run again (s)", predict(folder, f"out-{count}")


def overlay(experiment: Experiment, scratch: Path) -> Rows:
    """The overlay against decoding and encoding alone, and its memory on the largest frames."""
    for size in [(64, 48)] if SMOKE.value else [(640, 480), (1920, 1080)]:
        video = make_video(experiment, size, 1 if SMOKE.value else 8)
        track = gazejax.predict(video, map_size=HEAT_MAP_SIZE)
        seconds = race(
            {
                "bare": lambda video=video: _transcode(video, scratch / "bare.mp4"),  # type: ignore[misc]
                "overlay": lambda video=video, track=track: gazejax.write_overlay(  # type: ignore[misc]
                    video, track, scratch / "overlay.mp4"
                ),
            }
        )
        yield (
            f"overlay at {size[1]}p (× a bare transcode's time)",
            seconds["overlay"] / seconds["bare"],
        )
    if not SMOKE.value:
        _transcode(video, huge := scratch / "8k.mp4", (7680, 4320), frames=40)
        outputs = ("--out", scratch / "8k.csv", "--overlay", scratch / "8k-overlay.mp4")
        yield (
            "predict with an overlay at 8K (MB)",
            run_python("-m", "gazejax", "predict", huge, *outputs)[1],
        )


def pipe(experiment: Experiment, scratch: Path) -> Rows:
    """How long a row follows its frame at 30 frames a second, and memory over an hour of them."""
    size, paced, hurried = ((64, 48), 3, 3) if SMOKE.value else ((640, 480), 10 * FPS, 3600 * FPS)
    with av.open(str(make_video(experiment, size, _CLIP_S))) as source:
        frames = cycle(list(source.decode(video=0)))
    words = [sys.executable, "-m", "gazejax", "predict", "-", "--out", "-"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        with av.open(child.stdin, "w", "nut", {"flush_packets": "1"}) as container:
            stream = container.add_stream("rawvideo", FPS, width=size[0], height=size[1])

            def send(numbers: range) -> None:
                assert child.stdin and child.stdout
                for number, frame in zip(numbers, frames, strict=False):
                    frame.pts, frame.time_base = number, Fraction(1, FPS)
                    container.mux(stream.encode(frame))
                child.stdin.flush()
                while not child.stdout.readline().startswith(b"%d," % numbers[-1]):
                    pass

            send(range(sent := 2 * FPS))
            delays_ms = []
            for number in range(sent, sent := sent + paced):
                start = time.perf_counter()
                send(range(number, number + 1))
                delays_ms.append(1000 * (time.perf_counter() - start))
                time.sleep(max(1 / FPS - delays_ms[-1] / 1000, 0))
            before_mb = _memory_mb(child.pid)
            for first in range(sent, sent + hurried, 10 * FPS):
                send(range(first, min(first + 10 * FPS, sent + hurried)))
            after_mb = _memory_mb(child.pid)
        child.stdin.close()
    yield "pipe: a row's delay, median (ms)", float(np.median(delays_ms))
    yield "pipe: a row's delay, longest (ms)", max(delays_ms)
    yield "pipe: memory at the start (MB)", before_mb
    yield f"pipe: memory {hurried} frames later (MB)", after_mb


def main(experiment: Experiment) -> None:
    """Measures each part that was asked for, and reports them in one table."""
    parts = {"clips": clips, "overlay": overlay, "pipe": pipe}
    with tempfile.TemporaryDirectory() as scratch:
        rows = {k: v for part in PARTS.value for k, v in parts[part](experiment, Path(scratch))}
    experiment.report(pd.Series(rows, name="measured").rename_axis("what").to_frame(), footage())


def _transcode(
    source: Path, target: Path, size: tuple[int, int] | None = None, frames: int | None = None
) -> None:
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        original = old.streams.video[0]
        original.thread_type = "AUTO"
        width, height = size or (original.width, original.height)
        options = encoder_options(width, height)
        stream = new.add_stream("libx264", FPS, options, width=width, height=height)
        stream.codec_context.thread_type = "FRAME"
        for frame in islice(old.decode(original), frames):
            frame.pict_type = PictureType.NONE
            new.mux(stream.encode(frame))
        new.mux(stream.encode())


def _memory_mb(process: int) -> float:
    return int(Path(f"/proc/{process}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


if __name__ == "__main__":
    run(main)

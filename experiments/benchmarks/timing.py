"""What the benchmarks share: fair timing, and videos of any size and length."""

import contextlib
import itertools
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from absl import flags

from experiments.common import SMOKE, Experiment
from gazejax.files import atomic
from gazejax.video import Reduction, open_video, synthetic

VIDEO = flags.DEFINE_string("video", None, "Real footage to re-encode. Else a synthetic scene.")
ROUNDS = flags.DEFINE_integer("rounds", 5, "How often each contender runs.")
FPS = 30


def race(
    contenders: Mapping[str, Callable[[], object]], in_a_loop: bool = False
) -> dict[str, float]:
    """Median seconds after a warm-up. They take turns, so that noise falls on all alike.

    Work that runs `in_a_loop` warms up before every turn, as its memory would be warm in use.
    """
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(1 if SMOKE.value else ROUNDS.value):
        for name, work in contenders.items():
            if in_a_loop or not seconds[name]:
                work()
            start = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - start)
    return {name: float(np.median(times)) for name, times in seconds.items()}


def run_python(*words: object) -> tuple[float, float]:
    """Runs Python in a new process. Returns its seconds and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
    peak_mb = 0.0
    # The kernel's rusage would count this process's own memory, which the child began with.
    while process.poll() is None:
        with contextlib.suppress(OSError, IndexError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak_mb = int(status.split("VmHWM:")[1].split()[0]) / 1024
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, peak_mb


def footage() -> str:
    return f"Footage: {Path(VIDEO.value).name if VIDEO.value else 'a synthetic scene'}, looped."


def make_video(experiment: Experiment, size: Sequence[int], duration_s: float) -> Path:
    """H.264 at x264's defaults: a few seconds of footage, encoded once and repeated."""
    (width, height), name = size, Path(VIDEO.value or "synthetic").stem
    unit = experiment.out / "videos" / f"{name}-{width}x{height}.mp4"
    if not unit.exists():
        video = open_video(VIDEO.value or synthetic.scene().video, end_s=1 if SMOKE.value else 8)
        resize = video.reducer(Reduction(height, width, "rgb24"))
        with atomic(unit) as scratch, av.open(str(scratch), "w") as container:
            stream = container.add_stream("libx264", FPS, width=width, height=height)
            stream.codec_context.thread_type = "FRAME"
            for picture in video.pictures(for_display=True):
                pixels = np.ascontiguousarray(resize(picture.frame))
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            container.mux(stream.encode())
    path = unit.with_stem(f"{unit.stem}-{duration_s:g}s")
    if not path.exists():
        repeat(unit, path, max(round(duration_s * FPS), 1))
    return path


def repeat(unit: Path, path: Path, frames: int) -> None:
    """Writes so many frames of a video, over and over, without encoding them again."""
    with av.open(str(unit)) as source, atomic(path) as scratch, av.open(str(scratch), "w") as out:
        original = source.streams.video[0]
        stream = out.add_stream_from_template(original)
        packets = [
            (bytes(p), p.pts, p.dts, p.is_keyframe) for p in source.demux(original) if p.size
        ]
        for index, (data, pts, dts, is_key) in zip(range(frames), itertools.cycle(packets)):
            packet, offset = av.Packet(data), index // len(packets) * (original.duration or 0)
            packet.pts, packet.dts = (pts or 0) + offset, (dts or 0) + offset
            packet.time_base = original.time_base or Fraction(1)
            packet.stream, packet.is_keyframe = stream, is_key
            out.mux(packet)

"""The surprise model alone on one core, against its NumPy transcription; and live latency.

    python -m experiments.benchmarks.model

Under a minute.
"""

import os
import time
from functools import partial

import jax
import numpy as np
import pandas as pd

import gazejax
from experiments.benchmarks.timing import FPS, race
from experiments.common import SMOKE, Experiment, run
from experiments.reference.algorithm1 import algorithm_1
from gazejax import surprise
from gazejax.video import synthetic
from gazejax.video.chunks import chunks
from gazejax.vision import colour


def main(experiment: Experiment) -> None:
    if hasattr(os, "sched_setaffinity"):  # Before JAX starts its threads.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    count = 8 if SMOKE.value else 512
    video = synthetic.scene(duration_s=count / FPS).video
    pixels = next(chunks(video, [surprise.REDUCTION], count)).pixels[surprise.REDUCTION]
    frames = surprise.Frame(pixels, np.full(count, 1 / FPS, np.float32))

    def scan(params: surprise.Constants) -> None:
        state = surprise.init(params, gazejax.Camera(640, 480), FPS)
        jax.block_until_ready(surprise.run(jax.random.key(0), state, frames, params))

    rng, rgb = np.random.default_rng(0), np.asarray(colour.rgb(jax.numpy.asarray(pixels)))
    draws = (rng.uniform(size=count), rng.uniform(size=(count, 256)), np.ones((16, 16)))
    names = ["surprise", "surprise-paper", "surprise-flow"][: 2 if SMOKE.value else 3]
    contenders = {name: partial(scan, surprise.PRESETS[name]) for name in names}
    seconds = pd.Series(
        race(
            {
                **contenders,
                "NumPy Algorithm 1": lambda: list(algorithm_1(rgb, *draws, FPS, 0.5, 0.5)),
            }
        )
    )
    table = pd.DataFrame({"frames/s": count / seconds, "× NumPy": seconds.iloc[-1] / seconds})
    experiment.report(table.rename_axis("model"), "Reduced synthetic frames, on one core.")

    upright, latencies_ms = video.reducer(), {}
    pictures = [upright(picture.frame).copy() for picture in video.pictures()]
    for stream in (gazejax.Stream(fps=FPS), gazejax.EventStream(fps=FPS)):
        pushes_ms = []
        for picture in pictures:
            start = time.perf_counter()
            stream.push(picture)
            pushes_ms.append(1000 * (time.perf_counter() - start))
        latencies_ms[type(stream).__name__] = np.percentile(pushes_ms[count // 8 :], [50, 99])
    table = pd.DataFrame(latencies_ms, ["median (ms)", "99th percentile (ms)"]).T
    experiment.report(
        table.rename_axis("push"), "One 640 × 480 RGB picture, on one core.", part="live"
    )


if __name__ == "__main__":
    run(main)

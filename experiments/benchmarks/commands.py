"""Time and peak memory of every command, on short, long and many inputs.

    python -m experiments.benchmarks.commands --video FOOTAGE.mp4

About ten minutes. Memory is read from /proc, so it needs Linux.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import gazejax
from experiments.benchmarks.timing import FPS, footage, make_video, race, run_python
from experiments.common import SMOKE, Experiment, run
from gazejax.files.tables import gaze_columns, write_columns
from gazejax.networks.encoders import ENCODERS

ALL = ("5 s", "10 min", "100 clips")
DEEP = ("5 s", "10 min", "1 min, 1080p")
# {in} is the input, {out} a new place and {run} the first training run.
COMMANDS = {
    "models": ("models", ALL[:1]),
    "demo": ("demo --out {out}", ALL[:1]),
    "predict": ("predict {in} --out {out}/", (*ALL, "1 min, 1080p")),
    "predict --overlay": ("predict {in} --out {out}/ --overlay {out}/", ("5 s", "1 min, 1080p")),
    "predict, deep": ("predict {in} --out {out}/ --model surprise-deep", DEEP),
    "segment": ("segment {in} --out {out}/", ALL),
    "segment, deep": ("segment {in} --out {out}/ --model surprise-deep", DEEP[::2]),
    "anticipate": ("anticipate {in} --out {out}/", ALL[:2]),
    "draw": ("draw {in}/0.mp4 --events {in}.events.csv --timeline {out}.png", ALL[:2]),
    "review": ("review {in}/0.mp4 --out {out}/page.html", ALL[:2]),
    "study": ("study {in} --out {out}", ALL),
    "convert": ("convert {in} --out {out}/", ALL),
    "evaluate --out": ("evaluate {in} --out {out}", ALL),
    "calibrate": ("calibrate {in} --out {out}.json", ALL[:2]),
    "export": ("export --out {out}.bin", ALL[:1]),
    "train, 20 steps": ("train --model dfg --data {in} --workdir {out} --steps 20", ALL[:2]),
    "anticipate with it": (
        "anticipate {in} --checkpoint {run} --out {out}/ --every 150",
        ALL[:1],
    ),
}


def main(experiment: Experiment) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        inputs = make_inputs(experiment, Path(scratch))
        times, memory = time_commands(inputs, Path(scratch))
        experiment.report(
            times,
            f"Seconds, from H.264 at 480p unless stated, and 30 frames/s. {footage()}",
            part="time",
        )
        experiment.report(memory, "Peak memory in MB.", part="memory")
        experiment.report(
            time_functions(inputs["5 s"]), "Seconds in one process, on 5 s.", part="api"
        )
        one_frame = make_video(experiment, (640, 480), 0)
        seconds = pd.Series(
            race(
                {
                    "import jax": partial(run_python, "-c", "import jax"),
                    "predict, one frame": partial(
                        run_python,
                        "-m",
                        "gazejax",
                        "predict",
                        one_frame,
                        "--out",
                        f"{scratch}/one.csv",
                        "--force",
                    ),
                }
            )
        )
    table = pd.DataFrame({"seconds": seconds, "× import jax": seconds / seconds.iloc[0]})
    experiment.report(
        table.rename_axis("process"), "The fixed cost of a warm command.", part="start"
    )


def make_inputs(experiment: Experiment, scratch: Path) -> dict[str, Path]:
    """Plain recordings, whose gaze is random."""
    shapes = {"5 s": (5, 1), "1 min, 1080p": (60, 1), "10 min": (600, 1), "100 clips": (2, 100)}
    rng, inputs = np.random.default_rng(0), {}
    for label, (duration_s, count) in list(shapes.items())[: 1 if SMOKE.value else None]:
        (folder := scratch / label.replace(" ", "")).mkdir()
        size_px = (1920, 1080) if "1080p" in label else (640, 480)
        video, frames = make_video(experiment, size_px, duration_s), np.arange(duration_s * FPS)
        for index in range(count):
            shutil.copy(video, folder / f"{index}.mp4")
            gaze_px = rng.normal((320, 280), 50, (len(frames), 2))
            write_columns(folder / f"{index}.csv", gaze_columns(frames, frames / FPS, gaze_px))
        starts_s = np.arange(0, duration_s, 2)
        events = {"start_s": (starts_s, ""), "end_s": (starts_s + 2, ""), "label": (starts_s, "")}
        write_columns(f"{folder}.events.csv", events)
        inputs[label] = folder
    return inputs


def time_commands(inputs: dict[str, Path], scratch: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A cold run has no compiled programs on disk. Every other run is warm."""
    os.environ.pop("JAX_COMPILATION_CACHE_DIR", None)
    if not SMOKE.value:  # Or the encoder's download would follow the cache to a new place.
        for encoder in ENCODERS.values():
            os.environ[encoder.weights.variable] = str(encoder.weights.path())
    results = {}
    for name, (line, labels) in list(COMMANDS.items())[: 1 if SMOKE.value else None]:
        os.environ["XDG_CACHE_HOME"] = str(scratch / name)
        for label in ("5 s, cold", *labels):
            places = {
                "in": inputs[label.removesuffix(", cold")],
                "out": scratch / f"{name}-{label}",
            }
            words = [
                word.format(**places, run=scratch / "train, 20 steps-5 s") for word in line.split()
            ]
            results[name, label] = run_python("-m", "gazejax", *words)
    table = pd.DataFrame(results, ["seconds", "MB"]).T.rename_axis(["command", None])
    order = ["5 s, cold", *inputs]
    seconds, memory = (
        table[column].unstack().reindex(table.index.unique(0), columns=order) for column in table
    )
    return seconds, memory


def time_functions(folder: Path) -> pd.DataFrame:
    video = folder / "0.mp4"
    calls: dict[str, Callable] = {
        "predict": lambda: gazejax.predict(video),
        "segment": lambda: gazejax.segment(video),
        "open_recording": lambda: gazejax.open_recording(video),
        "evaluate": lambda: gazejax.evaluate(video),
        "calibrate": lambda: gazejax.calibrate(video),
        "anticipate": lambda: gazejax.anticipate(video),
        "read_events": lambda: gazejax.read_events(video, f"{folder}.events.csv"),
        "study": lambda: gazejax.study(folder, folder.parent / "study"),
    }

    def seconds(call: Callable) -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    rows = {
        name: (seconds(call), seconds(call))
        for name, call in list(calls.items())[: 1 if SMOKE.value else None]
    }
    return pd.DataFrame(rows, ["first call", "second call"]).T.rename_axis("function")


if __name__ == "__main__":
    run(main)

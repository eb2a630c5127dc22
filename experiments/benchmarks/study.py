"""`study` against bare decoding and real time, and its memory on a short and a long video.

    python -m experiments.benchmarks.study --video FOOTAGE.mp4

About five minutes. Memory is read from /proc, so it needs Linux.
"""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import pandas as pd

import gazejax
from experiments.benchmarks.timing import footage, make_video, race, run_python
from experiments.common import SMOKE, Experiment, run

SIZES = {"480p": ((640, 480), 30), "1080p": ((1920, 1080), 20)}
MEMORY_DURATIONS_S = (30, 150)


def main(experiment: Experiment) -> None:
    """Times whole studies of one bare video, each with an empty cache unless it is a rerun."""
    with tempfile.TemporaryDirectory() as name:
        scratch, rows = Path(name), {}
        for label, (size, duration_s) in (
            {"tiny": ((96, 64), 1)} if SMOKE.value else SIZES
        ).items():
            video = make_video(experiment, size, duration_s)
            contenders: dict[str, Callable[[], object]] = {
                "decoding": partial(decode, video),
                "study": partial(afresh, video, scratch / "a"),
            }
            if not SMOKE.value:
                things = mark(video, scratch)
                contenders["with things"] = partial(afresh, video, scratch / "b", things=things)
                contenders["rerun with things"] = partial(
                    gazejax.study, video, scratch / "b", things=things
                )
            seconds = pd.Series(race(contenders))
            rows[f"{label} × decoding"] = seconds["decoding"] / seconds
            rows[f"{label} × real time"] = duration_s / seconds
        experiment.report(
            pd.DataFrame(rows).rename_axis("work"), f"H.264. {footage()}", part="speed"
        )
        if not SMOKE.value:
            experiment.report(peak_memory(experiment, scratch), "Peak memory in MB.", part="memory")


def decode(video: Path) -> None:
    """Decodes on every core, and does nothing with the frames."""
    with av.open(str(video)) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        sum(1 for _ in container.decode(video=0))


def afresh(video: Path, out: Path, things: Path | None = None) -> None:
    """Studies a video in a folder that holds no cache."""
    shutil.rmtree(out, ignore_errors=True)
    gazejax.study(video, out, things=things)


def mark(video: Path, folder: Path) -> Path:
    """Writes a things CSV with two boxes. What they hold makes no difference to the time."""
    rows = (f"{n},{video.absolute()},0,{200 * n},200,{200 * n + 150},350\n" for n in (1, 2))
    path = folder / "things.csv"
    path.write_text("".join(["thing,video,time_s,left_px,top_px,right_px,bottom_px\n", *rows]))
    return path


def peak_memory(experiment: Experiment, scratch: Path) -> pd.DataFrame:
    """Runs the command in a new process, without and with things."""
    columns: dict[str, dict[str, float]] = {}
    for duration_s in MEMORY_DURATIONS_S:
        video = make_video(experiment, (640, 480), duration_s)
        options = {"study": [], "with things": ["--things", mark(video, scratch)]}
        columns[f"{duration_s} s"] = {
            name: run_python(
                "-m", "gazejax", "study", video, "--out", scratch / f"{name}{duration_s}", *more
            )[1]
            for name, more in options.items()
        }
    return pd.DataFrame(columns).rename_axis("work")


if __name__ == "__main__":
    run(main)

"""How right dwell is, from one box per thing, where the truth is known exactly.

    python -m experiments.pasted_things --footage A.mp4,B.mp4 --pictures FOLDER

Four of the folder's pictures are pasted into each video. They wander, grow and shrink, brighten
and darken, and come and go. Three get a box each, and the fourth is a decoy that no marked frame
shows. Gaze jumps among all four and the footage. About ten seconds a video.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import pandas as pd
from absl import flags
from PIL import Image, ImageDraw

import gazejax
from experiments.common import SEED, SMOKE, Experiment, run
from gazejax.files import natural_order
from gazejax.studies.demo import save_scene
from gazejax.studies.things.describers import Colours
from gazejax.video import Reduction, Video, open_video, synthetic
from gazejax.video.sequence import FrameSequence, as_frame

FOOTAGE = flags.DEFINE_list("footage", [], "Videos to paste into. Short ones go to and fro.")
PICTURES = flags.DEFINE_string("pictures", None, "A folder of four or more pictures of things.")
FPS, DURATION_S, WIDTH_PX, THINGS = 15, 20, 640, 3


class Truth(NamedTuple):
    """Where the pictures are and what is looked at, with a row per frame."""

    boxes_px: np.ndarray
    """(frames, pictures, 4), with NaN while a picture is away."""
    gains: np.ndarray
    gaze_px: np.ndarray
    looked_at: np.ndarray
    """The number of the picture under the gaze, or -1."""


def main(experiment: Experiment) -> None:
    """Studies each video by itself, and reports the errors."""
    if SMOKE.value:
        videos = [synthetic.scene(0, 2, FPS, (160, 120)).video]
        pictures = [Image.new("RGB", (8, 8), name) for name in ("red", "blue", "lime", "cyan")]
    elif FOOTAGE.value and PICTURES.value:
        videos = [open_video(path, end_s=DURATION_S) for path in FOOTAGE.value]
        files = sorted(Path(PICTURES.value).iterdir(), key=natural_order)
        pictures = [Image.open(file).convert("RGB") for file in files]
    else:
        raise gazejax.InputError("give --footage and --pictures, or use --smoke")
    rows = {}
    for number, video in enumerate(videos):
        rng = np.random.default_rng([SEED.value, number])
        chosen = [pictures[index] for index in rng.permutation(len(pictures))[: THINGS + 1]]
        name = f"{number} {Path(video.name).stem}"
        rows[name] = measure(video, chosen, rng, experiment.out / f"seed{SEED.value}" / name)
    caption = "Errors of the worst of three things, in % of the recording's length."
    experiment.report(pd.DataFrame(rows).T.rename_axis("footage"), caption)


def measure(
    video: Video, pictures: Sequence[Image.Image], rng: np.random.Generator, folder: Path
) -> dict[str, float]:
    """Makes one recording and its three boxes, and sets the study's answers against the truth."""
    width_px, frames = (160, 2 * FPS) if SMOKE.value else (WIDTH_PX, DURATION_S * FPS)
    size_px = np.array([width_px, 2 * round(width_px * video.height_px / video.width_px / 2)])
    truth = script(rng, frames, size_px)
    if not (folder / "clip.mp4").exists():
        film = pasted(video, pictures, truth, size_px, rounded=rng.random(len(pictures)) < 0.5)
        save_scene(folder / "clip", synthetic.Scene(film, truth.gaze_px, truth.looked_at), True)
        # Each box is on another frame, in which the other two things are in view but not marked.
        rows = [(n, "clip.mp4", 2 * n / FPS, *truth.boxes_px[2 * n, n]) for n in range(THINGS)]
        columns = ["thing", "video", "time_s", "left_px", "top_px", "right_px", "bottom_px"]
        pd.DataFrame(rows, columns=columns).to_csv(folder / "things.csv", index=False)
    study = gazejax.study(
        folder / "clip.mp4",
        folder / "study",
        things=folder / "things.csv",
        describer=Colours() if SMOKE.value else None,
    )
    found = np.full(frames, -1)
    for visit in study.visits.itertuples():
        found[visit.start_frame : visit.end_frame] = int(visit.thing)
    true_share = (truth.looked_at[:, None] == np.arange(THINGS)).mean(axis=0)
    true_in_view = np.isfinite(truth.boxes_px[:, :THINGS, 0]).mean(axis=0)
    return {
        "dwell": 100 * abs(study.dwell["share"] - true_share).max(),
        "time in view": 100 * abs(study.dwell["in_view_s"] * FPS / frames - true_in_view).max(),
        "frames given wrongly, all things": 100
        * (found != np.where(truth.looked_at < THINGS, truth.looked_at, -1)).mean(),
        "true dwell, mean": 100 * true_share.mean(),
        "true dwell on the decoy": 100 * (truth.looked_at == THINGS).mean(),
    }


def script(rng: np.random.Generator, frames: int, size_px: np.ndarray) -> Truth:
    """Moves each picture about its own quarter of the frame, and lets gaze rest for 0.3 to 1.3 s
    at a time, anywhere in the middle 60% of a picture or anywhere in the frame."""
    count, times_s = THINGS + 1, np.arange(frames) / FPS

    def waves(*shape: int) -> np.ndarray:
        periods_s, phases = rng.uniform(4, 9, shape), rng.random(shape)
        return np.sin(2 * np.pi * (np.divide.outer(times_s, periods_s) + phases))

    sides_px = size_px[1] * rng.uniform(0.2, 0.3, count) * 1.45 ** waves(count)
    extents_px, quarter_px = sides_px[..., None] * [1.15, 1], size_px / 2
    corners_px = quarter_px * rng.permutation([[0, 0], [0, 1], [1, 0], [1, 1]])
    origins_px = corners_px + (quarter_px - extents_px) * (0.5 + waves(count, 2) / 2)
    boxes_px = np.concatenate([origins_px, origins_px + extents_px], axis=-1).round()
    boxes_px[(waves(count) > 0.7) & (times_s > 1)[:, None]] = np.nan
    boxes_px[times_s <= 1, THINGS] = np.nan

    rests = np.searchsorted(rng.uniform(0.3, 1.3, frames).cumsum(), times_s)
    targets = rng.integers(-2, count, frames)[rests]
    on_px = boxes_px[np.arange(frames), targets]
    within = rng.uniform(0.2, 0.8, (frames, 2))[rests]
    gaze_px = on_px[:, :2] + (on_px[:, 2:] - on_px[:, :2]) * within
    elsewhere = (targets < 0) | np.isnan(gaze_px[:, 0])
    gaze_px[elsewhere] = (rng.uniform(0.05, 0.95, (frames, 2)) * size_px)[rests][elsewhere]
    under = ((boxes_px[..., :2] < gaze_px[:, None]) & (gaze_px[:, None] < boxes_px[..., 2:])).all(2)
    looked_at = np.where(under.any(axis=1), under.argmax(axis=1), -1)
    return Truth(boxes_px, 0.85 * 1.55 ** waves(count), gaze_px, looked_at)


def pasted(
    video: Video,
    pictures: Sequence[Image.Image],
    truth: Truth,
    size_px: np.ndarray,
    rounded: np.ndarray,
) -> Video:
    """The footage with the pictures on it, some with `rounded` corners."""
    resize = video.reducer(Reduction(int(size_px[1]), int(size_px[0]), "rgb24"))
    every = max(round(video.fps / FPS), 1)
    behind = [resize(each.frame).copy() for each in video.pictures() if not each.number % every]
    behind += behind[::-1]

    def fetch(number: int) -> av.VideoFrame:
        frame = Image.fromarray(behind[number % len(behind)])
        for index in np.flatnonzero(np.isfinite(truth.boxes_px[number, :, 0])).tolist():
            left, top, right, bottom = truth.boxes_px[number, index].astype(int).tolist()
            picture = pictures[index].resize((right - left, bottom - top), reducing_gap=2)
            lit = (np.asarray(picture) * truth.gains[number, index]).clip(0, 255).astype(np.uint8)
            mask = Image.new("L", picture.size)
            radius = rounded[index] * picture.height / 3
            ImageDraw.Draw(mask).rounded_rectangle((0, 0, *picture.size), radius, 255)
            frame.paste(Image.fromarray(lit), (left, top), mask)
        return as_frame(np.asarray(frame))

    return FrameSequence.of("pasted", len(truth.gaze_px), fetch, FPS)


if __name__ == "__main__":
    run(main)

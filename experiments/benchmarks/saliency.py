"""The saliency models against NumPy and OpenCV versions of the same recipes, and from a file.

    python -m experiments.benchmarks.saliency --video FOOTAGE.mp4

About two minutes.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import ndimage

import gazejax
from experiments.benchmarks.timing import FPS, footage, make_video, race
from experiments.common import SMOKE, Experiment, run
from experiments.reference.saliency import MODELS, obdl
from gazejax.camera import Camera
from gazejax.models import registry
from gazejax.models.base import Frames, VideoContext
from gazejax.video import open_video
from gazejax.video.block_bits import BlockCoder
from gazejax.video.chunks import CHUNK_FRAMES, chunks


def compare(name: str, path: Any, duration_s: float) -> dict[str, float]:
    """Times one model and its transcription on a chunk, and the model alone on a whole file."""
    model: Any = registry.build(name)
    pictures = next(chunks(open_video(path), [model.reduction])).pixels[model.reduction]
    frames = Frames(pictures, np.full(CHUNK_FRAMES, 1 / FPS, np.float32), CHUNK_FRAMES)
    context = VideoContext(Camera(640, 480, 60.0), FPS)

    def ours() -> np.ndarray:
        return np.asarray(model.run(model.init(context), frames)[1].map)

    def theirs() -> list[np.ndarray]:
        if name == "obdl":
            coder = BlockCoder(*pictures.shape[1:3])
            maps = obdl(np.array([coder.bits(picture) for picture in pictures]))
            return list(ndimage.zoom(maps, (1, 3, 3), order=1, mode="nearest", grid_mode=True))
        rows, span = np.arange(CHUNK_FRAMES), getattr(model.module, "FRAMES", 0)
        clips = np.maximum(rows[:, None] + np.arange(1 - span, 1), 0) if span else rows
        return [MODELS[name](pictures[clip] / np.float32(255)) for clip in clips]

    seconds = race({"ours": ours, "theirs": theirs, "file": partial(gazejax.predict, path, model)})
    pairs = [(a.ravel(), b.ravel()) for a, b in zip(ours(), theirs(), strict=True) if b.any()]
    return {
        "frames/s alone": CHUNK_FRAMES / seconds["ours"],
        "× NumPy/OpenCV": seconds["theirs"] / seconds["ours"],
        "map correlation": np.mean([np.corrcoef(*pair)[0, 1] for pair in pairs]),
        "frames/s from 480p": duration_s * FPS / seconds["file"],
    }


def main(experiment: Experiment) -> None:
    """Reports the speed of every model."""
    size, duration_s, names = (
        ((96, 64), 3, ["imsig"]) if SMOKE.value else ((640, 480), 12.8, [*MODELS, "obdl"])
    )
    path = make_video(experiment, size, duration_s)
    table = pd.DataFrame({name: compare(name, path, duration_s) for name in names}).T
    experiment.report(table.rename_axis("model"), footage())


if __name__ == "__main__":
    run(main)

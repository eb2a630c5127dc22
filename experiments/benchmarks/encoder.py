"""DINOv2-small's speed beside that of transformers, and how far their patch tokens differ.

    python -m experiments.benchmarks.encoder --video FOOTAGE.mp4

It needs the `peers` extra and the encoder's download, and takes about a minute on two cores.
"""

import functools
import itertools
from collections.abc import Callable

import numpy as np
import pandas as pd
import torch

from experiments.benchmarks.timing import VIDEO, race
from experiments.common import SMOKE, Experiment, run
from experiments.reference import dinov2 as peer
from gazejax.networks.encoders import ENCODERS, Encoding
from gazejax.video import Reduction, open_video, synthetic

PICTURES = Reduction(168, 224, "rgb24")
BATCHES = (1, 8)
REFERENCE = "transformers, float32"


def main(experiment: Experiment) -> None:
    """Times both libraries at both precisions, on the same frames."""
    ours = ENCODERS["dinov2"]
    theirs = functools.partial(peer.load, ours.weights.path(), "sdpa")
    encoders: dict[str, Callable[[np.ndarray], Encoding]] = {
        REFERENCE: functools.partial(peer.encode, theirs()),
        "transformers, bfloat16": functools.partial(peer.encode, theirs().to(torch.bfloat16)),
        "gazejax, float32": ours.encode,
        "gazejax, bfloat16": ours.in_bfloat16().encode,
    }
    video = open_video(VIDEO.value or synthetic.scene().video)
    frames = itertools.islice(video.pictures(), max(BATCHES))
    pictures = np.stack([video.reducer(PICTURES)(each.frame) for each in frames])

    rows = []
    for batch in BATCHES[: 1 if SMOKE.value else None]:
        work = {
            name: functools.partial(_tokens, encode, pictures[:batch])
            for name, encode in encoders.items()
        }
        seconds, expected = race(work), work[REFERENCE]()
        rows += [
            {
                "batch": batch,
                "encoder": name,
                "pictures a second": batch / seconds[name],
                "speed-up": seconds[REFERENCE] / seconds[name],
                "relative difference": float(
                    np.linalg.norm(tokens() - expected) / np.linalg.norm(expected)
                ),
            }
            for name, tokens in work.items()
        ]
    experiment.report(
        pd.DataFrame(rows).set_index(["batch", "encoder"]),
        f"DINOv2-small on pictures of {PICTURES.width} × {PICTURES.height}, against {REFERENCE}.",
    )


def _tokens(encode: Callable[[np.ndarray], Encoding], pictures: np.ndarray) -> np.ndarray:
    return np.asarray(encode(pictures).feature_map)


if __name__ == "__main__":
    run(main)

"""The files that show how far a run has come."""

from operator import itemgetter

import jax
import numpy as np
import pandas as pd

from gazejax.files import Output, writing
from gazejax.files.tables import write_csv
from gazejax.models import registry
from gazejax.models.future.base import HORIZONS
from gazejax.models.future.dfg import DeepFutureGaze
from gazejax.networks.weights import Trained
from gazejax.training.data import Examples
from gazejax.viz.future import future_figure
from gazejax.viz.losses import loss_figure

_SAMPLES = 3


def draw_progress(
    workdir: Output, losses: pd.DataFrame, trained: Trained, examples: Examples
) -> None:
    """Writes losses.csv, losses.png and, for the models that anticipate, samples.png."""
    write_csv(workdir / "losses.csv", losses)
    figures = {"losses.png": loss_figure(losses)}
    if registry.lookup(trained.config.model).future:
        firsts = examples.firsts("gaze", HORIZONS)
        firsts = firsts[np.linspace(0, len(firsts) - 1, _SAMPLES + 2).astype(int)[1:-1]]
        frames, real = examples.frames_of(firsts, np.arange(HORIZONS))
        clips = examples.inputs["picture"][frames]
        recorded = (real & examples.recorded[frames])[..., None]
        cameras = examples.cameras_of(firsts)
        # All the pictures go through each camera, since their program is compiled for several.
        seen = {each: DeepFutureGaze(trained).imagine(clips[:, 0], each) for each in set(cameras)}
        rows = [jax.tree.map(itemgetter(row), seen[each]) for row, each in enumerate(cameras)]
        imagined = jax.tree.map(lambda *parts: np.stack(parts), *rows)
        gaze_xy = np.where(recorded, examples.gaze_xy[frames], np.nan)
        figures["samples.png"] = future_figure(
            **imagined._asdict(), real_clips=clips, true_xy=gaze_xy
        )
    for name, figure in figures.items():
        with writing(workdir / name) as scratch:
            figure.savefig(scratch, dpi=100)

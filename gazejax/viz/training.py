"""What a training run shows of itself: loss curves, and sample pictures."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.figure import Figure

from gazejax.files import writing
from gazejax.files.tables import write_csv
from gazejax.viz.future import future_figure

if TYPE_CHECKING:
    from gazejax.training.recipe import Batch
    from gazejax.training.storage import Trained


def write_progress(
    workdir: Path, losses: pd.DataFrame, trained: "Trained", sample: "Batch"
) -> None:
    """Writes losses.csv, losses.png and, for the models that anticipate, samples.png."""
    write_csv(workdir / "losses.csv", losses)
    figures = {"losses.png": loss_figure(losses)}
    if "picture" in sample.inputs and not trained.config.classes:
        clips = sample.inputs["picture"]
        figures["samples.png"] = future_figure(
            trained, clips[:, 0], clips, sample.gaze_xy, sample.gaze_weight > 0
        )
    for name, figure in figures.items():
        with writing(workdir / name) as scratch:
            figure.savefig(scratch, dpi=100)


def loss_figure(losses: pd.DataFrame) -> Figure:
    curves = losses.groupby(["stage", "loss"], sort=False)
    figure = Figure(figsize=(3.2 * len(curves), 2.8), layout="constrained")
    for axes, ((stage, name), curve) in zip(
        figure.subplots(1, len(curves), squeeze=False)[0], curves, strict=True
    ):
        smooth = curve["value"].rolling(len(curve) // 25 + 1, min_periods=1).mean()
        axes.plot(curve["step"], curve["value"], color="#bcd3ea", linewidth=0.6)
        axes.plot(curve["step"], smooth, color="#2a6fb0", marker="." if len(curve) < 20 else None)
        axes.set(title=f"{stage}: {name}", xlabel="step")
        axes.spines[["top", "right"]].set_visible(False)
    return figure

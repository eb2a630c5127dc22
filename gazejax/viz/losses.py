"""A training run's losses as curves."""

import pandas as pd
from matplotlib.figure import Figure


def loss_figure(losses: pd.DataFrame) -> Figure:
    """Draws a panel for each loss of each stage, from a table of step, stage, loss and value."""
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

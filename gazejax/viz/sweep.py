"""A sweep's results as a plot."""

import pandas as pd
from matplotlib.figure import Figure


def summarise(results: pd.DataFrame) -> pd.DataFrame:
    """The error pooled over frames, as its mean and its deviation over seeds."""
    weighted = results.assign(total=results["error_deg"] * results["frames_scored"])
    sums = weighted.groupby(["model", "parameters", "seed"], sort=False)[
        ["total", "frames_scored"]
    ].sum()
    pooled = (sums["total"] / sums["frames_scored"]).groupby(["model", "parameters"], sort=False)
    return pd.DataFrame({"error_deg": pooled.mean(), "deviation_deg": pooled.std()})


def sweep_figure(results: pd.DataFrame) -> Figure:
    """Draws each model's and setting's error, with its deviation over seeds."""
    table = summarise(results)
    figure = Figure(figsize=(7, min(1.2 + 0.28 * len(table), 60)), layout="constrained")
    axes = figure.subplots()
    axes.errorbar(
        table["error_deg"],
        list(map(" ".join, table.index)),
        xerr=table["deviation_deg"].fillna(0),
        fmt="o",
        capsize=3,
    )
    axes.set(
        xlabel="mean angular error (°), ± a deviation over seeds",
        xlim=(0, None),
        ylim=(len(table) - 0.5, -0.5),
    )
    axes.grid(axis="x", color="#e3e7eb")
    axes.spines[["top", "right"]].set_visible(False)
    return figure

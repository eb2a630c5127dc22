"""From sums per recording to tables, with intervals that respect what is independent."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gazejax.evaluation.tally import Tally
from gazejax.metrics.maps import f1

GAZE_METRICS = ("error_deg", "vs_center_deg", "auc", "nss", "kl", "cc", "sim", "info_gain_bits")
RADIUS_METRICS = ("radius_deg", "radius_coverage")
"""The mean radius, and the share of frames whose gaze lay within theirs."""
_RESAMPLES = 2000


def gaze_tables(tallies: Sequence[Tally], protocol: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per model, pooled over frames; and a row per recording and model."""
    if not tallies:
        return pd.DataFrame(), pd.DataFrame()
    about = pd.DataFrame(map(_describe, tallies))
    frames = about["frames_scored"].to_numpy()
    resampling = Resampling([tally.recording.session_name for tally in tallies])
    overall, details = [], []
    for model in tallies[0].sums:
        sums = {
            metric: np.array([tally.sums[model][metric] for tally in tallies])
            for metric in tallies[0].sums[model]
        }
        centre = np.array([tally.sums["center"]["error_deg"] for tally in tallies])
        sums["vs_center_deg"] = sums["error_deg"] - centre
        row = {"model": model, "protocol": protocol, "recordings": len(tallies)}
        row |= {"frames_scored": frames.sum(), "coverage": frames.sum() / about["frames"].sum()}
        detail = about.assign(model=model, protocol=protocol)
        for metric in filter(sums.__contains__, GAZE_METRICS):
            row |= resampling.estimate(metric, sums[metric], frames)
            detail[metric] = sums[metric] / frames
        if "precision" in sums:
            best = f1(sums["precision"].sum(axis=0), sums["recall"].sum(axis=0)).argmax()
            precision, recall = sums["precision"][:, best], sums["recall"][:, best]
            row |= _retrieval(precision.sum() / frames.sum(), recall.sum() / frames.sum())
            detail = detail.assign(**_retrieval(precision / frames, recall / frames))
        for metric in filter(sums.__contains__, RADIUS_METRICS):
            row |= resampling.estimate(metric, sums[metric], frames)
            detail[metric] = sums[metric] / frames
        overall.append(row)
        details.append(detail)
    detail = pd.concat(details).sort_index(kind="stable").reset_index(drop=True)
    detail.insert(1, "model", detail.pop("model"))
    return pd.DataFrame(overall).set_index("model"), detail


class Resampling:
    """A bootstrap over sessions. Frames of one session are far from independent.

    Every estimate uses the same draws, so differences between models are paired.
    """

    def __init__(self, sessions: Sequence[str]) -> None:
        names, self._session = np.unique(sessions, return_inverse=True)
        count = len(names)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
        self._draws = draws.astype(np.float32) if count > 1 else None

    def estimate(self, name: str, sums: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        """The weighted mean and its 95% interval, which one session cannot give."""
        low = high = np.nan
        if self._draws is not None:
            above, below = (
                np.bincount(self._session, part).astype("f4") for part in (sums, weights)
            )
            low, high = np.percentile(self._draws @ above / (self._draws @ below), [2.5, 97.5])
        return {name: sums.sum() / weights.sum(), f"{name}_low": low, f"{name}_high": high}


def _retrieval(precision: np.ndarray, recall: np.ndarray) -> dict[str, np.ndarray]:
    return {"precision": precision, "recall": recall, "f1": f1(precision, recall)}


def _describe(tally: Tally) -> dict[str, object]:
    recording = tally.recording
    return {
        "recording": recording.name,
        "format": recording.format,
        "person": recording.person or "",
        "fov_deg": recording.camera.fov_deg,
        "fov_source": recording.fov_source,
        "frames": len(recording),
        "frames_scored": tally.frames,
        "coverage": tally.frames / len(recording),
    }

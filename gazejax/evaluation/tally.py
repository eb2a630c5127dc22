"""Scoring one recording's gaze as its frames go by, in constant memory but for the errors."""

from collections.abc import Mapping
from typing import NamedTuple

import jax
import numpy as np

from gazejax.evaluation.protocols import Protocol, radius_scores, score_frames
from gazejax.models.base import Gaze, GazeModel
from gazejax.models.blocks import padded
from gazejax.models.gaze.constant import Constant
from gazejax.models.gaze.radius import radius_of
from gazejax.recordings import Recording
from gazejax.video.chunks import CHUNK_FRAMES

WORST_MOMENTS = 8
"""How many of the worst frames are kept for the picture of failures."""


class Moment(NamedTuple):
    """A frame on which the first model was far out."""

    error_deg: float
    recording: str
    time_s: float
    picture: np.ndarray
    xy: np.ndarray
    true_xy: np.ndarray


class Tally:
    """Each model's sums of scores over one recording, and its error on each frame."""

    def __init__(self, recording: Recording, protocol: Protocol) -> None:
        self.recording, self._protocol = recording, protocol
        self._truth = protocol.truth(recording)
        self.errors_deg: dict[str, np.ndarray] = {}
        self.sums: dict[str, dict[str, np.ndarray]] = {}
        self.worst: list[Moment] = []
        """The worst frames, worst first, no two within a second of each other."""
        self._counted = np.zeros(len(recording), bool)

    @property
    def frames(self) -> int:
        """How many frames have been scored so far."""
        return int(self._counted.sum())

    def add(
        self,
        rows: np.ndarray,
        outputs: Mapping[str, tuple[GazeModel, Gaze]],
        pictures: np.ndarray | None = None,
    ) -> None:
        """Scores up to a chunk of frames, given by their rows in the recording."""
        counts = np.isfinite(self._truth[rows, 0]) & ~self._counted[rows]
        if not counts.any():
            return
        rows = rows[counts]
        self._counted[rows] = True
        for name, (model, gaze) in outputs.items():
            density = gaze.map[counts] if model.has_density else None
            blind = isinstance(model, Constant)
            scores = self._score(gaze.xy[counts], density, self._truth[rows], blind)
            if model.has_density:
                camera = self.recording.camera
                radii_deg = radius_of(model, gaze, camera)[counts]
                scores |= radius_scores(gaze.xy[counts], radii_deg, self._truth[rows], camera)
            errors_deg = self.errors_deg.setdefault(name, np.full(len(self._truth), np.nan, "f4"))
            errors_deg[rows] = scores["error_deg"]
            sums = self.sums.setdefault(name, {})
            for metric, values in scores.items():
                sums[metric] = sums.get(metric, 0) + values.sum(axis=0, dtype=float)
        if pictures is not None:
            name, (_, gaze) = next(iter(outputs.items()))
            self._keep_worst(rows, self.errors_deg[name][rows], gaze.xy[counts], pictures[counts])

    def _score(
        self, xy: np.ndarray, density: np.ndarray | None, true_xy: np.ndarray, own_point: bool
    ) -> dict[str, np.ndarray]:
        camera, protocol = self.recording.camera, self._protocol
        arrays = jax.tree.map(
            lambda rows: padded(rows.astype(np.float32), CHUNK_FRAMES), (xy, density, true_xy)
        )
        view = np.array(protocol.view(camera), np.float32)
        own_point = own_point or protocol.point == "own"
        scores = score_frames(protocol, *arrays, protocol.lens(camera), view, own_point)
        return {metric: np.asarray(values)[: len(xy)] for metric, values in scores.items()}

    def _keep_worst(
        self, rows: np.ndarray, errors_deg: np.ndarray, xy: np.ndarray, pictures: np.ndarray
    ) -> None:
        name, moments = self.recording.name, list(self.worst)
        for at in np.argsort(-errors_deg)[:WORST_MOMENTS]:
            time_s, true_xy = self.recording.time_s[rows[at]], self._truth[rows[at]]
            picture = pictures[at].copy()
            moments.append(Moment(float(errors_deg[at]), name, time_s, picture, xy[at], true_xy))
        self.worst = worst_apart(moments)


def worst_apart(moments: list[Moment]) -> list[Moment]:
    """Keeps the few worst moments, worst first, so that no two are within a second."""
    kept: list[Moment] = []
    for moment in sorted(moments, key=lambda moment: -moment.error_deg):
        same = [other.time_s for other in kept if other.recording == moment.recording]
        if len(kept) < WORST_MOMENTS and all(abs(moment.time_s - time_s) >= 1 for time_s in same):
            kept.append(moment)
    return kept

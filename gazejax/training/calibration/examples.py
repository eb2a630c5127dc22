"""What a calibration learns from: the energies of the frames with gaze, and of those before."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from gazejax.camera import Camera
from gazejax.errors import InputError
from gazejax.inference.pipeline import observe
from gazejax.models.gaze.in_view import camera_of_view
from gazejax.models.gaze.surprise import EnergiesInView
from gazejax.recordings import Recording
from gazejax.surprise import Params
from gazejax.surprise.directions import Directions, directions_of
from gazejax.surprise.perception import Percept
from gazejax.video.excerpts import Excerpts
from gazejax.vision.view import View

MAX_FRAMES = 15_000
"""Longer material is sampled evenly: a dozen constants need no more, and memory stays flat."""
AFRESH_S = 1e3
"""The interval before a frame that follows nothing, so that all excerpts can share one scan."""
_LOOK_S = 1 / 3
"""Unbroken gaze counts as a new look this often, which is about the length of a fixation."""
_LEAD_IN_S = 0.6
"""The model is shown this much before a look. What it saw earlier has faded to under 1%."""
_BLOCK_FRAMES = 64
"""The length of the stretches by which long material is sampled."""


class Examples(NamedTuple):
    """Frames of any number of recordings, end to end."""

    percept: Percept
    true_xy: Any
    """NaN where there is no gaze."""
    true_ray: Any
    """The direction of that gaze, through the recording's lens."""
    recording: Any
    """Each frame's place in the list of recordings."""
    camera: Any
    """Each frame's place in `directions`."""
    center_deg: Any
    """The error of the frame's centre, against which the model's is measured."""
    look: Any
    """The number of the look that a frame's gaze belongs to. The numbers rise, with gaps."""
    directions: Directions | None = None
    """Of each distinct camera, stacked. Alone among these fields, it has no row per frame."""

    @property
    def valid(self) -> np.ndarray:
        """Whether each frame has gaze."""
        return np.isfinite(self.true_xy[:, 0])

    def looks_among(self, chosen: np.ndarray) -> int:
        """Counts the separate looks in some of the frames, which all have gaze."""
        return len(np.unique(self.look[chosen]))

    def apart(self) -> tuple["Examples", Directions | None]:
        """The fields that have a row per frame, and the cameras."""
        return self._replace(directions=None), self.directions


def begins_look(recording: Recording) -> np.ndarray:
    """Marks the first frame of each look: a still, a lone mark, or a third of a second of gaze."""
    valid, time_s = recording.valid, recording.time_s
    after_gap = valid & ~np.append(False, valid[:-1])
    since_s = time_s - np.maximum.accumulate(np.where(after_gap, time_s, 0))
    is_still = bool(recording.video and recording.video.stills)
    return after_gap | valid & (is_still | (np.diff(since_s // _LOOK_S, prepend=0) > 0))


def collect(
    recordings: Sequence[Recording], params: Params, failures: list[str], progress: bool = False
) -> Examples:
    """Decodes the frames that are needed, and keeps their energies, which no fit changes.

    The cause of any recording that cannot be read is added to `failures`.
    """
    cameras: dict[Camera, int] = {}
    parts, looks_before = [], 0
    for index, (recording, chosen) in enumerate(zip(recordings, _sample(recordings), strict=True)):
        look = looks_before + begins_look(recording).cumsum()
        looks_before = look[-1]
        gaze_xy = np.where(chosen[:, None], recording.gaze_xy, np.nan)
        try:
            for rows, percept, boxes in _energies(recording, chosen, params, progress):
                # The model sees only the view, so gaze and angles are measured in it too.
                true_xy = (gaze_xy[rows] - boxes[:, 0]) / boxes[:, 1]
                camera = camera_of_view(recording.camera, View(*boxes[-1]))
                place = cameras.setdefault(camera, len(cameras))
                indices, places = (np.full(len(rows), each) for each in (index, place))
                true_ray = camera.lens.rays(np.nan_to_num(true_xy, nan=0.5))
                center_deg = _center_error_deg(true_xy, camera)
                parts.append(
                    Examples(percept, true_xy, true_ray, indices, places, center_deg, look[rows])
                )
        except InputError as error:
            failures.append(str(error))
    if not parts:
        raise InputError("; ".join(failures))
    directions = (directions_of(camera, params.config.cells) for camera in cameras)
    joined = jax.tree.map(lambda *rows: np.concatenate(rows), *parts)
    return joined._replace(directions=jax.tree.map(lambda *each: np.stack(each), *directions))


def _sample(recordings: Sequence[Recording]) -> Iterator[np.ndarray]:
    """Yields each recording's frames with gaze, or an even sample of them if there are too many."""
    share = min(1.0, MAX_FRAMES / sum(_with_lead_in(each, each.valid).sum() for each in recordings))
    before = 0
    for recording in recordings:
        block = np.arange(len(recording)) // _BLOCK_FRAMES
        with_gaze = np.unique(block[recording.valid])
        is_due = np.diff(np.ceil((before + np.arange(len(with_gaze) + 1)) * share)) > 0
        before += len(with_gaze)
        yield recording.valid & np.isin(block, with_gaze[is_due])


def _with_lead_in(recording: Recording, chosen: np.ndarray) -> np.ndarray:
    if recording.video and recording.video.stills:
        return chosen
    next_s = np.minimum.accumulate(np.where(chosen, recording.time_s, np.inf)[::-1])[::-1]
    # However slow the video, change is measured against the frame before.
    return (next_s - recording.time_s <= _LEAD_IN_S) | np.append(chosen[1:], False)


def _energies(
    recording: Recording, chosen: np.ndarray, params: Params, progress: bool
) -> Iterator[tuple[np.ndarray, Percept, np.ndarray]]:
    """Yields the rows, energies and views of the chosen frames and their lead-ins, by chunks."""
    if not (recording.video and chosen.any()):
        return
    video = Excerpts.of(recording.video, recording.time_s[_with_lead_in(recording, chosen)])
    last = -2
    for seen in observe(video, {"it": EnergiesInView(params)}, recording.camera, progress=progress):
        (percept, boxes), rows = seen.outputs["it"], recording.rows_at(seen.times_s)
        afresh, last = (np.diff(rows, prepend=last) > 1) | video.stills, rows[-1]
        yield (
            rows,
            percept._replace(interval_s=np.where(afresh, AFRESH_S, percept.interval_s)),
            boxes,
        )


def _center_error_deg(true_xy: np.ndarray, camera: Camera) -> np.ndarray:
    cosines = camera.lens.rays(true_xy) @ camera.lens.rays(np.full(2, 0.5))
    return np.degrees(np.arccos(np.minimum(cosines, 1)))

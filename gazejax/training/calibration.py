"""Fitting the default model's constants to recorded gaze, by gradient descent through its scan."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from gazejax.camera import Camera
from gazejax.errors import InputError
from gazejax.files import Output, PathLike, check_outputs
from gazejax.files.progress import progress_bar
from gazejax.inference.pipeline import observe
from gazejax.metrics import gaze, maps
from gazejax.models.blocks import padded
from gazejax.models.gaze import constants_file
from gazejax.models.gaze.constants_file import RANGES
from gazejax.models.gaze.in_view import camera_of_view
from gazejax.models.gaze.surprise import EnergiesInView
from gazejax.recordings import ReadOptions, Recording, open_recordings
from gazejax.recordings.discovery import Paths
from gazejax.recordings.fingerprints import footage_id, origin_in
from gazejax.surprise import Params, belief
from gazejax.surprise.directions import Directions, directions_of
from gazejax.surprise.perception import Percept
from gazejax.video.chunks import CHUNK_FRAMES
from gazejax.vision.view import View

MAX_FRAMES = 15_000
"""Longer material is sampled evenly: nine constants need no more, and memory stays flat."""
_MIN_FRAMES = 20
_FOLDS = 4
_ROW_FRAMES = 48
"""The consecutive frames in one row of a batch: enough for the belief to settle many times."""
_BATCH_ROWS = 10
"""The rows behind each step. Raising it steadies the gradient, and slows the fit in proportion."""
_STEPS = 60
"""The steps of Adam in one fit, over which its rate falls to nothing."""
_AFRESH_S = 1e3
"""An interval after which nothing is remembered, so that recordings can share one scan."""

# A typical change in each constant. Those not listed change by a factor.
_TYPICAL_CHANGE = {
    "prior_below_deg": 4.0,
    "lead_s": 0.2,
    "change_gain": 1.0,
    "contrast_gain": 1.0,
    "accept_proposal": 0.1,
}
_LOG_FACTOR = 0.4
_BIT_WEIGHT = 0.03
"""A bit of likelihood is worth this share of the centre's error. It keeps the map honest."""
_PULL = 0.004
"""The cost of a typical change, in the same unit. It keeps a few seconds from misleading."""


class Examples(NamedTuple):
    """What the fit learns from: frames of any number of recordings, end to end."""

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
    directions: Directions | None = None
    """Of each distinct camera, stacked. Alone among these fields, it has no row per frame."""

    def apart(self) -> tuple["Examples", Directions | None]:
        """The fields that have a row per frame, and the cameras."""
        return self._replace(directions=None), self.directions


@dataclass(frozen=True)
class Calibration:
    """Fitted constants, and mean errors on frames that their fit had not seen."""

    constants: dict[str, float]
    frames: int
    """How many frames with gaze were used."""
    folds: str
    """How they were divided for cross-validation, in words."""
    center_deg: float
    """The error of always answering the frame's centre."""
    default_deg: float
    """The error with the default constants."""
    calibrated_deg: float
    """The error with constants that were fitted on the other folds."""
    failures: list[str]
    """A line for each recording that could not be used."""


def calibrate(
    recordings: Paths,
    out: PathLike | None = None,
    *,
    reading: ReadOptions = ReadOptions(),
    force: bool = False,
    progress: bool = False,
) -> Calibration:
    """Fits the constants of `surprise` to recorded gaze, for a device or a task of your own.

    Args:
        recordings: recordings with video and gaze, or folders of them.
        out: a JSON file to write, which `predict` and `evaluate` take as `params`.
        reading: the split, and other options of the readers.
        force: replaces `out` even if someone has edited it, or it is of other recordings.
        progress: shows bars on a terminal.

    Returns:
        The constants, and cross-validated errors that say whether they beat the defaults.

    Example:
        >>> fitted = calibrate("recordings/", "neon.json")  # doctest: +SKIP
        >>> gazejax.predict("walk.mp4", params="neon.json")  # doctest: +SKIP
    """
    start = Params()
    found = open_recordings(recordings, reading, progress)
    origin = origin_in(found.recordings, "calibrate", reading._asdict())
    out = out and Output(Path(out), origin, force)
    check_outputs([out] if out else [], [path for each in found.recordings for path in each.files])
    usable, failures = found.having("gaze"), found.failures
    if sum(each.valid.sum() for each in usable) < _MIN_FRAMES:
        raise InputError(
            "; ".join([*failures, f"calibration needs {_MIN_FRAMES} frames with gaze"])
        )
    examples = collect(usable, start, failures, progress)

    valid = np.isfinite(examples.true_xy[:, 0])
    sessions = np.unique([each.session_name for each in usable], return_inverse=True)[1]
    fold, kind = sessions[examples.recording] % _FOLDS, "recordings"
    if len(set(fold[valid])) < 2:
        fold, kind = (valid.cumsum() - 1).clip(0) * _FOLDS // valid.sum(), "stretches of time"
    held_out_deg, folds = np.full(len(valid), np.nan), np.unique(fold[valid])
    with progress_bar("fitting", len(folds) + 1, " fits", progress) as advance:
        for each in folds:
            fitted = fit(examples, valid & (fold != each), start)
            held_out_deg[fold == each] = errors_deg(examples, fitted)[fold == each]
            advance(1)
        fitted = fit(examples, valid, start)

    errors = (examples.center_deg, errors_deg(examples, start), held_out_deg)
    center, default, calibrated = (round(float(error[valid].mean()), 3) for error in errors)
    constants = {name: round(float(getattr(fitted, name)), 4) for name in RANGES}
    how = f"{len(folds)} folds of {kind}"
    if out:
        scores = {"folds": how, "center": center, "default": default, "calibrated": calibrated}
        learnt_from = {footage_id(each): each.name for each in usable}
        stored = constants_file.Stored(constants, learnt_from)
        constants_file.write(out, stored, {"cross_validated_error_deg": scores})
    return Calibration(constants, int(valid.sum()), how, center, default, calibrated, failures)


def collect(
    recordings: Sequence[Recording], params: Params, failures: list[str], progress: bool = False
) -> Examples:
    """Decodes each recording once, and keeps its energies, which no fitted constant changes.

    The cause of any recording that cannot be read is added to `failures`.
    """
    with_gaze = sum(len(set(np.flatnonzero(each.valid) // CHUNK_FRAMES)) for each in recordings)
    share = min(1.0, MAX_FRAMES / min(with_gaze * CHUNK_FRAMES, sum(map(len, recordings))))
    cameras: dict[Camera, int] = {}
    parts, due = [], 1.0
    for index, recording in enumerate(recordings):
        if not (video := recording.video):
            continue
        follows = False
        try:
            for seen in observe(
                video, {"percept": EnergiesInView(params)}, recording.camera, progress=progress
            ):
                true_xy = recording.gaze_xy[recording.rows_at(seen.times_s)]
                due += share * np.isfinite(true_xy).any()
                if due >= 1 and np.isfinite(true_xy).any():
                    percept, boxes = seen.outputs["percept"]
                    interval_s = percept.interval_s.copy()
                    interval_s[: len(true_xy) if video.stills else int(not follows)] = _AFRESH_S
                    percept = percept._replace(interval_s=interval_s)
                    # The model sees only the view, so gaze and angles are measured in it too.
                    true_xy = (true_xy - boxes[:, 0]) / boxes[:, 1]
                    camera = camera_of_view(recording.camera, View(*boxes[-1]))
                    place = cameras.setdefault(camera, len(cameras))
                    indices, places = (np.full(len(true_xy), each) for each in (index, place))
                    true_ray = camera.lens.rays(np.nan_to_num(true_xy, nan=0.5))
                    center_deg = _center_error_deg(true_xy, camera)
                    parts.append(Examples(percept, true_xy, true_ray, indices, places, center_deg))
                    due, follows = due - 1, True
                else:
                    follows = False
        except InputError as error:
            failures.append(str(error))
    if not parts:
        raise InputError("; ".join(failures))
    directions = (directions_of(camera, params.config.cells) for camera in cameras)
    joined = jax.tree.map(lambda *rows: np.concatenate(rows), *parts)
    return joined._replace(directions=jax.tree.map(lambda *each: np.stack(each), *directions))


def _center_error_deg(true_xy: np.ndarray, camera: Camera) -> np.ndarray:
    return np.asarray(
        gaze.angular_error_deg(np.full(2, 0.5), padded(true_xy, CHUNK_FRAMES), camera.lens)
    )[: len(true_xy)]


def fit(examples: Examples, weights: np.ndarray, start: Params) -> Params:
    """Moves the constants from `start` to lower the frames' weighted angular error, with Adam."""
    weights = np.where(np.isfinite(examples.center_deg), weights, 0).astype(np.float32)
    unit_deg = max(np.nansum(weights * examples.center_deg) / weights.sum(), 1.0)
    rng, usable = np.random.default_rng(0), np.flatnonzero(weights)
    frames, directions = examples.apart()
    changes = dict.fromkeys(RANGES, jnp.zeros(()))
    state = _OPTIMISER.init(changes)
    for _ in range(_STEPS):
        firsts = rng.choice(usable, _BATCH_ROWS) - rng.integers(_ROW_FRAMES, size=_BATCH_ROWS)
        rows = (firsts[:, None] + np.arange(_ROW_FRAMES)) % len(weights)
        batch = jax.tree.map(operator.itemgetter(rows), frames)
        changes, state = _descend(
            changes, state, batch, directions, weights[rows], np.float32(unit_deg), start
        )
    return start._replace(**jax.tree.map(float, _changed(start, changes)))


def errors_deg(examples: Examples, params: Params) -> np.ndarray:
    """Gives the model's error on every frame, as `evaluate` would find it."""
    return np.asarray(jax.jit(_scores)(*examples.apart(), params)[0])


_OPTIMISER = optax.adam(optax.cosine_decay_schedule(0.2, _STEPS))


@jax.jit
def _descend(
    changes: dict,
    state: optax.OptState,
    batch: Examples,
    directions: Any,
    weights: Any,
    unit_deg: Any,
    start: Params,
) -> tuple[Any, optax.OptState]:
    def loss(changes: dict) -> jax.Array:
        params = start._replace(**_changed(start, changes))
        error_deg, bits = jax.vmap(_scores, (0, None, None))(batch, directions, params)
        misfit = jnp.average(error_deg / unit_deg - _BIT_WEIGHT * bits, weights=weights)
        return misfit + _PULL * sum(change**2 for change in changes.values())

    updates, state = _OPTIMISER.update(jax.grad(loss)(changes), state)
    return optax.apply_updates(changes, updates), state


def _changed(start: Params, changes: dict) -> dict[str, Any]:
    def moved(name: str, value: jax.Array, change: jax.Array) -> jax.Array:
        if name in _TYPICAL_CHANGE:
            return value + _TYPICAL_CHANGE[name] * change
        return value * jnp.exp(_LOG_FACTOR * change)

    return {
        name: jnp.clip(moved(name, getattr(start, name), change), *RANGES[name])
        for name, change in changes.items()
    }


def _scores(frames: Examples, cameras: Any, params: Params) -> tuple[jax.Array, jax.Array]:
    """Each frame's error, and the log likelihood of its gaze in bits."""

    def step(attention: belief.State, frame: Examples) -> tuple[Any, tuple[jax.Array, jax.Array]]:
        directions = jax.tree.map(operator.itemgetter(frame.camera), cameras)
        # The answer is projected only to be turned back into a ray, so the slow part is left out.
        lens = directions.lens._replace(tangential=np.zeros(2, np.float32))
        directions = directions._replace(lens=lens)
        attention, info = belief.attend(
            jax.random.key(0), attention, frame.percept, directions, params
        )
        true_xy, even = jnp.nan_to_num(frame.true_xy, nan=0.5), jnp.ones_like(info.map)
        # The floor keeps a tracker's glitch from outweighing everything else.
        bits = maps.information_gain(info.map + 1e-3 / even.size, even, true_xy)
        return attention, (gaze.angle_deg(lens.rays(info.gaze_xy, rounds=0), frame.true_ray), bits)

    return jax.lax.scan(step, belief.init(params.config), frames)[1]

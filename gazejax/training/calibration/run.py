"""One calibration from start to end: the fit, its cross-validation and its file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gazejax.errors import InputError
from gazejax.files import Output, PathLike, check_outputs
from gazejax.files.progress import progress_bar
from gazejax.models import registry
from gazejax.models.gaze import constants_file
from gazejax.recordings import ReadOptions, Recording, open_recordings
from gazejax.recordings.discovery import Paths
from gazejax.recordings.fingerprints import footage_id, origin_in
from gazejax.surprise import PRESETS, Params
from gazejax.training.calibration.chain import answers
from gazejax.training.calibration.examples import Examples, collect
from gazejax.training.calibration.looks import fit_radius, fit_to_looks

_MIN_LOOKS = 3
_FOLDS = 4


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
    looks: int
    """How many separate looks those frames hold: marks, stills, or thirds of a second of gaze."""


def calibrate(
    recordings: Paths,
    out: PathLike | None = None,
    *,
    model: str = registry.DEFAULT_MODEL,
    reading: ReadOptions = ReadOptions(),
    force: bool = False,
    progress: bool = False,
) -> Calibration:
    """Fits a model's constants to a wearer and a camera, from marked looks or from a tracker.

    Three looks are enough for the offset, which says how the camera sits on the head. From 20 looks
    up, or 7 s of tracked gaze, the other constants and the radius begin to move too.

    Args:
        recordings: recordings with video and gaze, or folders of them.
        out: a JSON file to write, which `predict`, `anticipate` and `evaluate` take as `params`.
        model: `surprise` or `surprise-deep`.
        reading: the split, and other options of the readers.
        force: replaces `out` even if someone has edited it, or it is of other recordings.
        progress: shows bars on a terminal.

    Returns:
        The constants, and cross-validated errors that say whether they beat the defaults.

    Example:
        >>> from gazejax.recordings.synthetic import synthetic_recordings
        >>> fitted = calibrate(synthetic_recordings([0], duration_s=2))
        >>> fitted.looks, fitted.constants["hold_s"]
        (6, 0.12)
    """
    if model not in constants_file.MODELS:
        registry.lookup(model)
        able = ", ".join(constants_file.MODELS)
        raise InputError(f"{model} cannot be calibrated; these can: {able}")
    default = PRESETS[model]
    assert isinstance(default, Params)
    found = open_recordings(recordings, reading, progress)
    origin = origin_in(found.recordings, "calibrate", {"model": model, **reading._asdict()})
    out = out and Output(Path(out), origin, force)
    check_outputs([out] if out else [], [path for each in found.recordings for path in each.files])
    usable, failures = found.having("gaze"), found.failures
    examples = collect(usable, default, failures, progress)
    valid = examples.valid
    if (looks := examples.looks_among(valid)) < _MIN_LOOKS:
        need = f"calibration needs {_MIN_LOOKS} marked looks or a second of gaze, and has {looks}"
        raise InputError("; ".join([*failures, need]))

    start = default.calibrated(constants_file.constants_of(default))
    folds, how = _folds(examples, usable)
    held_out_deg, radii_deg = np.full((2, len(valid)), np.nan)
    with progress_bar("fitting", len(folds) + 1, " fits", progress) as advance:
        for fold in folds:
            unseen = answers(examples, fit_to_looks(examples, valid & ~fold, start), fold)
            held_out_deg[fold], radii_deg[fold] = unseen.error_deg[fold], unseen.radius_deg[fold]
            advance(1)
        fitted = fit_to_looks(examples, valid, start)
    fitted = fit_radius((held_out_deg / radii_deg)[valid], looks, fitted)

    errors = (examples.center_deg, answers(examples, default).error_deg, held_out_deg)
    center, before, after = (round(float(error[valid].mean()), 3) for error in errors)
    constants = constants_file.constants_of(fitted)
    if out:
        scores = {"folds": how, "center": center, "default": before, "calibrated": after}
        stored = constants_file.Stored(constants, {footage_id(r): r.name for r in usable}, model)
        constants_file.write(out, stored, {"looks": looks, "cross_validated_error_deg": scores})
    return Calibration(constants, int(valid.sum()), how, center, before, after, failures, looks)


def _folds(examples: Examples, recordings: Sequence[Recording]) -> tuple[list[np.ndarray], str]:
    """Divides the frames with gaze by session or else by time, and says in words how."""
    valid = examples.valid
    sessions = np.unique([each.session_name for each in recordings], return_inverse=True)[1]
    fold, kind = sessions[examples.recording] % _FOLDS, "recordings"
    if len(set(fold[valid])) < 2:
        looks = np.unique(examples.look[valid])
        fold, kind = looks.searchsorted(examples.look) * _FOLDS // len(looks), "stretches of time"
    folds = [valid & (fold == each) for each in np.unique(fold[valid])]
    return folds, f"{len(folds)} folds of {kind}"

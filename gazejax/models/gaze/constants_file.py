"""The file in which `gazejax calibrate` stores the default model's constants."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gazejax.errors import InputError, InputWarning
from gazejax.files import PathLike, as_json, read_versioned, write_text

FORMAT_VERSION = 2
"""Version 1 lacks `learnt_from`."""

RANGES = {
    "accept_proposal": (0.0, 1.0),
    "prior_below_deg": (-45.0, 45.0),
    "prior_width_deg": (1.0, 90.0),
    "prior_height_deg": (1.0, 90.0),
    "lead_s": (-2.0, 2.0),
    "head_memory_s": (0.001, 10.0),
    "change_gain": (-8.0, 8.0),
    "contrast_gain": (-8.0, 8.0),
    "hold_s": (0.001, 10.0),
}
"""The constants that can be calibrated, and the values for which the model is well behaved."""


class Stored(NamedTuple):
    """What a calibration file holds."""

    constants: Mapping[str, float]
    learnt_from: Mapping[str, str] | None = None
    """The names of the recordings that they were fitted to, by fingerprint, if those are known."""


def write(path: PathLike, stored: Stored, about: Mapping[str, Any]) -> None:
    """Stores constants, with any notes on their fit."""
    write_text(path, as_json({"format_version": FORMAT_VERSION, **stored._asdict(), **about}))


def read(path: Path) -> Stored:
    """Reads a calibration file, and checks its constants."""
    content = read_versioned(path, FORMAT_VERSION)
    if not isinstance(content.get("constants"), dict):
        raise InputError(f"{path}: is not a file from `gazejax calibrate`")
    for name, value in content["constants"].items():
        if name not in RANGES:
            raise InputError(
                f"{path}: surprise has no constant {name!r} to fit; it has {', '.join(RANGES)}"
            )
        low, high = RANGES[name]
        if not (isinstance(value, int | float) and low <= value <= high):
            raise InputError(f"{path}: {name} must be a number from {low:g} to {high:g}")
    constants = {name: float(value) for name, value in content["constants"].items()}
    if features := content.get("features"):
        warnings.warn(
            f"{path}: was calibrated with --features {features}, which gaze models no longer take; "
            "its constants are used without it, and calibrating again may fit better",
            InputWarning,
            stacklevel=2,
        )
    return Stored(constants, content.get("learnt_from"))

"""The file in which `gazejax calibrate` stores a surprise model's constants."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gazejax.errors import InputError, InputWarning
from gazejax.files import PathLike, as_json, read_versioned, write_text
from gazejax.surprise import PRESETS, Constants

FORMAT_VERSION = 3
"""Version 2 lacks `model`, `prior_right_deg` and `radius_scale`, and 1 also `learnt_from`."""

MODELS = ("surprise", "surprise-deep")
"""The models that can be calibrated."""

RANGES = {
    "accept_proposal": (0.0, 1.0),
    "prior_below_deg": (-45.0, 45.0),
    "prior_right_deg": (-45.0, 45.0),
    "prior_width_deg": (1.0, 90.0),
    "prior_height_deg": (1.0, 90.0),
    "lead_s": (-2.0, 2.0),
    "head_memory_s": (0.001, 10.0),
    "change_gain": (-8.0, 8.0),
    "contrast_gain": (-8.0, 8.0),
    "hold_s": (0.001, 10.0),
    "rarity_gain": (-16.0, 16.0),
    "attention_gain": (-4.0, 4.0),
    "radius_scale": (0.1, 10.0),
}
"""The constants that can be calibrated, and the values for which the model is well behaved."""
_OF_THE_CUES = ("change_gain", "contrast_gain", "rarity_gain", "attention_gain", "radius_scale")


class Stored(NamedTuple):
    """What a calibration file holds."""

    constants: Mapping[str, float]
    learnt_from: Mapping[str, str] | None = None
    """The names of the recordings that they were fitted to, by fingerprint, if those are known."""
    model: str = MODELS[0]
    """The model that they were fitted for."""

    def applied_to(self, preset: Constants) -> Constants:
        """Gives a preset with these constants.

        One with other cues than `model` takes only what they say of the wearer and the camera.
        """
        same_cues = preset.config == PRESETS[self.model].config
        kept = {k: v for k, v in self.constants.items() if same_cues or k not in _OF_THE_CUES}
        return preset.calibrated(kept)


def constants_of(params: Constants) -> dict[str, float]:
    """Gives those of a model's constants that can be calibrated, rounded as a file keeps them."""
    return {name: round(float(getattr(params, name)), 4) for name in RANGES if name in params.names}


def write(path: PathLike, stored: Stored, about: Mapping[str, Any]) -> None:
    """Stores constants, with any notes on their fit."""
    write_text(path, as_json({"format_version": FORMAT_VERSION, **stored._asdict(), **about}))


def read(path: Path) -> Stored:
    """Reads a calibration file, and checks its constants."""
    content = read_versioned(path, FORMAT_VERSION)
    if not isinstance(content.get("constants"), dict):
        raise InputError(f"{path}: is not a file from `gazejax calibrate`")
    if (model := content.get("model", MODELS[0])) not in MODELS:
        raise InputError(f"{path}: its model must be one of {', '.join(MODELS)}")
    known = constants_of(PRESETS[model])
    for name, value in content["constants"].items():
        if name not in known:
            raise InputError(
                f"{path}: {model} has no constant {name!r} to fit; it has {', '.join(known)}"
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
    return Stored(constants, content.get("learnt_from"), model)

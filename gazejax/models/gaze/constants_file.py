"""The file in which `gazejax calibrate` stores the default model's constants."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gazejax.errors import InputError
from gazejax.files import PathLike, read_json, write_text

FORMAT_VERSION = 1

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


def write(
    path: PathLike, features: str | None, constants: Mapping[str, float], about: Mapping[str, Any]
) -> None:
    """Stores constants, with the encoder that they were fitted with and any notes on the fit."""
    content = {"format_version": FORMAT_VERSION, "features": features, "constants": constants}
    write_text(path, json.dumps({**content, **about}, indent=2) + "\n")


def read(path: Path) -> tuple[str | None, dict[str, Any]]:
    """Gives the encoder that a file was fitted with, if any, and its constants, once checked."""
    content = read_json(path)
    if not isinstance(content, dict) or not isinstance(content.get("constants"), dict):
        raise InputError(f"{path}: is not a file from `gazejax calibrate`")
    if content.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path}: its format_version is not {FORMAT_VERSION}; update gazejax")
    for name, value in content["constants"].items():
        if name not in RANGES:
            raise InputError(
                f"{path}: surprise has no constant {name!r} to fit; it has {', '.join(RANGES)}"
            )
        low, high = RANGES[name]
        if not (isinstance(value, int | float) and low <= value <= high):
            raise InputError(f"{path}: {name} must be a number from {low:g} to {high:g}")
    return content.get("features"), {name: float(v) for name, v in content["constants"].items()}

"""Fitting a surprise model's constants to one wearer and camera, from three marked looks up.

`examples` decodes the frames round the looks, and `chain` runs the model on them. `looks` fits the
offset, and decides how far the data bear out the other constants, which `descent` fits.
"""

from gazejax.training.calibration.chain import answers, errors_deg
from gazejax.training.calibration.descent import fit
from gazejax.training.calibration.examples import Examples, collect
from gazejax.training.calibration.looks import fit_to_looks
from gazejax.training.calibration.run import Calibration, calibrate

__all__ = [
    "Calibration",
    "Examples",
    "answers",
    "calibrate",
    "collect",
    "errors_deg",
    "fit",
    "fit_to_looks",
]

"""How much a number of looks can tell: always the offset, and the rest as they grow.

With k looks, the centre bias moves by the offset d at which

    k · (the typical miss that is left) = c · d

If answers follow the bias fully, that is k / (k + c) of their miss: the estimate under a Gaussian
prior that is worth c looks. The other constants go a share 1 - 20 / k of the way to their best
values, and none of it below 20 looks, so that one more look never changes much.
"""

import numpy as np

from gazejax.metrics.radius import COVERAGE
from gazejax.models.gaze.constants_file import RANGES
from gazejax.surprise import Params
from gazejax.training.calibration import descent
from gazejax.training.calibration.chain import answers
from gazejax.training.calibration.examples import Examples

FEW_LOOKS = 20
"""Up to this many looks, only the offset is fitted."""
_PRIOR_LOOKS = np.array([4.0, 1.5])
"""c, across and down. Cameras differ far more in how high they sit than in how far to one side."""
_ROUNDS = 3
"""Rounds of moving the bias. One would do, but the picture holds answers back from following it."""
_USUAL_MISS_DEG = 6.0
"""A look that is further than about this from the others' miss counts less, as a slip may be."""


def trust(looks: int) -> float:
    """Gives the share of the way that constants other than the offset go, with so many looks.

    >>> trust(5), trust(20), trust(40), trust(400)
    (0.0, 0.0, 0.5, 0.95)
    """
    return max(0.0, 1 - FEW_LOOKS / looks)


def fit_to_looks(examples: Examples, chosen: np.ndarray, start: Params) -> Params:
    """Fits as many constants as the chosen frames can support, all but the radius."""
    placed, share = fit_offset(examples, chosen, start), trust(examples.looks_among(chosen))
    return descent.fit(examples, chosen, placed, share) if share else placed


def fit_offset(examples: Examples, chosen: np.ndarray, start: Params) -> Params:
    """Moves the centre bias towards where gaze lay in the chosen frames, by the equation above."""
    looks, offset_deg, params = examples.looks_among(chosen), np.zeros(2), start
    for _ in range(_ROUNDS):
        miss_deg = _typical(answers(examples, params, chosen).miss_deg[chosen])
        offset_deg += (looks * miss_deg - _PRIOR_LOOKS * offset_deg) / (looks + _PRIOR_LOOKS)
        params = _within_range(
            start,
            prior_right_deg=start.prior_right_deg + offset_deg[0],
            prior_below_deg=start.prior_below_deg + offset_deg[1],
        )
    return params


def fit_radius(errors_in_radii: np.ndarray, looks: int, params: Params) -> Params:
    """Scales the radius towards holding two thirds of the gaze that the fits had not seen."""
    scale = params.radius_scale * np.quantile(errors_in_radii, COVERAGE) ** trust(looks)
    return _within_range(params, radius_scale=scale)


def _typical(misses_deg: np.ndarray) -> np.ndarray:
    """The mean of misses that agree, which turns into their median as they scatter."""
    middle = misses_deg.mean(axis=0)
    for _ in range(10):
        distances = np.hypot(np.linalg.norm(misses_deg - middle, axis=1), _USUAL_MISS_DEG)
        middle = np.average(misses_deg, axis=0, weights=1 / distances)
    return middle


def _within_range(params: Params, **values: float) -> Params:
    return params._replace(**{k: float(np.clip(v, *RANGES[k])) for k, v in values.items()})

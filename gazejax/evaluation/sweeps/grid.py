"""Which runs a sweep is made of."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gazejax import surprise
from gazejax.errors import InputError
from gazejax.models import registry
from gazejax.models.gaze.constants_file import RANGES
from gazejax.surprise import algorithm1

Grid = Mapping[str, Sequence[float]]
"""The values to try, by the name of the constant."""

SWEPT = {
    **RANGES,
    "bond_scale": (1e-6, 1e6),
    "bond_cap": (1e-6, 1e6),
    "rarity_gain": (-8.0, 8.0),
    "attention_gain": (-8.0, 8.0),
    "mount_gain": (0.0, 2.0),
    "decay": (1e-3, 1.0),
    "accept_saccade": (0.0, 1.0),
    "distance_scale": (0.0, 1e6),
}
"""Every constant of any surprise model, with the least and the greatest value that it may take."""


class Variant(NamedTuple):
    """A model with some of its constants replaced."""

    model: str
    changes: tuple[tuple[str, float], ...] = ()

    @property
    def label(self) -> str:
        """The changes as they appear in the `parameters` column, such as `lead_s=0.3`."""
        return " ".join(f"{name}={value!r}" for name, value in self.changes)

    @property
    def params(self) -> surprise.Constants | None:
        """The constants with the changes made, or None if this is not a surprise model."""
        preset = surprise.PRESETS.get(self.model)
        return preset and preset._replace(**dict(self.changes))


def variants(models: Sequence[str], grid: Grid) -> list[Variant]:
    """Lists every point of the grid for each surprise model, and the other models as they are.

    A constant on which the gaze of one of those surprise models does not depend is refused.
    """
    swept = [model for model in dict.fromkeys(models) if model in surprise.PRESETS]
    if grid and not swept:
        raise InputError("a grid applies to the surprise models, and none was given")
    for name, values in grid.items():
        for model in swept:
            if name not in (known := _steering(model)):
                raise InputError(
                    f"{model} has no constant {name!r} to sweep; it has {', '.join(known)}"
                )
        low, high = SWEPT[name]
        if not len(values) or not all(low <= value <= high for value in values):
            raise InputError(f"{name} needs values from {low:g} to {high:g}")
    if math.prod(map(len, grid.values())) > 100_000:
        raise InputError("the grid is past the limit of 100,000 points")
    axes = [
        [(name, value) for value in sorted(set(map(float, grid[name])))] for name in sorted(grid)
    ]
    found = []
    for model in dict.fromkeys(models):
        registry.lookup(model)
        points = itertools.product(*axes) if model in swept else [()]
        found += [Variant(model, changes) for changes in points]
    return found


def _steering(model: str) -> list[str]:
    """The constants on which a model's gaze depends."""
    params = surprise.PRESETS[model]
    # Algorithm 1 only ranks energies, so their unit changes `Info.energy` and nothing else.
    idle = "bond_scale" if isinstance(params, algorithm1.Params) else "radius_scale"
    return [name for name in params.names if name != idle]

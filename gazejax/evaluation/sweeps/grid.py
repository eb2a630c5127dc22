"""Which runs a sweep is made of."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gazejax import surprise
from gazejax.errors import InputError
from gazejax.models import registry
from gazejax.models.gaze.constants_file import RANGES

Grid = Mapping[str, Sequence[float]]
SWEPT = {
    **RANGES,
    "bond_scale": (1e-6, 1e6),
    "bond_cap": (1e-6, 1e6),
    "decay": (1e-3, 1.0),
    "accept_saccade": (0.0, 1.0),
    "distance_scale": (0.0, 1e6),
}


class Variant(NamedTuple):
    """A model with some of its constants replaced."""

    model: str
    changes: tuple[tuple[str, float], ...] = ()

    @property
    def label(self) -> str:
        return " ".join(f"{name}={value!r}" for name, value in self.changes)

    @property
    def params(self) -> surprise.Params | None:
        preset = surprise.PRESETS.get(self.model)
        return preset and preset._replace(**dict(self.changes))  # type: ignore[arg-type]


def variants(models: Sequence[str], grid: Grid) -> list[Variant]:
    """Every point of the grid for the surprise models, and the other models as they are."""
    for name, values in grid.items():
        if name not in SWEPT:
            raise InputError(
                f"there is no constant {name!r} to sweep; there are {', '.join(SWEPT)}"
            )
        low, high = SWEPT[name]
        if not len(values) or not all(low <= value <= high for value in values):
            raise InputError(f"{name} needs values from {low:g} to {high:g}")
    if grid and not surprise.PRESETS.keys() & set(models):
        raise InputError("a grid applies to the surprise models, and none was given")
    if math.prod(map(len, grid.values())) > 100_000:
        raise InputError("the grid is past the limit of 100,000 points")
    axes = [
        [(name, value) for value in sorted(set(map(float, grid[name])))] for name in sorted(grid)
    ]
    found = []
    for model in dict.fromkeys(models):
        registry.lookup(model)
        points = itertools.product(*axes) if model in surprise.PRESETS else [()]
        found += [Variant(model, changes) for changes in points]
    return found

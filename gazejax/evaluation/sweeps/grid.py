"""Which runs a sweep is made of."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gazejax import surprise
from gazejax.errors import InputError
from gazejax.models import own, registry
from gazejax.models.gaze.constants_file import RANGES
from gazejax.models.gaze.surprise import Surprise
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
    """Its name in the results."""
    changes: tuple[tuple[str, float], ...] = ()
    base: str | surprise.Constants | None = None
    """The built-in model or the constants that it starts from. None for a user's own model."""
    is_seeded: bool = False
    """Whether it is a user's own model that is told the seed, and so may draw at random."""

    @property
    def label(self) -> str:
        """The changes as they appear in the `parameters` column, such as `lead_s=0.3`."""
        return " ".join(f"{name}={value!r}" for name, value in self.changes)

    @property
    def params(self) -> surprise.Constants | None:
        """The constants with the changes made, or None if this is not a surprise model."""
        preset = surprise.PRESETS.get(self.base) if isinstance(self.base, str) else self.base
        return preset and preset._replace(**dict(self.changes))

    @property
    def draws(self) -> bool:
        """Whether each seed needs a run of its own."""
        return self.params.kernel.is_random if self.params else self.is_seeded


def variants(models: Mapping[str, Any], grid: Grid) -> list[Variant]:
    """Lists every point of the grid for each surprise model, and the other models as they are.

    `models` holds, by the name to show, a built-in model's name or a model that is built.
    A constant on which the gaze of one of those surprise models does not depend is refused.
    """
    plain = [_unchanged(name, model) for name, model in models.items()]
    swept = {variant.model: variant.params for variant in plain if variant.params}
    if grid and not swept:
        raise InputError("a grid applies to the surprise models, and none was given")
    for name, values in grid.items():
        for model, params in swept.items():
            if name not in (known := _steering(params)):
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
    return [
        variant._replace(changes=changes)
        for variant in plain
        for changes in (itertools.product(*axes) if variant.params else [()])
    ]


def _unchanged(name: str, model: Any) -> Variant:
    if registry.is_built_in(model):
        return Variant(name, base=model)
    if type(model) is Surprise:
        return Variant(name, base=model.params)
    return Variant(name, is_seeded=not isinstance(model, own.MapFunction))


def _steering(params: surprise.Constants) -> list[str]:
    """The constants on which a model's gaze depends."""
    # Algorithm 1 only ranks energies, so their unit changes `Info.energy` and nothing else.
    idle = "bond_scale" if isinstance(params, algorithm1.Params) else "radius_scale"
    return [name for name in params.names if name != idle]

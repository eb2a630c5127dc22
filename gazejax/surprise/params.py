"""The structure and the constants of the first half of a step, which every kernel shares."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int

from gazejax.errors import InputError
from gazejax.vision.reduction import Reduction

REDUCTION = Reduction(64, 64, "yuv444p")
"""The form in which `step` takes a frame, whatever its size and shape were."""

Scalar = Any
"""A number or a scalar array, or whatever a transformation of JAX puts in its place."""

_Own = TypeVar("_Own", bound="BondConstants")


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Config:
    """What fixes shapes and control flow. Changing it compiles anew."""

    cells: int = 32
    """How many cells lie along each side of the lattice (N in the paper). It divides 64."""
    features: Literal["luma", "rgb", "rgb+flow"] = "luma"
    """What describes a cell: its brightness, its colours, or those and its flow."""
    appearance: Literal["level", "cosine"] = "level"
    """How the looks of two cells are compared (φ_a in Eq. 2): by the difference of their means,
    or by one minus their cosine as in the paper."""
    history_s: float = 0.0
    """How far back each cell is compared with its past. The previous frame always counts."""
    stabilise: bool = True
    """Whether head motion is taken out before frames are compared."""
    glances: bool = False
    """Whether some frames come with an encoder's `Glance`, whose cues are then carried along."""


@dataclasses.dataclass(frozen=True)
class BondConstants:
    """What a frame's energies depend on. Each kernel's `Params` adds its own constants to these.

    Everything but `config` is traced, so sweeps and gradients compile once.
    """

    config: Config = Config()
    bond_scale: Scalar = 1.0
    """What every bond's energy is multiplied by (w_s in Eq. 1)."""
    bond_cap: Scalar = 1.0
    """The difference between two cells beyond which their bond grows no more (α in Eq. 2)."""

    def lag_weights(self, age: Int[Array, " lags"]) -> Float[Array, " lags"]:
        """How much each remembered frame counts, by its age in frames. Here all count alike."""
        return jnp.ones(age.shape)

    def for_bonds(self: _Own) -> _Own:
        """A copy that is equal for all settings of a model that give the same energies."""
        return type(self)(self.config, self.bond_scale, self.bond_cap)

    def calibrated(self: _Own, constants: Mapping[str, float]) -> _Own:
        """A copy that uses the constants of a file from `gazejax calibrate`."""
        return self._replace(**constants)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the constants that this model uses."""
        return tuple(field.name for field in dataclasses.fields(self) if field.name != "config")

    def _replace(self: _Own, **changes: Any) -> _Own:
        """A copy with some constants, or the `config`, changed. Any other name is refused."""
        for name in changes:
            if name not in ("config", *self.names):
                raise InputError(
                    f"this model has no constant {name!r}; it has {', '.join(self.names)}"
                )
        return dataclasses.replace(self, **changes)

"""The CPU's three passes, as JAX primitives that are one another's derivatives.

A convolution joins a fine side x, a kernel k and a coarse side y in one sum, ⟨conv(x, k), y⟩,
which is linear in each of the three. A pass is that sum's gradient in one of them, given the
other two, so the transpose of any pass is another pass. Left to itself, JAX would transpose
their gathers into scatters, which are slow on the CPU.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array, lax
from jax.core import ShapedArray
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from gazejax.networks.convolution.geometry import Geometry, Sizes
from gazejax.networks.convolution.patches import Patches
from gazejax.networks.convolution.winograd import Winograd

_Pass = Callable[..., Array]


def _primitive(name: str, shape_of: Callable[[int, Geometry], Sizes]) -> Primitive:
    """The pass that `Patches` and `Winograd` both have a method of this name for."""
    primitive = Primitive(f"convolution_{name}")

    def compute(first: Array, second: Array, geometry: Geometry) -> Array:
        if not Winograd.suits(geometry, len(first)):
            return getattr(Patches(geometry), name)(first, second)
        operands = first.astype("float32"), second.astype("float32")
        return getattr(Winograd(geometry), name)(*operands).astype(first.dtype)

    def describe(first: ShapedArray, second: ShapedArray, geometry: Geometry) -> ShapedArray:
        return ShapedArray(shape_of(first.shape[0], geometry), first.dtype)

    primitive.def_impl(compute)
    primitive.def_abstract_eval(describe)
    mlir.register_lowering(primitive, mlir.lower_fun(compute, multiple_results=False))
    batching.primitive_batchers[primitive] = functools.partial(_one_at_a_time, primitive)
    return primitive


def _one_at_a_time(
    primitive: Primitive, operands: Sequence[Array], axes: Sequence[int | None], geometry: Geometry
) -> tuple[Array, int]:
    """The rule for `vmap`. A loop suits the CPU, whose passes reuse their scratch memory anyway."""
    mapped = [
        None if axis is None else jnp.moveaxis(operand, axis, 0)
        for operand, axis in zip(operands, axes, strict=True)
    ]

    def one(slices: list[Array | None]) -> Array:
        pairs = zip(operands, slices, strict=True)
        chosen = [whole if part is None else part for whole, part in pairs]
        return primitive.bind(*chosen, geometry=geometry)

    return lax.map(one, mapped), 0


to_coarse = _primitive("to_coarse", lambda batch, geometry: (batch, *geometry.coarse_shape))
"""From (x, kernel) to y: the convolution."""
to_fine = _primitive("to_fine", lambda batch, geometry: (batch, *geometry.fine_shape))
"""From (y, kernel) to x: the transposed convolution."""
to_kernel = _primitive("to_kernel", lambda batch, geometry: geometry.kernel)
"""From (x, y) to the kernel: the gradient of either's weights."""


def _derive(primitive: Primitive, by_first: _Pass, by_second: _Pass) -> None:
    """Registers a pass's derivatives. Each transpose takes the cotangent and the other operand."""

    def transpose(cotangent: Any, first: Any, second: Any, geometry: Geometry) -> tuple[Any, Any]:
        cotangent = ad.instantiate_zeros(cotangent)
        if ad.is_undefined_primal(first):
            return by_first(cotangent, second, geometry=geometry), None
        return None, by_second(cotangent, first, geometry=geometry)

    ad.defjvp(
        primitive,
        lambda tangent, _, second, geometry: primitive.bind(tangent, second, geometry=geometry),
        lambda tangent, first, _, geometry: primitive.bind(first, tangent, geometry=geometry),
    )
    ad.primitive_transposes[primitive] = transpose


def _swapped(primitive: Primitive) -> _Pass:
    return lambda second, first, geometry: primitive.bind(first, second, geometry=geometry)


_derive(to_coarse, to_fine.bind, _swapped(to_kernel))
_derive(to_fine, to_coarse.bind, to_kernel.bind)
_derive(to_kernel, _swapped(to_fine), _swapped(to_coarse))

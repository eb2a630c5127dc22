"""Convolution in one to three dimensions, channels last, in a good form for each back end.

GPUs and TPUs use `lax`'s convolution and its own derivatives. XLA's CPU code for most of those is
ten to a hundred times slower than its matrix product, so on the CPU they are rewritten as matrix
products. Both forms work under `jit`, `vmap`, `jvp` and `grad`, to any order.
"""

import functools

import jax
from jax import Array, lax

from gazejax.networks.convolution import cpu
from gazejax.networks.convolution.geometry import Geometry, Sizes

__all__ = ["Sizes", "convolve", "convolve_transposed"]


@jax.jit(static_argnames=("stride", "padding"))
def convolve(x: Array, kernel: Array, stride: Sizes, padding: Sizes) -> Array:
    """Correlates x (batch, *space, in) with a kernel (*taps, in, out), as PyTorch does.

    `stride` and `padding` have an entry for each axis of space, and both ends are padded with 0.
    """
    geometry = Geometry.of(x.shape[1:-1], kernel.shape, stride, padding)

    def on_cpu(x: Array, kernel: Array) -> Array:
        volumes = x.reshape(len(x), *geometry.fine_shape)
        y = cpu.to_coarse.bind(volumes, kernel.reshape(geometry.kernel), geometry=geometry)
        return y.reshape(len(x), *geometry.coarse[-len(stride) :], -1)

    elsewhere = functools.partial(_lax_convolution, stride=stride, padding=padding)
    return lax.platform_dependent(x, kernel, cpu=on_cpu, default=elsewhere)


@jax.jit(static_argnames=("stride", "padding"))
def convolve_transposed(y: Array, kernel: Array, stride: Sizes, padding: Sizes) -> Array:
    """Applies the transpose of `convolve`, which enlarges. Its kernel is (*taps, out, in)."""
    axes = zip(y.shape[1:-1], kernel.shape, stride, padding, strict=False)
    space = tuple((size - 1) * step + taps - 2 * pad for size, taps, step, pad in axes)
    geometry = Geometry.of(space, kernel.shape, stride, padding)
    result = jax.ShapeDtypeStruct((len(y), *space, kernel.shape[-2]), y.dtype)

    def on_cpu(y: Array, kernel: Array) -> Array:
        volumes = y.reshape(len(y), *geometry.coarse_shape)
        x = cpu.to_fine.bind(volumes, kernel.reshape(geometry.kernel), geometry=geometry)
        return x.reshape(result.shape)

    def elsewhere(y: Array, kernel: Array) -> Array:
        forward = functools.partial(_lax_convolution, kernel=kernel, stride=stride, padding=padding)
        return jax.linear_transpose(forward, result)(y)[0]

    return lax.platform_dependent(y, kernel, cpu=on_cpu, default=elsewhere)


def _lax_convolution(x: Array, kernel: Array, stride: Sizes, padding: Sizes) -> Array:
    axes = "DHW"[-len(stride) :]
    layout = (f"N{axes}C", f"{axes}IO", f"N{axes}C")
    both_ends = [(pad, pad) for pad in padding]
    return lax.conv_general_dilated(x, kernel, stride, both_ends, dimension_numbers=layout)

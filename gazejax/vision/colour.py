"""Colour spaces. Planes come first: (3, height, width)."""

import operator

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, UInt8


def luma(yuv: UInt8[Array, "*batch 3 h w"]) -> Float[Array, "*batch h w"]:
    """Returns brightness from 0 to 1, given studio-range planes."""
    return (yuv[..., 0, :, :].astype(jnp.float32) - 16) / 219


def rgb(yuv: UInt8[Array, "*batch 3 h w"]) -> Float[Array, "*batch 3 h w"]:
    """Converts studio-range planes to red, green and blue from 0 to 1, by the BT.601 matrix."""
    y = luma(yuv)
    u, v = ((yuv[..., plane, :, :].astype(jnp.float32) - 128) / 224 for plane in (1, 2))
    planes = [y + 1.402 * v, y - 0.344136 * u - 0.714136 * v, y + 1.772 * u]
    return jnp.clip(jnp.stack(planes, axis=-3), 0, 1)


def studio_planes(colours: Float[Array, "3 h w"]) -> UInt8[Array, "3 h w"]:
    """Converts red, green and blue from 0 to 1 to studio-range planes. It undoes `rgb`."""
    red, green, blue = colours
    y = 0.299 * red + 0.587 * green + 0.114 * blue
    planes = [16 + 219 * y, 128 + 224 * (blue - y) / 1.772, 128 + 224 * (red - y) / 1.402]
    return jnp.round(jnp.stack(planes)).astype(jnp.uint8)


def lab(planes: Float[Array, "3 h w"]) -> Float[Array, "3 h w"]:
    """Converts sRGB from 0 to 1 to CIELAB under D65, where distances match perceived ones."""
    linear = jnp.where(planes > 0.04045, ((planes + 0.055) / 1.055) ** 2.4, planes / 12.92)
    primaries = [
        [0.412453, 0.35758, 0.180423],
        [0.212671, 0.71516, 0.072169],
        [0.019334, 0.119193, 0.950227],
    ]
    xyz = jnp.stack([sum(map(operator.mul, linear, row)) / sum(row) for row in primaries])
    x, y, z = jnp.where(
        xyz > (6 / 29) ** 3, jnp.exp(jnp.log(xyz + 1e-9) / 3), xyz * 841 / 108 + 4 / 29
    )
    return jnp.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])

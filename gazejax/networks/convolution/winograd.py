"""The three passes by Winograd's minimal filtering, for the CPU.

For a window d and a filter g, a tile of the output is Aᵀ[(G g Gᵀ) ⊙ (Bᵀ d B)]A with fixed matrices
A, B and G (Lavin and Gray 2016, https://arxiv.org/abs/1509.09308).

A stride of 2 is first folded into the channels, which leaves 2 or 3 taps a side. Each 4 × 4 tile of
the output then needs 5² or 6² products for each pair of channels, in place of 8² or 12². Depth
stays an ordinary convolution. Rounding errors grow about tenfold, which bfloat16 cannot afford, so
this form always computes in float32.
"""

import functools
import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from gazejax.networks.convolution.geometry import Geometry, Sizes
from gazejax.networks.convolution.windows import Windows, map_groups, sum_groups, transposed

_TILE = 4
# This form is the faster from so many channels on both sides, and so many output positions.
_LEAST_CHANNELS, _LEAST_POSITIONS = 64, 4096
# Evaluation points near the unit circle's size keep the transforms well conditioned.
_POINTS = {2: (0, 1, -1, 0.5), 3: (0, 0.7, -0.7, 1.5, -1.5)}


class Winograd(NamedTuple):
    """Computes a large convolution with fewer multiplications than `Patches` needs."""

    geometry: Geometry

    @staticmethod
    def suits(geometry: Geometry, batch: int) -> bool:
        """Says whether the shapes allow this form, and are large enough to repay its transforms."""
        taps = np.divide(geometry.taps, geometry.stride)
        return bool(
            taps[0] % 1 == 0
            and taps[1] == taps[2] in _POINTS
            and not any(size % _TILE for size in geometry.coarse[1:])
            and min(geometry.kernel[3:]) >= _LEAST_CHANNELS
            and batch * math.prod(geometry.coarse) >= _LEAST_POSITIONS
        )

    def to_coarse(self, x: Array, kernel: Array) -> Array:
        """Convolves a batch x with the kernel."""
        filters, taps, depth = self._filters(kernel), self._taps[0], self.geometry.coarse[0]

        def at_point(pair: tuple[Array, Array]) -> Array:
            terms = jnp.matmul(*pair).reshape(depth + taps - 1, -1, taps, kernel.shape[4])
            return functools.reduce(jnp.add, (terms[t : t + depth, :, t] for t in range(taps)))

        def work(x: Array) -> Array:
            tiles = _apply(self._transforms[2], lax.map(at_point, (self._spectra(x), filters)))
            return self._tiles(len(x)).add_back(tiles.reshape(-1, kernel.shape[4]))

        return map_groups(work, x, self._bytes_each)

    def to_fine(self, y: Array, kernel: Array) -> Array:
        """Applies the convolution's transpose to a batch y."""
        filters = self._filters(kernel)

        def at_point(pair: tuple[Array, Array]) -> Array:
            return self._by_tap(pair[0]) @ pair[1].T

        def work(y: Array) -> Array:
            spectra = lax.map(at_point, (self._coarse_spectra(y), filters))
            windows = _apply(self._transforms[0].T, spectra)
            return self._windows(len(y)).add_back(windows.reshape(-1, kernel.shape[3]))

        return map_groups(work, y, self._bytes_each)

    def to_kernel(self, x: Array, y: Array) -> Array:
        """Returns the kernel's gradient, for inputs x and the outputs' gradients y."""

        def at_point(pair: tuple[Array, Array]) -> Array:
            return transposed(self._by_tap(pair[1])) @ pair[0]

        def work(x: Array, y: Array) -> Array:
            return lax.map(at_point, (self._spectra(x), self._coarse_spectra(y)))

        folded = _apply(self._transforms[1].T, sum_groups(work, x, y, self._bytes_each))
        depth, height, width = self._taps
        folded = folded.reshape(height, width, depth, y.shape[-1], *self.geometry.stride, -1)
        return jnp.einsum("hwdoabci->dahbwcio", folded).reshape(self.geometry.kernel)

    @property
    def _taps(self) -> Sizes:
        return tuple(np.floor_divide(self.geometry.taps, self.geometry.stride).tolist())

    @property
    def _transforms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _toom_cook(self._taps[2])

    @property
    def _bytes_each(self) -> int:
        return 8 * math.prod(self.geometry.fine_shape)

    def _spectra(self, x: Array) -> Array:
        """(point, depth × tiles, folded channels)."""
        windows = self._windows(len(x))
        spectra = _apply(self._transforms[0], windows.take(x))
        return spectra.reshape(len(spectra), math.prod(windows.shape[2:6]), -1)

    def _coarse_spectra(self, y: Array) -> Array:
        """(point, depth, tiles, channels)."""
        spectra = _apply(self._transforms[2].T, self._tiles(len(y)).take(y))
        return spectra.reshape(len(spectra), y.shape[1], -1, y.shape[-1])

    def _filters(self, kernel: Array) -> Array:
        """(point, folded channels, depth × out)."""
        sides = [
            size for pair in zip(self._taps, self.geometry.stride, strict=True) for size in pair
        ]
        folded = jnp.einsum("dahbwcio->hwabcido", kernel.reshape(*sides, *kernel.shape[3:]))
        spectra = _apply(self._transforms[1], folded)
        return spectra.reshape(len(spectra), -1, self._taps[0] * kernel.shape[4])

    def _by_tap(self, planes: Array) -> Array:
        """Coarse planes, set against the fine plane that each tap in depth joins them to."""
        last = self._taps[0] - 1
        shifted = [jnp.pad(planes, ((tap, last - tap), (0, 0), (0, 0))) for tap in range(last + 1)]
        return jnp.concatenate(shifted, -1).reshape(-1, (last + 1) * planes.shape[-1])

    def _windows(self, batch: int) -> Windows:
        """The fine side's overlapping tiles. Capitals count tiles, and a, b, c are the phases."""
        (depth, *sides), stride, padding = (
            self.geometry.coarse,
            self.geometry.stride,
            self.geometry.padding,
        )
        plane, phase = np.ogrid[: depth + self._taps[0] - 1, : stride[0]]
        tables = {"n": np.arange(batch), "Da": plane * stride[0] + phase - padding[0]}
        for name, side, step, pad in zip(
            ("Hhb", "Wwc"), sides, stride[1:], padding[1:], strict=True
        ):
            tile, place, phase = np.ogrid[: side // _TILE, : _TILE + self._taps[2] - 1, :step]
            tables[name] = (tile * _TILE + place) * step + phase - pad
        return Windows((batch, *self.geometry.fine), tables, "hwDnHWabc")

    def _tiles(self, batch: int) -> Windows:
        """The coarse side's tiles, which do not overlap."""
        depth, height, width = map(np.arange, self.geometry.coarse)
        tables: dict[str, np.ndarray] = {"n": np.arange(batch), "D": depth}
        tables |= {"Hh": height.reshape(-1, _TILE), "Ww": width.reshape(-1, _TILE)}
        return Windows((batch, *self.geometry.coarse), tables, "hwDnHW")


def _apply(transform: np.ndarray, array: Array) -> Array:
    return transform @ array.reshape(transform.shape[1], -1)


@functools.cache
def _toom_cook(taps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The transforms of a window, of a filter and back to a tile, each for two axes at once.

    They evaluate polynomials at the points and at infinity, and interpolate their product.
    """

    def evaluation(terms: int) -> np.ndarray:
        return np.vstack([np.vander(_POINTS[taps], terms, increasing=True), np.eye(terms)[-1]])

    one_axis = np.linalg.inv(evaluation(_TILE + taps - 1)).T, evaluation(taps), evaluation(_TILE).T
    window, kernel, tile = (np.kron(matrix, matrix).astype(np.float32) for matrix in one_axis)
    return window, kernel, tile

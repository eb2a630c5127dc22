"""The three passes as gathered patches and one matrix product, for the CPU."""

import math
from typing import NamedTuple

import numpy as np
from jax import Array

from gazejax.networks.convolution.geometry import Geometry
from gazejax.networks.convolution.windows import (
    Windows,
    map_groups,
    product,
    sum_groups,
    transposed,
)


class Patches(NamedTuple):
    """Computes a convolution by copying each window into a row of a matrix. It suits any shape."""

    geometry: Geometry

    def to_coarse(self, x: Array, kernel: Array) -> Array:
        """Convolves a batch x with the kernel."""

        def work(x: Array) -> Array:
            y = product(self._patches(x), _flat(kernel))
            return y.reshape(len(x), *self.geometry.coarse_shape).astype(x.dtype)

        return map_groups(work, x, self._bytes_each)

    def to_fine(self, y: Array, kernel: Array) -> Array:
        """Applies the convolution's transpose to a batch y."""

        def work(y: Array) -> Array:
            patches = product(_flat(y), _flat(kernel).T).reshape(-1, kernel.shape[3])
            return self._windows(len(y)).add_back(patches).astype(y.dtype)

        return map_groups(work, y, self._bytes_each)

    def to_kernel(self, x: Array, y: Array) -> Array:
        """Returns the kernel's gradient, for inputs x and the outputs' gradients y."""
        # Copy whichever is smaller: the patches, or the result.
        few_rows = math.prod(y.shape[:-1]) <= y.shape[-1]

        def work(x: Array, y: Array) -> Array:
            if few_rows:
                return product(transposed(self._patches(x)), _flat(y))
            return product(transposed(_flat(y)), self._patches(x))

        total = sum_groups(work, x, y, self._bytes_each)
        return (total if few_rows else total.T).reshape(self.geometry.kernel).astype(x.dtype)

    @property
    def _bytes_each(self) -> int:
        """Counted short where the kernel outweighs the patches, since each group rereads it."""
        positions, outputs = math.prod(self.geometry.coarse), self.geometry.kernel[4]
        return (1 if positions < outputs else 4) * positions * math.prod(self.geometry.kernel[:4])

    def _patches(self, x: Array) -> Array:
        return self._windows(len(x)).take(x).reshape(-1, math.prod(self.geometry.kernel[:4]))

    def _windows(self, batch: int) -> Windows:
        geometry, tables = self.geometry, {"n": np.arange(batch)}
        for axis, name in enumerate(("Dd", "Hh", "Ww")):
            place, tap = np.ogrid[: geometry.coarse[axis], : geometry.taps[axis]]
            tables[name] = place * geometry.stride[axis] + tap - geometry.padding[axis]
        return Windows((batch, *geometry.fine), tables, "nDHWdhw")


def _flat(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])

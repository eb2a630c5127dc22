"""What both CPU forms are made of: copying windows out of a volume, adding them back, and
matrix products over a few samples at a time."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

_OUTSIDE = 2**28
_BYTES_AT_ONCE = 40 * 2**20


class Windows:
    """A gather from (batch, depth, height, width, channels) that is separable by axis.

    Each axis has a table of the coordinates to read, whose own axes are named by letters. `order`
    arranges all the letters in the result. Coordinates outside the volume read 0.
    """

    def __init__(self, sizes: Sequence[int], tables: dict[str, np.ndarray], order: str) -> None:
        self._sizes, self._tables, self._order = tuple(sizes), tables, order
        lengths = {
            a: n for name, table in tables.items() for a, n in zip(name, table.shape, strict=True)
        }
        self.shape = tuple(lengths[letter] for letter in order)

    def take(self, volume: Array) -> Array:
        """Copies the windows out of a volume, into an array (*shape, channels)."""
        index = jnp.zeros((), jnp.int32)
        for axis, (name, table) in enumerate(self._tables.items()):
            inside = (table >= 0) & (table < self._sizes[axis])
            offsets = np.where(inside, table * math.prod(self._sizes[axis + 1 :]), _OUTSIDE)
            in_order = np.einsum(f"{name}->{''.join(a for a in self._order if a in name)}", offsets)
            index += np.expand_dims(
                in_order, [i for i, a in enumerate(self._order) if a not in name]
            )
        return _rows(volume, index)

    def add_back(self, windows: Array) -> Array:
        """Adds windows back into a volume, which is the transpose of `take`.

        Each point gathers its own terms, because XLA scatters slowly.
        """
        sources = [self._sources(axis, name) for axis, name in enumerate(self._tables)]
        terms = (
            _rows(windows, sum(jnp.ix_(*map(jnp.asarray, choice)), jnp.int32(0))).astype(
                jnp.float32
            )
            for choice in itertools.product(*sources)
        )
        return functools.reduce(jnp.add, terms)

    def _sources(self, axis: int, name: str) -> np.ndarray:
        """(copies, size): where along this axis's letters each coordinate was put."""
        table = self._tables[name]
        steps = [math.prod(self.shape[self._order.index(letter) + 1 :]) for letter in name]
        offsets = np.tensordot(steps, np.indices(table.shape), 1)
        copies = [offsets[table == coordinate] for coordinate in range(self._sizes[axis])]
        return np.array(list(itertools.zip_longest(*copies, fillvalue=_OUTSIDE)), np.int32)


def product(left: Array, right: Array) -> Array:
    """Multiplies matrices into float32: only then does XLA use the processor's bfloat16 units."""
    return jnp.matmul(left, right, preferred_element_type=jnp.float32)


def transposed(matrix: Array) -> Array:
    """Transposes by a real copy. A product that contracts its left side's rows is half as fast."""
    return lax.optimization_barrier(matrix.T)


def map_groups(work: Callable[[Array], Array], batch: Array, bytes_each: int) -> Array:
    """Applies `work` to a few samples at a time, so that its scratch memory is reused."""
    groups = _grouped(batch, bytes_each)
    if len(groups) == 1:
        return work(batch)
    results = lax.map(work, groups)
    return results.reshape(len(batch), *results.shape[2:])


def sum_groups(work: Callable[[Array, Array], Array], x: Array, y: Array, bytes_each: int) -> Array:
    """Sums `work` over a few samples of x and y at a time, so that its scratch memory is reused."""
    groups = _grouped(x, bytes_each), _grouped(y, bytes_each)
    if len(groups[0]) == 1:
        return work(x, y)
    zeros = jnp.zeros_like(jax.eval_shape(work, groups[0][0], groups[1][0]))
    return lax.scan(lambda total, pair: (total + work(*pair), None), zeros, groups)[0]


def _grouped(batch: Array, bytes_each: int) -> Array:
    most = min(max(_BYTES_AT_ONCE // bytes_each, 1), len(batch))
    size = next(size for size in range(most, 0, -1) if len(batch) % size == 0)
    return batch.reshape(-1, size, *batch.shape[1:])


def _rows(volume: Array, index: Array) -> Array:
    rows = volume.reshape(-1, volume.shape[-1])
    return rows.at[index].get(mode="fill", fill_value=0, wrap_negative_indices=False)

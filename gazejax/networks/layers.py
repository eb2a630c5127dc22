"""The layers from which every network is built."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array

from gazejax.networks.convolution import Sizes, convolve, convolve_transposed


class Conv(nnx.Module):
    """A convolution with a bias. It computes in its input's precision and keeps float32 weights."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        taps: Sizes,
        stride: int | Sizes = 1,
        padding: int | Sizes = 0,
        *,
        transposed: bool = False,
        deviation: float | None = None,
        rngs: nnx.Rngs,
    ) -> None:
        """Weights start normal, with this `deviation` or else by He's rule."""
        self.stride, self.padding = (
            (size,) * len(taps) if isinstance(size, int) else size for size in (stride, padding)
        )
        self.transposed = transposed
        terms = inputs * math.prod(taps) / (math.prod(self.stride) if transposed else 1)
        shape = (*taps, outputs, inputs) if transposed else (*taps, inputs, outputs)
        self.kernel = nnx.Param(_normal(rngs, shape, 0, deviation or math.sqrt(2 / terms)))
        self.bias = nnx.Param(jnp.zeros(outputs))

    def __call__(self, x: Array, norm: "Norm | None" = None) -> Array:
        """Convolves, and then normalises if given the layer for that."""
        kernel, bias = self.kernel[...].astype(x.dtype), self.bias[...].astype(x.dtype)
        apply = convolve_transposed if self.transposed else convolve
        y = apply(x, kernel, self.stride, self.padding)
        # Before a normalisation the bias has no gradient, and Adam would follow its rounding noise.
        return norm(y + jax.lax.stop_gradient(bias)) if norm else y + bias


class Norm(nnx.BatchNorm):
    """Batch normalisation with Torch's momentum, which keeps its input's precision."""

    def __init__(self, channels: int, epsilon: float = 1e-5, *, rngs: nnx.Rngs) -> None:
        super().__init__(channels, momentum=0.9, epsilon=epsilon, rngs=rngs)
        self.scale = nnx.Param(_normal(rngs, (channels,), 1, 0.02))

    def __call__(self, x: Array) -> Array:  # type: ignore[override]
        return super().__call__(x).astype(x.dtype)


class LSTM(nnx.Module):
    """Over (batch, time, features), from a carry to the next."""

    def __init__(self, inputs: int, width: int, rngs: nnx.Rngs) -> None:
        self.cell = nnx.OptimizedLSTMCell(inputs, width, rngs=rngs)

    def initial(self, batch: int) -> tuple[Array, Array]:
        zeros = jnp.zeros((batch, self.cell.hidden_features))
        return zeros, zeros

    def __call__(self, carry: tuple[Array, Array], x: Array) -> tuple[tuple[Array, Array], Array]:
        carry, hidden = jax.lax.scan(lambda *step: self.cell(*step), carry, x.swapaxes(0, 1))
        return carry, hidden.swapaxes(0, 1)


def log_maps(logits: Array) -> Array:
    """Log probabilities over the last two axes."""
    return jax.nn.log_softmax(logits.astype(jnp.float32), axis=(-2, -1))


def _normal(rngs: nnx.Rngs, shape: Sizes, mean: float, deviation: float) -> Array:
    """Drawn by NumPy from the key: JAX would compile a program for every shape."""

    def draw(key: Array) -> np.ndarray:
        draws = np.random.default_rng(np.asarray(key)).standard_normal(shape, np.float32)
        return mean + deviation * draws

    key = jax.random.key_data(rngs.params())
    if isinstance(key, jax.core.Tracer):
        # Under jit or vmap the key is known only later. A seed still gives the same weights.
        result = jax.ShapeDtypeStruct(shape, np.float32)
        return jax.pure_callback(draw, result, key, vmap_method="sequential")
    return jax.device_put(draw(key))

"""The layers from which every network is built."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array

from gazejax.networks.convolution import Sizes, convolve, convolve_transposed


class Conv(nnx.Module):
    """A convolution with a bias, in one to three dimensions, or the transpose of one.

    It computes in its input's precision and keeps float32 weights.

        >>> halving = Conv(3, 8, taps=(4, 4), stride=2, padding=1, rngs=nnx.Rngs(0))
        >>> halving(jnp.ones((1, 16, 16, 3))).shape
        (1, 8, 8, 8)
    """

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
        """Maps `inputs` channels to `outputs`, with `taps` weights along each axis of space.

        Weights start from a normal distribution with this `deviation`, or else with √(2 / n) for n
        terms in each output (He et al. 2015, https://arxiv.org/abs/1502.01852).
        """
        self.stride, self.padding = (
            (size,) * len(taps) if isinstance(size, int) else size for size in (stride, padding)
        )
        self.transposed = transposed
        terms = inputs * math.prod(taps) / (math.prod(self.stride) if transposed else 1)
        shape = (*taps, outputs, inputs) if transposed else (*taps, inputs, outputs)
        deviation = math.sqrt(2 / terms) if deviation is None else deviation
        self.kernel = nnx.Param(_normal(rngs, shape, 0, deviation))
        self.bias = nnx.Param(jnp.zeros(outputs))

    def __call__(self, x: Array, norm: "Norm | None" = None) -> Array:
        """Convolves x (batch, *space, inputs), and then normalises if given the layer for that."""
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
        """Standardises each channel of x (..., channels), and then scales and shifts it."""
        return super().__call__(x).astype(x.dtype)


class LSTM(nnx.Module):
    """A recurrent layer whose memory, the carry, can be passed from one call to the next."""

    def __init__(self, inputs: int, width: int, rngs: nnx.Rngs) -> None:
        self.cell = nnx.OptimizedLSTMCell(inputs, width, rngs=rngs)

    def initial(self, batch: int) -> tuple[Array, Array]:
        """Returns the carry of a batch of sequences that have not begun."""
        zeros = jnp.zeros((batch, self.cell.hidden_features))
        return zeros, zeros

    def __call__(self, carry: tuple[Array, Array], x: Array) -> tuple[tuple[Array, Array], Array]:
        """Reads x (batch, time, inputs), and returns the new carry and (batch, time, width)."""
        carry, hidden = jax.lax.scan(lambda *step: self.cell(*step), carry, x.swapaxes(0, 1))
        return carry, hidden.swapaxes(0, 1)


def log_maps(logits: Array) -> Array:
    """Turns logits into float32 log probabilities, which sum to 1 over the last two axes."""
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

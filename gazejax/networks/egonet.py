"""The two-dimensional Ego ConvNet of Singh, Arora and Jawahar (2016), which names an action.

    logits = dense(dropout(dense(mean_pool(relu(conv(max_pool(relu(conv(cues)))))))))

Both convolutions have 5 × 5 taps, and both poolings take 5 × 5 cells at every second one. At a
width of 32 the layers have 32, 128 and 512 channels, as in the authors' code
(https://github.com/suriyachaudary/EgoConvNet). Batch normalisation takes the place of its local
response normalisation.
"""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array

from gazejax.networks.layers import Conv, Norm

SIDE = 32
"""The rows and columns of each cue."""
CUES = 5
"""The hand mask, the head's motion in x and y, and the remaining motion in x and y."""
STACKED_FRAMES = 5
"""The cues of so many frames are stacked as channels, to name the action in the middle one."""

_POOLED_SIDE = 6
_MEAN_POOL = np.array([(np.arange(15) - 2 * cell) // 5 == 0 for cell in range(_POOLED_SIDE)]) / 5


class EgoNet(nnx.Module):
    """Names the action in the middle of five frames, from where the hands are and what moves."""

    def __init__(self, width: int, classes: int, rngs: nnx.Rngs) -> None:
        self.first = Conv(CUES * STACKED_FRAMES, width, (5, 5), 1, 2, rngs=rngs)
        self.second = Conv(width, 4 * width, (5, 5), 1, 2, rngs=rngs)
        self.first_norm, self.second_norm = Norm(width, rngs=rngs), Norm(4 * width, rngs=rngs)
        flat = 4 * width * _POOLED_SIDE**2
        self.hidden = Conv(flat, 16 * width, (1,), deviation=0.01, rngs=rngs)
        self.classify = Conv(16 * width, classes, (1,), deviation=0.01, rngs=rngs)

    def __call__(self, cues: Array, dropout_key: Array | None = None) -> Array:
        """Maps cues (batch, 5 frames, 32, 32, 5) to logits (batch, classes).

        With a key, as in training, half of the hidden units are dropped at random.
        """
        x = jnp.moveaxis(cues, 1, -2).reshape(len(cues), SIDE, SIDE, -1)
        x = self.first_norm(_max_pool(nnx.relu(self.first(x))))
        pool = _MEAN_POOL.astype(x.dtype)
        x = self.second_norm(jnp.einsum("iy,jx,byxc->bijc", pool, pool, nnx.relu(self.second(x))))
        x = self.hidden(x.reshape(len(x), 1, -1))
        if dropout_key is not None:
            x = jnp.where(jax.random.bernoulli(dropout_key, 0.5, x.shape), 2 * x, 0)
        return self.classify(x)[:, 0].astype(jnp.float32)


def _max_pool(x: Array) -> Array:
    """Pools 32 cells to 15, of which the last reaches past the edge, as in Caffe."""
    for _ in range(2):  # Down and then across, which is far quicker to differentiate on a CPU.
        pairs = x.reshape(len(x), -1, 2, *x.shape[2:])
        fifth = jnp.concatenate([pairs[:, 2:, 0], pairs[:, -1:, 0]], axis=1)
        highest = jnp.maximum(pairs[:, :, 0], pairs[:, :, 1])
        x = jnp.maximum(jnp.maximum(highest[:, :-1], highest[:, 1:]), fifth).swapaxes(1, 2)
    return x

"""A network that names the action in a short clip, and can be told where the wearer looked.

It is the reduced C3D of Tran et al. (2015, https://arxiv.org/abs/1412.0767), with a fourth input
channel for gaze as in section 7 of Deep Future Gaze's supplement. Unlike theirs, it has batch
normalisation and takes a mean in place of flattening.
"""

import itertools

import jax.numpy as jnp
from flax import nnx
from jax import Array

from gazejax.metrics import maps
from gazejax.networks.layers import Conv, Norm

CLIP_FRAMES = 16
"""How many frames one clip has."""
_GAZE_SIGMA = 0.1
"""The deviation of the gaze channel's Gaussian, as a fraction of the frame."""


class C3D(nnx.Module):
    """Classifies clips with five pooled 3 × 3 × 3 convolutions and two dense layers."""

    def __init__(self, width: int, classes: int, with_gaze: bool, rngs: nnx.Rngs) -> None:
        widths = [3 + with_gaze, width, 2 * width, 4 * width, 4 * width, 4 * width]
        self.convs = nnx.List(
            [Conv(a, b, (3, 3, 3), 1, 1, rngs=rngs) for a, b in itertools.pairwise(widths)]
        )
        self.norms = nnx.List([Norm(size, rngs=rngs) for size in widths[1:]])
        self.dense = nnx.List(
            [nnx.Linear(size, 32 * width, rngs=rngs) for size in (widths[-1], 32 * width)]
        )
        self.classify = nnx.Linear(32 * width, classes, rngs=rngs)
        self.with_gaze = with_gaze

    def __call__(self, clips: Array, gaze_xy: Array) -> Array:
        """Returns the logits of the classes (batch, classes), for the inputs of `features`."""
        return self.classify(nnx.relu(self.dense[1](self.features(clips, gaze_xy))))

    def features(self, clips: Array, gaze_xy: Array) -> Array:
        """Describes each clip by the output of the first dense layer.

        Clips are square, (batch, 16, size, size, 3) from -1 to 1. `gaze_xy` is (batch, 16, 2) in
        fractions of the frame, and where it is NaN the gaze channel is blank.
        """
        x = clips
        if self.with_gaze:
            mask = maps.stretched(
                maps.gaussian(jnp.nan_to_num(gaze_xy), jnp.full(2, _GAZE_SIGMA), x.shape[2])
            )
            mask *= jnp.isfinite(gaze_xy[..., :1, None])
            x = jnp.concatenate([x, mask[..., None].astype(x.dtype)], axis=-1)
        for depth, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            x = nnx.relu(conv(x, norm))
            for axis in (1, 2, 3) if depth else (2, 3):  # The first pooling spares time.
                x = _halved(x, axis)
        return nnx.relu(self.dense[0](x.mean(axis=(1, 2, 3), dtype=jnp.float32)))


def _halved(x: Array, axis: int) -> Array:
    pairs = x.shape[axis] // 2
    even = x[(slice(None),) * axis + (slice(2 * pairs),)]
    return even.reshape(*x.shape[:axis], pairs, 2, *x.shape[axis + 1 :]).max(axis=axis + 1)

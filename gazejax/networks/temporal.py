"""Networks that learn to label every frame of a video with an action.

They follow Lea et al. (2017, https://arxiv.org/abs/1611.05267). `FrameLabeller` holds the first and
last layers, which all share, and one of the other classes is its body, which relates frames to one
another. A body maps (batch, time, width) to the same shape.
"""

import itertools

import jax.numpy as jnp
from flax import nnx
from jax import Array

from gazejax.networks.layers import LSTM, Conv, Norm


class FrameLabeller(nnx.Module):
    """Labels frames from their features. With no `body` each frame is classified alone, as in Lea
    et al.'s Spatial CNN."""

    def __init__(
        self, channels: int, width: int, classes: int, body: type | None, rngs: nnx.Rngs
    ) -> None:
        self.norm, self.project = Norm(channels, rngs=rngs), Conv(channels, width, (1,), rngs=rngs)
        self.body = body(width, rngs) if body else None
        self.classify = Conv(width, classes, (1,), deviation=0.01, rngs=rngs)

    def __call__(self, features: Array) -> Array:
        """Maps features (batch, time, channels) to class logits (batch, time, classes)."""
        x = nnx.relu(self.project(self.norm(features)))
        return self.classify(self.body(x) if self.body else x).astype(jnp.float32)


class BiLstm(nnx.Module):
    """A body that reads the frames with one LSTM forwards and another backwards."""

    def __init__(self, width: int, rngs: nnx.Rngs) -> None:
        self.forward, self.backward = LSTM(width, width, rngs), LSTM(width, width, rngs)

    def __call__(self, x: Array) -> Array:
        """Returns the sum of the two directions' outputs at each frame."""
        blank = self.forward.initial(len(x))
        return self.forward(blank, x)[1] + self.backward(blank, x[:, ::-1])[1][:, ::-1]


class DilatedTcn(nnx.Module):
    """A body of convolutions in time whose taps lie ever further apart.

    It has two blocks of five residual layers. With filters W and U of dilation 1, 2, 4, 8 or 16:

        x ← x + V (tanh(W * x) · sigmoid(U * x))
    """

    def __init__(self, width: int, rngs: nnx.Rngs) -> None:
        self.dilations = (1, 2, 4, 8, 16) * 2
        self.gates = nnx.List(
            [Conv(width, 2 * width, (3,), 1, 1, rngs=rngs) for _ in self.dilations]
        )
        self.mixes = nnx.List(
            [Conv(width, width, (1,), deviation=0.02, rngs=rngs) for _ in self.dilations]
        )

    def __call__(self, x: Array) -> Array:
        """Returns the rectified sum of x and all layers' outputs. Time is a multiple of 16."""
        batch, time, width = x.shape
        total = x
        for dilation, gate, mix in zip(self.dilations, self.gates, self.mixes, strict=True):
            # A dilated convolution is a plain one on each of the interleaved sequences.
            apart = (
                x.reshape(batch, -1, dilation, width)
                .swapaxes(1, 2)
                .reshape(batch * dilation, -1, width)
            )
            signal, door = jnp.split(gate(apart), 2, axis=-1)
            output = mix(jnp.tanh(signal) * nnx.sigmoid(door))
            output = (
                output.reshape(batch, dilation, -1, width)
                .swapaxes(1, 2)
                .reshape(batch, time, width)
            )
            x, total = x + output, total + output
        return nnx.relu(total)


class EncoderDecoderTcn(nnx.Module):
    """A body of long filters, which halves the frame rate twice and then restores it.

    Each layer ends with the normalised ReLU, relu(x) / (max relu(x) + ε) over a frame's channels.
    """

    def __init__(self, width: int, rngs: nnx.Rngs) -> None:
        widths = (width, width, 3 * width // 2, 3 * width // 2, width)
        self.convs = nnx.List(
            [Conv(a, b, (15,), 1, 7, rngs=rngs) for a, b in itertools.pairwise(widths)]
        )

    def __call__(self, x: Array) -> Array:
        """Returns new features for each frame. Time is a multiple of 4."""
        for depth, conv in enumerate(self.convs):
            x = nnx.relu(conv(x if depth < 2 else x.repeat(2, axis=1)))
            x /= x.max(axis=-1, keepdims=True) + 1e-5
            x = jnp.maximum(x[:, ::2], x[:, 1::2]) if depth < 2 else x
        return x

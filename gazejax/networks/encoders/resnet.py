"""ResNet-18 (He et al. 2016, https://arxiv.org/abs/1512.03385), pretrained on ImageNet."""

import itertools
from collections.abc import Iterator
from typing import Self

import numpy as np
from flax import nnx
from jax import Array

from gazejax.networks.encoders.interface import Encoding, Tensors
from gazejax.networks.encoders.porting import assign, standardised
from gazejax.networks.layers import Conv

_STAGE_CHANNELS = (64, 128, 256, 512)
_NORM_EPSILON = 1e-5


class _Block(nnx.Module):
    """Two convolutions whose result is added to their input: y = relu(F(x) + x)."""

    def __init__(self, inputs: int, outputs: int, rngs: nnx.Rngs) -> None:
        stride = outputs // inputs
        self.first = Conv(inputs, outputs, (3, 3), stride, 1, rngs=rngs)
        self.second = Conv(outputs, outputs, (3, 3), 1, 1, rngs=rngs)
        self.shortcut = Conv(inputs, outputs, (1, 1), stride, rngs=rngs) if stride > 1 else None

    def __call__(self, x: Array) -> Array:
        return nnx.relu(
            self.second(nnx.relu(self.first(x))) + (self.shortcut(x) if self.shortcut else x)
        )


class ResNet18(nnx.Module):
    """A convolutional network of four stages, each with half the resolution of the one before.

    Batch normalisation is folded into the convolutions, since it is never trained here.
    """

    def __init__(self, precision: str, rngs: nnx.Rngs) -> None:
        self.precision = precision
        self.stem = Conv(3, _STAGE_CHANNELS[0], (7, 7), 2, 3, rngs=rngs)
        widths = [_STAGE_CHANNELS[0], *np.repeat(_STAGE_CHANNELS, 2).tolist()]
        self.blocks = nnx.List([_Block(*pair, rngs) for pair in itertools.pairwise(widths)])

    @classmethod
    def from_tensors(cls, tensors: Tensors, precision: str) -> Self:
        """Builds the network from the arrays of timm's weights file."""
        network = nnx.eval_shape(lambda: cls(precision, nnx.Rngs(0)))
        for layer, conv, norm in network._named_layers():
            deviation = np.sqrt(tensors[f"{norm}.running_var"] + _NORM_EPSILON)
            scale = tensors[f"{norm}.weight"] / deviation
            assign(layer.kernel, tensors[f"{conv}.weight"].transpose(2, 3, 1, 0) * scale)
            assign(layer.bias, tensors[f"{norm}.bias"] - tensors[f"{norm}.running_mean"] * scale)
        return network

    def __call__(self, pictures: Array) -> Encoding:
        """Gives the third stage as the feature map, and the mean of the fourth as the vector."""
        *_, third, fourth = self.stages(pictures)
        return Encoding(third, fourth.mean(axis=(1, 2)))

    def stages(self, pictures: Array) -> list[Array]:
        """Returns each stage's output, 4, 8, 16 and 32 times smaller than the RGB pictures."""
        x = nnx.relu(self.stem(standardised(pictures).astype(self.precision)))
        x = nnx.max_pool(x, (3, 3), (2, 2), ((1, 1), (1, 1)))
        outputs = []
        for block in self.blocks:
            outputs.append(x := block(x))
        return [output.astype(np.float32) for output in outputs[1::2]]

    def _named_layers(self) -> Iterator[tuple[Conv, str, str]]:
        """Each convolution, with timm's names for it and for its normalisation."""
        yield self.stem, "conv1", "bn1"
        for index, block in enumerate(self.blocks):
            name = f"layer{index // 2 + 1}.{index % 2}"
            yield block.first, f"{name}.conv1", f"{name}.bn1"
            yield block.second, f"{name}.conv2", f"{name}.bn2"
            if block.shortcut:
                yield block.shortcut, f"{name}.downsample.0", f"{name}.downsample.1"

"""What every encoder takes and gives."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from safetensors import SafetensorError

from gazejax.errors import InputError
from gazejax.networks.encoders.download import PublishedWeights

if TYPE_CHECKING:
    from jax import Array
    from jax.typing import ArrayLike

Tensors = Mapping[str, Any]
"""The NumPy arrays of a published weights file, by their names in it."""


class Encoding(NamedTuple):
    """What an encoder sees in a batch of pictures, as float32 arrays."""

    feature_map: Array
    """A vector for each cell of each picture: (batch, rows, columns, `map_channels`)."""
    vector: Array
    """A summary of each whole picture: (batch, `vector_channels`)."""
    attention: Array | None = None
    """How much each head of a transformer draws on each cell for that summary: (batch, heads,
    rows, columns). A head's shares sum to a little under 1. Convolutional networks have none."""


class Network(Protocol):
    """A Flax module with its weights loaded, which can be passed to a jitted function."""

    def __call__(self, pictures: Array) -> Encoding:
        """Encodes RGB pictures (batch, height, width, 3) with values from 0 to 255."""


@dataclass(frozen=True)
class Encoder:
    """A pretrained network, and what can be known of it without loading it.

    Its methods take RGB pictures (batch, height, width, 3) with values from 0 to 255, whose sides
    are multiples of `cell_px`. Each new shape compiles a program, so keep the batch size fixed.
    """

    weights: PublishedWeights
    build: Callable[[Tensors, str], Network]
    """Makes the network from the arrays of the weights file, at a precision."""
    cell_px: int
    """The side of the square of pixels that one cell of the feature map stands for."""
    map_channels: int
    vector_channels: int
    precision: str = "float32"
    """The type in which matrices are multiplied. Results are float32 whatever it is."""

    def in_bfloat16(self) -> Encoder:
        """Returns this encoder at a lower precision, which changes its features by about 2%.

        It is faster on accelerators, and on processors that have instructions for bfloat16.
        """
        return replace(self, precision="bfloat16")

    def encode(self, pictures: ArrayLike) -> Encoding:
        """Returns everything that one pass gives: feature maps, vectors and any attention."""
        return _compiled(None)(self.network(), pictures)

    def feature_maps(self, pictures: ArrayLike) -> Array:
        """Returns only `Encoding.feature_map`, which can spare the network's last layers."""
        return _compiled("feature_map")(self.network(), pictures)

    def vectors(self, pictures: ArrayLike) -> Array:
        """Returns only `Encoding.vector`."""
        return _compiled("vector")(self.network(), pictures)

    def network(self) -> Network:
        """Returns the network itself, which is downloaded and loaded at most once."""
        return _loaded(self, self.weights.path())


@functools.cache
def _loaded(encoder: Encoder, path: Path) -> Network:
    from safetensors.numpy import load_file

    try:
        return encoder.build(load_file(path), encoder.precision)
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        raise InputError(f"{path}: is not the weights of {encoder.weights.repository}") from error


@functools.cache
def _compiled(part: str | None) -> Callable[[Network, ArrayLike], Any]:
    """A program for one field of the encoding, or for all. XLA drops what is not returned."""
    import jax

    def encode(network: Network, pictures: Array) -> Any:
        return getattr(network(pictures), part) if part else network(pictures)

    return jax.jit(encode)

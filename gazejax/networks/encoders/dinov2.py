"""DINOv2-small (Oquab et al. 2024, https://arxiv.org/abs/2304.07193), a vision transformer that
was trained without labels.

It cuts a picture into patches of 14 × 14 pixels and gives each a vector, called a token. One more,
the class token, gathers a summary of the picture. Each of twelve blocks updates every token:

    x ← x + W softmax(Q Kᵀ / √d) V,  where Q, K and V are linear maps of norm(x)
    x ← x + W₂ gelu(W₁ norm(x))

The published scales before and after each of those steps are folded into the linear maps, since
they are never trained here.
"""

from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array
from jax.typing import DTypeLike

from gazejax.errors import InputError
from gazejax.networks.convolution.windows import product
from gazejax.networks.encoders.interface import Encoding, Tensors
from gazejax.networks.encoders.porting import assign, standardised

_PATCH_PX, _WIDTH, _HEADS, _BLOCKS = 14, 384, 6, 12
_TRAINED_PATCHES = 37
"""The side of the grid for which the position vectors were learnt."""
_NORM_EPSILON = 1e-6
_CUBIC_SLOPE = -0.75
"""Keys's constant a, as PyTorch has it. `jax.image.resize` takes -0.5 and gives other tokens."""


class _Dense(nnx.Module):
    """A linear map that multiplies in its kernel's precision and sums in float32."""

    def __init__(self, inputs: int, outputs: int, precision: DTypeLike) -> None:
        self.kernel = nnx.Param(jnp.zeros((inputs, outputs), precision))
        self.bias = nnx.Param(jnp.zeros(outputs))

    def __call__(self, x: Array) -> Array:
        return product(x.astype(self.kernel.dtype), self.kernel[...]) + self.bias[...]


class _Block(nnx.Module):
    def __init__(self, precision: DTypeLike) -> None:
        self.query_key_value = _Dense(_WIDTH, 3 * _WIDTH, precision)
        self.mix = _Dense(_WIDTH, _WIDTH, precision)
        self.expand = _Dense(_WIDTH, 4 * _WIDTH, precision)
        self.contract = _Dense(4 * _WIDTH, _WIDTH, precision)

    def __call__(self, x: Array, batch: int) -> tuple[Array, Array]:
        """The new tokens (batch × tokens, width), and the class token's attention."""
        projected = self.query_key_value(_normalised(x)).astype(self.mix.kernel.dtype)
        by_head = projected.reshape(batch, -1, 3, _HEADS, _WIDTH // _HEADS)
        queries, keys, values = by_head.transpose(2, 0, 3, 1, 4)
        scores = product(queries, keys.mT)
        odds = jnp.exp(scores - scores.max(axis=-1, keepdims=True))
        totals = odds.sum(axis=-1, keepdims=True)
        # The softmax's division comes after the product, where there are fewer numbers.
        gathered = product(odds.astype(values.dtype), values) / totals
        x += self.mix(gathered.swapaxes(1, 2).reshape(x.shape))
        x += self.contract(_gelu(self.expand(_normalised(x))))
        return x, odds[:, :, 0] / totals[:, :, 0]


class Dinov2(nnx.Module):
    """The transformer, for pictures of any shape whose sides are multiples of 14 pixels."""

    def __init__(self, precision: DTypeLike) -> None:
        self.embed = _Dense(3 * _PATCH_PX**2, _WIDTH, precision)
        self.class_token = nnx.Param(jnp.zeros(_WIDTH))
        self.positions = nnx.Param(jnp.zeros((_TRAINED_PATCHES, _TRAINED_PATCHES, _WIDTH)))
        self.blocks = nnx.List([_Block(precision) for _ in range(_BLOCKS)])
        self.last_scale, self.last_shift = (nnx.Param(jnp.zeros(_WIDTH)) for _ in range(2))

    @classmethod
    def from_tensors(cls, tensors: Tensors, precision: DTypeLike) -> Self:
        """Builds the network from the arrays of the weights file that transformers reads."""
        network = nnx.eval_shape(lambda: cls(precision))
        patches = "embeddings.patch_embeddings.projection"
        kernel = tensors[f"{patches}.weight"].transpose(2, 3, 1, 0)
        positions = tensors["embeddings.position_embeddings"][0]
        assign(network.embed.kernel, kernel.reshape(-1, _WIDTH))
        assign(network.embed.bias, tensors[f"{patches}.bias"])
        assign(network.class_token, tensors["embeddings.cls_token"][0, 0] + positions[0])
        assign(network.positions, positions[1:].reshape(network.positions.shape))
        assign(network.last_scale, tensors["layernorm.weight"])
        assign(network.last_shift, tensors["layernorm.bias"])
        for index, block in enumerate(network.blocks):
            _fill(block, tensors, f"encoder.layer.{index}")
        return network

    def __call__(self, pictures: Array) -> Encoding:
        """Gives the patches' tokens as the feature map, the class token as the vector, and the
        class token's attention to each patch in the last block."""
        batch, height, width, _ = pictures.shape
        if height % _PATCH_PX or width % _PATCH_PX:
            raise InputError(
                f"DINOv2 takes pictures whose sides are multiples of {_PATCH_PX} pixels, "
                f"not {width} × {height}"
            )
        rows, columns = height // _PATCH_PX, width // _PATCH_PX
        patches = standardised(pictures).reshape(batch, rows, _PATCH_PX, columns, -1).swapaxes(2, 3)
        tokens = self.embed(patches.reshape(batch, rows * columns, -1))
        tokens += self._positions(rows, columns)
        first = jnp.broadcast_to(self.class_token[...], (batch, 1, _WIDTH))
        x = jnp.concatenate([first, tokens], axis=1).reshape(-1, _WIDTH)
        for block in self.blocks:
            x, attention = block(x, batch)
        x = (_normalised(x) * self.last_scale[...] + self.last_shift[...]).reshape(
            batch, -1, _WIDTH
        )
        return Encoding(
            x[:, 1:].reshape(batch, rows, columns, _WIDTH),
            x[:, 0],
            attention[..., 1:].reshape(batch, _HEADS, rows, columns),
        )

    def _positions(self, rows: int, columns: int) -> Array:
        """The learnt position vectors, stretched over this picture's grid of patches."""
        stretched = jnp.einsum(
            "ry,cx,yxd->rcd", _cubic_matrix(rows), _cubic_matrix(columns), self.positions[...]
        )
        return stretched.reshape(-1, _WIDTH)


def _normalised(x: Array) -> Array:
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred**2).mean(axis=-1, keepdims=True) + _NORM_EPSILON)


def _gelu(x: Array) -> Array:
    """The exact form. `jax.nn.gelu` takes it from erfc, which is slower on the CPU."""
    return x * (0.5 + 0.5 * jax.lax.erf(x * 0.5**0.5))


def _cubic_matrix(size: int) -> np.ndarray:
    """Resamples the trained grid's side to `size` by cubic convolution, repeating the edge."""
    centres = (np.arange(size)[:, None] + 0.5) * _TRAINED_PATCHES / size - 0.5
    taps = np.floor(centres).astype(int) + np.arange(-1, 3)
    d, a = abs(taps - centres), _CUBIC_SLOPE
    weights = np.where(d <= 1, (a + 2) * d**3 - (a + 3) * d**2 + 1, a * (d - 1) * (d - 2) ** 2)
    chosen = np.eye(_TRAINED_PATCHES)[taps.clip(0, _TRAINED_PATCHES - 1)]
    return np.einsum("st,stp->sp", weights, chosen).astype(np.float32)


def _fill(block: _Block, tensors: Tensors, prefix: str) -> None:
    """Loads one block, with its normalisations' and layer scales' factors folded in."""

    def pair(name: str) -> tuple[np.ndarray, np.ndarray]:
        return tensors[f"{prefix}.{name}.weight"], tensors[f"{prefix}.{name}.bias"]

    def after_norm(dense: _Dense, weight: np.ndarray, bias: np.ndarray, norm: str) -> None:
        scale, shift = pair(norm)
        assign(dense.kernel, (weight * scale).T)
        assign(dense.bias, bias + np.einsum("oi,i->o", weight, shift))

    def before_scale(dense: _Dense, weight: np.ndarray, bias: np.ndarray, name: str) -> None:
        scale = tensors[f"{prefix}.{name}.lambda1"]
        assign(dense.kernel, weight.T * scale)
        assign(dense.bias, bias * scale)

    query, key, value = (pair(f"attention.attention.{part}") for part in ("query", "key", "value"))
    softened = [array * (_WIDTH // _HEADS) ** -0.5 for array in query]
    weight, bias = map(np.concatenate, zip(softened, key, value, strict=True))
    after_norm(block.query_key_value, weight, bias, "norm1")
    before_scale(block.mix, *pair("attention.output.dense"), "layer_scale1")
    after_norm(block.expand, *pair("mlp.fc1"), "norm2")
    before_scale(block.contract, *pair("mlp.fc2"), "layer_scale2")

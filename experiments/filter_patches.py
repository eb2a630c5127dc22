"""The stretches of video that excite GP's filters most (section 6 of DFG's supplement)."""

from collections.abc import Iterable
from typing import NamedTuple

import jax
import numpy as np
from matplotlib.figure import Figure

from gazejax.models.inputs import unit_range
from gazejax.networks.dfg import SaliencyPredictor


class Patch(NamedTuple):
    """A piece of a clip, and how strongly it excites one filter."""

    activation: float
    clip: int
    corner: tuple[int, ...]
    """Frame, row and column. It is negative where the field reaches into the padding."""
    pixels: np.ndarray
    """The filter's receptive field (frames, height, width, 3)."""


def receptive_field(predictor: SaliencyPredictor, layer: int) -> tuple[int, int, int]:
    """For the layer's units, counted from 1: the field's side, its stride, and where unit 0's
    field begins. All three axes are alike."""
    side, stride, start = 1, 1, 0
    for conv in list(predictor.convs)[:layer]:
        side, start = side + (conv.kernel.shape[0] - 1) * stride, start - conv.padding[0] * stride
        stride *= conv.stride[0]
    return side, stride, start


def top_patches(
    predictor: SaliencyPredictor, clips: Iterable[np.ndarray], layer: int, count: int = 4
) -> list[list[Patch]]:
    """For each filter of a layer from 1 to 4, its strongest patches in uint8 clips (32, 64, 64, 3).

    A clip gives each filter one patch at most, so clips that do not overlap give distinct patches.
    """
    side, stride, start = receptive_field(predictor, layer)
    best: list[list[Patch]] = [[] for _ in range(predictor.convs[layer - 1].bias.shape[0])]
    for number, clip in enumerate(clips):
        padded = np.pad(clip, [(-start, side)] * 3 + [(0, 0)], constant_values=128)
        strengths, units = jax.device_get(_strongest(predictor, clip, layer))
        for patches, strength, unit in zip(best, strengths, np.transpose(units), strict=True):
            pixels = padded[tuple(slice(at * stride, at * stride + side) for at in unit)].copy()
            patches.append(Patch(float(strength), number, tuple(unit * stride + start), pixels))
            patches[:] = sorted(patches, key=lambda patch: -patch.activation)[:count]
    return best


@jax.jit(static_argnums=2)
def _strongest(
    predictor: SaliencyPredictor, clip: jax.Array, layer: int
) -> tuple[jax.Array, tuple]:
    activations = predictor.activations(unit_range(clip)[None], layer)[0]
    flat = activations.reshape(-1, activations.shape[-1])
    return flat.max(axis=0), jax.numpy.unravel_index(flat.argmax(axis=0), activations.shape[:3])


def patches_figure(patches: list[list[Patch]], filters: int = 16) -> Figure:
    """A row for each of the most excited filters: each patch's first, middle and last frame."""
    order = sorted(range(len(patches)), key=lambda index: -patches[index][0].activation)[:filters]
    figure = Figure(
        figsize=(1.6 * len(patches[0]) + 0.6, 0.55 * len(order) + 0.2), layout="constrained"
    )
    for row, index in zip(
        figure.subplots(len(order), len(patches[0]), squeeze=False), order, strict=True
    ):
        row[0].set_ylabel(str(index), rotation=0, labelpad=10, va="center")
        for axes, patch in zip(row, patches[index], strict=True):
            axes.imshow(np.hstack(list(patch.pixels[[0, len(patch.pixels) // 2, -1]])))
            axes.set(xticks=[], yticks=[])
    return figure

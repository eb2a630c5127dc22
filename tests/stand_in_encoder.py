"""Encoders that need no weights, for tests of what is built on them."""

import numpy as np

from gazejax.networks.encoders import Encoding


class PatchColours:
    """Each patch's token is its mean colour from 0 to 1, and attention is even."""

    cell_px, map_channels, vector_channels = 14, 3, 3
    calls = 0

    def encode(self, pictures):
        self.calls += 1
        batch, height, width, _ = pictures.shape
        tokens = pictures.reshape(batch, height // 14, 14, width // 14, 14, 3).mean((2, 4)) / 255
        attention = np.full((batch, 1, *tokens.shape[1:3]), 3 / tokens[0].size)
        return Encoding(tokens, tokens.mean(axis=(1, 2)), attention)


class CellColours:
    """Has ResNet-18's shapes, and fills them with copies of each cell's mean colour."""

    cell_px, map_channels, vector_channels = 16, 256, 512

    def feature_maps(self, pictures):
        batch, height, width, _ = pictures.shape
        cells = np.reshape(pictures, (batch, height // 16, 16, width // 16, 16, 3))
        return np.float32(cells.mean((2, 4)) / 255)[..., np.arange(self.map_channels) % 3]

    def vectors(self, pictures):
        return np.tile(self.feature_maps(pictures).mean(axis=(1, 2)), 2)

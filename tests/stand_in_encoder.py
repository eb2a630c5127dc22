"""An encoder that needs no weights, for tests of what is built on glances."""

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

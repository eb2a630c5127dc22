"""What `surprise-deep` makes of the encoder's glances."""

import numpy as np

from gazejax.models.base import Frames
from gazejax.surprise.glance import Glance, cues_of
from gazejax.vision.filters import area_matrix
from gazejax.vision.view import View

_WHOLLY = 16
"""A token counts by this power of its share of picture, because one astride a border looks rare."""


def on_lattice(frames: Frames, cells: int) -> Glance:
    """Turns the glances at a chunk into cues over its view, with a row for each frame."""
    assert frames.glances is not None
    rows, tokens, _, attention = frames.glances
    cues = np.zeros((len(frames.pixels), 2, cells, cells), np.float32)
    for index, row in enumerate(rows):
        weights = _shares_in(frames.view, *attention.shape[1:]) ** _WHOLLY + 1e-9
        box = np.array(frames.view[:2], np.float32)
        cues[row] = cues_of(tokens[index], attention[index], cells, weights, box)
    return Glance(cues, np.isin(np.arange(len(cues)), rows))


def _shares_in(view: View, rows: int, columns: int) -> np.ndarray:
    """How much of each token's patch lies in the view."""

    def overlap(count: int, origin: float, size: float) -> np.ndarray:
        return np.diff(np.clip(np.arange(count + 1), origin * count, (origin + size) * count))

    (left, top), (across, down) = view[:2]
    shares = np.outer(overlap(rows, top, down), overlap(columns, left, across))
    if view.inside is not None:
        height, width = view.inside.shape
        inside = area_matrix(height, rows) @ view.inside @ area_matrix(width, columns).T
        shares = np.minimum(shares, inside)
    return shares.astype(np.float32)

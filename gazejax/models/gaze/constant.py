"""The controls, which never look at the picture."""

from dataclasses import dataclass

import numpy as np

from gazejax.models.base import Frames, Gaze, VideoContext

_CELLS = 64


@dataclass(frozen=True)
class Constant:
    """Always the same point, under a Gaussian. By default the centre prior."""

    xy: tuple[float, float] = (0.5, 0.5)
    mean_xy: tuple[float, float] = (0.5, 0.5)
    sigma_xy: tuple[float, float] = (0.25, 0.25)
    """As fractions of the frame, whose edges are thus two deviations from its centre."""

    reduction = None
    has_density = True

    def density(self, cells: int = _CELLS) -> np.ndarray:
        """Gives the Gaussian as a map of so many cells a side, which sums to 1."""
        centres = (np.arange(cells)[:, None] + 0.5) / cells
        energy = ((centres - self.mean_xy) / self.sigma_xy) ** 2 / 2
        across, down = np.exp(energy.min(axis=0) - energy).T
        return (np.outer(down, across) / (down.sum() * across.sum())).astype(np.float32)

    def init(self, context: VideoContext) -> np.ndarray:
        """Makes the map once, to keep it as the state."""
        return self.density()

    def run(self, state: np.ndarray, frames: Frames) -> tuple[np.ndarray, Gaze]:
        """Gives the same point and map for each frame of a chunk."""
        xy = np.tile(self.xy, (frames.length, 1))
        return state, Gaze(xy, np.broadcast_to(state, (frames.length, *state.shape)))

"""`stip` and `cuboids`, which name an action by the kinds of interest point that it holds."""

from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import softmax

from gazejax.models.base import Frames, VideoContext
from gazejax.models.trained import Design, TrainedModel
from gazejax.networks.c3d import CLIP_FRAMES
from gazejax.networks.config import Config
from gazejax.networks.words import BagOfWords
from gazejax.video import Reduction
from gazejax.vision import interest_points
from gazejax.vision.interest_points import Points

_DETECTORS = {
    "stip": (interest_points.stip, interest_points.STIP_LENGTH),
    "cuboids": (interest_points.cuboids, interest_points.CUBOID_LENGTH),
}


@dataclass(frozen=True)
class Describer:
    """Hands small pictures on, and describes the interest points in clips of them."""

    config: Config

    clip_frames = CLIP_FRAMES

    @property
    def reduction(self) -> Reduction:
        """The form in which it takes frames."""
        height, width = (120, 160) if self.config.preset == "paper" else (60, 80)
        return Reduction(height, width, "rgb24")

    def init(self, context: VideoContext) -> None:
        """There is nothing to remember between chunks."""

    def run(self, state: None, frames: Frames) -> tuple[None, np.ndarray]:
        """Hands the pictures on."""
        return None, frames.pixels

    def describe(self, clip: np.ndarray) -> np.ndarray:
        """Gives a row for each point that is found in a uint8 RGB clip."""
        _, real, descriptors = jax.device_get(_points(_DETECTORS[self.config.model][0], clip))
        return descriptors[real]


class WordRecogniser(TrainedModel):
    """Names an action from the words of all its clips together."""

    clip_frames = CLIP_FRAMES
    gaze_source = "none"

    @property
    def classes(self) -> tuple[str, ...]:
        """The names that it knows."""
        return self.trained.config.classes

    @property
    def reduction(self) -> Reduction:
        """The form in which it takes frames."""
        return Describer(self.trained.config).reduction

    init, run = Describer.init, Describer.run

    def evidence(self, clips: np.ndarray, gaze_xy: np.ndarray) -> np.ndarray:
        """Counts the words (clips, words) in uint8 clips. Gaze plays no part."""
        config, bag = self.trained.config, self.trained.network
        words = [bag.nearest_words(Describer(config).describe(clip)) for clip in clips]
        return np.array([np.bincount(each, minlength=config.width) for each in words])

    def probabilities_from(self, counts: np.ndarray) -> np.ndarray:
        """Gives (rows, classes) for rows of `evidence`, as the softmax of the SVM's margins."""
        return softmax(self.trained.network.margins(counts), axis=1)

    def probabilities(self, clips: np.ndarray, gaze_xy: np.ndarray) -> np.ndarray:
        """Gives (clips, classes), taking each clip as a whole action."""
        return self.probabilities_from(self.evidence(clips, gaze_xy))


DESIGN = Design(
    WordRecogniser,
    lambda config, _: BagOfWords(_DETECTORS[config.model][1], config.width, len(config.classes)),
    Describer,
)


@jax.jit(static_argnums=0)
def _points(detector: Callable[[Array], Points], clip: Array) -> Points:
    return detector(clip.astype(jnp.float32).mean(axis=-1) / 255)

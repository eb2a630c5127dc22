"""`egonet`, which labels frames from three egocentric cues: hands, head motion and saliency.

Saliency here is the motion that is left once the head's is taken away.
"""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax.models.base import Frames, VideoContext
from gazejax.models.events.base import Cut
from gazejax.models.events.supervised import likeliest_runs
from gazejax.models.gaze.hands import HandCues, estimated_hands
from gazejax.models.trained import Design, TrainedModel
from gazejax.networks.egonet import SIDE, STACKED_FRAMES, EgoNet
from gazejax.vision import colour, filters, motion

_FAST_FRAMES_S = 0.25
"""Motion enters as tanh(speed / this), with speeds in frame widths or heights a second."""


@jax.jit
def _cue_maps(
    previous: Array, pixels: Array, intervals_s: Array, masks: Array | None
) -> tuple[Array, Array]:
    def step(previous: Array, frame: tuple) -> tuple[Array, Array]:
        planes, interval_s, hands = frame
        current = colour.luma(planes)
        previous = jnp.where(jnp.isnan(previous), current, previous)
        head = motion.displacement(motion.head_motion(previous, current), *current.shape)
        own = (motion.optical_flow(previous, current) - head) / interval_s
        speeds = jnp.tanh(jnp.concatenate([head / interval_s, own]) / _FAST_FRAMES_S)
        hands = estimated_hands(planes, own) if hands is None else hands
        cues = filters.pool(jnp.concatenate([hands[None], speeds]), SIDE)
        return current, jnp.moveaxis(cues, 0, -1).astype(jnp.float16)

    return jax.lax.scan(step, previous, (pixels, intervals_s, masks))


class EgoCues(HandCues):
    """Gives each frame's five cues as maps (32, 32, 5). Hands are found as they are for `yin`."""

    measure = staticmethod(_cue_maps)


class EgoLabeller(TrainedModel):
    """Names each frame's action with a trained EgoNet. An event is a run of one name."""

    reduction = EgoCues.reduction

    def init(self, context: VideoContext) -> tuple[Any, None]:
        """Gives the state of the cues, and as yet no earlier ones."""
        return EgoCues().init(context), None

    def run(self, state: tuple[Any, Any], frames: Frames) -> tuple[Any, Array]:
        """Gives, at each frame, the probability of each class for the frame two before it."""
        seeing, earlier = state
        seeing, inputs = EgoCues().run(seeing, frames)
        cues = np.asarray(inputs["cues"])
        earlier = cues[:1].repeat(STACKED_FRAMES - 1, axis=0) if earlier is None else earlier
        cues = np.concatenate([earlier, cues])
        probabilities = _probabilities(self.trained.network, cues, self.trained.config.precision)
        return (seeing, cues[frames.length :][: STACKED_FRAMES - 1]), probabilities

    def cut(self, output: np.ndarray, times_s: np.ndarray) -> Cut:
        """Turns a whole video's probabilities into named events."""
        rows = np.minimum(np.arange(len(output)) + STACKED_FRAMES // 2, len(output) - 1)
        return likeliest_runs(output[rows], self.trained.config.classes)


DESIGN = Design(
    EgoLabeller,
    lambda config, rngs: EgoNet(config.width, len(config.classes), rngs),
    lambda config: EgoCues(),
)


@jax.jit(static_argnums=2)
def _probabilities(network: EgoNet, cues: Array, precision: str) -> Array:
    stacks = np.arange(len(cues) - STACKED_FRAMES + 1)[:, None] + np.arange(STACKED_FRAMES)
    return jax.nn.softmax(network(cues[stacks].astype(precision)))

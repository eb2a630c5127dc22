"""The model's structure, its constants and the named presets."""

import dataclasses
from typing import Literal, NamedTuple

import jax
from jax.typing import ArrayLike

from gazejax.vision.reduction import Reduction

REDUCTION = Reduction(64, 64, "yuv444p")
"""The form in which `step` takes a frame, whatever its size and shape were."""


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Config:
    """What fixes shapes and control flow. Changing it compiles anew."""

    cells: int = 32
    """N, the side of the lattice. It divides 64."""
    features: Literal["luma", "rgb", "rgb+flow", "resnet18"] = "luma"
    appearance: Literal["level", "cosine"] = "level"
    """φ_a: the difference of two cells' means, or one minus their cosine as in the paper."""
    history_s: float = 0.0
    """How far back temporal bonds reach. They always reach the previous frame."""
    stabilise: bool = True
    """Whether head motion is taken out before frames are compared."""
    choice: Literal["expected", "sampled", "greedy"] = "expected"
    """Carry the chain's distribution, draw one path from it, or follow Algorithm 1."""


class Params(NamedTuple):
    """Everything here but `config` is traced, so sweeps and gradients compile once."""

    config: Config = Config()

    # Bonds (Eq. 1 to 3).
    bond_scale: ArrayLike = 1.0
    """w_s."""
    bond_cap: ArrayLike = 1.0
    """α."""
    decay: ArrayLike = 0.95
    """The weight of each earlier frame, relative to the one after it."""

    # The first acceptor.
    accept_proposal: ArrayLike = 0.9
    """p_c: the probability that the picture decides, and not the centre bias alone."""
    prior_below_deg: ArrayLike = 6.5
    prior_width_deg: ArrayLike = 7.0
    prior_height_deg: ArrayLike = 8.0
    lead_s: ArrayLike = 0.45
    """The centre bias sits where the head will point after this long."""
    head_memory_s: ArrayLike = 0.1
    """The time over which the head's velocity is averaged."""
    change_gain: ArrayLike = 2.25
    """The power of a cell's relative temporal surprise in its odds of being chosen."""
    contrast_gain: ArrayLike = 1.0
    """The same for its relative spatial surprise."""

    # The second acceptor.
    hold_s: ArrayLike = 0.12
    """The mean time between fresh choices."""
    accept_saccade: ArrayLike = 0.5
    """p of Algorithm 1."""
    distance_scale: ArrayLike = 1.0
    """The growth of Algorithm 1's d per cell of distance."""


_PAPER = Params(
    Config(
        cells=16,
        features="rgb",
        appearance="cosine",
        history_s=1.0,
        stabilise=False,
        choice="greedy",
    ),
    accept_proposal=0.5,
    prior_below_deg=0.0,
    lead_s=0.0,
)

PRESETS = {
    "surprise": Params(),
    "surprise-sampled": Params(Config(choice="sampled")),
    "surprise-paper": _PAPER,
    "surprise-flow": _PAPER._replace(
        config=dataclasses.replace(_PAPER.config, features="rgb+flow")
    ),
    "surprise-saccade": _PAPER._replace(distance_scale=0.0),
}

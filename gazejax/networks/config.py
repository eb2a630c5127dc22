"""Everything that decides what a training run produces."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, Self

from gazejax.errors import InputError
from gazejax.networks.encoders import DEFAULT_ENCODER

PRESETS = ("tiny", "paper")
PRECISIONS = ("float32", "bfloat16")
KEEP = ("best", "last")

_SAME_RATE = 0.015
"""Rates that differ by less than this share drift apart by under half a frame in 32."""


@dataclass(frozen=True)
class Config:
    """The settings of a training run, which also say how its network is built and read.

    A model's recipe fills in its preset's values, and a user can replace any of them. The defaults
    here are the published way to train. Stored runs that lack a setting had its default.
    """

    model: str
    preset: str
    steps: int
    """Over all stages."""
    batch: int
    width: int
    learning_rate: float
    precision: str = "float32"
    seed: int = 0
    holdout: float = 0.2
    """The share of people, or else of sessions, that is kept out of training to score on."""

    start_prior_deg: tuple[float, ...] = ()
    """Gaze networks: the prior that the network corrects, as how far below the optical axis it sits
    and its deviations across and down. Without one the network draws the whole map."""
    augment: bool = False
    """Gaze networks: mirrors, shifts and recolours each example at random."""
    keep: str = "last"
    """Gaze networks: exports the last weights, or those that are best on data that is set aside."""
    teacher: str = ""
    """Gaze networks: a gaze model, as MODEL[:CHECKPOINT], whose maps stand in for missing gaze."""
    burn_in: int = 0
    """Gaze networks with a memory: how many frames fill it before an example begins."""
    trained_fps: float = 0.0
    """Gaze networks: the rate at which frames are fed. At 0 every frame is, whatever the rate."""

    horizon_weights: tuple[float, ...] = ()
    """DFG: the loss weight of each horizon, from 0. Those left out weigh 0; by default all 1."""
    prior: bool = False
    """DFG: adds the pathway DFG-P."""
    horizon: int = 0
    """salicon: learns the gaze of this many frames later."""
    features: str = DEFAULT_ENCODER
    """An encoder's name. Segmentation models also take a folder of .npy files or a trained c3d."""
    gaze: str = "none"
    """c3d: none, recorded, or a gaze model's name, with :CHECKPOINT if it is a trained one."""

    classes: tuple[str, ...] = ()
    """Found in the data, as is `channels`."""
    channels: int = 0

    def __post_init__(self) -> None:
        weights = self.horizon_weights
        problems = {
            "steps, batch and width must be 1 or more": min(self.steps, self.batch, self.width) < 1,
            "the learning rate must be above 0": not 0 < self.learning_rate < math.inf,
            f"the precision must be {' or '.join(PRECISIONS)}": self.precision not in PRECISIONS,
            "the seed must be from 0 to 4294967295": not 0 <= self.seed < 2**32,
            "holdout must be at least 0 and under 1": not 0 <= self.holdout < 1,
            f"keep must be {' or '.join(KEEP)}": self.keep not in KEEP,
            "burn_in and trained_fps must not be negative": not (
                self.burn_in >= 0 and 0 <= self.trained_fps < math.inf
            ),
            "the horizon must be from 0 to 31": not 0 <= self.horizon < 32,
            "horizon weights must be up to 32 numbers, none negative and one positive": weights
            and not (len(weights) <= 32 and min(weights) >= 0 < sum(weights) < math.inf),
        }
        for problem, found in problems.items():
            if found:
                raise InputError(problem)

    @property
    def corrects_prior(self) -> bool:
        """Whether the network's map is a correction to a prior."""
        return bool(self.start_prior_deg)

    def frames_per_step(self, fps: float) -> float:
        """Gives how many frames of a video at this rate make one frame for the network."""
        ratio = fps / self.trained_fps if self.trained_fps else 1.0
        return 1.0 if abs(ratio - 1) < _SAME_RATE else ratio

    def for_compiling(self) -> Self:
        """Gives a copy that is equal for all runs that can share their compiled programs."""
        return dataclasses.replace(
            self, steps=1, seed=0, holdout=0, augment=False, keep="last", teacher="", trained_fps=0
        )

    def as_json(self) -> dict[str, Any]:
        """Gives the settings as they are stored, with lists in place of tuples."""
        return _as_json(dataclasses.asdict(self))

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """Gives the stored form of each setting that has a default."""
        fields = [
            each for each in dataclasses.fields(cls) if each.default is not dataclasses.MISSING
        ]
        return _as_json({each.name: each.default for each in fields})

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        """Reads stored settings. Those that were not stored take their defaults."""
        values: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()
        }
        return cls(**values)


def _as_json(fields: dict[str, Any]) -> dict[str, Any]:
    return {k: list(v) if isinstance(v, tuple) else v for k, v in fields.items()}

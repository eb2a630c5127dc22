"""Everything that decides what a training run produces."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any, Self

from gazejax.errors import InputError
from gazejax.networks.encoders import DEFAULT_ENCODER

PRESETS = ("tiny", "paper")
PRECISIONS = ("float32", "bfloat16")


@dataclass(frozen=True)
class Config:
    """A model's recipe fills in its preset's values, and a user can replace any of them."""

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
            "the horizon must be from 0 to 31": not 0 <= self.horizon < 32,
            "horizon weights must be up to 32 numbers, none negative and one positive": weights
            and not (len(weights) <= 32 and min(weights) >= 0 < sum(weights) < math.inf),
        }
        for problem, found in problems.items():
            if found:
                raise InputError(problem)

    def as_json(self) -> dict[str, Any]:
        """Gives the settings as they are stored, with lists in place of tuples."""
        return {
            k: list(v) if isinstance(v, tuple) else v for k, v in dataclasses.asdict(self).items()
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        """Reads stored settings. Those that were not stored take their defaults."""
        values: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()
        }
        return cls(**values)

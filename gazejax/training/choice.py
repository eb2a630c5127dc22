"""Keeping the best weights of a run, so that training cannot end worse than it began."""

from typing import Any, NamedTuple

import numpy as np

from gazejax.networks.weights import Weights
from gazejax.training.judge import TRUSTS, Judge


class Choice(NamedTuple):
    """The best candidate so far: the weights after some step, at some trust."""

    step: int
    trust: float
    error_deg: float
    """Its mean error on the frames that are set aside."""
    weights: Weights


class Chooser:
    """Holds on to a run's start until a candidate is clearly better, and then to the best."""

    def __init__(self, judge: Judge, network: Any, weights: Weights, trust: float) -> None:
        """Takes the start: a network with its weights, and the trust that it has earned."""
        self._judge = judge
        self._start_deg = judge.errors_deg(network if trust else None)[TRUSTS.index(trust)]
        self.best = Choice(0, trust, judge.mean_deg(self._start_deg), weights)

    def consider(self, step: int, network: Any, weights: Weights) -> None:
        """Tries the network as it is after a step, at each trust."""
        rows: np.ndarray = self._judge.errors_deg(network)
        # Without a prior all trusts give one answer, and the first to be tried stands.
        for trust, errors_deg in reversed(list(zip(TRUSTS, rows, strict=False))):
            error_deg = self._judge.mean_deg(errors_deg)
            if error_deg < self.best.error_deg and self._judge.clearly_better(
                errors_deg, self._start_deg
            ):
                self.best = Choice(step, trust, error_deg, weights)

"""Which stage each step of a run belongs to, and when the network is scored."""

import bisect
from collections.abc import Sequence

import numpy as np

from gazejax.training.recipe import Stage

_SCORINGS_PER_STAGE = 8
_LEAST_STEPS_PER_SCORING = 50
"""A scoring costs about as much as five steps."""


class Schedule:
    """A run's steps, in rounds that each go through all the stages in turn.

    A run has one round, and gains another whenever it is given more steps.

    Example:
        >>> stages = [Stage(name, share, {}, print) for name, share in (("a", 3), ("b", 1))]
        >>> schedule = Schedule(stages, round_ends=[6, 8])
        >>> [schedule.stage_at(step) for step in range(8)]
        [0, 0, 0, 0, 1, 1, 0, 1]
    """

    def __init__(self, stages: Sequence[Stage], round_ends: Sequence[int]) -> None:
        self.stages = stages
        shares = np.cumsum([stage.share for stage in stages])
        self.ends: list[int] = []
        """The number of steps that are done as each stage of each round ends."""
        for start, end in zip([0, *round_ends], round_ends, strict=False):
            spare = end - start - len(stages)  # Every stage has at least one step.
            lengths = np.round(shares / shares[-1] * spare) + np.arange(len(stages)) + 1
            self.ends += (start + lengths).astype(int).tolist()

    def stage_at(self, step: int) -> int:
        """Gives the index of the stage that takes this step, counting steps from 0."""
        return bisect.bisect_right(self.ends, step) % len(self.stages)

    def scores_after(self, done: int) -> bool:
        """Says whether the network is a candidate once so many steps are done."""
        place = bisect.bisect_left(self.ends, done)
        start, end = [0, *self.ends][place : place + 2]
        count = min(max((end - start) // _LEAST_STEPS_PER_SCORING, 1), _SCORINGS_PER_STAGE)
        learns_gaze = self.stages[self.stage_at(done - 1)].needs == "gaze"
        return learns_gaze and done in np.linspace(start, end, count + 1).astype(int)

"""The control: a cut every two seconds, whatever happens."""

from typing import Any

import numpy as np

from gazejax.models.events.base import Cut
from gazejax.models.events.cues import Measuring, weighted

INTERVAL_S = 2.0
"""The length of every event."""


class EvenCuts(Measuring):
    """Cuts at even intervals. It sees the picture only to group its events as the others do."""

    def cut(self, cues: Any, times_s: np.ndarray) -> Cut:
        """Cuts by the times alone. With no cues, the events have no features to group by."""
        interval = np.floor((times_s - times_s[0]) / INTERVAL_S + 1e-6)
        starts, flat = np.flatnonzero(np.diff(interval, prepend=-1)), np.zeros(len(times_s))
        return (
            Cut(starts, flat, None) if cues is None else Cut.of(starts, flat, cues.look, weighted)
        )

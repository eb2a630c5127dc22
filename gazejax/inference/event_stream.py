"""Event boundaries from one frame at a time."""

from collections import deque
from typing import NamedTuple

import jax
import numpy as np

from gazejax.inference.pipeline import Live
from gazejax.models.events.boundaries import CONTEXT, SurpriseEvents, frame_at
from gazejax.models.events.cues import TICKS_PER_S, Cues

_KEPT_S = 4.0


class Boundary(NamedTuple):
    """The first frame of a new event."""

    frame: int
    time_s: float


class EventStream:
    """Finds the boundaries of `segment(..., streaming=True)` live, in constant memory.

    stream = gazejax.EventStream(fps=30)
    for picture in camera:
        for boundary in stream.push(picture):
            ...
    """

    delay_s = 1.0
    """A boundary is reported at most this long after it happened, at 10 frames a second or more."""

    def __init__(self, *, fps: float = 30.0, coarseness: float = 1.0) -> None:
        self._model = SurpriseEvents(coarseness, streaming=True)
        self._live = Live(self._model, fps)
        self._recent: deque[tuple[int, float, Cues]] = deque()
        self._curve: deque[float] = deque(maxlen=CONTEXT + 1 + self._model.wait)
        self._ticks, self._origin_s, self._last_start = 0, np.nan, 0

    def push(self, picture: np.ndarray, time_s: float | None = None) -> list[Boundary]:
        """Takes the next uint8 (height, width, 3) picture, and returns any boundary now certain."""
        seen = self._live.push(picture, time_s)
        if not self._recent:
            self._origin_s = seen.times_s[0]
        now_s, cues = seen.times_s[0] - self._origin_s, seen.outputs[0]
        self._recent.append((int(seen.numbers[0]), now_s, cues))
        found = []
        while (
            cues.measured[0] and self._ticks + self._model.ahead - 1 <= now_s * TICKS_PER_S + 1e-6
        ):
            found += self._tick()
        while self._recent[min(2, len(self._recent) - 1)][1] < self._ticks / TICKS_PER_S - _KEPT_S:
            self._recent.popleft()
        return found

    def _tick(self) -> list[Boundary]:
        numbers, times, rows = zip(*self._recent, strict=True)
        cues, times_s = jax.tree.map(lambda *parts: np.concatenate(parts), *rows), np.array(times)
        self._curve.append(self._model.curve(cues, times_s, self._ticks, 1)[0])
        self._ticks += 1
        lag = 1 + self._model.wait
        if len(self._curve) - lag not in self._model.peaks(np.array(self._curve)):
            return []
        row = frame_at(self._ticks - lag, cues.look, times_s)
        if numbers[row] <= self._last_start:
            return []
        self._last_start = numbers[row]
        return [Boundary(numbers[row], float(times_s[row] + self._origin_s))]

"""Event boundaries from one frame at a time."""

from collections import deque
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

import jax
import numpy as np

from gazejax.inference.pipeline import Live
from gazejax.models.events.boundaries import CONTEXT_TICKS, REACH_S, SurpriseEvents, frame_at
from gazejax.models.events.cues import LONGEST_INTERVAL_S, TICKS_PER_S, Cues
from gazejax.models.events.flashes import without_flashes


class Boundary(NamedTuple):
    """The first frame of a new event: its number from 0, and its time in seconds."""

    frame: int
    time_s: float


class _Row(NamedTuple):
    """One frame: its number and time, its time on the model's clock, and its cues."""

    place: Boundary
    clock_s: float
    cues: Cues


class EventStream:
    """Finds the boundaries of `segment(..., streaming=True)` live, in constant memory.

    Args:
        fps: the frame rate, which times the pictures that are pushed without a time.
        coarseness: above 1 for fewer and longer events, below 1 for more.

    >>> shots = np.random.default_rng(0).integers(0, 256, (2, 6, 8, 3), np.uint8)
    >>> stream = EventStream(fps=10)
    >>> for picture in shots.repeat(20, axis=0):
    ...     for boundary in stream.push(picture):
    ...         print(boundary.frame)
    20
    """

    delay_s = 1.0
    """A boundary is reported at most this long after it happened, at 10 frames a second or more.

    If the light jumps just as one is due, it waits the few frames that tell a flash from a cut.
    """

    def __init__(self, *, fps: float = 30.0, coarseness: float = 1.0) -> None:
        model = SurpriseEvents(coarseness, streaming=True)
        self._live, self._finder = Live(model, fps), BoundaryFinder(model)

    def push(self, picture: np.ndarray, time_s: float | None = None) -> list[Boundary]:
        """Takes the next picture, and returns any boundary that is now certain.

        Args:
            picture: uint8 (height, width, 3), in RGB.
            time_s: when it was taken. By default 1/fps after the last.
        """
        seen = self._live.push(picture, time_s)
        place = Boundary(int(seen.numbers[0]), float(seen.times_s[0]))
        return [boundary for boundary, _ in self._finder.push(place, seen.outputs["live"])]


_Found = list[tuple[Boundary, float]]
"""Boundaries, each with the surprise at it."""


class BoundaryFinder:
    """Turns one frame's cues after another into boundaries, and keeps only the recent past."""

    def __init__(self, model: SurpriseEvents) -> None:
        self._model = model
        self._settled: deque[_Row] = deque()
        self._waiting: list[_Row] = []
        self._curve: deque[float] = deque(maxlen=CONTEXT_TICKS + 1 + self._model.wait_ticks)
        self._ticks, self._last_start = 0, 0

    def push(self, place: Boundary, cues: Cues) -> _Found:
        """Takes the next frame's number, time and cues, and gives what is now certain."""
        clock_s = 0.0
        if earlier := self._waiting or self._settled:
            last = earlier[-1]
            clock_s = last.clock_s + min(place.time_s - last.place.time_s, LONGEST_INTERVAL_S)
        self._waiting.append(_Row(place, clock_s, cues))
        return [boundary for row in self._past_any_flash() for boundary in self._settle(row)]

    def finish(self) -> _Found:
        """Gives the boundaries of the last second, once it is known that no frame will follow."""
        found = [each for row in self._past_any_flash(final=True) for each in self._settle(row)]
        while self._ticks <= self._settled[-1].clock_s * TICKS_PER_S + 1e-6:
            found += self._tick()
        return found + [
            each for lag in range(self._model.wait_ticks, 0, -1) for each in self._peak(lag)
        ]

    def _past_any_flash(self, final: bool = False) -> list[_Row]:
        """Takes the waiting rows that no later frame can change, with flashes taken out."""
        before = [self._settled[-1]] if self._settled else []
        rows = before + self._waiting
        cues, settled = without_flashes(*_joined(rows))
        settled = len(rows) if final else settled
        self._waiting = rows[settled:]
        return [
            rows[row]._replace(cues=jax.tree.map(itemgetter(slice(row, row + 1)), cues))
            for row in range(len(before), settled)
        ]

    def _settle(self, row: _Row) -> _Found:
        """Extends the curve as far as one more frame allows."""
        settled, found = self._settled, []
        settled.append(row)
        reach = row.clock_s * TICKS_PER_S + 1e-6 - (self._model.ahead_ticks - 1)
        while row.cues.measured[0] and self._ticks <= reach:
            found += self._tick()
        while settled[0].clock_s < self._ticks / TICKS_PER_S - REACH_S:
            settled.popleft()
        return found

    def _tick(self) -> _Found:
        cues, clock_s = _joined(self._settled)
        self._curve.append(self._model.curve(cues, clock_s, self._ticks, 1)[0])
        self._ticks += 1
        return self._peak(1 + self._model.wait_ticks)

    def _peak(self, lag: int) -> _Found:
        """The boundary so many ticks ago, if there is one."""
        if len(self._curve) - lag not in self._model.peaks(np.array(self._curve)):
            return []
        cues, clock_s = _joined(self._settled)
        boundary = self._settled[frame_at(self._ticks - lag, cues.look, clock_s)].place
        if boundary.frame <= self._last_start:
            return []
        self._last_start = boundary.frame
        return [(boundary, float(self._curve[-lag]))]


def _joined(rows: Iterable[_Row]) -> tuple[Cues, np.ndarray]:
    _, clock_s, cues = zip(*rows, strict=True)
    return Cues(*map(np.concatenate, zip(*cues, strict=True))), np.array(clock_s)

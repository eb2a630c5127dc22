"""The frame clock: the one rule that turns a file's timestamps into the times a player shows.

A frame is shown at its own timestamp, less the first frame's, with three exceptions.

1. Where the timestamps start again, as in files joined end to end, the clock runs on: the first
   frame after the join follows the last one before it by one frame's length.
2. A frame whose time has already passed is shown at once, so time never goes back. Later frames
   keep their own times.
3. A frame without a timestamp follows the one before by one frame's length.

`Restarts` applies the first to packets, in the order in which they are stored, and `FrameClock`
applies the others to frames, in the order in which they are shown. Stamps are in ticks, the
stream's own unit of time, and a missing one is NaN.
"""

import math
from collections import deque

REORDERED_PACKETS = 32
"""No codec stores a frame this many packets away from its place on screen."""

# FFmpeg's own threshold for a step back in decoding time.
_RESTART_S = 0.1


class Restarts:
    """Puts the stamps of successive packets on one continuous clock.

    `expected` says whether the format allows its clock to restart, as MPEG-TS does.
    """

    def __init__(self, tick_s: float, fps: float, expected: bool) -> None:
        self._frame_ticks = 1 / (fps * tick_s)
        self._step_back_ticks = _RESTART_S / tick_s if expected else math.inf
        self._shift, self._decoded_at, self._latest = 0.0, math.nan, -math.inf
        self._earlier_latest: deque[float] = deque(maxlen=REORDERED_PACKETS)

    def carry_on(self, stamp: float, decoded_at: float) -> tuple[float, bool]:
        """Returns the next packet's stamp on that clock, and whether the file's own restarted."""
        if math.isnan(stamp):
            return stamp, False
        earlier = self._earlier_latest
        restarted = decoded_at < self._decoded_at - self._step_back_ticks or (
            len(earlier) == REORDERED_PACKETS and stamp + self._shift < earlier[0]
        )
        if restarted:
            self._shift = self._latest + self._frame_ticks - stamp
            earlier.clear()
        stamp += self._shift
        self._decoded_at = decoded_at
        if stamp > self._latest:
            self._latest = stamp
        earlier.append(self._latest)
        return stamp, restarted


class FrameClock:
    """Gives successive frames their times in seconds, counted from the stamp `origin`.

    To begin in the middle of a video, pass the time of the frame before as `time_s`.
    """

    def __init__(
        self, origin: float, tick_s: float, fps: float, time_s: float | None = None
    ) -> None:
        self._origin, self._tick_s, self._frame_s = origin, tick_s, 1 / fps
        self._time_s = time_s

    def show(self, stamp: float) -> float:
        """Returns the time of the next frame."""
        own_s = (stamp - self._origin) * self._tick_s
        if self._time_s is None:
            self._time_s = 0.0
        elif math.isnan(own_s):
            self._time_s += self._frame_s
        elif own_s > self._time_s:
            self._time_s = own_s
        return self._time_s

"""What every source of frames has in common."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import av
import numpy as np

from gazejax.errors import InputError
from gazejax.video.colour import Converter
from gazejax.vision.reduction import Reduction

MAX_SIDE_PX = 8192
MAX_HOURS = 24
HUGE_FROM_PX = 4096 * 2304
"""Frames with more pixels than this are drawn on in a way that saves memory rather than time."""
TIME_TOLERANCE_S = 1e-6
"""A frame this close to the start or end of a range counts as lying on it."""


class Picture(NamedTuple):
    """One decoded frame, as stored: not yet upright."""

    number: int
    time_s: float
    frame: av.VideoFrame


class Listing(NamedTuple):
    """The time of each frame of a whole video, and a line about any footage that is lost."""

    times_s: np.ndarray
    damage: str | None = None


class Orientation(NamedTuple):
    """How to turn a stored frame upright: swap its axes, then mirror them."""

    swap: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Orientation":
        """Reads the display matrix, which FFmpeg reports but does not apply."""
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)


class Reducer:
    """Turns stored frames into upright arrays of one form, averaging over each new pixel's area."""

    def __init__(self, reduction: Reduction, orientation: Orientation) -> None:
        self._reduction, self._orientation = reduction, orientation
        self._convert = Converter()

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        """Returns the frame's pixels, in the shape that the reduction gives."""
        height, width, pixel_format = self._reduction
        swap, mirror_x, mirror_y = self._orientation
        size = (height, width) if swap else (width, height)
        pixels = self._convert(frame, *size, pixel_format).to_ndarray()
        y_axis = int(pixel_format == "yuv444p")
        if swap:
            pixels = pixels.swapaxes(y_axis, y_axis + 1)
        if mirror_x:
            pixels = np.flip(pixels, y_axis + 1)
        if mirror_y:
            pixels = np.flip(pixels, y_axis)
        return pixels


@dataclass(frozen=True, kw_only=True, eq=False)
class Video(ABC):
    """A sequence of timed frames that can be read any number of times. `open_video` makes one."""

    name: str
    width_px: int
    """Of the frame as a player shows it: upright, with square pixels."""
    height_px: int
    fps: float
    """The nominal rate. Each frame still has its own time."""
    duration_s: float | None
    """As declared, which is good enough for a progress bar and no more."""
    files: tuple[Path, ...] = ()
    orientation: Orientation = Orientation()  # noqa: RUF009
    origin_s: float = 0.0
    """The first frame's timestamp in the file."""
    stills: bool = False
    """Whether the frames are unrelated pictures, each to be seen afresh."""
    start_s: float = 0.0
    end_s: float = math.inf
    needed_px: tuple[int, int] | None = None
    """The largest width and height to which frames will be reduced, if `reduced_to` has said."""

    def __post_init__(self) -> None:
        if max(self.width_px, self.height_px) > MAX_SIDE_PX:
            raise InputError(
                f"{self.name}: frames of {self.width_px}×{self.height_px} are past the limit of "
                f"{MAX_SIDE_PX} pixels a side"
            )
        if not 0 <= self.start_s < self.end_s:
            raise InputError(
                f"the start ({self.start_s:g} s) must be 0 or more, and before the end "
                f"({self.end_s:g} s)"
            )
        if self.span_s > MAX_HOURS * 3600:
            raise InputError(
                f"{self.name}: is past the limit of {MAX_HOURS} hours; give a start and an end"
            )

    @property
    def span_s(self) -> float:
        """About how much lies between the start and the end; 0 if that is unknown."""
        return max(0.0, min(self.duration_s or 0.0, self.end_s) - self.start_s)

    def pictures(self, *, for_display: bool = False) -> Iterator[Picture]:
        """Yields the frames with `start_s <= time_s < end_s`, numbered as in the whole video.

        Unless they are `for_display`, a decoder may skip work that reduced frames do not show.
        """
        empty = True
        for picture in self._pictures(for_display):
            if picture.time_s >= self.end_s - TIME_TOLERANCE_S:
                break
            if picture.time_s >= self.start_s - TIME_TOLERANCE_S:
                empty = False
                yield picture
        if empty:
            until = f" and before {self.end_s:g} s" if math.isfinite(self.end_s) else ""
            raise InputError(f"{self.name}: has no frame from {self.start_s:g} s{until}")

    def reducer(self, reduction: Reduction | None = None) -> Reducer:
        """Makes a function that turns this video's frames into arrays, by default of full RGB."""
        full_size = Reduction(self.height_px, self.width_px, "rgb24")
        return Reducer(reduction or full_size, self.orientation)

    def reduced_to(self, reductions: Iterable[Reduction]) -> Self:
        """Returns the same video for use in these forms only, which lets JPEGs be decoded small."""
        sizes = [(1, 1), *((form.width, form.height) for form in reductions)]
        widths, heights = zip(*sizes, strict=True)
        return dataclasses.replace(self, needed_px=(max(widths), max(heights)))

    @property
    def halvings(self) -> int:
        """How often a JPEG decoder may halve the frames' sides, at no loss to what is needed."""
        width, height = self.needed_px or (self.width_px, self.height_px)
        # Colour is stored at half the size, and a side that does not divide would be stretched.
        spare = min(self.width_px / width, self.height_px / height) / 2
        divisor = math.gcd(self.width_px, self.height_px)
        return sum(factor <= spare and divisor % factor == 0 for factor in (2, 4, 8))

    def times_s(self) -> np.ndarray:
        """Lists the time of each frame of the whole video, in seconds from the first."""
        return self.listing().times_s

    @abstractmethod
    def listing(self) -> Listing:
        """Lists what can be known of the whole video's frames without decoding them all."""

    @abstractmethod
    def _pictures(self, for_display: bool) -> Iterator[Picture]:
        """Yields frames in order, beginning anywhere up to `start_s`."""

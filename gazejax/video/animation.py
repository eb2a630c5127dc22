"""One picture file as a video: a GIF or another animation, or a still as a single frame."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Self

import numpy as np

from gazejax.errors import DamagedVideo, InputError
from gazejax.video.base import Listing, Picture, Video
from gazejax.video.sequence import as_frame
from gazejax.video.stills import read_frames

# Browsers and FFmpeg show a frame with a shorter delay than the first for as long as the second.
_SHORTEST_DELAY_S, _USUAL_DELAY_S = 0.0105, 0.1
# The nominal rate is that of the first frames, of which the very first is often held.
_FRAMES_FOR_RATE = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class PictureFile(Video):
    """A picture file whose frames are each shown for their own delay."""

    @classmethod
    def open(cls, path: Path, fps: float) -> Self:
        """Reads a file's first frames. `fps` serves only a still, which has no delay."""
        frames = read_frames(path)
        first = [next(frames)]
        with suppress(InputError):  # Reading it through will tell.
            first.extend(islice(frames, _FRAMES_FOR_RATE - 1))
        delays_s = [_shown_for_s(delay_s) for _, delay_s in first if delay_s is not None]
        height, width = first[0][0].shape[:2]
        return cls(
            name=str(path),
            files=(path,),
            width_px=width,
            height_px=height,
            fps=1 / median(delays_s) if delays_s else fps,
            duration_s=None,
        )

    def listing(self) -> Listing:
        """Lists the frames' times, which takes decoding them."""
        times_s: list[float] = []
        try:
            times_s.extend(picture.time_s for picture in self._pictures(for_display=False))
        except DamagedVideo as error:
            return Listing(np.array(times_s), str(error))
        return Listing(np.array(times_s))

    def _pictures(self, for_display: bool) -> Iterator[Picture]:
        number, time_s = 0, 0.0
        try:
            for pixels, delay_s in read_frames(self.files[0]):
                yield Picture(number, time_s, as_frame(pixels))
                number, time_s = number + 1, round(time_s + _shown_for_s(delay_s or 0), 6)
        except InputError as error:
            place = f"frame {number} ({time_s:.2f} s)"
            raise DamagedVideo(f"{self.name}: is damaged or cut short near {place}") from error


def _shown_for_s(delay_s: float) -> float:
    return delay_s if delay_s >= _SHORTEST_DELAY_S else _USUAL_DELAY_S

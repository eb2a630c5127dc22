"""Frames that come without times: arrays and picture files."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import av
import numpy as np

from gazejax.errors import DamagedVideo, InputError
from gazejax.video.base import Listing, Picture, Video
from gazejax.video.stills import read_picture, read_small


@dataclass(frozen=True, kw_only=True, eq=False)
class FrameSequence(Video):
    """Evenly spaced frames, fetched by number."""

    length: int
    fetch: Callable[[int], av.VideoFrame]
    """Gives the upright frame of a number."""

    @classmethod
    def of(
        cls,
        name: str,
        length: int,
        fetch: Callable[[int], av.VideoFrame],
        fps: float,
        files: Sequence[Path] = (),
    ) -> Self:
        """Makes a video of `length` frames of one size, which `fetch` gives by number."""
        check_fps(fps)
        if not length:
            raise InputError(f"{name}: has no frames")
        first = fetch(0)
        return cls(
            name=name,
            width_px=first.width,
            height_px=first.height,
            fps=fps,
            duration_s=length / fps,
            files=tuple(files),
            length=length,
            fetch=fetch,
        )

    @classmethod
    def from_array(cls, frames: np.ndarray, fps: float) -> Self:
        """Makes a video of a uint8 array (time, height, width, 3), or of one without colour."""
        if frames.ndim not in (3, 4) or (frames.ndim == 3 and frames.shape[-1] == 3):
            raise InputError(f"frames must be (time, height, width, 3), not {frames.shape}")
        return cls.of("array", len(frames), lambda number: as_frame(frames[number]), fps)

    @staticmethod
    def from_images(name: str, paths: Sequence[Path], fps: float) -> "FrameSequence":
        """Makes a video of picture files, in the order given."""
        return _PictureFiles.of(
            name, len(paths), lambda number: as_frame(read_picture(paths[number])), fps, paths
        )

    def listing(self) -> Listing:
        """Lists the frames' times, which are evenly spaced."""
        return Listing(np.arange(self.length) / self.fps)

    def _pictures(self, for_display: bool) -> Iterator[Picture]:
        for number in range(math.floor(min(self.start_s * self.fps, self.length)), self.length):
            try:
                frame, factor = self._frame(number, for_display)
                width, height = frame.width * factor, frame.height * factor
                if (width, height) != (self.width_px, self.height_px):
                    raise InputError(f"its size, {width}×{height}, is not the first's")
            except InputError as error:
                raise DamagedVideo(f"{self.name}: broke at frame {number}: {error}") from error
            yield Picture(number, number / self.fps, frame)

    def _frame(self, number: int, for_display: bool) -> tuple[av.VideoFrame, int]:
        """A frame, and how many times smaller than its full size it was decoded."""
        return self.fetch(number), 1


@dataclass(frozen=True, kw_only=True, eq=False)
class _PictureFiles(FrameSequence):
    def _frame(self, number: int, for_display: bool) -> tuple[av.VideoFrame, int]:
        pixels, factor = read_small(self.files[number], 0 if for_display else self.halvings)
        return as_frame(pixels), factor


def as_frame(pixels: np.ndarray) -> av.VideoFrame:
    """Wraps one uint8 picture, RGB or grey."""
    if pixels.dtype != np.uint8:
        raise InputError(f"frames must be uint8 from 0 to 255, not {pixels.dtype}")
    formats = {(): "gray", (1,): "gray", (3,): "rgb24", (4,): "rgba"}
    if pixels.ndim < 2 or pixels.shape[2:] not in formats or not pixels.size:
        raise InputError(f"a frame must be (height, width, 3), not {pixels.shape}")
    pixel_format = formats[pixels.shape[2:]]
    if pixel_format == "gray":
        pixels = pixels.reshape(pixels.shape[:2])
    return av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), pixel_format)


def check_fps(fps: float) -> None:
    """Refuses a frame rate that no video has."""
    if not 0 < fps <= 1000:
        raise InputError(f"fps must be above 0 and at most 1000, not {fps:g}")

"""Glances: the few frames a second that DINOv2 encodes, once for all the observers that ask.

An observer asks by having a `glancing`. Each chunk then brings it `frames.glances`:

    >>> import numpy as np
    >>> from gazejax import Camera
    >>> from gazejax.inference.pipeline import gather, observe
    >>> from gazejax.video import open_video
    >>> class Summaries:
    ...     reduction, glancing = None, Glancing(per_s=2, tokens=450)
    ...
    ...     def init(self, context):
    ...         return None
    ...
    ...     def run(self, state, frames):  # Every output has a row for each frame.
    ...         rows = np.full((frames.length, 384), np.nan)
    ...         rows[frames.glances.rows] = frames.glances.summaries
    ...         return None, rows
    >>> video = open_video(np.zeros((10, 48, 64, 3), np.uint8), fps=10)
    >>> seen, _ = gather(observe(video, {"it": Summaries()}, Camera(64, 48)))  # doctest: +SKIP
    >>> np.flatnonzero(np.isfinite(seen.outputs["it"][:, 0]))  # doctest: +SKIP
    array([0, 5])

The encoder sees the whole upright frame, so tokens tile the frame evenly, with any black border.
"""

import functools
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from gazejax.networks.encoders import ENCODERS, Encoder, Encoding
from gazejax.video import Reduction
from gazejax.video.base import Orientation, Reducer
from gazejax.vision import exposure

ENCODER = "dinov2"
"""The name of the encoder that takes the glances."""
_EARLY = 0.01
"""A frame this share of a period early is on time, because files round their timestamps."""


class Glancing(NamedTuple):
    """How often, and how finely, an observer wants frames to be encoded."""

    per_s: float = 3.0
    """The first frame of each 1 / `per_s` seconds of the video's clock is glanced at. So are the
    first frame that is shown, and every still."""
    tokens: int = 192
    """About how many square patches the picture is cut into. The cost grows in proportion."""

    def grid(self, width_px: int, height_px: int) -> tuple[int, int]:
        """Gives the rows and columns of patches that keep the shape of a frame of this size.

        >>> Glancing().grid(1920, 1080)
        (10, 18)
        """
        rows = min(max(round(math.sqrt(self.tokens * height_px / width_px)), 1), self.tokens)
        return rows, min(max(round(rows * width_px / height_px), 1), self.tokens)


class Glances(NamedTuple):
    """What the encoder saw in one chunk, as NumPy arrays with a row per glance, if there is any."""

    rows: np.ndarray
    """Which frames were glanced at, counted from the start of the chunk."""
    tokens: np.ndarray
    """A vector for each patch: (glances, rows, columns, 384)."""
    summaries: np.ndarray
    """The class token, which describes the whole picture: (glances, 384)."""
    attention: np.ndarray
    """The share of the class token's attention that each patch gets, averaged over the heads:
    (glances, rows, columns)."""

    def at(self, row: int) -> "Glances":
        """Gives the glances of a chunk that holds only this one of the frames."""
        chosen = self.rows == row
        return Glances(self.rows[chosen] - row, *(part[chosen] for part in self[1:]))


def glancing_of(observer: Any) -> Glancing | None:
    """Gives what an observer asks of the encoder, which for most is nothing."""
    return getattr(observer, "glancing", None)


@functools.cache
def _has_bfloat16() -> bool:
    described = Path("/proc/cpuinfo")
    return described.exists() and "avx512_bf16" in described.read_text()


def fastest_encoder() -> Encoder:
    """Gives the encoder, in bfloat16 if the processor has instructions for that.

    Other processors only imitate bfloat16, which is slower than float32.
    """
    return ENCODERS[ENCODER].in_bfloat16() if _has_bfloat16() else ENCODERS[ENCODER]


class Glancer:
    """Watches frames go by, and reduces and encodes only those that some request is due for.

    Requests with the same grid share the pass over any frame that they both want. Pictures are
    encoded one at a time, so that the length of a chunk cannot change a result.
    """

    def __init__(
        self,
        requests: Iterable[Glancing],
        size_px: tuple[int, int],
        orientation: Orientation,
        stills: bool = False,
    ) -> None:
        self._grids = {request: request.grid(*size_px) for request in requests}
        self._encoder, self._stills = fastest_encoder(), stills
        side = self._encoder.cell_px
        forms = {
            (rows, columns): Reduction(rows * side, columns * side, "rgb24")
            for rows, columns in self._grids.values()
        }
        self.reductions = list(forms.values())
        """The forms in which the encoder sees frames."""
        self._reducers = {grid: Reducer(form, orientation) for grid, form in forms.items()}
        self._periods: dict[Glancing, int] = {}
        self._taken: dict[Glancing, dict[int, Encoding]] = {request: {} for request in self._grids}
        self._row = 0

    def see(self, frame: av.VideoFrame, time_s: float) -> None:
        """Takes the next frame. If it is due, the encoder starts on it while later ones decode."""
        encodings: dict[tuple[int, int], Encoding] = {}
        for request, grid in self._grids.items():
            period = math.floor(time_s * request.per_s + _EARLY)
            if self._stills or period != self._periods.get(request):
                if grid not in encodings:
                    encodings[grid] = self._encode(self._reducers[grid](frame))
                self._periods[request], self._taken[request][self._row] = period, encodings[grid]
        self._row += 1

    def collect(self) -> dict[Glancing, Glances]:
        """Hands over each request's glances at the frames since the last call, and forgets them."""
        glances = {request: self._joined(request) for request in self._grids}
        self._row, self._taken = 0, {request: {} for request in self._grids}
        return glances

    def _encode(self, picture: np.ndarray) -> Encoding:
        # Each picture is brightened by itself, so that a glance depends on no other request.
        _, pictures = exposure.brighten(0.0, picture[None], np.ones(1), planar=False)
        return self._encoder.encode(pictures)

    def _joined(self, request: Glancing) -> Glances:
        taken, grid, encoder = self._taken[request], self._grids[request], self._encoder
        shapes = ((*grid, encoder.map_channels), (encoder.vector_channels,), grid)
        tokens, summaries, attention = (np.empty((len(taken), *shape), "f4") for shape in shapes)
        for index, encoding in enumerate(taken.values()):
            tokens[index], summaries[index] = encoding.feature_map, encoding.vector
            attention[index] = np.asarray(encoding.attention).mean(axis=(0, 1))
        return Glances(np.array(list(taken), int), tokens, summaries, attention)

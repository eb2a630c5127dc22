"""Drawing straight onto the planes of a video frame, which spares converting it to RGB and back."""

import functools
from collections.abc import Sequence
from typing import Self

import av
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

Points = Sequence[Sequence[float]] | np.ndarray
"""Positions in pixels, as rows of x and y."""

_TINT_LEVELS = [0, 24, 110, 190, 255]
_TINT_COLOURS = ["#8000ff", "#8000ff", "#ff1040", "#ff7000", "#ffd000"]
_TINT_OPACITIES = [0, 0, 130, 170, 200]
"""From the least likely part of a map to its peak: clear, then violet, red, orange and yellow."""


class Canvas:
    """A picture as three planes: brightness, and two of colour that may be half as large."""

    def __init__(self, planes: Sequence[Image.Image]) -> None:
        self._planes = planes
        self._pens = [(ImageDraw.Draw(each), each.width / planes[0].width) for each in planes]
        self.size_px = planes[0].size
        self.stroke_px = max(1, round(min(self.size_px) / 240))
        """The width of a thin line, which grows with the picture."""

    @classmethod
    def on(cls, frame: av.VideoFrame) -> Self:
        """Makes a canvas whose strokes change a writable 4:2:0 frame itself."""
        planes = [
            Image.frombuffer("L", (each.width, each.height), each, "raw", "L", each.line_size, 1)  # type: ignore[arg-type]
            for each in frame.planes
        ]
        for plane in planes:
            plane.readonly = 0  # Or Pillow would draw on a copy.
        return cls(planes)

    @classmethod
    def of(cls, picture: np.ndarray) -> Self:
        """Makes a canvas from a copy of an RGB picture. `picture` gives the result."""
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
        return cls(list(map(Image.fromarray, frame.to_ndarray(format="yuv444p"))))

    def picture(self) -> np.ndarray:
        """Gives a canvas that was made with `of` as an RGB picture."""
        return av.VideoFrame.from_ndarray(np.array(self._planes), "yuv444p").to_ndarray(
            format="rgb24"
        )

    def line(self, points: Points, colour: str, width_px: int) -> None:
        """Joins points with straight lines."""
        for (pen, scale), ink in zip(self._pens, _inks(colour), strict=True):
            pen.line(_flat(points, scale), ink, max(round(width_px * scale), 1))

    def ellipse(self, corners: Points, colour: str, width_px: int) -> None:
        """Outlines the ellipse inside a box, given by its top-left and bottom-right corners."""
        for (pen, scale), ink in zip(self._pens, _inks(colour), strict=True):
            pen.ellipse(_flat(corners, scale), None, ink, max(round(width_px * scale), 1))

    def box(self, corners: Points, colour: str) -> None:
        """Fills the box between a top-left and a bottom-right corner."""
        for (pen, scale), ink in zip(self._pens, _inks(colour), strict=True):
            pen.rectangle(_flat(corners, scale), ink)

    def label(self, text: str, x_px: float, y_px: float, centred: bool = False) -> None:
        """Writes white on black, from a top-left corner or centred above a point."""
        lettering = _lettering(text, max(11, min(self.size_px) // 28))
        width, height = lettering.size
        left, top = (round(x_px - width / 2), round(y_px - height)) if centred else (x_px, y_px)
        self.box([(left, top), (left + width - 1, top + height - 1)], "black")
        self._planes[0].paste(lettering, (int(left), int(top)))

    def tint(self, density: np.ndarray) -> None:
        """Colours the likely part of a map that covers the picture. Brightness stays as it is."""
        levels = (density - density.min()) * (255 / max(float(np.ptp(density)), 1e-9))
        rows, columns = (np.flatnonzero((levels > _TINT_LEVELS[1]).any(axis)) for axis in (1, 0))
        if not len(rows):
            return
        # Only the cells that show, and one more all round, are enlarged.
        cells = np.array(levels.shape[::-1] * 2)
        part = np.clip([columns[0] - 1, rows[0] - 1, columns[-1] + 2, rows[-1] + 2], 0, cells)
        left, top, right, bottom = (part * (self._planes[1].size * 2) // cells).tolist()
        if right <= left or bottom <= top:
            return
        small = Image.fromarray(levels.astype(np.uint8))
        size = (right - left, bottom - top)
        enlarged = small.resize(size, Image.Resampling.BICUBIC, tuple(part.tolist()))
        *colours, opacity = (enlarged.point(table) for table in _tint_tables())
        for plane, colour in zip(self._planes[1:], colours, strict=True):
            plane.paste(colour, (left, top), opacity)


def _flat(points: Points, scale: float) -> list[float]:
    return [value * scale for point in points for value in point]


@functools.cache
def _inks(colour: str) -> tuple[int, ...]:
    """A colour's value in each plane, by BT.601 in studio range."""
    y, *colours = Image.new("RGB", (1, 1), ImageColor.getrgb(colour)).convert("YCbCr").tobytes()
    return round(16 + y * 219 / 255), *(round(128 + (each - 128) * 224 / 255) for each in colours)


@functools.cache
def _tint_tables() -> list[list[int]]:
    """For each level of a map: its value in each colour plane, and its opacity."""
    _, *colours = np.transpose(list(map(_inks, _TINT_COLOURS)))
    stops = [*colours, _TINT_OPACITIES]
    return [np.interp(range(256), _TINT_LEVELS, each).astype(int).tolist() for each in stops]


@functools.lru_cache(maxsize=16)
def _lettering(text: str, size_px: int) -> Image.Image:
    font, margin = ImageFont.load_default(size_px), size_px // 3
    _, _, right, bottom = map(int, font.getbbox(text))
    lettering = Image.new("L", (right + 2 * margin, bottom + 2 * margin), _inks("black")[0])
    ImageDraw.Draw(lettering).text((margin, margin // 2), text, _inks("white")[0], font)
    return lettering

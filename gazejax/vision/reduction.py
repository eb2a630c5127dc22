"""The small, fixed form in which a model asks for its frames."""

from typing import Literal, NamedTuple


class Reduction(NamedTuple):
    """The uint8 form in which a model takes frames. The whole frame is squashed into it."""

    height: int
    width: int
    format: Literal["yuv444p", "rgb24"]
    """Studio-range planes (3, height, width), or (height, width, 3)."""

    @property
    def shape(self) -> tuple[int, int, int]:
        """The shape of the array that holds one frame."""
        size = (self.height, self.width)
        return (*size, 3) if self.format == "rgb24" else (3, *size)

"""The shapes of one convolution, always in three dimensions."""

from typing import NamedTuple

Sizes = tuple[int, ...]


class Geometry(NamedTuple):
    """The sizes of a convolution, which maps a fine side to a coarse one. Its transpose maps
    back."""

    fine: Sizes
    kernel: Sizes
    """(*taps, fine channels, coarse channels)."""
    stride: Sizes
    padding: Sizes

    @classmethod
    def of(cls, fine: Sizes, kernel: Sizes, stride: Sizes, padding: Sizes) -> "Geometry":
        """Describes a convolution of up to three axes, by adding leading axes of length 1."""
        ones, zeros = (1,) * (3 - len(stride)), (0,) * (3 - len(stride))
        return cls(ones + fine, ones + kernel, ones + stride, zeros + padding)

    @property
    def taps(self) -> Sizes:
        """The kernel's depth, height and width."""
        return self.kernel[:3]

    @property
    def coarse(self) -> Sizes:
        """The depth, height and width of the convolution's output."""
        axes = zip(self.fine, self.taps, self.stride, self.padding, strict=True)
        return tuple((size + 2 * pad - taps) // step + 1 for size, taps, step, pad in axes)

    @property
    def fine_shape(self) -> Sizes:
        """The shape of one sample of the convolution's input, with its channels."""
        return (*self.fine, self.kernel[3])

    @property
    def coarse_shape(self) -> Sizes:
        """The shape of one sample of the convolution's output, with its channels."""
        return (*self.coarse, self.kernel[4])

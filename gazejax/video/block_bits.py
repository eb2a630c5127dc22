"""How many bits H.264 spends on each block of a picture, measured by coding it with x264.

FFmpeg reports no sizes below that of a slice, so each macroblock is coded as a slice of its own.
"""

import av
import numpy as np

BLOCK_PX = 16
"""The side of a macroblock."""
_QUANTISER = 28
"""H.264's QP. Raising it by 6 doubles the change in a block that is too faint to be coded."""
_SETTINGS = {
    "slice-max-mbs": 1,
    "qp": _QUANTISER,
    "ipratio": 1,
    # Unlike arithmetic coding, variable-length codes end on a known bit.
    "cabac": 0,
    # Every picture after the first is predicted from the one before, and is given out at once.
    "keyint": "infinite",
    "scenecut": 0,
    "bframes": 0,
    "ref": 1,
    "weightp": 0,
    "threads": 1,
}
_PREDICTED_SLICE = 1
"""The type of the NAL units that hold a picture other than the first."""


class BlockCoder:
    """Codes the pictures of one video in turn, and counts the bits of each of their blocks.

    Example:
        >>> coder, picture = BlockCoder(32, 48), np.full((32, 48, 3), 128, np.uint8)
        >>> _ = coder.bits(picture)
        >>> picture[20:28, 36:44] = 255
        >>> (coder.bits(picture) > 0).astype(int).tolist()
        [[0, 0, 0], [0, 0, 1]]
    """

    def __init__(self, height: int, width: int) -> None:
        self._blocks = (height // BLOCK_PX, width // BLOCK_PX)
        self._codec = av.VideoCodecContext.create("libx264", "w")
        self._codec.height, self._codec.width, self._codec.pix_fmt = height, width, "yuv420p"
        self._codec.options = {
            "preset": "veryfast",
            "tune": "zerolatency",
            "x264-params": ":".join(f"{name}={value}" for name, value in _SETTINGS.items()),
        }

    def code(self, picture: np.ndarray) -> bytes:
        """Codes the next uint8 RGB picture, and returns that part of the H.264 stream."""
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
        return b"".join(map(bytes, self._codec.encode(frame.reformat(format="yuv420p", threads=1))))

    def bits(self, picture: np.ndarray) -> np.ndarray:
        """Codes the next picture, and gives each block's bits above those of the cheapest block.

        The first picture is not predicted from another, so it gives zeros.
        """
        units = self.code(picture).split(b"\0\0\1")[1:]
        slices = [unit for unit in units if unit[0] & 31 == _PREDICTED_SLICE]
        if not slices:
            return np.zeros(self._blocks, np.float32)
        # A picture's slice headers differ only in the block's number, which is a Golomb code.
        bits = [_length(unit) - 2 * (n + 1).bit_length() for n, unit in enumerate(slices)]
        return np.array(bits, np.float32).reshape(self._blocks) - min(bits)


def _length(unit: bytes) -> int:
    """Counts a NAL unit's bits up to its stop bit, without the bytes that escape start codes."""
    unit = unit.rstrip(b"\0")
    return 8 * (len(unit) - unit.count(b"\0\0\3")) - (unit[-1] & -unit[-1]).bit_length()

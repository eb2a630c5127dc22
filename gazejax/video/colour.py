"""Scaling a frame, and turning its own colours into RGB or into BT.601's studio-range planes.

The numbers of the colour matrices are those of ITU-T H.273, https://www.itu.int/rec/T-REC-H.273.
"""

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

# RGB, BT.709, untagged, FCC, BT.601 (twice), SMPTE 240M and BT.2020.
_KNOWN_TO_SCALER = frozenset({0, 1, 2, 4, 5, 6, 7, 9})
_YCGCO, _BT2020_CONSTANT_LUMINANCE = 8, 10
# These take their weights from the primaries, which are BT.709's (1) or BT.2020's (9) in practice.
_FROM_PRIMARIES = (12, 13)
_RESERVED = 3


class Converter:
    """Converts successive frames, averaging over each new pixel's area."""

    def __init__(self) -> None:
        # Setting one up costs more than using it.
        self._scaler, self._plane_scaler = VideoReformatter(), VideoReformatter()

    def __call__(
        self, frame: av.VideoFrame, width: int, height: int, pixel_format: str
    ) -> av.VideoFrame:
        """Returns the frame at this size, as RGB or as planes of BT.601 in studio range."""
        matrix, nearest = frame.colorspace, None
        if matrix in (_YCGCO, _BT2020_CONSTANT_LUMINANCE) and not frame.format.is_rgb:
            frame = self._as_rgb(frame, width, height)
        elif matrix not in _KNOWN_TO_SCALER:
            nearest = _nearest_matrix(frame)
        planar = pixel_format.startswith("yuv")
        return self._scaler.reformat(
            frame,
            width,
            height,
            pixel_format,
            src_colorspace=nearest,
            dst_colorspace=Colorspace.ITU601 if planar else nearest,
            interpolation="AREA",
            dst_color_range=ColorRange.MPEG if planar else None,
            threads=1,
        )

    def _as_rgb(self, frame: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
        """Scales the planes as they are, and then applies a matrix that FFmpeg's scaler lacks."""
        planes = self._plane_scaler.reformat(
            frame,
            width,
            height,
            "yuv444p",
            src_colorspace=Colorspace.ITU601,
            dst_colorspace=Colorspace.ITU601,
            interpolation="AREA",
            threads=1,
        ).to_ndarray()
        is_ycgco = frame.colorspace == _YCGCO
        black, luma_span, chroma_span = (
            (0, 255, 255) if frame.color_range == ColorRange.JPEG else (16, 219, 224)
        )
        luma = (planes[0].astype(np.float32) - black) / luma_span
        chroma = (planes[1:].astype(np.float32) - 128) / (luma_span if is_ycgco else chroma_span)
        rgb = (_from_ycgco if is_ycgco else _from_constant_luminance)(luma, *chroma)
        pixels = (np.stack(rgb, axis=-1).clip(0, 1) * 255).round().astype(np.uint8)
        return av.VideoFrame.from_numpy_buffer(pixels, "rgb24")


def _nearest_matrix(frame: av.VideoFrame) -> Colorspace:
    """Every matrix keeps brightness in its first plane, so a near one changes only the hues."""
    if frame.colorspace == _RESERVED:
        return Colorspace.ITU601
    if frame.colorspace in _FROM_PRIMARIES and frame.color_primaries != 9:
        return Colorspace.ITU709
    return Colorspace.BT2020


def _from_ycgco(luma: np.ndarray, green: np.ndarray, orange: np.ndarray) -> list[np.ndarray]:
    return [luma - green + orange, luma + green, luma - green - orange]


def _from_constant_luminance(luma: np.ndarray, cb: np.ndarray, cr: np.ndarray) -> list[np.ndarray]:
    """Table 4 of ITU-R BT.2020: green is what remains of the luminance, in linear light."""
    red = luma + cr * np.where(cr > 0, 0.9936, 1.7184)
    blue = luma + cb * np.where(cb > 0, 1.5816, 1.9404)
    signals = np.clip([luma, red, blue], 0, 1)
    light = np.where(signals < 0.081, signals / 4.5, ((signals + 0.099) / 1.099) ** (1 / 0.45))
    green = ((light[0] - 0.2627 * light[1] - 0.0593 * light[2]) / 0.678).clip(0, 1)
    return [red, np.where(green < 0.018, 4.5 * green, 1.099 * green**0.45 - 0.099), blue]

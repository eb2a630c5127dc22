"""Pictures for times at which a video has no frame of its own."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

from gazejax.video.base import Picture


def retimed(
    pictures: Iterator[Picture], times_s: Iterable[float], tolerance_s: float
) -> Iterator[av.VideoFrame]:
    """Yields a frame for each rising time: one within the tolerance, or a fade between two.

    Repeating frames instead would show a model motion that stops and starts.
    """
    before = after = next(pictures)
    for time_s in times_s:
        while after.time_s < time_s - tolerance_s and (following := next(pictures, None)):
            before, after = after, following
        if after is before or after.time_s <= time_s + tolerance_s:
            yield after.frame
        else:
            share = (time_s - before.time_s) / (after.time_s - before.time_s)
            yield _faded(before.frame, after.frame, share)


def _faded(first: av.VideoFrame, second: av.VideoFrame, share: float) -> av.VideoFrame:
    size = (first.width // 2 * 2, first.height // 2 * 2)
    start, end = (frame.reformat(*size, "yuv420p") for frame in (first, second))
    weight = np.uint16(round(256 * share))
    planes = (start.to_ndarray() * (256 - weight) + end.to_ndarray() * weight + 128) >> 8
    faded = av.VideoFrame.from_ndarray(planes.astype(np.uint8), "yuv420p")
    faded.colorspace, faded.color_range = start.colorspace, start.color_range
    return faded

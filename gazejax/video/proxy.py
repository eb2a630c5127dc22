"""The small copy that an action camera stores beside each video, which is far faster to decode."""

import dataclasses
import re
import warnings
from pathlib import Path

import numpy as np

from gazejax.errors import InputError, InputWarning
from gazejax.video.base import Reduction, Video
from gazejax.video.container import VideoFile
from gazejax.video.parts import VideoInParts

PROXY_SUFFIXES = (".lrv", ".lrf")
"""GoPro's and DJI's."""

# Cameras round a proxy's sides to multiples of 8 or 16, as in 848×480 for 16:9.
_SHAPE_TOLERANCE = 0.025
# A camera closes its two files up to so many of the proxy's frames apart.
_LENGTH_TOLERANCE_FRAMES = 3
_COMPARED_AT = (0.0, 0.5, 1.0)
_THUMBNAIL = Reduction(16, 16, "yuv444p")
# Correlation forgives the other tones that a proxy of log footage has.
_LEAST_CORRELATION = 0.9
# Pictures whose grey levels vary less than this, such as those of a lens cap, show nothing.
_FLAT_LEVELS = 2.0


def proxy_places(path: Path) -> list[Path]:
    """Lists where a video's proxy may be: under its own name, or GL010042 for GX010042."""
    gopro = re.sub(r"(?i)^(g)[hx](?=\d{6}$)", lambda m: "GL" if m[1] == "G" else "gl", path.stem)
    suffixes = (*map(str.upper, PROXY_SUFFIXES), *PROXY_SUFFIXES)
    stems = dict.fromkeys([gopro, path.stem])
    return [path.with_name(stem + suffix) for stem in stems for suffix in suffixes]


def with_proxies(video: Video) -> Video:
    """Returns the video with each file's proxy attached. It warns of a file without a true one."""
    if isinstance(video, VideoInParts):
        return dataclasses.replace(video, videos=tuple(map(with_proxies, video.videos)))
    try:
        places = proxy_places(video.files[0]) if isinstance(video, VideoFile) else []
        if not (path := next(filter(Path.is_file, places), None)):
            raise InputError(f"{video.name}: has no .LRV or .LRF file beside it")
        assert isinstance(video, VideoFile)
        proxy = VideoFile.open(path)
        if difference := _difference(video, proxy):
            raise InputError(f"{path}: is no proxy of {video.files[0].name}: {difference}")
    except InputError as error:
        warnings.warn(f"{error}; reading the full video", InputWarning, stacklevel=3)
        return video
    return dataclasses.replace(video, proxy=proxy)


def _difference(video: VideoFile, proxy: VideoFile) -> str | None:
    """The first sign that two files do not hold the same footage."""
    shape, own_shape = (each.width_px / each.height_px for each in (video, proxy))
    if abs(own_shape / shape - 1) > _SHAPE_TOLERANCE or proxy.orientation != video.orientation:
        return f"its frames, {proxy.width_px}×{proxy.height_px}, have another shape"
    times_s, (own_times_s, damage) = video.times_s(), proxy.listing()
    if damage:
        return "it is damaged or cut short"
    if abs(own_times_s[-1] - times_s[-1]) > _LENGTH_TOLERANCE_FRAMES / proxy.fps:
        return f"it ends at {own_times_s[-1]:.2f} s and not {times_s[-1]:.2f} s"
    for time_s, frame in video.key_frames([share * times_s[-1] for share in _COMPARED_AT]):
        picture = video.reducer(_THUMBNAIL)(frame)[0]
        # At a lower rate, either of the frames round that time may be the like one.
        begin_s = min(max(time_s - 1 / proxy.fps, 0), own_times_s[-1])
        around = dataclasses.replace(proxy, start_s=begin_s, end_s=begin_s + 2.5 / proxy.fps)
        reduce = proxy.reducer(_THUMBNAIL)
        if not any(_alike(picture, reduce(each.frame)[0]) for each in around.pictures()):
            return f"it shows another picture at {time_s:.2f} s"
    return None


def _alike(first: np.ndarray, second: np.ndarray) -> bool:
    if min(first.std(), second.std()) < _FLAT_LEVELS:
        return bool(max(first.std(), second.std()) < 3 * _FLAT_LEVELS)
    return bool(np.corrcoef(first.ravel(), second.ravel())[0, 1] > _LEAST_CORRELATION)

"""From whatever a user points at to a `Video`."""

import dataclasses
import itertools
import math
import os
import re
import warnings
from pathlib import Path

import numpy as np

from gazejax.errors import InputError, InputWarning
from gazejax.files import PathLike, natural_order
from gazejax.video.animation import PictureFile
from gazejax.video.base import Video
from gazejax.video.chapters import Chapters
from gazejax.video.container import VideoFile
from gazejax.video.proxy import with_proxies
from gazejax.video.sequence import FrameSequence, check_fps
from gazejax.video.streams import signature

Source = PathLike | np.ndarray | Video

DEFAULT_FPS = 30.0
IMAGE_SUFFIXES = frozenset(".bmp .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split())  # noqa: SIM905
VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .dv .flv .gif .h264 .h265 .hevc .insv .m2ts .m2v .m4v .mjpeg .mjpg .mkv .mov "  # noqa: SIM905
    ".mp4 .mpeg .mpg .mts .mxf .ogv .ts .vob .webm .wmv .y4m".split()
)


def open_video(
    source: Source,
    *,
    fps: float | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    proxy: bool = False,
) -> Video:
    """Opens footage of any kind as a `Video`, whose frames are decoded when they are asked for.

    Args:
        source: a video file, a GIF, a picture, a folder of numbered pictures, a GoPro's
            `Chapters`, a uint8 array (time, height, width, 3), or a `Video` to take a range of.
        fps: the rate of frames that have no timestamps. Arrays need it, and folders assume 30.
        start_s: the time of the first frame to read. Frames keep their numbers and times.
        end_s: the time before which to stop.
        proxy: whether models see the small copy beside the file (.LRV or .LRF), if it matches.

    Example:
        >>> video = open_video(np.zeros((50, 48, 64, 3), np.uint8), fps=25, start_s=1.9)
        >>> [(picture.number, picture.time_s) for picture in video.pictures()]
        [(48, 1.92), (49, 1.96)]
    """
    if fps is not None:
        check_fps(fps)
    if isinstance(source, Video):
        video = source
    elif isinstance(source, Chapters):
        video = source.open(fps)
    elif not isinstance(source, str | os.PathLike):
        if fps is None:
            raise InputError("an array has no timestamps: give fps")
        video = FrameSequence.from_array(np.asarray(source), fps)
    elif Path(source).is_dir():
        video = _open_folder(Path(source), fps)
    elif signature(Path(source))[:4] == b"GIF8" or Path(source).suffix.lower() in IMAGE_SUFFIXES:
        video = PictureFile.open(Path(source), fps or DEFAULT_FPS)
    else:
        video = VideoFile.open(Path(source), fps)
    if proxy:
        video = with_proxies(video)
    if start_s is None and end_s is None:
        return video
    end_s = math.inf if end_s is None else end_s
    return dataclasses.replace(video, start_s=start_s or 0.0, end_s=end_s)


def is_video(path: Path) -> bool:
    """Whether a file is named like a video. Only searches of folders go by this."""
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".")


def find_videos(path: Path) -> list[Path]:
    """Lists the video files in a folder that has any, and otherwise the path itself."""
    found = [entry for entry in path.iterdir() if is_video(entry)] if path.is_dir() else []
    return sorted(found, key=natural_order) or [path]


def _open_folder(folder: Path, fps: float | None) -> Video:
    images = [
        entry
        for entry in folder.iterdir()
        if entry.suffix.lower() in IMAGE_SUFFIXES and not entry.name.startswith(".")
    ]
    numbered = [image for image in images if any(map(str.isdigit, image.stem))]
    if not numbered:
        raise InputError(f"{folder}: is a folder, and no numbered pictures lie directly in it")
    if fps is None:
        message = f"{folder}: pictures have no timestamps; assuming --fps {DEFAULT_FPS:g}"
        warnings.warn(message, InputWarning, stacklevel=3)
    numbered.sort(key=natural_order)
    numbers = [int(re.findall(r"\d+", image.stem)[-1]) for image in numbered]
    if len({after - before for before, after in itertools.pairwise(numbers)}) > 1:
        message = f"{folder}: its pictures are not evenly numbered, but are timed as if they were"
        warnings.warn(message, InputWarning, stacklevel=3)
    return FrameSequence.from_images(str(folder), numbered, fps or DEFAULT_FPS)


def hand_masks(video: Video) -> Video | None:
    """Opens NAME.hands.mp4, or a folder of pictures NAME.hands, if it lies beside a video."""
    path = Path(video.name)
    places = (path.parent / f"{path.stem}.hands{suffix}" for suffix in ("", ".mp4"))
    return next((open_video(place, fps=video.fps) for place in places if place.exists()), None)

"""MP4 files that any browser plays."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction

import av
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from gazejax.files import PathLike, writing
from gazejax.video.base import HUGE_FROM_PX, Orientation, Video
from gazejax.video.container import MADE_BY
from gazejax.video.sequence import as_frame
from gazejax.video.sound import SoundTrack
from gazejax.vision.reduction import Reduction

_TICK_S = Fraction(1, 90_000)
_BT601 = 6
_MATRICES_THAT_PLAY = {1, 2, 5, _BT601, 9}
"""By their numbers in H.273: BT.709, none stated, the two of BT.601, and BT.2020."""


def encoder_options(width_px: int, height_px: int) -> dict[str, str]:
    """Gives x264's settings. Above 4K it holds no frames back, for each takes 200 MB."""
    frugal = {"tune": "zerolatency"} if width_px * height_px > HUGE_FROM_PX else {}
    return {"preset": "superfast", "crf": "23", **frugal}


def write_frames(
    path: PathLike,
    frames: Iterable[tuple[float, av.VideoFrame]],
    fps: float,
    sound_of: Video | None = None,
    x264: Mapping[str, str] | None = None,
) -> None:
    """Writes frames from `playable_form` as H.264, each at its own time in seconds.

    Args:
        path: the file to write.
        frames: pairs of a time and a frame.
        fps: the nominal frame rate.
        sound_of: the video whose sound goes with them. Its `start_s` is their time 0.
        x264: further settings for the encoder.
    """
    with (
        writing(path) as scratch,
        av.open(str(scratch), "w", "mp4", {"movflags": "faststart"}) as container,
    ):
        container.metadata["comment"] = MADE_BY
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001))
        sound = SoundTrack(container, sound_of) if sound_of else None
        tick = -1
        for time_s, frame in frames:
            if tick < 0:
                _set_up(stream.codec_context, frame)
                stream.codec_context.options |= x264 or {}
            frame.pts = tick = max(tick + 1, round(time_s / _TICK_S))
            frame.time_base, frame.pict_type = _TICK_S, PictureType.NONE
            container.mux(stream.encode(frame))
            if sound:
                sound.write_until(time_s + 1 / fps)
        container.mux(stream.encode())


def write_video(path: PathLike, frames: Iterable[tuple[float, np.ndarray]], fps: float) -> None:
    """Writes pairs of a time in seconds and an RGB picture as silent H.264."""
    converter = VideoReformatter()
    write_frames(path, ((time_s, _from_rgb(pixels, converter)) for time_s, pixels in frames), fps)


def playable_form(
    video: Video, height_px: int | None = None
) -> Callable[[av.VideoFrame], av.VideoFrame]:
    """Gives a function that makes a video's frames upright, 4:2:0 and safe to draw on.

    Frames stay in their own colours wherever players know those, and so are usually only copied.
    They are scaled down to `height_px`, and odd sides gain a pixel.
    """
    scale = min((height_px or video.height_px) / video.height_px, 1)
    width, height = (max(round(side * scale), 1) for side in (video.width_px, video.height_px))
    width, height = width + width % 2, height + height % 2
    stored_size = (height, width) if video.orientation.swap else (width, height)
    converter, to_rgb = VideoReformatter(), video.reducer(Reduction(height, width, "rgb24"))

    def convert(frame: av.VideoFrame) -> av.VideoFrame:
        if (
            frame.format.is_rgb
            or frame.format.has_palette
            or frame.colorspace not in _MATRICES_THAT_PLAY
        ):
            return _from_rgb(to_rgb(frame), converter)
        ranges = {"dst_color_range": ColorRange.MPEG} if _is_full_range(frame) else {}
        new = converter.reformat(frame, *stored_size, "yuv420p", threads=1, **ranges)
        if video.orientation != Orientation():
            return _upright(new, video.orientation)
        new.make_writable()  # The decoder may still predict later frames from it.
        return new

    return convert


def _set_up(encoder: av.VideoCodecContext, first: av.VideoFrame) -> None:
    encoder.width, encoder.height, encoder.time_base = first.width, first.height, _TICK_S
    encoder.options = options = encoder_options(first.width, first.height)
    encoder.thread_type = "SLICE" if "tune" in options else "FRAME"
    encoder.colorspace, encoder.color_trc = first.colorspace, first.color_trc
    encoder.color_primaries = first.color_primaries


def _is_full_range(frame: av.VideoFrame) -> bool:
    return frame.color_range == ColorRange.JPEG or frame.format.name.startswith(("yuvj", "gray"))


def _from_rgb(pixels: np.ndarray, converter: VideoReformatter) -> av.VideoFrame:
    height, width = pixels.shape[:2]
    if height % 2 or width % 2:  # 4:2:0 needs even sides.
        pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
    frame = converter.reformat(
        as_frame(pixels),
        format="yuv420p",
        dst_colorspace=Colorspace.ITU601,
        dst_color_range=ColorRange.MPEG,
        threads=1,
    )
    frame.colorspace = _BT601  # Players would not assume it for HD.
    return frame


def _upright(frame: av.VideoFrame, orientation: Orientation) -> av.VideoFrame:
    swap, mirror_x, mirror_y = orientation
    size = (frame.height, frame.width) if swap else (frame.width, frame.height)
    new = av.VideoFrame(*size, "yuv420p")
    new.colorspace, new.color_trc = frame.colorspace, frame.color_trc
    new.color_primaries = frame.color_primaries
    for old_plane, new_plane in zip(frame.planes, new.planes, strict=True):
        old, target = (
            np.asarray(plane).reshape(-1, plane.line_size)[:, : plane.width]
            for plane in (old_plane, new_plane)
        )
        target[:] = (old.T if swap else old)[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1]
    return new

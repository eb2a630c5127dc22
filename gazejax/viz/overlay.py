"""Gaze drawn on the video."""

from collections.abc import Iterator
from contextlib import suppress

import av
import numpy as np

from gazejax.errors import DamagedVideo, InputError
from gazejax.files import Output, PathLike, check_outputs
from gazejax.files.progress import progress_bar
from gazejax.inference.events import Events
from gazejax.inference.track import Track
from gazejax.video import Source, open_video
from gazejax.video.encode import playable_form, write_frames
from gazejax.viz.canvas import Canvas
from gazejax.viz.marks import draw_cross, draw_events, draw_gaze, radius_boxes

_MIN_HEIGHT_PX = 16


def write_overlay(
    source: Source,
    track: Track,
    path: PathLike,
    *,
    fps: float | None = None,
    events: Events | None = None,
    recorded_px: np.ndarray | None = None,
    caption: str = "",
    height_px: int | None = None,
    force: bool = False,
    progress: bool = False,
) -> None:
    """Writes the track's frames as an MP4 with sound, and draws its point, path, radius and maps.

    Args:
        source: what the track was predicted from.
        track: from `predict`; give that `map_size=16` for a heat map.
        path: the file to write.
        fps: as for `predict`.
        events: from `segment`, drawn as a strip along the bottom.
        recorded_px: true gaze for each of the track's rows, drawn as a green cross.
        caption: text for the top-left corner.
        height_px: scales the video down to this height, which is quicker and smaller.
        force: replaces the file even if gazejax did not write it.
        progress: shows a bar on a terminal.

    Example:
        >>> import gazejax
        >>> frames = np.zeros((3, 120, 160, 3), np.uint8)
        >>> write_overlay(frames, gazejax.predict(frames, fps=10), "overlay.mp4", fps=10)
        >>> len(open_video("overlay.mp4").times_s())
        3
    """
    if height_px is not None and height_px < _MIN_HEIGHT_PX:
        raise InputError(f"an overlay must be at least {_MIN_HEIGHT_PX} pixels high")
    video = open_video(source, fps=fps, start_s=float(track.time_s[0]))
    check_outputs([output := Output.of(path, force)], video.files)
    convert = playable_form(video, height_px)
    reaches_px = radius_boxes(track.xy, track.radius_deg, track.camera)

    def draw(canvas: Canvas, row: int) -> None:
        draw_gaze(canvas, track, row, reaches_px[row])
        if recorded_px is not None:
            draw_cross(canvas, recorded_px[row] * canvas.size_px / track.camera.size_px)
        if events:
            draw_events(canvas, events, track.time_s[row])
        if caption:
            canvas.label(caption, 0, 0)

    def frames() -> Iterator[tuple[float, av.VideoFrame]]:
        pictures = zip(range(len(track)), video.pictures(for_display=True), strict=False)
        with (
            suppress(DamagedVideo),  # The track has already said so.
            progress_bar(str(path), len(track), " frames", progress) as advance,
        ):
            for row, picture in pictures:
                draw(Canvas.on(frame := convert(picture.frame)), row)
                advance(1)
                yield track.time_s[row] - track.time_s[0], frame

    write_frames(output, frames(), video.fps, sound_of=video)

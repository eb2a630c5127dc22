"""Gaze drawn on the video."""

import functools
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from gazejax.errors import DamagedVideo
from gazejax.files import Output, PathLike, check_outputs
from gazejax.files.progress import progress_bar
from gazejax.inference.events import Events
from gazejax.inference.track import Track
from gazejax.video import Source, Video, open_video
from gazejax.video.encode import write_video

PREDICTED, RECORDED = "#00e5ff", "#7dff5a"

_TRAIL_S, _STRIP_S = 0.5, 10.0
_HEAT_LEVELS = [0, 24, 110, 190, 255]
_HEAT_RGBA = [
    (120, 20, 120, 0),
    (120, 20, 120, 0),
    (230, 50, 40, 95),
    (255, 160, 0, 125),
    (255, 240, 90, 145),
]
_PALETTE = np.column_stack(
    [np.interp(range(256), _HEAT_LEVELS, channel) for channel in np.transpose(_HEAT_RGBA)]
).astype(np.uint8)


def write_overlay(
    source: Source,
    track: Track,
    path: PathLike,
    *,
    fps: float | None = None,
    events: Events | None = None,
    recorded_px: np.ndarray | None = None,
    caption: str = "",
    force: bool = False,
    progress: bool = False,
) -> None:
    """Writes a silent MP4 of the track's frames with its point, its recent path and its maps.

    Args:
        source: what the track was predicted from.
        track: from `predict`; give that `map_size=16` for a heat map.
        path: the file to write.
        fps: as for `predict`.
        events: from `segment`, drawn as a strip along the bottom.
        recorded_px: true gaze for each of the track's rows, drawn as a green cross.
        caption: text for the top-left corner.
        force: replaces the file even if gazejax did not write it.
        progress: shows a bar on a terminal.

    Example:
        >>> import gazejax
        >>> frames = np.zeros((3, 120, 160, 3), np.uint8)
        >>> write_overlay(frames, gazejax.predict(frames, fps=10), "overlay.mp4", fps=10)
        >>> len(open_video("overlay.mp4").times_s())
        3
    """
    video = open_video(source, fps=fps, start_s=float(track.time_s[0]))
    check_outputs([output := Output.of(path, force)], video.files)
    with progress_bar(str(path), len(track), " frames", progress) as advance:

        def frames() -> Iterator[tuple[float, np.ndarray]]:
            for row, picture in zip(range(len(track)), _pictures(video), strict=False):
                draw_gaze(picture, track, row)
                if recorded_px is not None:
                    draw_cross(picture, recorded_px[row])
                if events:
                    draw_events(picture, events, track.time_s[row])
                if caption:
                    draw_caption(picture, caption)
                advance(1)
                yield track.time_s[row] - track.time_s[0], np.asarray(picture)

        write_video(output, frames(), video.fps)


def draw_gaze(picture: Image.Image, track: Track, row: int) -> None:
    """Draws one row of a track on its full-size frame."""
    if track.maps is not None:
        _draw_heat(picture, track.maps[row].astype(np.float32))
    first = np.searchsorted(track.time_s, track.time_s[row] - _TRAIL_S)
    trail = [tuple(xy) for xy in track.xy_px[first : row + 1] if np.isfinite(xy).all()]
    ImageDraw.Draw(picture).line(trail, PREDICTED, _stroke(picture), joint="curve")
    draw_ring(picture, track.xy_px[row])


def draw_ring(picture: Image.Image, xy_px: np.ndarray) -> None:
    """Draws the ring that stands for predicted gaze, if there is any."""
    if np.isfinite(xy_px).all():
        pen, stroke = ImageDraw.Draw(picture), _stroke(picture)
        pen.circle(tuple(xy_px), 6 * stroke + 1, outline="black", width=stroke + 3)
        pen.circle(tuple(xy_px), 6 * stroke, outline=PREDICTED, width=stroke + 1)


def draw_cross(picture: Image.Image, xy_px: np.ndarray) -> None:
    """Draws the cross that stands for recorded gaze, if there is any."""
    if np.isfinite(xy_px).all():
        pen, stroke = ImageDraw.Draw(picture), _stroke(picture)
        for colour, width in (("black", stroke + 3), (RECORDED, stroke + 1)):
            for arm in np.eye(2) * 5 * stroke:
                pen.line([tuple(xy_px - arm), tuple(xy_px + arm)], colour, width)


def draw_caption(picture: Image.Image, text: str) -> None:
    """Writes a line of text in the top-left corner of a picture."""
    pen, margin = ImageDraw.Draw(picture), 3 * _stroke(picture)
    font = _font(picture.size)
    _, _, right, bottom = pen.textbbox((margin, margin), text, font)
    pen.rectangle((0, 0, right + margin, bottom + margin), "black")
    pen.text((margin, margin), text, "white", font)


def draw_events(picture: Image.Image, events: Events, time_s: float) -> None:
    """Names the current event, above a strip of the events from 10 s before to 10 s after."""
    pen, (width, height), tall = ImageDraw.Draw(picture), picture.size, 6 * _stroke(picture)
    first, now, last = (
        np.searchsorted(events.start_s, time_s + _STRIP_S * np.arange(-1, 2), "right") - 1
    )
    for event in range(max(first, 0), last + 1):
        edges_s = np.array([events.start_s[event], events.end_s[event]]) - time_s
        left, right = np.clip(1 + edges_s / _STRIP_S, -1, 3) * width / 2
        pen.rectangle((left, height - tall, right, height), event_colour(events, event), "black")
    pen.line((width / 2, height - 1.5 * tall, width / 2, height), "white", _stroke(picture))
    place = (width / 2, height - 2 * tall)
    pen.text(
        place,
        events.title(now),
        "white",
        _font(picture.size),
        "ms",
        stroke_width=2,
        stroke_fill="black",
    )


def event_colour(events: Events, event: int) -> str:
    """Like events share a colour, and hues a golden angle apart keep the others distinct."""
    place = events.groups[event] % 16
    hue, light = (210 + 137.5 * place) % 360, 45 + 16 * (place // 8)
    return "#{:02x}{:02x}{:02x}".format(*ImageColor.getrgb(f"hsl({hue:.0f}, 65%, {light}%)"))


@functools.cache
def _font(size: tuple[int, int]) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(max(11, min(size) // 28))


def _pictures(video: Video) -> Iterator[Image.Image]:
    upright = video.reducer()
    with suppress(DamagedVideo):  # The track has already said so.
        for picture in video.pictures(for_display=True):
            yield Image.fromarray(upright(picture.frame))


def _draw_heat(picture: Image.Image, density: np.ndarray) -> None:
    span = max(float(np.ptp(density)), 1e-9)
    levels = Image.fromarray(((density - density.min()) * (255 / span)).astype(np.uint8))
    # Smooth at a small size; only the part that shows is then enlarged.
    levels = levels.resize((128, 128), Image.Resampling.BICUBIC)
    heat = Image.fromarray(_PALETTE[np.asarray(levels)])
    if not (box := heat.getbbox()):
        return
    left, top, right, bottom = (np.array(box) * (picture.size * 2) // 128).tolist()
    if right > left and bottom > top:
        parts = (heat.convert("RGB"), heat.getchannel("A"))
        size = (right - left, bottom - top)
        colour, opacity = (part.resize(size, Image.Resampling.BILINEAR, box) for part in parts)
        picture.paste(colour, (left, top), opacity)


def _stroke(picture: Image.Image) -> int:
    return max(1, round(min(picture.size) / 240))

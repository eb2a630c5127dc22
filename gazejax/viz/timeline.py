"""A picture of a video's events: a key frame for each, above the surprise curve."""

import math
from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gazejax.errors import DamagedVideo
from gazejax.files import Output, PathLike, check_outputs, printable, writing
from gazejax.inference.events import Events
from gazejax.video import Reduction, Source, Video, open_video
from gazejax.viz.marks import event_colour

_PER_ROW, _MAX_ROWS = 12, 24
_WIDTH_IN, _CURVE_IN, _DPI = 13.0, 1.25, 120


def write_timeline(
    source: Source,
    events: Events,
    path: PathLike,
    *,
    fps: float | None = None,
    title: str | None = None,
    force: bool = False,
) -> None:
    """Writes a PNG of the events, with a key frame for each above the surprise curve.

    Past 288 events, only the 12 longest of each row have a key frame.

    Args:
        source: what the events were cut from.
        events: from `segment`.
        path: the file to write.
        fps: as for `predict`.
        title: by default the video's name.
        force: replaces the file even if gazejax did not write it.

    Example:
        >>> import gazejax
        >>> frames = np.zeros((3, 120, 160, 3), np.uint8)
        >>> write_timeline(frames, gazejax.segment(frames, fps=10), "timeline.png", fps=10)
    """
    video = open_video(source, fps=fps, start_s=float(events.start_s[0]))
    check_outputs([output := Output.of(path, force)], video.files)
    rows = np.array_split(np.arange(len(events)), min(math.ceil(len(events) / _PER_ROW), _MAX_ROWS))
    lengths_s = events.end_s - events.start_s
    shown = [np.sort(row[np.argsort(-lengths_s[row])[:_PER_ROW]]) for row in rows]
    pictures = _key_frames(video, events, np.concatenate(shown))
    columns = max(6, *map(len, shown))
    picture_in = (_WIDTH_IN - 0.8) / columns * min(video.height_px / video.width_px, 1.5)

    row_in = picture_in + _CURVE_IN + 0.25
    height_in = len(rows) * row_in + 0.7
    figure = Figure(figsize=(_WIDTH_IN, height_in), dpi=_DPI)
    heading = f"{printable(title or video.name)}: {len(events)} event{'s' * (len(events) > 1)}"
    figure.text(0.045, 1 - 0.3 / height_in, heading, fontsize=12, parse_math=False)
    for place, (row, keyed) in enumerate(zip(rows, shown, strict=True)):
        bottom_in = height_in - 0.45 - (place + 1) * row_in + 0.3
        axes = figure.add_axes((0.045, bottom_in / height_in, 0.94, (_CURVE_IN - 0.3) / height_in))
        _draw_curve(axes, events, row)
        for column, event in enumerate(keyed):
            box = (column / len(keyed) + (1 / len(keyed) - 0.96 / columns) / 2, 1.28)
            size = (0.96 / columns, 0.96 * picture_in / (_CURVE_IN - 0.3))
            _draw_key_frame(axes, (*box, *size), events, event, pictures[event])
    axes.set_xlabel("time (s)", labelpad=1)
    with writing(output) as scratch:
        figure.savefig(scratch)


def _draw_curve(axes: Axes, events: Events, row: np.ndarray) -> None:
    start_s, end_s = events.start_s[row], events.end_s[row]
    inside = slice(*np.searchsorted(events.time_s, [start_s[0], end_s[-1]]))
    top = 1.08 * max(events.surprise.max(), 1e-6)
    colours = [event_colour(events, event) for event in row]
    axes.broken_barh(
        list(zip(start_s, end_s - start_s, strict=True)), (0, top), color=colours, alpha=0.35, lw=0
    )
    axes.vlines(start_s[start_s > events.start_s[0]], 0, top, color="#333333", linewidth=0.7)
    axes.plot(events.time_s[inside], events.surprise[inside], color="black", linewidth=1)
    axes.set(xlim=(start_s[0], end_s[-1]), ylim=(0, top), yticks=[], ylabel="surprise")
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)


def _draw_key_frame(
    axes: Axes,
    box: tuple[float, float, float, float],
    events: Events,
    event: int,
    picture: np.ndarray,
) -> None:
    colour, inset = event_colour(events, event), axes.inset_axes(box)
    inset.imshow(picture)
    inset.set(xticks=[], yticks=[])
    inset.spines[:].set(color=colour, linewidth=3)
    label = {"color": "white", "fontsize": 7, "bbox": {"color": "black", "alpha": 0.6, "pad": 1.5}}
    inset.text(
        0.04,
        0.94,
        events.title(event)[6:],
        label,
        va="top",
        transform=inset.transAxes,
        parse_math=False,
    )
    middle_s = (events.start_s[event] + events.end_s[event]) / 2
    line = {"arrowstyle": "-", "color": colour, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", (middle_s, 1), (0.5, 0), axes.get_xaxis_transform(), inset.transAxes, line)


def _key_frames(video: Video, events: Events, wanted: np.ndarray) -> dict[int, np.ndarray]:
    """The middle frame of each wanted event."""
    shrink = 240 / max(video.width_px, video.height_px)
    height, width = (max(round(side * shrink), 1) for side in (video.height_px, video.width_px))
    reduce, pictures = video.reducer(Reduction(height, width, "rgb24")), {}
    middles = {
        (events.start_frame[event] + events.end_frame[event] - 1) // 2: event for event in wanted
    }
    with suppress(DamagedVideo):  # The events have already said so.
        for picture in video.pictures(for_display=True):
            if picture.number in middles:
                pictures[middles[picture.number]] = reduce(picture.frame).copy()
            if len(pictures) == len(middles):
                break
    return pictures

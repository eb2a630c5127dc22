"""The marks that stand for gaze and for events, the same in every picture."""

import colorsys

import numpy as np

from gazejax.camera import Camera
from gazejax.inference.events import Events
from gazejax.inference.track import Track
from gazejax.viz.canvas import Canvas

PREDICTED, RECORDED = "#00e5ff", "#7dff5a"

_TRAIL_S = 0.5
"""How much of the path that led to the point is drawn."""
_STRIP_S = 10.0
"""The strip of events reaches this far into the past, and as far into the future."""


def draw_gaze(canvas: Canvas, track: Track, row: int, reach_px: np.ndarray | None = None) -> None:
    """Draws one row of a track on its frame, which may have been scaled.

    `reach_px` is that row of `radius_boxes`, if the radius is to be drawn.
    """
    scale = canvas.size_px / track.camera.size_px
    if track.maps is not None:
        canvas.tint(track.maps[row].astype(np.float32))
    if reach_px is not None and np.isfinite(reach_px).all():
        canvas.ellipse((reach_px * scale).tolist(), "white", canvas.stroke_px)
    first = np.searchsorted(track.time_s, track.time_s[row] - _TRAIL_S)
    trail = track.xy_px[first : row + 1] * scale
    canvas.line(trail[np.isfinite(trail[:, 0])].tolist(), PREDICTED, canvas.stroke_px)
    draw_ring(canvas, trail[-1])


def radius_boxes(xy: np.ndarray, radius_deg: np.ndarray, camera: Camera) -> np.ndarray:
    """Gives each point's radius as the corners (points, 2, 2) of a box in pixels, by the lens."""
    lens, angle = camera.lens, np.radians(radius_deg)[:, None, None]
    rays = lens.rays(xy)
    across = np.cross([0, 1, 0], rays)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    down = np.cross(rays, across)
    sides = np.stack([-across, -down, across, down], axis=1)
    edges_px = lens.project(rays[:, None] * np.cos(angle) + sides * np.sin(angle))
    edges_px *= camera.size_px
    return np.stack([edges_px.min(axis=1), edges_px.max(axis=1)], axis=1).clip(-1e4, 2e4)


def draw_ring(canvas: Canvas, xy_px: np.ndarray) -> None:
    """Draws the ring that stands for predicted gaze, if there is any."""
    (x, y), stroke = xy_px.tolist(), canvas.stroke_px
    for colour, extra in (("black", 1), (PREDICTED, 0)) if np.isfinite(x + y) else ():
        reach = 6 * stroke + extra
        canvas.ellipse(
            [(x - reach, y - reach), (x + reach, y + reach)], colour, stroke + 1 + 2 * extra
        )


def draw_cross(canvas: Canvas, xy_px: np.ndarray) -> None:
    """Draws the cross that stands for recorded gaze, if there is any."""
    (x, y), stroke = xy_px.tolist(), canvas.stroke_px
    for colour, width in (
        (("black", stroke + 3), (RECORDED, stroke + 1)) if np.isfinite(x + y) else ()
    ):
        canvas.line([(x - 5 * stroke, y), (x + 5 * stroke, y)], colour, width)
        canvas.line([(x, y - 5 * stroke), (x, y + 5 * stroke)], colour, width)


def draw_events(canvas: Canvas, events: Events, time_s: float) -> None:
    """Names the current event, above a strip of the events from 10 s before to 10 s after."""
    (width, height), stroke = canvas.size_px, canvas.stroke_px
    top = height - 6 * stroke
    moments_s = time_s + _STRIP_S * np.arange(-1, 2) + 1e-6
    first, now, last = np.searchsorted(events.start_s, moments_s, "right") - 1
    for event in range(max(first, 0), last + 1):
        edges_s = np.array([events.start_s[event], events.end_s[event]]) - time_s
        left, right = np.clip(1 + edges_s / _STRIP_S, -1, 3) * width / 2
        canvas.box([(left, top), (right, height)], event_colour(events, event))
        canvas.line([(left, top), (left, height)], "black", stroke)
    canvas.line([(width / 2, top - 3 * stroke), (width / 2, height)], "white", stroke)
    canvas.label(events.title(max(now, 0)), width / 2, top - 4 * stroke, centred=True)


def event_colour(events: Events, event: int) -> str:
    """Like events share a colour, and hues a golden angle apart keep the others distinct."""
    place = events.groups[event] % 16
    hue, light = (210 + 137.5 * place) % 360, 45 + 16 * (place // 8)
    rgb = colorsys.hls_to_rgb(round(hue) / 360, light / 100, 0.65)
    return "#" + "".join(f"{round(255 * part):02x}" for part in rgb)

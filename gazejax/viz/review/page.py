"""Putting the review page together: its markup, style, scripts and data, all in one file."""

import base64
import hashlib
import json
import os
import zlib
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from urllib.parse import quote

import numpy as np

from gazejax.files import Output, PathLike, check_outputs, printable, write_text
from gazejax.files.digests import quick_fingerprint
from gazejax.video import Video
from gazejax.viz.review.contents import (
    ExampleBox,
    ReviewEvents,
    ReviewGaze,
    ReviewThings,
    SavePlaces,
)
from gazejax.viz.review.playable import playable_file

_NO_VALUE_PX = -1
"""Stands for NaN among the whole pixels that the page stores."""


def write_review(
    path: PathLike,
    video: Video,
    gaze: ReviewGaze,
    events: ReviewEvents,
    *,
    things: ReviewThings | None = None,
    boxes: Sequence[ExampleBox] = (),
    looks_px: np.ndarray | None = None,
    places: SavePlaces | None = None,
    title: str | None = None,
    study_page: Path | None = None,
    force: bool = False,
    progress: bool = False,
) -> None:
    """Writes a page that opens from disk, plays a video with its gaze, and lets a person edit.

    The page links to the video by a relative path. If browsers cannot play that, a playable copy
    is put beside the page, once. Unsaved edits are kept by the browser under the footage's
    fingerprint, so writing the page again does not lose them.

    Args:
        path: the HTML file to write.
        video: the whole video, as `open_video` or a recording gives it.
        gaze: recorded or predicted, for every frame.
        events: those from which the person starts.
        things: where things were found and when they were looked at, if any were sought.
        boxes: all rows of the things CSV, of other videos too, so that saving it keeps them.
        looks_px: the looks that were marked before, of shape (frames, 2), with NaN elsewhere.
        places: where the saved tables belong. By default that is beside the video.
        title: the page's heading. By default it is the video's name.
        study_page: a page to link back to.
        force: replaces the file even if gazejax did not write it.
        progress: shows a bar on a terminal while a playable copy is made.

    Example:
        >>> from gazejax.video import open_video
        >>> video = open_video(np.zeros((3, 48, 64, 3), np.uint8), fps=10)
        >>> gaze = ReviewGaze(video.times_s(), np.full((3, 2), 20.0), predicted=False)
        >>> write_review("walk.html", video, gaze, ReviewEvents(np.array([0, 2]), ["sit", "go"]))
        >>> sorted(path.name for path in Path().glob("walk.*"))
        ['walk.html', 'walk.playable.mp4']
    """
    check_outputs([output := Output.of(path, force)], video.files)
    folder, places = output.path.absolute().parent, places or SavePlaces.beside(video)
    data = {
        "identity": _identity(video, gaze),
        "sizePx": [video.width_px, video.height_px],
        "frames": _frames(gaze, video.fps),
        "events": [
            {"start": int(start), "label": str(label)}
            for start, label in zip(events.start_frame, events.label, strict=True)
        ],
        "corrected": bool(events.corrected),
        "things": things and _things(things),
        "video": _relative(places.video, places.things.parent),
        "boxes": [_box(box, places) for box in boxes],
        "looks": _looks(looks_px),
        "places": {
            table: {"name": printable(place.name), "folder": printable(str(place.resolve().parent))}
            for table, place in zip(("events", "boxes", "looks"), places[1:], strict=True)
        },
    }
    footage = playable_file(video, output, progress)
    back = f'<a href="{_link(study_page, folder)}">← Study</a>' if study_page else ""
    page = Template(_asset("page.html")).substitute(
        title=escape(printable(title or Path(video.name).name)),
        back=back,
        video=_link(footage, folder),
        video_name=escape(printable(_relative(footage, folder))),
        style=_asset("page.css"),
        modules=_in_script(_import_map()),
        data=_in_script(data),
    )
    write_text(output, page)


def _identity(video: Video, gaze: ReviewGaze) -> str:
    """Names the footage, wherever its folder goes. The browser keeps edits under this name."""
    known_by = quick_fingerprint(video.files) if video.files else gaze.xy_px.tobytes().hex()
    names = Path(video.name).resolve().parts[-2:]  # Two coders may each have a copy.
    return hashlib.sha256(ascii((known_by, names)).encode()).hexdigest()[:16]


def _frames(gaze: ReviewGaze, fps: float) -> dict[str, object]:
    edges_us = np.round(np.append(gaze.time_s, gaze.time_s[-1] + 1 / fps) * 1e6)
    return {
        "edgesUs": _packed_steps(edges_us),
        "xPx": _packed_pixels(gaze.xy_px[:, 0]),
        "yPx": _packed_pixels(gaze.xy_px[:, 1]),
        "radiusPx": None if gaze.radius_px is None else _packed_pixels(gaze.radius_px),
        "predicted": bool(gaze.predicted),
    }


def _things(things: ReviewThings) -> dict[str, object]:
    names = [str(name) for name in things.names]
    return {
        "names": names,
        "timesMs": _packed_steps(np.round(things.time_s * 1e3)),
        "shape": things.grid.shape[1:],
        "cells": _packed(things.grid.astype(np.int8).tobytes()),
        "visits": [
            [names.index(thing), round(float(start_s), 3), round(float(end_s), 3)]
            for thing, start_s, end_s in things.visits
        ],
    }


def _box(box: ExampleBox, places: SavePlaces) -> dict[str, object]:
    return {
        "thing": box.thing,
        "video": _relative(box.video, places.things.parent),
        "timeS": float(box.time_s),
        "edgesPx": [float(edge_px) for edge_px in box[3:]],
    }


def _looks(looks_px: np.ndarray | None) -> list[dict[str, object]]:
    if looks_px is None:
        return []
    marked = np.flatnonzero(np.isfinite(looks_px[:, 0])).tolist()
    return [{"frame": frame, "xyPx": looks_px[frame].round(2).tolist()} for frame in marked]


def _packed_pixels(values_px: np.ndarray) -> str:
    return _packed_steps(np.nan_to_num(np.maximum(values_px, 0).round(), nan=_NO_VALUE_PX))


def _packed_steps(values: np.ndarray) -> str:
    """Packs whole numbers as the steps between them, which are small and so compress well."""
    return _packed(json.dumps(np.diff(values, prepend=0).astype(int).tolist()).encode())


def _packed(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content)).decode()


def _import_map() -> dict[str, object]:
    """Holds the script files in the page, because a page on disk may import no other file."""
    scripts = sorted(script.name for script in (files(__package__) / "scripts").iterdir())
    return {
        "imports": {
            f"review/{name}": "data:text/javascript;base64,"
            + base64.b64encode(_asset(f"scripts/{name}").encode()).decode()
            for name in scripts
            if name.endswith(".js")
        }
    }


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _in_script(content: object) -> str:
    """Gives JSON in which no one's text can end the script element that holds it."""
    return json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # On Windows, there is no way from one drive to another.
        return path.absolute().as_posix()


def _link(path: Path, folder: Path) -> str:
    relative = _relative(path, folder)
    return Path(relative).as_uri() if Path(relative).is_absolute() else quote(os.fsencode(relative))

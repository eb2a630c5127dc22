"""Plain recordings: name.mp4 beside name.csv, and perhaps name.json and name.events.csv."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from gazejax.errors import InputError
from gazejax.files.delimited import Table, find_header
from gazejax.files.lens_file import stored_camera
from gazejax.recordings import actions
from gazejax.recordings.align import Samples
from gazejax.recordings.base import Entry, Fov, ReadOptions, Recording, Timeline, assemble
from gazejax.recordings.index import Index
from gazejax.recordings.predictions import is_prediction
from gazejax.times import nearest
from gazejax.video import is_video, open_video
from gazejax.video.container import is_own_video

_DISAGREEMENT_S = 0.25


def find(index: Index) -> Iterator[Entry]:
    tables, scenes = index.matching(r".*\.[ct]sv"), set(index.scenes)
    trackers = {path.parent for path in index.claimed}
    for place in dict.fromkeys(
        path.with_name(path.stem.removesuffix(".events")) for path in tables
    ):
        gaze = index.beside(place, f"{place.name}.csv") or index.beside(place, f"{place.name}.tsv")
        events = index.beside(place, f"{place.name}.events.csv")
        video = index.video_beside(place, place.name)
        if gaze and find_header(gaze, "start_frame|horizon"):  # From `segment` or `anticipate`.
            gaze = None
        recorded = [path if path and not is_prediction(path) else None for path in (gaze, events)]
        gaze, events = recorded if any(recorded) else (gaze, events)
        if (video and (gaze or events)) or (
            gaze and find_header(gaze, "frame|time_s", "x_px", "y_px")
        ):
            lens = index.beside(place, f"{place.name}.json")
            files = (video, gaze, events, lens)
            converted = not events and (video in scenes if video else place.parent in trackers)
            yield Entry(
                place, files, partial(_load, *files), derived=converted or not any(recorded)
            )


def predicted_notes(entry: Entry) -> list[str]:
    """Warns of predictions that lie where a recording keeps its truth."""
    tables = [path for path in entry.files if path and path.suffix == ".csv"]
    return [
        f"{path}: was predicted by gazejax, not recorded" for path in tables if is_prediction(path)
    ]


def find_bare(index: Index) -> Iterator[Entry]:
    videos = filter(is_video, index.matching(r".*(?<!\.hands)\.\w+"))
    for video in (video for video in videos if not is_own_video(video)):
        files = (video, None, None, index.beside(video, f"{video.stem}.json"))
        yield Entry(video.with_suffix(""), files, partial(_load, *files))


def _load(
    video: Path | None,
    gaze: Path | None,
    events: Path | None,
    lens: Path | None,
    options: ReadOptions,
) -> Recording:
    if not video:
        raise InputError(f"{gaze}: has no video of the same name beside it")
    timeline = Timeline.of(open_video(video, fps=options.fps))
    samples = read_gaze_csv(gaze, timeline.time_s, timeline.size_px) if gaze else None
    labels = actions.read_events_csv(events, timeline.time_s) if events else None
    return assemble("plain", timeline, samples, stored_fov(lens), options, actions=labels)


def stored_fov(lens: Path | None) -> Fov | None:
    camera = stored_camera(lens, (1, 1)) if lens else None
    return Fov(camera.fov_deg, "recording") if camera else None


def read_gaze_csv(path: Path, frames_s: np.ndarray, size_px: tuple[int, int]) -> Samples:
    """Reads a gaze CSV that belongs to a video with these frame times and this size."""
    table = Table(path, "frame|time_s", "x_px", "y_px")
    xy = read_points(table, path, size_px)
    times_s = _times_s(table, path, frames_s)
    table.refuse(np.isnan(times_s) & np.isfinite(xy[:, 0]), "x_px", "has no time or frame")
    fixation = None
    if "fixation" in table:
        fixation = np.isin(table.text("fixation"), ["1", "1.0", "True", "true", "TRUE"])
    return Samples(times_s, xy, fixation)


def read_points(table: Table, path: Path, size_px: tuple[int, int]) -> np.ndarray:
    """The x_px and y_px columns, as fractions of the frame."""
    xy_px = table.points("x_px", "y_px")
    table.refuse(
        np.isnan(xy_px[:, 0]) != np.isnan(xy_px[:, 1]), "x_px", "and y_px are not both there"
    )
    known = xy_px[np.isfinite(xy_px[:, 0]) & xy_px.any(axis=1)]
    if len(known) and (abs(known) <= 1.5).mean() > 0.75:
        raise InputError(
            f"{path}: x_px and y_px lie in 0..1, so they are normalised, not pixels; multiply "
            f"them by {size_px[0]} and {size_px[1]}"
        )
    # A spreadsheet may write 1024 as 1.024, which is then the only kind of number with a fraction.
    fraction = xy_px % 1 > 0
    if fraction.any() and xy_px[fraction].max() < 10 < np.nanmax(xy_px):
        for column, wrong in zip(("x_px", "y_px"), (fraction & (xy_px > 1)).T, strict=True):
            table.refuse(wrong, column, "could be thousands or a decimal; save without separators")
    return xy_px / size_px


def _times_s(table: Table, path: Path, frames_s: np.ndarray) -> np.ndarray:
    """Each row's time. Frame numbers confirm it, and repair times that a spreadsheet rounded."""
    stated_s = table.numbers("time_s") if "time_s" in table else np.full(len(table), np.nan)
    if "frame" not in table or not table.filled("frame").any():
        return stated_s
    frame = table.numbers("frame")
    table.refuse((frame % 1 > 0) | (frame < 0), "frame", "is not a whole number from 0")
    inside = frame < len(frames_s)
    counted_s = np.where(inside, frames_s[np.where(inside, frame, 0).astype(int)], frames_s[-1] + 1)
    counted_s[np.isnan(frame)] = np.nan
    both = inside & np.isfinite(stated_s)
    if not both.any():
        if np.nanmin(frame) == 1 and np.nanmax(frame) == len(frames_s):
            raise InputError(f"{path}: its frames count from 1; they must count from 0")
        return np.where(np.isnan(stated_s), counted_s, stated_s)
    offsets_s = (stated_s - counted_s)[both]
    overlaps = np.nanmin(stated_s) <= frames_s[-1] and np.nanmax(stated_s) >= 0
    if overlaps and np.median(abs(offsets_s)) > _DISAGREEMENT_S:
        table.refuse(
            both & (abs(stated_s - counted_s) > _DISAGREEMENT_S),
            "time_s",
            "is not the time of that row's frame, in seconds from the video's first frame",
        )
    same_frames = nearest(frames_s, counted_s[both] + np.median(offsets_s)) == frame[both]
    one_each = not (np.diff(np.sort(frame)) == 0).any()
    if overlaps and one_each and same_frames.all():
        return np.where(np.isnan(counted_s), stated_s, counted_s)
    return np.where(np.isnan(stated_s), counted_s, stated_s)

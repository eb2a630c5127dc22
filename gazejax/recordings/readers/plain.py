"""Plain recordings: name.mp4 beside name.csv, and perhaps name.json and labelled events."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from gazejax.errors import InputError
from gazejax.files.delimited import Table, find_header
from gazejax.files.elan import UnclearTier, read_eaf
from gazejax.files.lens_file import stored_camera
from gazejax.recordings import actions
from gazejax.recordings.align import Samples
from gazejax.recordings.assembly import KnownCamera, assemble
from gazejax.recordings.base import Entry, ReadOptions, Recording
from gazejax.recordings.index import Index
from gazejax.recordings.timeline import Timeline, assumed_rate
from gazejax.times import nearest
from gazejax.video import is_video, open_video

_DISAGREEMENT_S = 0.25
"""A row's time may be this far from that of its frame, as it is when a spreadsheet rounds it."""
MARKED_APART_S = 0.15
"""Rows that usually lie this far apart were marked by a person, for no tracker is so slow."""


def find(index: Index) -> Iterator[Entry]:
    """Finds the tables of recorded gaze or of labelled events, each with the video of its name."""
    tables = index.matching(r".*\.([ct]sv|eaf)")
    trackers = {path.parent for path in index.claimed}
    places = (path.with_name(re.sub(r"(?i)(?<=.)\.events$", "", path.stem)) for path in tables)
    for place in dict.fromkeys(places):
        folder, name = place.parent, place.name
        videos = index.namesakes(folder, name)
        gaze = index.inside(folder, f"{name}.csv", f"{name}.tsv")
        if not videos and not (gaze and find_header(gaze, "frame|time_s", "x_px", "y_px")):
            continue
        gaze = None if gaze in index.claimed else index.recorded(gaze)
        events = _labels_of(index, folder, name)
        if gaze and find_header(gaze, "start_frame|start_s", "label"):  # As a batch names events.
            gaze, events = None, events or gaze
        if gaze or events:
            lens = index.inside(folder, f"{name}.json")
            taken = not index.claimed.isdisjoint(videos) if videos else folder in trackers
            load = partial(_load, index, videos, gaze, events, lens)
            files = (file for video in videos for file in index.files_of(video))
            yield Entry(place, (gaze, events, *files, lens), load, converted=taken and not events)


def with_labels_beside(index: Index, entry: Entry) -> Entry:
    """Adds to a tracker's or data set's recording the events that were saved beside its video."""
    videos = (file for file in entry.files if file and is_video(file))
    tables = {video: _labels_of(index, video.parent, video.stem) for video in videos}
    if not (found := tuple(set(filter(None, tables.values())).difference(entry.files))):
        return entry

    def load(options: ReadOptions) -> Recording:
        recording = entry.load(options)
        video = recording.video
        return labelled(recording, tables.get(Path(video.name)) if video else None)

    return entry._replace(files=(*entry.files, *found), load=load)


def labelled(recording: Recording, events: Path | None) -> Recording:
    """Gives the recording with the labels of an events CSV or an ELAN file, if there is one."""
    if not events:
        return recording
    starts, labels = actions.read_event_starts(events, recording.time_s)
    lengths = np.diff(starts, append=len(recording))
    return replace(recording, actions=labels.repeat(lengths), event_starts=starts)


def _labels_of(index: Index, folder: Path, name: str) -> Path | None:
    """Finds a person's events for the video of this name. A table comes before an ELAN file."""
    table, tiers = (
        None if path in index.claimed else index.recorded(path)
        for path in (
            index.inside(folder, f"{name}.events.csv", f"{name}.events.tsv"),
            index.inside(folder, f"{name}.eaf", f"{name}.events.eaf"),
        )
    )
    if not tiers:
        return table
    if table:
        index.claim([tiers])
        index.notes.append(f"{tiers}: is passed over, because {table.name} lies beside it")
        return table
    try:
        read_eaf(tiers)
    except UnclearTier as error:  # People keep transcripts and other codings in ELAN too.
        index.claim([tiers])
        index.notes.append(str(error))
        return None
    except InputError:  # Loading says so, for this recording alone.
        pass
    return tiers


def find_bare(index: Index) -> Iterator[Entry]:
    """Finds the videos that no reader has taken, which have neither gaze nor labels."""
    for video in bare_videos(index):
        lens = index.inside(video.parent, f"{video.stem}.json")
        load = partial(_load, index, [video], None, None, lens)
        yield Entry(video.with_suffix(""), (*index.files_of(video), lens), load)


def bare_videos(index: Index) -> list[Path]:
    """The footage that belongs to no recording. Overlays and masks of hands are not footage."""
    videos = filter(is_video, index.matching(r".*(?<!\.hands)\.\w+"))
    later = {file for each in index.chapters.values() for file in each.files[1:]}
    return [video for video in videos if video not in later and not index.is_overlay(video)]


def _load(
    index: Index,
    videos: list[Path],
    gaze: Path | None,
    events: Path | None,
    lens: Path | None,
    options: ReadOptions,
) -> Recording:
    # Told apart only now, so that naming one file does not open every video of its folder.
    path = next((video for video in videos if not index.is_overlay(video)), None)
    if not path:
        drawn = f"; {videos[0].name} is an overlay that gazejax drew, not footage" if videos else ""
        raise InputError(f"{gaze or events}: has no video of the same name beside it{drawn}")
    video = open_video(index.chapters.get(path, path), fps=options.fps)
    timeline = Timeline.of(video)
    if path.is_dir() and options.fps is None:
        timeline = timeline.assuming(assumed_rate(video.fps))
    samples = read_gaze_csv(gaze, timeline.time_s, timeline.size_px) if gaze else None
    if samples and len(samples.time_s) and samples.fixation is None:
        samples = _on_their_own_frames(samples, timeline.time_s)
    return labelled(assemble("plain", timeline, samples, stated_camera(lens), options), events)


def _on_their_own_frames(samples: Samples, frames_s: np.ndarray) -> Samples:
    """Keeps looks that were marked one by one from spreading to their neighbours in fast video."""
    gaps_s = np.diff(np.sort(samples.time_s))
    tracked = len(gaps_s) and np.median(gaps_s) < MARKED_APART_S
    if tracked or not np.isin(samples.time_s, frames_s).all():
        return samples
    others_s = np.setdiff1d(frames_s, samples.time_s)
    unmarked = Samples(others_s, np.full((len(others_s), 2), np.nan), source=samples.source)
    return Samples.joined([samples, unmarked])


def stated_camera(lens: Path | None) -> KnownCamera | None:
    """The camera that a recording's `NAME.json` describes, if there is one and it does."""
    camera = stored_camera(lens, (1, 1)) if lens else None
    return KnownCamera(camera, "recording") if camera else None


def read_gaze_csv(path: Path, frames_s: np.ndarray, size_px: tuple[int, int]) -> Samples:
    """Reads a gaze CSV that belongs to a video with these frame times and this size."""
    table = Table(path, "frame|time_s", "x_px", "y_px")
    if "horizon" in table:  # Of anticipated gaze, only this much is about the row's own frame.
        table.keep(table.numbers("horizon") == 0)
    xy = read_points(table, path, size_px)
    times_s = _times_s(table, path, frames_s)
    table.refuse(np.isnan(times_s) & np.isfinite(xy[:, 0]), "x_px", "has no time or frame")
    times_s = _marks_on_frames(times_s, frames_s)
    flagged = "fixation" in table and table.filled("fixation").any()
    fixation = table.flags("fixation") if flagged else None
    return Samples(times_s, xy, fixation, path.name)


def _marks_on_frames(times_s: np.ndarray, frames_s: np.ndarray) -> np.ndarray:
    """Puts a few marked looks on their nearest frames, which typed times may miss by too much."""
    if len(times_s) > 1 and np.median(np.diff(np.sort(times_s))) < _DISAGREEMENT_S:
        return times_s
    closest_s = frames_s[nearest(frames_s, times_s)]
    return np.where(abs(closest_s - times_s) <= _DISAGREEMENT_S, closest_s, times_s)


def read_points(table: Table, path: Path, size_px: tuple[int, int]) -> np.ndarray:
    """Reads the x_px and y_px columns, as fractions of the frame."""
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

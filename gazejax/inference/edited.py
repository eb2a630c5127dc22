"""Events as a person left them in a table, in the form in which they can be drawn and exported."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gazejax.errors import InputError
from gazejax.files import PathLike
from gazejax.inference.events import Events
from gazejax.inference.segmentation import segment
from gazejax.recordings.actions import BACKGROUND, read_event_starts
from gazejax.video import Source, Video, open_video
from gazejax.video.chapters import chapters_from


def read_events(
    source: Source, table: PathLike, *, fps: float | None = None, **more: Any
) -> Events:
    """Reads a video's events from an events CSV or an ELAN file, whoever wrote it.

    The video is decoded for the surprise curve. Time that no event covers is `background`.

    Args:
        source, fps: as for `segment`, and see `video_of_table`.
        table: the file to read.
        **more: `gaze`, `map_size`, `fov_deg`, `fisheye` and `progress`, as for `segment`.

    Example:
        >>> _ = Path("edited.csv").write_text("start_s,end_s,label\\n0,0.2,pour\\n")
        >>> read_events(np.zeros((3, 48, 64, 3), np.uint8), "edited.csv", fps=10).label.tolist()
        ['pour', 'background']
    """
    video = video_of_table(source, Path(table), fps)
    frames_s = video.listing().times_s
    starts, labels = read_event_starts(Path(table), frames_s)
    starts_s = frames_s[starts]
    found = segment(video, **more)
    kept = starts_s <= found.time_s[-1]  # The video may have broken before its last events.
    frames = np.append(starts[kept], found.end_frame[-1])
    times_s = np.append(starts_s[kept], found.end_s[-1])
    return replace(
        found,
        start_frame=frames[:-1],
        end_frame=frames[1:],
        start_s=times_s[:-1],
        end_s=times_s[1:],
        label=labels[kept],
        features=None,
        grouping=None,
    )


def video_of_table(source: Source, table: Path, fps: float | None = None) -> Video:
    """Opens the footage that a table of events is about.

    A GoPro recording is named after its first chapter. So if `source` is one, and the events run
    on past its end, they are those of all the chapters.
    """
    if not table.is_file():
        raise InputError(f"{table}: no such file")
    video = open_video(source, fps=fps)
    if not (isinstance(source, str | Path) and (chapters := chapters_from(Path(source)))):
        return video
    whole = chapters.open(fps)
    starts, labels = read_event_starts(table, whole.times_s())
    ends_in_first = labels[-1] == BACKGROUND and starts[-1] <= len(video.times_s())
    return video if ends_in_first else whole

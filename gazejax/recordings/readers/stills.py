"""A table of labelled stills: image, x_px, y_px and perhaps person. Each person is a recording."""

import dataclasses
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from gazejax.errors import InputError
from gazejax.files.delimited import Table, find_header
from gazejax.recordings.align import Samples
from gazejax.recordings.assembly import assemble
from gazejax.recordings.base import Entry, ReadOptions, Recording
from gazejax.recordings.index import Index
from gazejax.recordings.readers.plain import read_points, stated_camera
from gazejax.recordings.timeline import Timeline
from gazejax.video.sequence import FrameSequence

_COLUMNS = ("image", "x_px", "y_px")


def find(index: Index) -> Iterator[Entry]:
    """Finds the tables that name pictures, and makes a recording of each person in them."""
    for path in index.matching(r".*\.[ct]sv"):
        if not find_header(path, *_COLUMNS):
            continue
        if index.namesakes(path.parent, path.stem) and find_header(path, "frame|time_s"):
            continue  # A plain recording that also names its pictures.
        lens = index.inside(path.parent, f"{path.stem}.json")
        read = cache(partial(Table, path, *_COLUMNS, words=["image", "person"]))
        try:
            table = read()
            people = table.text("person") if "person" in table else np.full(len(table), "")
        except InputError:
            people = np.array([""])  # Loading will say what is wrong, beside the other failures.
        for person in sorted(set(people)) or [""]:
            place = path.parent / (person.replace("/", "-") or path.stem)
            yield Entry(place, (path, lens), partial(_load, read, path, lens, person))


def _load(
    read: Callable[[], Table], path: Path, lens: Path | None, person: str, options: ReadOptions
) -> Recording:
    table = read()
    rows = table.text("person") == person if "person" in table else np.ones(len(table), bool)
    images = [path.parent / name.replace("\\", "/") for name in table.text("image")[rows]]
    video = FrameSequence.from_images(str(path), images, fps=1.0)
    timeline = Timeline.of(dataclasses.replace(video, stills=True))
    samples = Samples(
        timeline.time_s, read_points(table, path, timeline.size_px)[rows], source=path.name
    )
    options = options._replace(offset_s=0.0)
    return assemble(
        "stills", timeline, samples, stated_camera(lens), options, person=person or None
    )

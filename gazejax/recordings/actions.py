"""Action labels, as one string per frame."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazejax.errors import InputError
from gazejax.files.delimited import Table, read_lines

BACKGROUND = "background"
"""The label of the frames in which no action is marked."""
ACTION_LINE = re.compile(r"<([^<>]+)>\s*<([^<>]*)>\s*\(\s*(\d+)\s*-\s*(\d+)\s*\)")
"""The GTEA family's `<verb><nouns> (first-last)`."""
_INVISIBLE = re.compile(r"[\x00-\x1f\u200b\ufeff]")


class Action(NamedTuple):
    """What was done from one time up to, but not including, another."""

    start_s: float
    end_s: float
    label: str


def per_frame(actions: Iterable[Action], frames_s: np.ndarray) -> np.ndarray:
    """Labels frames in half-open intervals. Where actions overlap, the later one wins."""
    labels = np.full(len(frames_s), BACKGROUND, object)
    for start_s, end_s, label in sorted(actions):
        # Containers round frame times, Matroska to a millisecond.
        begin, end = np.searchsorted(frames_s, [start_s - 1e-3, end_s - 1e-3])
        labels[begin:end] = label
    return labels


def read_gtea(path: Path, fps: float, first: int, with_nouns: bool = True) -> list[Action]:
    """Reads inclusive frame ranges that count from `first`. Lines about objects are skipped."""
    found = [match.groups() for line in read_lines(path) if (match := ACTION_LINE.search(line))]
    if not found:
        raise InputError(f"{path}: has no line like <verb><noun> (first-last)")
    return [
        Action(
            (int(start) - first) / fps,
            (int(end) + 1 - first) / fps,
            f"{verb} {nouns}".strip() if with_nouns else verb,
        )
        for verb, nouns, start, end in found
    ]


def _read_events(path: Path, frames_s: np.ndarray) -> tuple[list[Action], np.ndarray]:
    """Reads an events CSV, by its frames if it has them and else by its times."""
    table = Table(path, "start_frame|start_s", "end_frame|end_s", "label", words=["label"])
    by_frame = "start_frame" in table and "end_frame" in table
    start, end = ("start_frame", "end_frame") if by_frame else ("start_s", "end_s")
    if start not in table or end not in table:
        raise InputError(f"{path}: needs start_frame and end_frame, or start_s and end_s")
    clock = np.arange(len(frames_s)) if by_frame else frames_s
    starts, ends = table.points(start, end).T
    table.refuse(~(starts < ends), start, f"is not before its {end}")
    table.refuse(starts > clock[-1] + 1, start, "is past the end of the video")
    if not len(table):
        raise InputError(f"{path}: holds no events")
    labels = [_as_it_looks(text) for text in table.text("label")]
    # In a table with no names at all, the rows still say where events begin and end.
    names = (
        [label or BACKGROUND for label in labels] if any(labels) else map(str, range(len(table)))
    )
    return list(map(Action, starts, ends, names)), clock


def _as_it_looks(label: str) -> str:
    """Labels that look the same are one class, whatever invisible characters they hold."""
    return " ".join(_INVISIBLE.sub(" ", unicodedata.normalize("NFC", label)).split())


def read_events_csv(path: Path, frames_s: np.ndarray) -> np.ndarray:
    """Reads an events CSV as a label for each frame."""
    return per_frame(*_read_events(path, frames_s))


def read_event_starts(path: Path, frames_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reads each event's first frame and label. Neighbours of one label stay two events."""
    events, clock = _read_events(path, frames_s)
    owners = per_frame((each._replace(label=str(n)) for n, each in enumerate(events)), clock)
    starts = np.flatnonzero(np.append(True, owners[1:] != owners[:-1]))
    return starts, per_frame(events, clock)[starts]

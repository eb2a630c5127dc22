"""Action labels, from a data set's files, an events CSV or an ELAN file."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazejax.errors import InputError
from gazejax.files.delimited import Table, read_lines
from gazejax.files.elan import read_eaf
from gazejax.files.tables import as_typed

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
        begin, end = _first_frames(frames_s, np.array([start_s, end_s]))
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


def read_event_starts(path: Path, frames_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reads each event's first frame and label, from an events CSV or an ELAN file.

    Neighbours of one label stay two events. Time that no event covers is an event of background,
    and where events overlap, the one that starts later wins.
    """
    read = _read_tier if path.suffix.lower() == ".eaf" else _read_table
    spans, texts = read(path, frames_s)
    if not len(spans):
        raise InputError(f"{path}: holds no events")
    labels = [as_it_looks(text) for text in texts]
    # In a table with no names at all, the rows still say where events begin and end.
    names = [label or BACKGROUND for label in labels] if any(labels) else range(len(labels))
    owners = np.full(len(frames_s), -1)
    for row in np.lexsort(spans.T[::-1]):
        owners[slice(*spans[row])] = row
    starts = np.flatnonzero(np.append(True, owners[1:] != owners[:-1]))
    return starts, np.array([*map(str, names), BACKGROUND], object)[owners[starts]]


def _read_tier(path: Path, frames_s: np.ndarray) -> tuple[np.ndarray, Sequence[str]]:
    """Gives the first frame, the end frame and the text of each annotation of an ELAN file."""
    annotations = read_eaf(path).annotations
    spans = _first_frames(frames_s, np.array([each[:2] for each in annotations]) / 1000)
    if (last_s := annotations[-1].start_ms / 1000) > frames_s[-1] + 1:
        raise InputError(f"{path}: an event starts at {last_s:g} s, past the end of the video")
    return spans, [each.label for each in annotations]


def _read_table(path: Path, frames_s: np.ndarray) -> tuple[np.ndarray, Sequence[str]]:
    """Gives the first frame, the end frame and the text of each row of an events CSV."""
    columns = ("start_frame|start_s", "end_frame|end_s", "label")
    table = Table(path, *columns, words=["label", "recording"])
    if "recording" in table:  # As in a study's table, whose recordings would overlap.
        names = table.text("recording")
        others = (names != "") & (names != next(filter(None, names), ""))
        table.refuse(others, "recording", "is a second one; keep only the rows of this video")
    by_frame = "start_frame" in table and "end_frame" in table
    if not by_frame and not ("start_s" in table and "end_s" in table):
        raise InputError(f"{path}: needs start_frame and end_frame, or start_s and end_s")
    frames, times_s = (_edges(table, unit) for unit in ("frame", "s"))
    _refuse_disagreement(table, frames, times_s, frames_s)
    # A row that was added by hand may give only its times.
    counted = np.isfinite(frames).all(axis=1)
    for unit, rows, (starts, ends), last in (
        ("frame", counted | np.isnan(times_s).all(axis=1) & by_frame, frames.T, len(frames_s) - 1),
        ("s", ~counted, times_s.T, frames_s[-1]),
    ):
        table.refuse(rows & ~(starts < ends), f"start_{unit}", f"is not before its end_{unit}")
        table.refuse(rows & (starts > last + 1), f"start_{unit}", "is past the end of the video")
    spans = np.where(counted[:, None], np.ceil(frames), _first_frames(frames_s, times_s))
    return spans.clip(0, len(frames_s)).astype(int), list(map(as_typed, table.text("label")))


def _edges(table: Table, unit: str) -> np.ndarray:
    """The starts and ends in one unit, of shape (rows, 2). They are NaN if a column is missing."""
    columns = f"start_{unit}", f"end_{unit}"
    if all(column in table for column in columns):
        return table.points(*columns)
    return np.full((len(table), 2), np.nan)


def _refuse_disagreement(
    table: Table, frames: np.ndarray, times_s: np.ndarray, frames_s: np.ndarray
) -> None:
    """Refuses a row in which a time was edited without its frame, or a frame without its time."""
    frame_s = np.median(np.diff(frames_s)) if len(frames_s) > 1 else np.inf
    stated = np.isfinite(frames) & np.isfinite(times_s)
    expected_s = frames_s[np.where(stated, frames, 0).clip(0, len(frames_s) - 1).astype(int)]
    # Any time after the last frame's stands for the end of the video.
    expected_s = np.where(frames >= len(frames_s), np.fmax(times_s, expected_s), expected_s)
    # A spreadsheet may have rounded the whole column to seconds, and a person one cell to tenths.
    in_seconds, in_tenths = (np.isclose(times_s, times_s.round(n), rtol=0) for n in (0, 1))
    rounding_s = 0.5 if in_seconds[stated].all() else np.where(in_tenths, 0.05, 0.005)
    wrong = stated & (abs(times_s - expected_s) > np.maximum(rounding_s, frame_s / 2) + 1e-6)
    if wrong.any():
        row, side = np.argwhere(wrong)[0]
        edge = ("start", "end")[side]
        table.refuse(
            np.arange(len(table)) == row,
            f"{edge}_s",
            f"is not the time of {edge}_frame {frames[row, side]:g}, which is "
            f"{expected_s[row, side]:.3f} s; change both, or empty the frames to go by the times",
        )


def _first_frames(frames_s: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """Finds the first frame at or after each time."""
    # Containers round frame times, Matroska to a millisecond.
    return np.searchsorted(frames_s, times_s - 1e-3)


def as_it_looks(label: str) -> str:
    """Labels that look the same are one class, whatever invisible characters they hold."""
    return " ".join(_INVISIBLE.sub(" ", unicodedata.normalize("NFC", label)).split())

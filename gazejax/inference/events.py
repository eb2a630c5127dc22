"""A video's events, and their forms as files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from pathlib import Path

import numpy as np

from gazejax.errors import InputError
from gazejax.files import PathLike, write_text
from gazejax.files.elan import TIER, Annotation, write_eaf
from gazejax.files.tables import write_columns
from gazejax.inference.track import Track


@dataclass(frozen=True, eq=False)
class Events:
    """Half-open intervals that tile the video, with a row per event."""

    start_frame: np.ndarray
    end_frame: np.ndarray
    start_s: np.ndarray
    end_s: np.ndarray
    label: np.ndarray
    """Like events share a number. Examples and trained models give the names of actions."""
    time_s: np.ndarray = field(repr=False)
    """A value per frame, as is `surprise`."""
    surprise: np.ndarray = field(repr=False)
    gaze: Track | None = field(default=None, repr=False)
    """From the same pass, if it was asked for."""
    damage: str | None = None
    """Where the video broke, if it did."""
    video_file: Path | None = field(default=None, repr=False)
    """The file that was cut into these events, if the video is one file."""
    confidence: np.ndarray | None = None
    """With names from examples, about how likely each is to be right, from 0 to 1."""
    features: np.ndarray | None = field(default=None, repr=False)
    """A vector for each event, if the labels are groups of like events."""
    grouping: Callable | None = field(default=None, repr=False)
    """The model's way of grouping those vectors."""

    def __len__(self) -> int:
        return len(self.start_frame)

    @cached_property
    def groups(self) -> np.ndarray:
        """Each event's label as a number from 0."""
        return np.unique(self.label, return_inverse=True)[1]

    def title(self, index: int) -> str:
        """Names an event for a caption, by its number and its label."""
        label = self.label[index]
        return f"Event {index + 1} ({label if isinstance(label, str) else f'group {label}'})"

    def to_csv(self, path: PathLike, *, force: bool = False) -> None:
        """Writes an events CSV. Without `force` it replaces only an unchanged file of gazejax's."""
        columns = {
            "start_frame": (self.start_frame, ""),
            "end_frame": (self.end_frame, ""),
            "start_s": (self.start_s, ".6f"),
            "end_s": (self.end_s, ".6f"),
            "label": (self.label, ""),
        }
        # The provenance record keeps these, so that an edit can be told from saving it again.
        as_predicted = {name: values.tolist() for name, (values, _) in columns.items()}
        columns["surprise"] = (self.surprise[self.start_frame - self.start_frame[0]], ".4g")
        if self.confidence is not None:
            columns["confidence"] = (self.confidence, ".3f")
        write_columns(path, columns, force, prediction={"events": as_predicted})

    def to_vtt(self, path: PathLike, *, force: bool = False) -> None:
        """Writes WebVTT chapters, for a <track kind="chapters"> or a player."""
        cues = [
            f"{index + 1}\n{_clock(start_s)} --> {_clock(end_s)}\n"
            f"{escape(self.title(index), quote=False)}\n"
            for index, (start_s, end_s) in enumerate(zip(self.start_s, self.end_s, strict=True))
        ]
        write_text(path, "\n".join(["WEBVTT\n", *cues]), force)

    def to_elan(self, path: PathLike, *, force: bool = False) -> None:
        """Writes the events for ELAN, in the form that the name's suffix asks for.

        An `.eaf` file is ELAN's own document, linked to the video. Any other name gets text for
        its import of tab-delimited files: tier, begin and end in seconds, and annotation.
        """
        if Path(path).suffix.lower() == ".eaf":
            starts_ms, ends_ms = np.round(np.multiply([self.start_s, self.end_s], 1000)).astype(int)
            rows = map(Annotation, starts_ms.tolist(), ends_ms.tolist(), map(str, self.label))
            write_eaf(path, rows, self.video_file, force)
        else:
            cells = ([TIER] * len(self), self.start_s, self.end_s, self.label)
            columns = {str(place): (values, ".3f") for place, values in enumerate(cells)}
            write_columns(path, columns, force, separator="\t", header=False)


def share_labels(videos: Sequence[Events], groups: int | None = None) -> list[Events]:
    """Groups the events of several videos afresh, so that a number means the same in each.

    Args:
        videos: what one model found in each video. Events that have names keep them.
        groups: how many labels to use in all. By default the events decide.
    """
    features = [each.features for each in videos if each.features is not None]
    if not features:
        return list(videos)
    grouping = videos[0].grouping
    kinds = {each.grouping for each in videos}, {each.shape[1] for each in features}
    if not grouping or max(map(len, kinds)) > 1:
        raise InputError("only events that were found by one model can share labels")
    labels = np.split(grouping(features, groups), np.cumsum([len(each) for each in videos])[:-1])
    return [replace(each, label=label) for each, label in zip(videos, labels, strict=True)]


def _clock(time_s: float) -> str:
    minutes, milliseconds = divmod(round(time_s * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"

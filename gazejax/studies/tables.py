"""A study's four tables, a recording at a time."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazejax.files import PathLike
from gazejax.files.tables import write_columns
from gazejax.studies.looking import Looks, stretches
from gazejax.viz.review import ReviewEvents

_LONGEST_NAME = 48
"""With its prefix and suffixes, a thing's column stays within the 64 bytes that SPSS allows."""


class Tables(NamedTuple):
    """The rows of one recording, or of all of them."""

    recordings: pd.DataFrame
    events: pd.DataFrame
    dwell: pd.DataFrame
    visits: pd.DataFrame

    @classmethod
    def joined(cls, parts: Sequence["Tables"]) -> "Tables":
        """Puts several recordings' tables under one another."""
        return cls(*(pd.concat(kind, ignore_index=True) for kind in zip(*parts, strict=True)))


class Identity(NamedTuple):
    """The columns that every row of every table has."""

    recording: str
    participant: str
    gaze: str
    """Either `recorded` or `predicted`."""


def dwell_columns(names: Sequence[str]) -> list[str]:
    """Gives each thing's column in `events.csv` a name that R and SPSS take as it is.

    >>> dwell_columns(["Crème brûlée", "red cup", "red-cup", "手"])
    ['dwell_creme_brulee_s', 'dwell_red_cup_s', 'dwell_red_cup_2_s', 'dwell_thing4_s']
    """
    columns: list[str] = []
    for number, name in enumerate(names, 1):
        letters = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
        plain = "_".join(re.findall("[a-z0-9]+", letters))[:_LONGEST_NAME] or f"thing{number}"
        endings = ["", *(f"_{repeat}" for repeat in range(2, number + 1))]
        candidates = (f"dwell_{plain}{ending}_s" for ending in endings)
        columns.append(next(column for column in candidates if column not in columns))
    return columns


def tabulate(
    who: Identity,
    facts: dict[str, object],
    edges_s: np.ndarray,
    events: ReviewEvents,
    looks: Looks,
    names: Sequence[str],
) -> Tables:
    """Makes one recording's rows. Each frame counts for its own duration.

    Args:
        who: the recording.
        facts: its row of `recordings.csv`, after the columns of `who`.
        edges_s: the time at which each frame begins, and then the end of the last.
        events: predicted or corrected.
        looks: what was looked at in each frame.
        names: the things.
    """
    durations_s, things = np.diff(edges_s), np.array(names, object)
    dwell_until_s = np.pad((looks.shares * durations_s[:, None]).cumsum(axis=0), ((1, 0), (0, 0)))
    labels = np.array(events.label, object)

    def table(first_columns: dict[str, object], **others: object) -> pd.DataFrame:
        """The recording and what tells its rows apart come first, and who it is of after them."""
        rest = {"participant": who.participant, "gaze": who.gaze, **others}
        return pd.DataFrame({"recording": who.recording, **first_columns, **rest})

    def spans(starts: np.ndarray, ends: np.ndarray) -> dict[str, object]:
        times_s = {"start_s": edges_s[starts], "end_s": edges_s[ends]}
        return {"start_frame": starts, "end_frame": ends, **times_s}

    starts, ends = events.start_frame, np.append(events.start_frame[1:], len(durations_s))
    during_s = dwell_until_s[ends] - dwell_until_s[starts]
    events_table = table(
        {"event": np.arange(len(starts)) + 1, **spans(starts, ends), "label": labels},
        events="corrected" if events.corrected else "predicted",
        duration_s=edges_s[ends] - edges_s[starts],
        **dict(zip(dwell_columns(names), during_s.T, strict=True)),
    )

    firsts, lasts = stretches(looks.visited).T
    visited = looks.visited[firsts]
    begun_in = np.searchsorted(starts, firsts, side="right") - 1
    visits_table = table(
        {"thing": things[visited], **spans(firsts, lasts)},
        duration_s=edges_s[lasts] - edges_s[firsts],
        dwell_s=dwell_until_s[lasts, visited] - dwell_until_s[firsts, visited],
        event=begun_in + 1,
        label=labels[begun_in],
    )

    first_look_s = np.full(len(names), np.nan)
    np.fmin.at(first_look_s, visited, edges_s[firsts])
    dwell_table = table(
        {"thing": things, "dwell_s": dwell_until_s[-1]},
        share=dwell_until_s[-1] / durations_s.sum(),
        first_look_s=first_look_s,
        in_view_s=durations_s @ looks.in_view,
        visits=np.bincount(visited, minlength=len(names)),
    )
    recordings_table = pd.DataFrame([who._asdict() | facts])
    return Tables(recordings_table, events_table, dwell_table, visits_table)


def write_table(path: PathLike, table: pd.DataFrame) -> None:
    """Saves a table with numbers to four decimals, which keeps a day's times to the frame."""
    write_columns(path, {str(name): (cells, ".4f") for name, cells in table.items()})

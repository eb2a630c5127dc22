"""Telling gazejax's own predictions from recorded truth, however a table has been saved since.

A folder's provenance record keeps some of each predicted table's values, and those decide. A table
that has left its folder is known by the columns that only a model fills.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gazejax.errors import InputError
from gazejax.files import provenance
from gazejax.files.delimited import Table, beginning, find_header
from gazejax.files.elan import read_eaf
from gazejax.times import nearest

# What is left of a value when a spreadsheet rounds pixels to whole numbers, or seconds to tenths.
_ROUNDING_PX, _ROUNDING_S = 0.51, 0.051


def is_prediction(path: Path) -> bool:
    """Whether a table is a model's output, and so no truth.

    Predicted gaze stays a prediction whatever is done to it. Events become labels as soon as a
    person moves, merges or names one.
    """
    if path.suffix.lower() == ".txt":  # Text for ELAN, whose every row begins with its tier.
        return beginning(path).lstrip('"').startswith(("events\t", 'events"\t'))
    if path.suffix.lower() == ".eaf":
        with suppress(InputError):  # Whoever reads it as truth will say what is wrong with it.
            return read_eaf(path).predicted
        return False
    if not (header := find_header(path, "x_px|label")):
        return False
    columns = set(header.names)
    if "x_px" in columns and ("horizon" in columns or {"confidence", "surprise"} <= columns):
        return True
    kind = "gaze" if "x_px" in columns else "events"
    written = _written_as(path, kind)
    try:
        if kind == "gaze":
            return any(_has_points(Table(path, "x_px", "y_px"), rows) for rows in written)
        if written:
            return any(_has_events(Table(path, "label"), rows) for rows in written)
        return "surprise" in columns and _looks_untouched(Table(path, "label"))
    except InputError:  # Whoever reads it as truth will say what is wrong with it.
        return False


def _written_as(path: Path, kind: str) -> list[Any]:
    """The recorded values of the tables that were written under this name, with any suffix."""
    target = path.resolve()
    names = {target, target.with_suffix(".csv"), target.with_suffix(".tsv")}
    entries = [entry for name in names for entry in provenance.entries_for(name)]
    return [entry["prediction"][kind] for entry in entries if kind in entry.get("prediction", ())]


def _has_points(table: Table, rows: list[list[float]]) -> bool:
    """Whether most of the sampled (frame, time_s, x_px, y_px) that the table covers are in it."""
    if not len(table) or not ("frame" in table or "time_s" in table):
        return False
    frames, times_s, *xy_px = np.transpose(rows)
    column, wanted = ("frame", frames) if "frame" in table else ("time_s", times_s)
    keys = np.nan_to_num(table.numbers(column), nan=-1)
    order = np.argsort(keys)
    found = order[nearest(keys[order], wanted)]
    covered = abs(keys[found] - wanted) <= _ROUNDING_S
    same = (abs(table.points("x_px", "y_px")[found].T - xy_px) <= _ROUNDING_PX).all(axis=0)
    return bool(2 * (same & covered).sum() > covered.sum())


def _has_events(table: Table, events: dict[str, list]) -> bool:
    """Whether the table has just these events, in any order and whichever columns it kept."""
    edges = [column for column in events if column != "label" and column in table]
    if not edges or len(table) != len(events["label"]):
        return False
    order = np.argsort(table.numbers(edges[0]), kind="stable")
    same_edges = all(
        np.allclose(table.numbers(edge)[order], events[edge], rtol=0, atol=_ROUNDING_S)
        for edge in edges
    )
    return same_edges and list(map(_plain, table.text("label")[order])) == list(
        map(_plain, events["label"])
    )


def _looks_untouched(table: Table) -> bool:
    """Whether events are as `segment` leaves them: with no gap or overlap, and either numbered or
    named with a confidence."""
    edges = [
        pair
        for pair in (("start_frame", "end_frame"), ("start_s", "end_s"))
        if pair[0] in table and pair[1] in table
    ]
    if not edges:
        return False
    order = np.argsort(table.numbers(edges[0][0]), kind="stable")
    spans = [table.points(*pair)[order] for pair in edges]
    labels = list(dict.fromkeys(map(_plain, table.text("label")[order])))
    tiles = all((span[1:, 0] == span[:-1, 1]).all() for span in spans)
    return tiles and ("confidence" in table or all(label.isdigit() for label in labels))


def _plain(label: object) -> str:
    """A label without what saving adds: the decimals of a number, or the mark that keeps text."""
    text = str(label).removeprefix("'")
    whole, _, fraction = text.replace(",", ".").partition(".")
    return whole if whole.isdigit() and not fraction.strip("0") else text

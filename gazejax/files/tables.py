"""Tables as files, in which a spreadsheet cannot take anyone's text for a formula."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from gazejax.files import PathLike, atomic, write_text

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 4096


def write_csv(path: PathLike, table: "pd.DataFrame") -> None:
    inert = table.map(_inert).rename(columns=_inert)
    write_text(path, inert.to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def write_rows(path: PathLike, rows: Iterable[Iterable[object]], separator: str = ",") -> None:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
        map(_inert, row) for row in rows
    )
    write_text(path, text.getvalue())


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell


Columns = dict[str, tuple[np.ndarray, str]]
"""Each column's values and their format, by its name."""


def gaze_columns(frame: np.ndarray, time_s: np.ndarray, xy_px: np.ndarray) -> Columns:
    """The columns with which every gaze CSV begins."""
    return {
        "frame": (frame, "d"),
        "time_s": (time_s, ".6f"),
        "x_px": (xy_px[:, 0], ".2f"),
        "y_px": (xy_px[:, 1], ".2f"),
    }


def write_columns(path: PathLike, columns: Mapping[str, tuple[np.ndarray, str]]) -> None:
    """Writes numbers as CSV, with NaN as an empty cell. Importing pandas would take longer."""
    arrays, formats = zip(*columns.values(), strict=True)
    row = ",".join(f"{{:{spec}}}" for spec in formats) + "\n"
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.write(",".join(columns) + "\n")
        for start in range(0, len(arrays[0]), _ROWS_AT_ONCE):
            block = (array[start : start + _ROWS_AT_ONCE].tolist() for array in arrays)
            file.write("".join(map(row.format, *block)).replace("nan", ""))

"""Writing tables as CSV, in which a spreadsheet cannot take anyone's text for a formula."""

import csv
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from gazejax.files.outputs import writing
from gazejax.files.paths import PathLike

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 4096

Columns = Mapping[str, tuple[Any, str]]
"""Each column's values and the format of its floats, by the column's name."""


def write_columns(
    path: PathLike,
    columns: Columns,
    force: bool = False,
    *,
    prediction: object = None,
    separator: str = ",",
    header: bool = True,
) -> None:
    """Saves columns as CSV, with an empty cell for NaN. It needs no pandas, which is slow to load.

    `force` and `prediction` are as for `writing`.
    """
    arrays = [(np.asarray(values), spec) for values, spec in columns.values()]
    with (
        writing(path, force, prediction) as scratch,
        scratch.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file, delimiter=separator, lineterminator="\n")
        writer.writerows([map(_as_text, columns)] if header else [])
        for start in range(0, len(arrays[0][0]), _ROWS_AT_ONCE):
            block = (_cells(values[start : start + _ROWS_AT_ONCE], spec) for values, spec in arrays)
            writer.writerows(zip(*block, strict=True))


def write_csv(path: PathLike, table: "pd.DataFrame", force: bool = False) -> None:
    """Saves a pandas table without its index, with six significant digits."""
    write_columns(path, {str(name): (values, ".6g") for name, values in table.items()}, force)


def gaze_columns(frame: np.ndarray, time_s: np.ndarray, xy_px: np.ndarray) -> dict[str, Any]:
    """Gives the columns with which every gaze CSV begins."""
    return {
        "frame": (frame, ""),
        "time_s": (time_s, ".6f"),
        "x_px": (xy_px[:, 0], ".2f"),
        "y_px": (xy_px[:, 1], ".2f"),
    }


def as_typed(text: str) -> str:
    """Takes off the apostrophe with which a saved name was kept from being a formula."""
    return text[1:] if _as_text(text[1:]) == text != "" else text


def _cells(values: np.ndarray, spec: str) -> Iterable[object]:
    cells = values.tolist()
    if values.dtype.kind in "iub":
        return cells
    return [
        (format(cell, spec) if cell == cell else "") if isinstance(cell, float) else _as_text(cell)
        for cell in cells
    ]


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell

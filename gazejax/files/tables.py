"""Writing tables as CSV, in which a spreadsheet cannot take anyone's text for a formula."""

import csv
from collections.abc import Iterable, Mapping
from itertools import chain, starmap
from typing import TYPE_CHECKING, Any

import numpy as np

from gazejax.files.outputs import writing
from gazejax.files.paths import PathLike

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_ONCE = 4096

Columns = Mapping[str, tuple[Any, str]]
"""Each column's values and the format of its floats, such as ".2f", by the column's name."""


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

    A column with several axes is read row by row, so one that is broadcast takes no memory.
    `force` and `prediction` are as for `writing`.
    """
    arrays = [(np.asarray(values), spec) for values, spec in columns.values()]
    with (
        writing(path, force, prediction) as scratch,
        scratch.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file, delimiter=separator, lineterminator="\n")
        writer.writerows([map(_as_text, columns)] if header else [])
        only_numbers = len(arrays) > 1 and all(values.dtype.kind in "iuf" for values, _ in arrays)
        for start in range(0, arrays[0][0].size, _ROWS_AT_ONCE):
            block = [(values.flat[start : start + _ROWS_AT_ONCE], spec) for values, spec in arrays]
            if only_numbers:
                file.write(_lines_of_numbers(block, separator))
            else:
                writer.writerows(zip(*starmap(_cells, block), strict=True))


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


def _lines_of_numbers(block: list[tuple[np.ndarray, str]], separator: str) -> str:
    """Formats rows that need no quoting in one call, which is three times as fast as by cell."""
    fields = (f"%{spec}" if spec and values.dtype.kind == "f" else "%s" for values, spec in block)
    cells = tuple(chain.from_iterable(zip(*(values.tolist() for values, _ in block), strict=True)))
    return (f"{separator.join(fields)}\n" * len(block[0][0]) % cells).replace("nan", "")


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

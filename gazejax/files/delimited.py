"""Delimited text, as programs write it and as spreadsheets and people save it again."""

import csv
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from gazejax.errors import InputError

_SEPARATORS = ",;\t| "
_HEADER_WITHIN_LINES = 100
_NOTHING = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}


@dataclass(frozen=True)
class Header:
    """Where a table begins, and its column names: lower case, with _ between words."""

    line: int
    separator: str
    names: list[str]


def find_header(path: Path, *required: str) -> Header | None:
    """The first line that names these columns. `a|b` stands for either of two."""
    with _open(path) as file:
        lines = list(islice(iter(lambda: file.readline(1 << 16), ""), _HEADER_WITHIN_LINES))
    for number, line in enumerate(lines):
        if "\0" in line:
            break
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            names = ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in cells]
            if all(set(column.split("|")) & set(names) for column in required):
                return Header(number, separator, names)
    return None


class Table:
    """Columns by name. Cells that could mean two things are refused, with their line."""

    def __init__(self, path: Path, *required: str, optional: Sequence[str] | None = None) -> None:
        """With `optional`, only the named columns are read: right for wide files from programs."""
        if not (header := find_header(path, *required)):
            columns = ", ".join(column.replace("|", " or ") for column in required)
            raise InputError(f"{path}: no line names the columns {columns} (in UTF-8 text)")
        self._path, self._header = path, header
        wanted = {name for column in (*required, *(optional or ())) for name in column.split("|")}
        used = [index for index, name in enumerate(header.names) if name in wanted]
        with _open(path) as file, warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            for _ in range(header.line + 1):
                file.readline()
            try:
                self._cells = pd.read_csv(
                    file,
                    sep=header.separator,
                    names=range(len(header.names)),
                    usecols=None if optional is None else used,
                    index_col=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    dtype_backend="numpy_nullable"
                    if "timestamp_ns" in wanted
                    else pd.api.extensions.no_default,
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
                raise InputError(
                    f"{path}: some rows have more cells than the header, or an unclosed quote; "
                    "decimal commas need ; or a tab between cells"
                ) from error
        self._cells = self._cells[self._cells.notna().any(axis=1)]

    def __len__(self) -> int:
        return len(self._cells)

    def __contains__(self, column: str) -> bool:
        return bool(set(column.split("|")) & set(self._header.names))

    def keep(self, rows: np.ndarray) -> None:
        self._cells = self._cells[rows]

    def text(self, column: str) -> np.ndarray:
        """Trimmed strings, empty where the cell is."""
        return self._column(column).astype("string").fillna("").str.strip().to_numpy(object)

    def filled(self, column: str) -> np.ndarray:
        return self._column(column).notna().to_numpy()

    def numbers(self, column: str) -> np.ndarray:
        """Floats, NaN where the cell is empty."""
        cells = self._column(column)
        if not pd.api.types.is_numeric_dtype(cells):
            cells = self._parse(cells.astype("string").fillna("").str.strip(), column)
        values = cells.to_numpy(float, na_value=np.nan)
        return np.where(np.isinf(values), np.nan, values)

    def integers(self, column: str) -> np.ndarray:
        """Exact int64, for counters and nanosecond clocks."""
        cells = self._column(column)
        if pd.api.types.is_integer_dtype(cells) and not cells.hasnans:
            return cells.to_numpy(np.int64)
        values = self.numbers(column)
        self.refuse(
            (values % 1 != 0) | (abs(values) > 2**53), column, "is not an exact whole number"
        )
        return values.astype(np.int64)

    def points(self, x: str, y: str) -> np.ndarray:
        return np.column_stack([self.numbers(x), self.numbers(y)])

    def refuse(self, wrong: np.ndarray, column: str, problem: str) -> None:
        """Raises an error that names the first wrong row, if there is one."""
        if wrong.any():
            row = int(np.argmax(wrong))
            line = self._header.line + self._cells.index[row] + 2
            value = self.text(column)[row][:40]
            raise InputError(f"{self._path}: line {line}: {self._name(column)} {value!r} {problem}")

    def _name(self, column: str) -> str:
        return next(name for name in column.split("|") if name in self._header.names)

    def _column(self, column: str) -> pd.Series:
        name = self._name(column)
        if self._header.names.count(name) > 1:
            raise InputError(f"{self._path}: has two columns named {name}")
        return self._cells[self._header.names.index(name)]

    def _parse(self, text: pd.Series, column: str) -> pd.Series:
        comma = text.str.contains(",", regex=False).to_numpy(bool)
        if comma.any() and text.str.contains(".", regex=False).any():
            self.refuse(comma, column, "mixes commas with points; remove thousands separators")
        # 1,024 among plain 998s is a thousand, and among 0,998s it is not.
        grouped = text.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").to_numpy(bool)
        if (grouped == comma).all() and (~comma & (text != "").to_numpy(bool)).any():
            self.refuse(comma, column, "could be thousands or a decimal; save without separators")
        plain = text.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
        values = pd.to_numeric(plain, errors="coerce")
        unread = values.isna() & ~text.str.lower().isin(_NOTHING)
        self.refuse(unread.to_numpy(bool), column, "is not a number")
        return values


def read_lines(path: Path) -> list[str]:
    """The trimmed lines of a text file that are not empty."""
    with _open(path) as file:
        return [line.strip() for line in file if line.strip()]


def beginning(path: Path) -> str:
    with _open(path) as file:
        return file.read(4096)


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")

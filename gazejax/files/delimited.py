"""Delimited text, as programs write it and as spreadsheets and people save it again."""

import csv
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from gazejax.errors import InputError

_SEPARATORS = ",;\t| "
_HEADER_WITHIN_LINES = 100
_NOTHING = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_EMPTY_CELLS = sorted({*_NOTHING, *map(str.upper, _NOTHING), "NaN", "None", "-nan", "<NA>"})
_YES, _NO = {"true", "yes", "y", "x"}, {"false", "no", "n"}
_SAMPLE_ROWS = 200
"""How many rows show which decimal mark a table has. Getting it wrong costs only time."""
_COMMA_DECIMAL = re.compile(r"\s*-?\d+,\d+\s*")
_COMMA_THOUSANDS = re.compile(r"\s*-?[1-9]\d{0,2},\d{3}\s*")


@dataclass(frozen=True)
class Header:
    """Where a table begins, and its column names: lower case, with _ between words."""

    line: int
    separator: str
    names: list[str]


def find_header(path: Path, *required: str) -> Header | None:
    """Finds the first line that names these columns. `a|b` stands for either of two."""
    with _open(path) as file:
        lines = list(islice(iter(lambda: file.readline(1 << 16), ""), _HEADER_WITHIN_LINES))
    first_words = [[name.partition("_")[0] for name in column.split("|")] for column in required]
    for number, line in enumerate(lines):
        if "\0" in line:
            break
        lower = line.lower()
        if not all(any(word in lower for word in words) for words in first_words):
            continue  # Splitting a line five ways is slow, and every table in a tree is asked.
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            names = ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in cells]
            if all(set(column.split("|")) & set(names) for column in required):
                return Header(number, separator, names)
    return None


class Table:
    """Columns by name. Cells that could mean two things are refused, with their line."""

    def __init__(
        self,
        path: Path,
        *required: str,
        optional: Sequence[str] | None = None,
        words: Sequence[str] = (),
    ) -> None:
        """Reads the table whose header has the `required` columns.

        Args:
            path: UTF-8 text, with any of the usual separators and decimal marks.
            required: names in lower case with _ between words. `a|b` stands for either of two.
            optional: if given, only these and the required columns are read, which is right for
                wide files from programs.
            words: the columns that hold text, in which `007` and `None` mean just that.
        """
        if not (header := find_header(path, *required)):
            columns = ", ".join(column.replace("|", " or ") for column in required)
            raise InputError(f"{path}: no line names the columns {columns} (in UTF-8 text)")
        self._path, self._header = path, header
        wanted = {name for column in (*required, *(optional or ())) for name in column.split("|")}
        used = [index for index, name in enumerate(header.names) if name in wanted]
        names = dict(enumerate(header.names))
        with self._rows() as file:
            rows = csv.reader(islice(file, _SAMPLE_ROWS), delimiter=header.separator)
            self._comma_cells = [
                (index, cell)
                for row in rows
                for index, cell in enumerate(row)
                if _COMMA_DECIMAL.fullmatch(cell) and names.get(index) not in words
            ]
        cells = self._read(
            usecols=None if optional is None else used,
            decimal="," if self._comma_cells else ".",
            dtype={index: str for index, name in names.items() if name in words},
            na_values={i: [""] if name in words else _EMPTY_CELLS for i, name in names.items()},
            # Floats cannot hold a nanosecond clock, and NumPy's integers cannot be empty.
            dtype_backend="numpy_nullable"
            if any(name.endswith("_ns") for name in wanted)
            else pd.api.extensions.no_default,
        )
        self._cells = cells[cells.notna().any(axis=1)]
        # Names whose letters were lost in decoding could no longer be told apart.
        for column in filter(self.__contains__, words):
            lost = np.array(["\N{REPLACEMENT CHARACTER}" in cell for cell in self.text(column)])
            self.refuse(lost, column, "is not UTF-8 text; save the table as CSV UTF-8")

    def __len__(self) -> int:
        return len(self._cells)

    def __contains__(self, column: str) -> bool:
        return bool(set(column.split("|")) & set(self._header.names))

    def keep(self, rows: np.ndarray) -> None:
        """Drops the rows for which this mask is false."""
        self._cells = self._cells[rows]

    def text(self, column: str) -> np.ndarray:
        """Reads a column as trimmed strings, which are empty where the cell is."""
        return self._column(column).astype("string").fillna("").str.strip().to_numpy(object)

    def filled(self, column: str) -> np.ndarray:
        """Whether each of a column's cells holds anything."""
        return self._column(column).notna().to_numpy()

    def flags(self, column: str) -> np.ndarray:
        """Reads a column of yes and no, as numbers or as words. An empty cell is a no."""
        cells = self._column(column)
        if pd.api.types.is_numeric_dtype(cells):
            return cells.to_numpy(float, na_value=0) > 0
        words = pd.Series(self.text(column)).str.lower()
        values = pd.to_numeric(words.str.replace(",", "."), errors="coerce")
        unread = values.isna() & ~words.isin(_YES | _NO | _NOTHING)
        self.refuse(unread.to_numpy(), column, "is neither 0 nor 1")
        return (words.isin(_YES) | (values > 0)).to_numpy()

    def numbers(self, column: str) -> np.ndarray:
        """Reads a column as floats, which are NaN where the cell is empty."""
        cells = self._column(column)
        if not pd.api.types.is_numeric_dtype(cells):
            cells = self._parse(self._as_written(column), column)
        elif self._comma_cells and pd.api.types.is_float_dtype(cells):
            self._refuse_thousands(cells, column)
        values = cells.to_numpy(float, na_value=np.nan)
        return np.where(np.isinf(values), np.nan, values)

    def nanoseconds(self, column: str) -> np.ndarray:
        """Reads a clock as int64: exactly, or within a microsecond if it is written as floats."""
        cells = self._column(column)
        if pd.api.types.is_integer_dtype(cells) and not cells.hasnans:
            return cells.to_numpy(np.int64)
        values = self.numbers(column)
        self.refuse(~(abs(values) < 2**63), column, "is not a time in nanoseconds")
        repeated = np.append(False, np.diff(values) == 0)[: len(values)]
        if repeated.sum() > len(values) / 2 - 1:
            self.refuse(repeated, column, "has lost digits in a spreadsheet; export it again")
        return values.astype(np.int64)

    def points(self, x: str, y: str) -> np.ndarray:
        """Reads two columns of numbers, as an array of shape (rows, 2)."""
        return np.column_stack([self.numbers(x), self.numbers(y)])

    def refuse(self, wrong: np.ndarray, column: str, problem: str) -> None:
        """Raises an error that names the first wrong row, if there is one."""
        if wrong.any():
            row = int(np.argmax(wrong))
            line = self._header.line + self._cells.index[row] + 2
            value = self._as_written(column).iloc[row][:40]
            raise InputError(f"{self._path}: line {line}: {self._name(column)} {value!r} {problem}")

    def _name(self, column: str) -> str:
        return next(name for name in column.split("|") if name in self._header.names)

    def _column(self, column: str) -> pd.Series:
        name = self._name(column)
        if self._header.names.count(name) > 1:
            raise InputError(f"{self._path}: has two columns named {name}")
        return self._cells[self._header.names.index(name)]

    def _rows(self) -> TextIO:
        file = _open(self._path)
        for _ in range(self._header.line + 1):
            file.readline()
        return file

    def _read(self, **options: Any) -> pd.DataFrame:
        with self._rows() as file, warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            try:
                return pd.read_csv(
                    file,
                    sep=self._header.separator,
                    names=range(len(self._header.names)),
                    index_col=False,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    keep_default_na=False,
                    **options,
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
                raise InputError(
                    f"{self._path}: some rows have more cells than the header, or an unclosed "
                    "quote; decimal commas need ; or a tab between cells"
                ) from error

    def _as_written(self, column: str, dtype: Any = str) -> pd.Series:
        """A column's cells as the file spells them, for which it is read again."""
        index = self._column(column).name
        cells = self._read(usecols=[index], dtype=dtype)[index].loc[self._cells.index]
        return cells.fillna("").str.strip() if dtype is str else cells

    def _refuse_thousands(self, cells: pd.Series, column: str) -> None:
        """Looks again at a column whose commas were read as decimals, but may mark thousands."""
        own = (cell for index, cell in self._comma_cells if index == cells.name)
        whole = (cells % 1 == 0).to_numpy(bool, na_value=False)
        if not all(map(_COMMA_THOUSANDS.fullmatch, own)) or not whole.any():
            return
        written = self._as_written(column, "S32").to_numpy()[whole].astype("S32")
        if (np.char.find(written, b",") < 0).any():
            self._parse(self._as_written(column), column)

    def _parse(self, text: pd.Series, column: str) -> pd.Series:
        comma = text.str.contains(",", regex=False).to_numpy(bool)
        if comma.any() and text.str.contains(".", regex=False).any():
            self.refuse(comma, column, "mixes commas with points; remove thousands separators")
        # 1,024 among plain 998s is a thousand, and among 0,998s it is not.
        grouped = text.str.fullmatch(_COMMA_THOUSANDS.pattern).to_numpy(bool)
        if (grouped == comma).all() and (~comma & (text != "").to_numpy(bool)).any():
            self.refuse(comma, column, "could be thousands or a decimal; save without separators")
        plain = text.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
        values = pd.to_numeric(plain, errors="coerce")
        unread = values.isna() & ~text.str.lower().isin(_NOTHING)
        self.refuse(unread.to_numpy(bool), column, "is not a number")
        return values


def read_lines(path: Path) -> list[str]:
    """Reads the trimmed lines of a text file that are not empty."""
    with _open(path) as file:
        return [line.strip() for line in file if line.strip()]


def beginning(path: Path) -> str:
    """Reads the first few thousand characters of a text file, by which its kind is told."""
    with _open(path) as file:
        return file.read(4096)


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")

"""What the experiment scripts share: flags, checked data, and results in every format."""

import copy
import hashlib
import json
import os
import platform
import re
import sys
import textwrap
import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import pandas as pd
from absl import app, flags, logging
from matplotlib.figure import Figure

from gazejax.cli.messages import show_warning
from gazejax.cli.process import run_as_process
from gazejax.errors import InputError, describe, is_expected
from gazejax.files import (
    Origin,
    Output,
    as_json,
    atomic,
    check_outputs,
    provenance,
    write_text,
    writing,
)
from gazejax.files.digests import code_digest
from gazejax.files.paths import listed
from gazejax.files.tables import write_csv
from gazejax.models.registry import title_of
from gazejax.recordings import ReadOptions, Recording, Truth, open_recordings
from gazejax.recordings.fingerprints import fingerprint, side_digest, software
from gazejax.recordings.synthetic import synthetic_recordings

DATA = flags.DEFINE_list("data", [], "Folders of recordings; each is one source.")
OUT = flags.DEFINE_string("out", None, "Where results go. By default results/NAME.")
SMOKE = flags.DEFINE_bool("smoke", False, "A quick check of the code, on --data or synthetic data.")
RUNS = flags.DEFINE_string("runs", None, "A folder in which scripts share their trained networks.")
FORCE = flags.DEFINE_bool("force", False, "Replace results even if they hold someone's work.")
SEED = flags.DEFINE_integer("seed", 0, "For training and for models that draw at random.")

FORMAT_VERSION = 1
DEVIATION = " ±"
"""Ends the name of a column that holds another's deviation. The two are shown as one."""

_TRAINING_FLAGS = ("preset", "steps", "seed", "smoke")
_SUFFIXES = (".csv", ".md", ".tex", ".json", ".png")


class Experiment:
    """One run of a script. Steps that are finished are not repeated by the next run."""

    def __init__(self, name: str) -> None:
        """Refuses at once a run that could not write its results at the end."""
        self.name = name
        self.out = Path(OUT.value or Path("results", f"{name}-smoke" if SMOKE.value else name))
        self._data: dict[str, str] = {}
        self._shared = False
        require("jinja2", "tabulate")
        recorded = provenance.entries_in(self.out).items() if self.out.is_dir() else ()
        self._check_outputs(
            "", [file for file, entries in recorded if entries[-1]["command"] == name]
        )

    def sources(
        self,
        truth: Truth = "gaze",
        at_least: int = 1,
        split: str | None = None,
        video: bool = True,
    ) -> dict[str, list[Recording]]:
        """Gives the recordings under each --data folder, checked before any long work.

        Args:
            truth: what a recording must have to be used.
            at_least: how many folders the script needs.
            split: the part of each data set to read, such as "train".
            video: whether recordings without video are left out.
        """
        if is_synthetic():
            found = {
                f"synthetic-{index}": synthetic_recordings(range(3 * index, 3 * index + 3), 4.2)
                for index in range(at_least)
            }
        elif len(DATA.value) < at_least:
            raise InputError(f"give at least {at_least} folder(s) with --data A,B or use --smoke")
        else:
            names = [Path(path).resolve().name for path in DATA.value]
            names = names if len(set(names)) == len(names) else DATA.value
            found = {
                name: _read(path, truth, split, video)
                for name, path in zip(names, DATA.value, strict=True)
            }
        for name in found:  # Some scripts write a result for each source.
            self._check_outputs(name)
        self._data |= {
            f"{name} {split or ''}".strip(): fingerprint(*recordings)
            for name, recordings in found.items()
        }
        return found

    def step(self, label: str, work: Callable[..., Any], *arguments: Any) -> Any:
        """Gives the JSON result of `work`, which is reused until the data, flags or code change."""
        path = self.folder(label).with_suffix(".json")
        if not path.exists():
            print(f"{self.name}: {label}", file=sys.stderr)
            result = json.dumps(work(*arguments), default=float)
            with atomic(path) as scratch:
                scratch.write_text(result, encoding="utf-8")
        return json.loads(path.read_text(encoding="utf-8"))

    def folder(self, label: str) -> Path:
        """Gives a place for one step's files, which other data, flags or code do not share."""
        values = _flag_values()
        texts = [value for value in values.values() if isinstance(value, str)]
        if self._shared:
            values = {name: values.get(name) for name in _TRAINING_FLAGS}
            texts = [text for text in texts if repr(text) in label]
        # A flag can name weights, as DIR or as MODEL:DIR.
        named = list(filter(None, (side_digest(text.split(":", 1)[-1]) for text in texts)))
        identity = json.dumps([label, self._data, values, named, _code_digest()], sort_keys=True)
        return self.out / "steps" / hashlib.sha256(identity.encode()).hexdigest()[:16]

    def shared(self) -> Self:
        """Gives a view whose steps are kept under --runs, for any script that trains alike.

        Their labels must say all that they depend on, apart from the flags of training itself.
        """
        view = copy.copy(self)
        view.out, view._data, view._shared = Path(RUNS.value or self.out), {}, True
        return view

    def report(
        self, table: pd.DataFrame, caption: str, figure: Figure | None = None, part: str = ""
    ) -> None:
        """Prints a table, and writes it as CSV, Markdown and LaTeX with its plot and its origin."""
        origin = f"Measured on {'synthetic data' if is_synthetic() else ', '.join(self._data)}"
        origin += ", in a smoke run" if SMOKE.value else ""
        caption = f"{caption} {origin}." if self._data else caption
        stem, table = self._stem(part), table.rename(index=title_of)
        flat = table.reset_index()
        shown = as_text(flat)
        print(f"\n{caption}\n\n{shown.to_markdown(index=False, disable_numparse=True)}\n")
        write_csv(self.output(f"{stem}.csv"), flat)
        for suffix, text in {
            ".md": f"{caption}\n\n{shown.to_markdown(index=False, disable_numparse=True)}\n",
            ".tex": f"% {caption}\n{shown.to_latex(index=False, escape=True)}",
            ".json": as_json(self._provenance()),
        }.items():
            write_text(self.output(stem + suffix), text)
        self.draw(f"{stem}.png", figure or bars(table))

    def draw(self, name: str, figure: Figure) -> None:
        """Saves a figure among the results."""
        with writing(self.output(name)) as scratch:
            figure.savefig(scratch, dpi=130)

    def output(self, name: str) -> Output:
        """Gives a file among the results, which is spared if someone has edited it."""
        return Output(self.out, Origin(self.name, settings=_flag_values()), FORCE.value) / name

    def _stem(self, part: str) -> str:
        return re.sub(r"[^\w-]", "-", f"{self.name}-{part}" if part else self.name)

    def _check_outputs(self, part: str, others: Sequence[str] = ()) -> None:
        names = {*(self._stem(part) + suffix for suffix in _SUFFIXES), *others}
        check_outputs(map(self.output, sorted(names)))

    def _provenance(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "flags": _flag_values(),
            "data": self._data,
            "machine": f"{platform.machine()}, {os.cpu_count()} cores",
            **software(),
        }


def is_synthetic() -> bool:
    """Says whether this is a smoke run that was given no data of its own."""
    return SMOKE.value and not DATA.value


def require(*modules: str) -> None:
    """Names any of these packages that is not installed, and says how to get it."""
    if missing := [module for module in modules if not find_spec(module)]:
        raise InputError(f"this needs {listed(missing)}; run `make peers`, which installs all")


def run(main: Callable[[Experiment], None]) -> None:
    """Runs a script's `main`, with bad input as one line."""

    def guarded(argv: Sequence[str]) -> None:
        if len(argv) > 1:
            raise app.UsageError(f"unexpected arguments: {' '.join(argv[1:])}")
        try:
            main(Experiment(Path(argv[0]).stem))
        except Exception as error:
            if not is_expected(error):
                raise
            sys.exit(describe(error))

    warnings.showwarning = show_warning
    logging.set_verbosity(logging.WARNING)
    logging.get_absl_handler().setLevel("WARNING")
    run_as_process(lambda: app.run(guarded))


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Rounds what was measured, never what is quoted, and puts each deviation beside its mean.

    >>> as_text(pd.DataFrame({"a": [12.345, 7.0], "a ±": [0.26, None]}))["a"].tolist()
    ['12.3 ± 0.3', '7.00']
    """
    shown = table.map(_shown)
    for column in table:
        if "(quoted)" in str(column):
            shown[column] = table[column].map("{:g}".format).replace("nan", "")
        if (deviation := f"{column}{DEVIATION}") in table:
            shown[column] = list(map(_with_deviation, shown[column], table[deviation]))
            del shown[deviation]
    return shown


def bars(table: pd.DataFrame) -> Figure:
    """Draws a panel of bars for each numeric column, with whiskers for any deviation."""
    numbers = table.select_dtypes("number").dropna(axis=1, how="all")
    numbers = numbers.filter(regex=f"(?<!{DEVIATION})$").iloc[:, :6]
    size = (2.5 + 2.2 * numbers.shape[1], 1.2 + 0.28 * len(numbers))
    figure = Figure(figsize=size, layout="constrained")
    labels = [
        ", ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in table.index
    ]
    panels = figure.subplots(1, numbers.shape[1], sharey=True, squeeze=False)[0]
    for axes, (title, values) in zip(panels, numbers.items(), strict=True):
        colour = "#999999" if "quoted" in title else "#2a6fb0"
        axes.barh(range(len(labels)), values, color=colour, xerr=table.get(title + DEVIATION))
        axes.set_title(textwrap.fill(title, 22), fontsize=9, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(labels)), labels, parse_math=False)
    panels[0].invert_yaxis()
    return figure


def _read(path: str, truth: Truth, split: str | None, video: bool) -> list[Recording]:
    found = open_recordings(path, ReadOptions(split=split)).whole()
    try:
        return found.having(truth, video)
    except InputError as error:  # There can be several folders.
        raise InputError(f"{path}: {error}") from error


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.0f}" if abs(cell) >= 100 else f"{cell:#.3g}"
    return str(cell)


def _with_deviation(mean: str, deviation: float) -> str:
    return mean if pd.isna(deviation) else f"{mean} ± {deviation:.{len(mean.partition('.')[2])}f}"


def _flag_values() -> dict[str, Any]:
    ours = [
        flag
        for module, defined in flags.FLAGS.flags_by_module_dict().items()
        if "experiments" in module
        for flag in defined
    ]
    return {
        flag.name: flag.value for flag in ours if flag.name not in ("out", "data", "force", "runs")
    }


def _code_digest() -> str:
    return code_digest(Path(__file__).parent)

"""What the experiment scripts share: flags, checked data, and results in every format."""

import hashlib
import json
import os
import platform
import re
import sys
import textwrap
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from absl import app, flags, logging
from matplotlib.figure import Figure

from gazejax.cli.messages import show_warning
from gazejax.cli.process import run_as_process
from gazejax.errors import InputError, describe, is_expected
from gazejax.files import Origin, Output, as_json, atomic, write_text, writing
from gazejax.files.digests import code_digest
from gazejax.files.tables import write_csv
from gazejax.recordings import ReadOptions, Recording, Truth, open_recordings
from gazejax.recordings.fingerprints import fingerprint, side_digest, software
from gazejax.recordings.synthetic import synthetic_recordings

DATA = flags.DEFINE_list("data", [], "Folders of recordings; each is one source.")
OUT = flags.DEFINE_string("out", None, "Where results go. By default results/NAME.")
SMOKE = flags.DEFINE_bool("smoke", False, "A quick run on synthetic data, to check the code.")
FORCE = flags.DEFINE_bool("force", False, "Replace results even if they hold someone's work.")
SEED = flags.DEFINE_integer("seed", 0, "For training and for models that draw at random.")

FORMAT_VERSION = 1


class Experiment:
    """One run of a script. Steps that are finished are not repeated by the next run."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.out = Path(OUT.value or Path("results", f"{name}-smoke" if SMOKE.value else name))
        self._data: dict[str, str] = {}

    def sources(
        self,
        truth: Truth = "gaze",
        at_least: int = 1,
        split: str | None = None,
        video: bool = True,
    ) -> dict[str, list[Recording]]:
        """The recordings under each --data folder, checked before any long work."""
        if SMOKE.value:
            found = {
                f"synthetic-{index}": synthetic_recordings(range(4 * index, 4 * index + 4))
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
        self._data |= {
            f"{name} {split or ''}".strip(): fingerprint(*recordings)
            for name, recordings in found.items()
        }
        return found

    def step(self, label: str, work: Callable[..., Any], *arguments: Any) -> Any:
        """The JSON result of `work`, kept under a key of the data, the flags and the code."""
        path = self.folder(label).with_suffix(".json")
        if not path.exists():
            print(f"{self.name}: {label}", file=sys.stderr)
            result = json.dumps(work(*arguments), default=float)
            with atomic(path) as scratch:
                scratch.write_text(result, encoding="utf-8")
        return json.loads(path.read_text(encoding="utf-8"))

    def folder(self, label: str) -> Path:
        """A place for one step's files, which changed data, flags or code do not share."""
        values = _flag_values()
        # A flag can name weights, as DIR or as MODEL:DIR.
        named = [side_digest(v.split(":", 1)[-1]) for v in values.values() if isinstance(v, str)]
        identity = json.dumps([label, self._data, values, named, _code_digest()], sort_keys=True)
        return self.out / "steps" / hashlib.sha256(identity.encode()).hexdigest()[:16]

    def report(
        self, table: pd.DataFrame, caption: str, figure: Figure | None = None, part: str = ""
    ) -> None:
        """Prints a table, and writes it as CSV, Markdown and LaTeX with its plot and its origin."""
        origin = (
            "Measured on synthetic data" if SMOKE.value else f"Measured on {', '.join(self._data)}"
        )
        caption = f"{caption} {origin}." if self._data else caption
        stem = re.sub(r"[^\w-]", "-", f"{self.name}-{part}" if part else self.name)
        flat = table.reset_index()
        shown = flat.map(_shown)
        for column in (name for name in flat if "(quoted)" in str(name)):  # Never rounded.
            shown[column] = flat[column].map("{:g}".format).replace("nan", "")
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

    def _provenance(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "flags": _flag_values(),
            "data": self._data,
            "machine": f"{platform.machine()}, {os.cpu_count()} cores",
            **software(),
        }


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


def bars(table: pd.DataFrame) -> Figure:
    """A panel of bars for each numeric column."""
    numbers = table.select_dtypes("number").dropna(axis=1, how="all").iloc[:, :6]
    size = (2.5 + 2.2 * numbers.shape[1], 1.2 + 0.28 * len(numbers))
    figure = Figure(figsize=size, layout="constrained")
    labels = [
        ", ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in table.index
    ]
    panels = figure.subplots(1, numbers.shape[1], sharey=True, squeeze=False)[0]
    for axes, (title, values) in zip(panels, numbers.items(), strict=True):
        axes.barh(range(len(labels)), values, color="#999999" if "quoted" in title else "#2a6fb0")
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


def _flag_values() -> dict[str, Any]:
    ours = [
        flag
        for module, defined in flags.FLAGS.flags_by_module_dict().items()
        if "experiments" in module
        for flag in defined
    ]
    return {flag.name: flag.value for flag in ours if flag.name not in ("out", "data", "force")}


def _code_digest() -> str:
    return code_digest(Path(__file__).parent)

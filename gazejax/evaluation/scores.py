"""The result of an evaluation, and its forms as text and as files."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from gazejax.evaluation.protocols import Protocol
from gazejax.evaluation.tally import Moment, Tally
from gazejax.files import Origin, Output, PathLike, as_json, check_outputs, write_text
from gazejax.files.tables import write_csv
from gazejax.models.registry import title_of
from gazejax.version import __version__

FORMAT_VERSION = 2
"""Version 1 lacks `assumptions`, `settings`, `horizons` and `confusion`."""
_TABLES = {
    "gaze": "gaze_scores.csv",
    "gaze_by_recording": "gaze_scores_by_recording.csv",
    "events": "event_scores.csv",
    "events_by_recording": "event_scores_by_recording.csv",
    "horizons": "horizon_scores.csv",
    "confusion": "confusion.csv",
}
_HORIZONS_SHOWN = [0, 7, 15, 23, 31]
# For each column that is shown: its heading and its format.
_SHOWN = {
    "error_deg": ("error °", ".2f"),
    "vs_center_deg": ("vs center °", "+.2f"),
    "auc": ("AUC", ".3f"),
    "nss": ("NSS", ".2f"),
    "kl": ("KL", ".2f"),
    "cc": ("CC", ".2f"),
    "sim": ("SIM", ".2f"),
    "info_gain_bits": ("gain bits", "+.2f"),
    "f1": ("F1", ".2f"),
    "radius_coverage": ("in radius", ".0%"),
    "boundary_f1": ("boundary F1", ".2f"),
    "segment_accuracy": ("segment acc.", ".1%"),
    "clustered_accuracy": ("clustered acc.", ".1%"),
    "f1_at_10": ("F1@10", ".2f"),
    "f1_at_25": ("F1@25", ".2f"),
    "f1_at_50": ("F1@50", ".2f"),
    "edit": ("edit", ".2f"),
}
_WITH_INTERVAL = ("error_deg", "vs_center_deg", "boundary_f1", "segment_accuracy")


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """Tables, which are empty where the recordings have nothing to score them on."""

    protocol: Protocol
    gaze: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row per model. `X_low` and `X_high` bound a 95% interval for `X`."""
    gaze_by_recording: pd.DataFrame = field(default_factory=pd.DataFrame)
    events: pd.DataFrame = field(default_factory=pd.DataFrame)
    events_by_recording: pd.DataFrame = field(default_factory=pd.DataFrame)
    horizons: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The scores of anticipation, with a row per model and horizon."""
    confusions: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """For each model, actions by their true class (rows) and by the class named (columns)."""
    notes: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    """What the scores rest on that no file states, such as a field of view."""
    failures: list[str] = field(default_factory=list)
    """Recordings that could not be read, or not to their end."""
    origin: Origin = field(default_factory=Origin)
    """The recordings that were scored, and the settings."""
    tallies: Sequence[Tally] = ()
    moments: Sequence[Moment] = ()
    inputs: Sequence[Path] = ()

    def __repr__(self) -> str:
        blocks = [f"{title}\n{_as_text(table)}" for title, table in self.headlines()]
        lines = [f"Note: {note}" for note in self.notes]
        lines += [f"Assumed: {assumption}" for assumption in self.assumptions]
        return "\n\n".join([*blocks, "\n".join(lines)]).strip()

    @property
    def confusion(self) -> pd.DataFrame:
        """The first of `confusions`, or an empty table."""
        return next(iter(self.confusions.values()), pd.DataFrame())

    @property
    def actions_named(self) -> float:
        """The share of the actions that the first recognition model named rightly."""
        return _naming_scores(self.confusion)["named rightly"]

    @property
    def commonest_action(self) -> float:
        """Its control: the share of the actions that belong to the most frequent class."""
        return _naming_scores(self.confusion)["always the commonest"]

    def headlines(self) -> list[tuple[str, pd.DataFrame]]:
        """The overall tables, formatted, each with a title that says what was scored and how."""
        found = []
        if len(self.gaze):
            first, rules = self.gaze.iloc[0], self.protocol
            lenses = self.gaze_by_recording.drop_duplicates("recording")["fov_source"]
            lens = "" if rules.camera else f" Field of view: {', '.join(sorted(set(lenses)))}."
            title = (
                f"Gaze on {first['recordings']} recording(s), {first['frames_scored']} frames "
                f"({first['coverage']:.0%} of all).{lens}\nProtocol {rules.name}: {rules.summary}."
            )
            found.append((title, _formatted(self.gaze)))
        if len(self.events):
            title = f"Events on {self.events['recordings'].iloc[0]} recording(s), mean over them."
            found.append((title, _formatted(self.events)))
        if len(self.horizons):
            errors = self.horizons["error_deg"].unstack(sort=False)[_HORIZONS_SHOWN]
            title = f"Anticipation: mean error (°) by frames ahead, protocol {self.protocol.name}."
            found.append((title, errors.map("{:.2f}".format).replace("nan", "-")))
        if self.confusions:
            named = pd.DataFrame(map(_naming_scores, self.confusions.values()), [*self.confusions])
            shares = named.iloc[:, 2:].map("{:.1%}".format)
            table = named.iloc[:, :2].astype(str).join(shares).rename_axis("model")
            found.append(("Actions of the classes that each model knows.", table))
        return found

    def save(self, folder: PathLike, *, force: bool = False) -> None:
        """Writes the tables as CSV, everything as scores.json, and report.html.

        Without `force` it replaces only an unchanged report on some or all of these recordings.
        """
        outputs = output_files(folder, self.origin, force)
        check_outputs(outputs.values(), self.inputs)
        content = {
            "format_version": FORMAT_VERSION,
            "gazejax": __version__,
            "protocol": self.protocol.name,
            "seed": self.origin.settings.get("seed", 0),
            "settings": json.loads(json.dumps(self.origin.settings, default=str)),
            "notes": self.notes,
            "assumptions": self.assumptions,
            "failures": self.failures,
        }
        for name, file in _TABLES.items():
            table = _stacked(self.confusions) if name == "confusion" else getattr(self, name)
            table = table.reset_index(drop=not any(table.index.names))
            content[name] = json.loads(table.to_json(orient="records"))
            if len(table):
                write_csv(outputs[file], table)
            else:
                outputs[file].remove()  # Or an earlier run's table would pass for this one's.
        write_text(outputs["scores.json"], as_json(content))
        write_text(outputs["report.html"], self._report())

    def _report(self) -> str:
        from gazejax.viz.report import Still, report_html

        stills = [
            Still(
                f"{m.error_deg:.1f}° at {m.time_s:.1f} s in {m.recording}",
                m.picture,
                m.xy,
                m.true_xy,
            )
            for m in self.moments
        ]
        timed = [t for t in self.tallies if not (t.recording.video and t.recording.video.stills)]
        timed.sort(key=lambda tally: -tally.sums[self.gaze.index[0]]["error_deg"] / tally.frames)
        errors_deg = {
            t.recording.name: pd.DataFrame(t.errors_deg, t.recording.time_s) for t in timed
        }
        by_recording = {"Gaze": self.gaze_by_recording, "Events": self.events_by_recording}
        details = {f"{k} by recording": _detailed(v) for k, v in by_recording.items() if len(v)}
        remarks = {"Assumptions": self.assumptions, "Notes": self.notes}
        return report_html(self.headlines(), remarks, self.failures, stills, errors_deg, details)


def output_files(folder: PathLike, origin: Origin, force: bool) -> dict[str, Output]:
    """Gives every file that an evaluation may write in a folder, by its name."""
    names = (*_TABLES.values(), "scores.json", "report.html")
    return {name: Output(Path(folder), origin, force) / name for name in names}


def _naming_scores(counts: pd.DataFrame) -> dict[str, float]:
    total = counts.to_numpy().sum()
    return {
        "actions": total,
        "classes": len(counts),
        "named rightly": float(np.trace(counts) / total),
        "always the commonest": float(counts.sum(axis=1).max() / total),
    }


def _stacked(confusions: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One tidy table of every model's counts, because models may know different classes."""
    counts = {name: each.rename_axis(columns="named").stack() for name, each in confusions.items()}
    return pd.concat(counts, names=["model"]).to_frame("count") if counts else pd.DataFrame()


def _detailed(table: pd.DataFrame) -> pd.DataFrame:
    about = table[["recording"]].assign(model=table["model"].map(title_of))
    about.loc[about["recording"].duplicated(), "recording"] = ""
    if "coverage" in table:
        about["coverage"] = table["coverage"].map("{:.0%}".format)
        about["field of view"] = table["fov_deg"].map("{:.0f}° ".format) + table["fov_source"]
    return pd.concat([about, _formatted(table)], axis=1)


def _formatted(table: pd.DataFrame) -> pd.DataFrame:
    """The scores of a table as strings under short headings, the main ones with intervals."""

    def cell(row: dict, column: str, spec: str) -> str:
        if pd.isna(row[column]):
            return "-"
        if column not in _WITH_INTERVAL or not row.get(f"{column}_low", 1) < row.get(
            f"{column}_high", 0
        ):
            return f"{row[column]:{spec}}"
        low, high = row[f"{column}_low"], row[f"{column}_high"]
        return f"{row[column]:{spec}} [{low:{spec}}, {high:{spec}}]"

    rows = table.to_dict("records")
    columns = {
        heading: [cell(row, column, spec) for row in rows]
        for column, (heading, spec) in _SHOWN.items()
        if column in table
    }
    return pd.DataFrame(columns, table.index.map(title_of))


def _as_text(table: pd.DataFrame) -> str:
    spaced = table.map(" {}".format).rename(columns=" {}".format)
    return spaced.rename_axis(index=None, columns=table.index.name or None).to_string()

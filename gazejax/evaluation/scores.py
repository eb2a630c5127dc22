"""The result of an evaluation, and its forms as text and as files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gazejax import __version__
from gazejax.evaluation.protocols import Protocol
from gazejax.evaluation.tally import Moment, Tally
from gazejax.files import Output, PathLike, check_outputs, write_text
from gazejax.files.tables import write_csv

FORMAT_VERSION = 1
_TABLES = {
    "gaze": "gaze_scores.csv",
    "gaze_by_recording": "gaze_scores_by_recording.csv",
    "events": "event_scores.csv",
    "events_by_recording": "event_scores_by_recording.csv",
}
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
    gaze: pd.DataFrame
    """A row per model. `X_low` and `X_high` bound a 95% interval for `X`."""
    gaze_by_recording: pd.DataFrame
    events: pd.DataFrame
    events_by_recording: pd.DataFrame
    notes: list[str]
    failures: list[str]
    """Recordings that could not be read, or not to their end."""
    seed: int = 0
    tallies: Sequence[Tally] = ()
    moments: Sequence[Moment] = ()
    inputs: Sequence[Path] = ()

    def __repr__(self) -> str:
        blocks = [f"{title}\n{_as_text(table)}" for title, table in self.headlines()]
        return "\n\n".join([*blocks, "\n".join(f"Note: {note}" for note in self.notes)]).strip()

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
            found.append((title, formatted(self.gaze)))
        if len(self.events):
            title = f"Events on {self.events['recordings'].iloc[0]} recording(s), mean over them."
            found.append((title, formatted(self.events)))
        return found

    def save(self, folder: PathLike) -> None:
        """Writes the tables as CSV, everything as scores.json, and report.html."""
        from gazejax.viz.report import report_html

        check_outputs(output_files(folder), self.inputs)
        content = {
            "format_version": FORMAT_VERSION,
            "gazejax": __version__,
            "protocol": self.protocol.name,
            "seed": self.seed,
            "notes": self.notes,
            "failures": self.failures,
        }
        for name, file in _TABLES.items():
            table = getattr(self, name)
            table = table.reset_index(drop=table.index.name is None)
            content[name] = json.loads(table.to_json(orient="records"))
            if len(table):
                write_csv(Output.of(folder) / file, table)
        write_text(Output.of(folder) / "scores.json", json.dumps(content, indent=1) + "\n")
        write_text(Output.of(folder) / "report.html", report_html(self))


def output_files(folder: PathLike) -> list[Output]:
    return [Output.of(folder) / name for name in (*_TABLES.values(), "scores.json", "report.html")]


def formatted(table: pd.DataFrame) -> pd.DataFrame:
    """The scores of a table as strings under short headings, the main ones with intervals."""

    def cell(row: pd.Series, column: str, spec: str) -> str:
        if pd.isna(row[column]):
            return "-"
        if column not in _WITH_INTERVAL or not row.get(f"{column}_low", 1) < row.get(
            f"{column}_high", 0
        ):
            return f"{row[column]:{spec}}"
        low, high = row[f"{column}_low"], row[f"{column}_high"]
        return f"{row[column]:{spec}} [{low:{spec}}, {high:{spec}}]"

    columns = {
        heading: [cell(row, column, spec) for _, row in table.iterrows()]
        for column, (heading, spec) in _SHOWN.items()
        if column in table
    }
    return pd.DataFrame(columns, table.index)


def _as_text(table: pd.DataFrame) -> str:
    spaced = table.map(" {}".format).rename(columns=" {}".format)
    return spaced.rename_axis(index=None, columns=table.index.name).to_string()

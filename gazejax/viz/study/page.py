"""Putting a study's page together from its tables."""

import os
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from gazejax.files import PathLike, write_text
from gazejax.viz.study import charts


def write_study_page(
    path: PathLike,
    recordings: pd.DataFrame,
    events: pd.DataFrame,
    dwell: pd.DataFrame,
    *,
    strips: Sequence[np.ndarray],
    review_pages: Sequence[Path],
    things_table: Path,
    title: str,
    notes: Sequence[str] = (),
) -> None:
    """Writes a page that opens from disk and needs no other file.

    Args:
        path: the HTML file, which lies beside the study's tables.
        recordings, events, dwell: the tables of those names.
        strips: for each recording, the shares (`STRIP_STEPS`, things) of its time on each thing.
        review_pages: each recording's, which lie under the folder of `path`.
        things_table: where example boxes are to be saved.
        title: the page's heading.
        notes: a line for each input that was passed over or failed.
    """
    things, colours = list(dict.fromkeys(dwell["thing"])), charts.label_colours(events)
    events_of = dict(iter(events.groupby("recording")))
    links = (page.relative_to(Path(path).parent).as_posix() for page in review_pages)
    rows = (
        _recording(row, link, strip, charts.events_strip(events_of[row.recording], colours))
        for row, link, strip in zip(recordings.itertuples(), links, strips, strict=True)
    )
    totals = {
        "Participants": recordings["participant"].nunique(),
        "Recordings": len(recordings),
        "Footage": charts.clock(recordings["duration_s"].sum()),
        "Events": len(events),
        "Things": len(things),
    }
    assets = files(__package__)
    page = Template((assets / "page.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        style=(assets / "page.css").read_text(encoding="utf-8"),
        totals="".join(f"<div><dt>{name}</dt><dd>{n}</dd></div>" for name, n in totals.items()),
        notes=_notes(notes),
        dwell=_dwell(recordings, dwell, things_table),
        things=charts.legend(
            zip(things, map(charts.thing_colour, range(len(things))), strict=True)
        ),
        recordings="".join(rows),
        labels=charts.label_bars(events, colours),
        label_legend=charts.legend(colours.items()),
    )
    write_text(path, page)


def _dwell(recordings: pd.DataFrame, dwell: pd.DataFrame, things_table: Path) -> str:
    if dwell.empty:
        return (
            "<p>No things are marked yet. Open a recording below, draw a box round each thing, "
            f"save the boxes as <code>{escape(str(things_table))}</code>, and run the study "
            "again.</p>"
        )
    caption = "Each bar is a share of the participant's footage."
    if (recordings["gaze"] == "predicted").any():
        caption += " Striped bars come from predicted gaze, and so are estimates."
    return f'<p>{caption}</p><div class="wide">{charts.dwell_bars(recordings, dwell)}</div>'


def _recording(row: Any, link: str, strip: np.ndarray, events_strip: str) -> str:
    facts = [charts.clock(row.duration_s), f"{row.event_count} event{'s' * (row.event_count > 1)}"]
    facts += [f"gaze in {row.coverage:.0%}"] if row.gaze == "recorded" else []
    assumed = f"<details><summary>Assumed</summary>{escape(row.assumptions)}</details>"
    return (
        f'<li><div><a href="{quote(os.fsencode(link))}">{escape(row.recording)}</a>'
        f"<small>{' · '.join(facts)}</small>"
        f"{charts.tag(row.gaze, 'gaze')} {charts.tag(row.events, 'events')}</div>"
        f"<div>{charts.things_strip(strip) if strip.size else ''}{events_strip}"
        f"{assumed if row.assumptions else ''}</div></li>"
    )


def _notes(notes: Sequence[str]) -> str:
    items = "".join(f"<li>{escape(note)}</li>" for note in notes)
    return f'<section class="notes"><h2>Left out</h2><ul>{items}</ul></section>' if notes else ""

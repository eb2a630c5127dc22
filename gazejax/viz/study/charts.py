"""The charts of a study's page, as fragments of HTML and SVG."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np
import pandas as pd

from gazejax.files import natural_order

STRIP_STEPS = 360
"""A strip shows a recording in so many equal steps of time, however long it is."""
_THING_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7a5195")
"""Mostly Okabe and Ito's, which people with any common colour blindness can tell apart."""
_GOLDEN_ANGLE_DEG = 137.5
_MOST_LABELS = 16
"""Rarer labels of events share one grey."""
_RARE = "#b9bec6"


def thing_colour(index: int) -> str:
    """Gives the colour of the thing with this number."""
    if index < len(_THING_COLOURS):
        return _THING_COLOURS[index]
    return f"hsl({index * _GOLDEN_ANGLE_DEG % 360:.0f} 60% 42%)"


def label_colours(events: pd.DataFrame) -> dict[str, str]:
    """Gives a pale colour to each of the labels that fill most time, in order of name."""
    longest = events.groupby("label")["duration_s"].sum().nlargest(_MOST_LABELS).index
    return {
        label: f"hsl({(215 + rank * _GOLDEN_ANGLE_DEG) % 360:.0f} 34% {80 - 7 * (rank % 3)}%)"
        for rank, label in enumerate(sorted(longest, key=natural_order))
    }


def clock(time_s: float) -> str:
    """Writes a duration in the units that suit it.

    >>> clock(7.25), clock(150), clock(7500)
    ('7.2 s', '2 min 30 s', '2 h 5 min')
    """
    if time_s < 60:
        return f"{time_s:.1f} s"
    if time_s < 3600:
        return "{} min {} s".format(*divmod(round(time_s), 60))
    return "{} h {} min".format(*divmod(round(time_s / 60), 60))


def legend(entries: Iterable[tuple[str, str]]) -> str:
    """Lists names, each after a swatch of its colour."""
    items = (f"<li>{_swatch(colour)}{escape(name)}</li>" for name, colour in entries)
    return f'<ul class="legend">{"".join(items)}</ul>'


def tag(word: str, noun: str) -> str:
    """Says whether gaze or events are predicted, or else recorded or corrected."""
    return f'<span class="tag {word}">{word} {noun}</span>'


def dwell_bars(recordings: pd.DataFrame, dwell: pd.DataFrame) -> str:
    """Plots each participant's dwell on each thing. Recorded and predicted gaze are never added."""
    keys, things = ["participant", "gaze"], list(dict.fromkeys(dwell["thing"]))
    durations_s = recordings.groupby(keys, sort=False)["duration_s"].sum()
    dwell_s = dwell.pivot_table("dwell_s", keys, "thing", "sum").loc[durations_s.index, things]
    widest = max(dwell_s.div(durations_s, axis=0).max(axis=None), 1e-9)
    head = "".join(
        f'<th scope="col">{_swatch(thing_colour(index))}{escape(thing)}</th>'
        for index, thing in enumerate(things)
    )
    rows = []
    for (participant, gaze), duration_s in durations_s.items():
        cells = (
            f'<td><div class="track"><div class="bar {gaze}" style="background-color:'
            f'{thing_colour(index)};width:{100 * time_s / duration_s / widest:.1f}%"></div></div>'
            f"<b>{time_s / duration_s:.0%}</b> <small>{clock(time_s)}</small></td>"
            for index, time_s in enumerate(dwell_s.loc[participant, gaze])
        )
        who = f"{escape(participant)} {tag(gaze, 'gaze')}"
        rows.append(f'<tr><th scope="row">{who}</th>{"".join(cells)}</tr>')
    return f'<table class="dwell"><tr><td></td>{head}</tr>{"".join(rows)}</table>'


def label_bars(events: pd.DataFrame, colours: dict[str, str]) -> str:
    """Plots how each participant's time divides among the labels of events."""
    rows = []
    for participant, own in events.groupby("participant", sort=False):
        times_s = own.groupby("label")["duration_s"].sum()
        parts = (
            f'<span style="flex:{times_s[label]:.3f};background:{colours.get(label, _RARE)}" '
            f'title="{escape(label)}: {clock(times_s[label])}">{escape(label)}</span>'
            for label in dict.fromkeys([*colours, *times_s.index])
            if label in times_s
        )
        bar = f'<div class="stack">{"".join(parts)}</div>'
        rows.append(f'<tr><th scope="row">{escape(participant)}</th><td>{bar}</td></tr>')
    return f'<table class="labels">{"".join(rows)}</table>'


def things_strip(shares: np.ndarray) -> str:
    """Stacks the shares (steps, things) of a recording's time that went to each thing."""
    tops = np.round(100 - 100 * shares.cumsum(axis=1).clip(0, 1)).astype(int)
    paths = []
    for thing in reversed(range(shares.shape[1])):  # Each is drawn over those stacked above it.
        changes = np.flatnonzero(np.diff(tops[:, thing], prepend=100))
        outline = "".join(f"H{step}V{tops[step, thing]}" for step in changes)
        paths.append(f'<path fill="{thing_colour(thing)}" d="M0 100{outline}H{STRIP_STEPS}V100Z"/>')
    return _svg("things", "What was looked at, over time", paths)


def events_strip(events: pd.DataFrame, colours: dict[str, str]) -> str:
    """Draws one recording's events side by side. Of several in one step, only one is drawn."""
    steps = np.round(STRIP_STEPS * events[["start_s", "end_s"]] / events["end_s"].max()).to_numpy()
    shapes = [
        f'<rect x="{start:g}" width="{end - start:g}" height="100" '
        f'fill="{colours.get(label, _RARE)}"><title>{escape(label)}</title></rect>'
        for (start, end), label in zip(steps, events["label"], strict=True)
        if end > start
    ]
    return _svg("events", "Events, over time", shapes)


def _svg(kind: str, description: str, shapes: Sequence[str]) -> str:
    return (
        f'<svg class="{kind}" role="img" aria-label="{description}" preserveAspectRatio="none" '
        f'viewBox="0 0 {STRIP_STEPS} 100">{"".join(shapes)}</svg>'
    )


def _swatch(colour: str) -> str:
    return f'<i style="background:{colour}"></i>'

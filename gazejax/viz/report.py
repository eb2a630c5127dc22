"""An evaluation as one HTML page that needs no other file."""

import base64
import io
from collections.abc import Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from gazejax.version import __version__
from gazejax.video.stills import encode_picture
from gazejax.viz.canvas import Canvas
from gazejax.viz.marks import draw_cross, draw_ring

_MAX_PLOTS = 12
_MAX_ROWS = 2000
_MAX_POINTS = 600
_CONTROL_COLOURS = {"center": "#777777", "fixed-point": "#c4c4c4"}


class Still(NamedTuple):
    """A frame to show, with predicted and recorded gaze in fractions of it."""

    caption: str
    picture: np.ndarray
    xy: np.ndarray
    true_xy: np.ndarray


def report_html(
    headlines: Sequence[tuple[str, pd.DataFrame]],
    remarks: Mapping[str, Sequence[str]],
    failures: Sequence[str],
    stills: Sequence[Still],
    errors_deg: Mapping[str, pd.DataFrame],
    details: Mapping[str, pd.DataFrame],
) -> str:
    """Lays out an evaluation.

    Args:
        headlines: the main tables, each with a description whose first word heads it.
        remarks: lists of sentences, by their headings.
        failures: a line for each recording that could not be read.
        stills: the first model's worst moments.
        errors_deg: for each recording, worst first, a column per model and a row per time.
        details: further tables, by their headings.
    """
    sections = [f"<h2 class=failed>Could not be read</h2>{_bullets(failures)}"] if failures else []
    for title, table in headlines:
        sections.append(f"<h2>{escape(title.split()[0])}</h2><p>{escape(title)}</p>")
        sections.append(_table(table.reset_index()))
    sections.append(
        "<p class=small>Brackets are 95% bootstrap intervals over recordings. Lower is better for "
        "error and KL, and higher for the rest.</p>"
    )
    sections += [f"<h2>{title}</h2>{_bullets(lines)}" for title, lines in remarks.items() if lines]
    if stills:
        sections.append(
            f"<h2>Worst moments of {escape(headlines[0][1].index[0])}</h2><p>The ring is predicted "
            "gaze and the cross is recorded gaze.</p>"
            f"<div class=moments>{''.join(map(_still, stills))}</div>"
        )
    sections += [_plots(errors_deg)] if errors_deg else []
    for title, table in details.items():
        cut = f"<p>The first {_MAX_ROWS} rows; the CSV has all.</p>" * (len(table) > _MAX_ROWS)
        sections.append(f"<h2>{title}</h2>{cut}{_table(table.head(_MAX_ROWS))}")
    page = Template(files("gazejax.viz").joinpath("report.html").read_text(encoding="utf-8"))
    return page.substitute(version=__version__, body="\n".join(sections))


def _plots(errors_deg: Mapping[str, pd.DataFrame]) -> str:
    many = len(errors_deg) > _MAX_PLOTS
    which = f"The {_MAX_PLOTS} recordings with" if many else "Recordings in order of"
    plots = "".join(_plot(name, errors_deg[name]) for name in list(errors_deg)[:_MAX_PLOTS])
    return (
        f"<h2>Error over time</h2><p>{which} the largest error.</p><div class=plots>{plots}</div>"
    )


def _plot(recording: str, errors_deg: pd.DataFrame) -> str:
    figure = Figure(figsize=(5.4, 2.1), dpi=130)
    axes = figure.add_axes((0.1, 0.21, 0.88, 0.65))
    stride = np.arange(len(errors_deg)) // -(-len(errors_deg) // _MAX_POINTS)
    means = errors_deg.groupby(stride).mean()
    time_s = pd.Series(errors_deg.index).groupby(stride).mean()
    for name in means:
        colour = _CONTROL_COLOURS.get(name)
        axes.plot(
            time_s, means[name], ".-", ms=1.5, lw=1.1, label=name, c=colour, zorder=2 - bool(colour)
        )
    axes.set(xlabel="time (s)", ylabel="error (°)", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 0.98), ncols=5, frameon=False, fontsize=8)
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return _figure(png, "png", recording)


def _still(still: Still) -> str:
    canvas = Canvas.of(np.asarray(ImageOps.scale(Image.fromarray(still.picture), 2)))
    draw_ring(canvas, still.xy * canvas.size_px)
    draw_cross(canvas, still.true_xy * canvas.size_px)
    picture = Image.fromarray(canvas.picture())
    jpeg = io.BytesIO(encode_picture(np.asarray(picture), ".jpg", quality=85))
    return _figure(jpeg, "jpeg", still.caption)


def _figure(image: io.BytesIO, kind: str, caption: str) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(image.getvalue()).decode()}"
    text = escape(caption)
    return f'<figure><img alt="{text}" src="{source}"><figcaption>{text}</figcaption></figure>'


def _table(table: pd.DataFrame) -> str:
    with pd.option_context("display.max_colwidth", None):
        return f"<div class=table>{table.to_html(index=False, border=0, justify='left')}</div>"


def _bullets(lines: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"

"""A gaze CSV gives the clean result, or an error that names the cause."""

import shutil

import numpy as np
import pytest

from gazejax import InputError, open_recording
from gazejax.files.delimited import Table
from gazejax.recordings import ReadOptions
from gazejax.recordings.align import Samples, align

ROWS = [[str(n), f"{n / 20:.3f}", f"{40 + n}.5", f"{30 + n // 2}.25"] for n in range(100)]
ROWS[7][2:] = "", ""
HEADER = ["frame", "time_s", "x_px", "y_px"]
EXPECTED = np.array([[float(cell or "nan") for cell in row[2:]] for row in ROWS])


def text(rows=ROWS, header=HEADER, separator=","):
    return "".join(separator.join(row) + "\n" for row in [header, *rows])


@pytest.fixture
def read(clip, tmp_path):
    def run(content, **options):
        (tmp_path / "a.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return open_recording(shutil.copy(clip, tmp_path / "a.mp4"), ReadOptions(**options)).gaze_px

    return run


SAME = {
    "clean": text(),
    "decimal commas": text(separator=";").replace(".", ","),
    "quoted decimal commas": text(
        [[f'"{cell}"'.replace(".", ",") for cell in row] for row in ROWS]
    ),
    "three decimals after commas": text(
        [[*row[:2], *(cell and f"{float(cell):.3f}" for cell in row[2:])] for row in ROWS],
        separator=";",
    ).replace(".", ","),
    "tabs": text(separator="\t"),
    "spaces after commas": text(separator=", "),
    "BOM and CRLF": "\ufeff" + text().replace("\n", "\r\n"),
    "header case": text(header=["Frame", "Time (s)", "X [px]", "Y_PX"]),
    "reordered": text([row[::-1] for row in ROWS], HEADER[::-1]),
    "extra column": text([["é", *row] for row in ROWS], ["note", *HEADER]).encode("cp1252"),
    "blank rows": text().replace("\n2", "\n\n,,,\n2") + "\n\n",
    "title": 'Session 5" take, kitchen\n\n' + text(),
    "trailing commas": text([[*row, ""] for row in ROWS]),
    "unsorted": text(ROWS[::-1]),
    "no times": text([[row[0], *row[2:]] for row in ROWS], ["frame", "x_px", "y_px"]),
    "no frames": text([row[1:] for row in ROWS], HEADER[1:]),
    "frames from 1": text([[str(int(row[0]) + 1), *row[1:]] for row in ROWS]),
    "rounded times": text([[row[0], f"{float(row[1]):.1f}", *row[2:]] for row in ROWS]),
    "NaN": text().replace(",,\n", ",NaN,N/A\n"),
    "zeros": text().replace(",,\n", ",0,0\n"),
}
REFUSED = {
    "normalised": text([[*row[:2], "0.5", "0.6"] for row in ROWS]),
    "does not overlap": text([[row[0], str(1e6 + float(row[1])), *row[2:]] for row in ROWS]),
    "in seconds": text([[row[0], str(1000 * float(row[1])), *row[2:]] for row in ROWS]),
    "more cells than the header": text().replace(".", ","),
    "line 5: x_px 'abc' is not a number": text().replace("43.5", "abc"),
    "thousands": text(separator=";").replace("43.5", "1,043.5"),
    "x_px '1.024' could be thousands": "frame;x_px;y_px\n0;998;40\n1;1.024;41\n",
    "x_px '1,024' could be thousands": "frame;x_px;y_px\n0;998;40\n1;1,024;41\n",
    "mixes commas with points": "frame;x_px;y_px\n0;9,5;40\n1;10.5;41\n",
    "74 of 99 gaze points lie outside the 192×144 frame": text(
        [[*row[:2], row[2] and str(167 + int(row[0])), row[3]] for row in ROWS]
    ),
    "fixation 'maybe' is neither": text([[*row, "maybe"] for row in ROWS], [*HEADER, "fixation"]),
    "not both there": text()[:-7],
    "two columns named x_px": text([[*row, "1"] for row in ROWS], [*HEADER, "x_px"]),
    "no line names": text(header=["frame", "time_s", "x", "y"]),
    "UTF-8": text().encode("utf-16"),
    "no gaze samples": text([]),
}


@pytest.mark.parametrize("variant", SAME)
def test_a_variant_gives_the_clean_result(read, variant):
    np.testing.assert_allclose(read(SAME[variant]), EXPECTED)


@pytest.mark.parametrize("cause", REFUSED)
def test_an_unusable_file_is_refused_by_its_cause(read, cause):
    with pytest.raises(InputError, match=cause):
        read(REFUSED[cause])


def test_decimal_commas_are_not_parsed_cell_by_cell(tmp_path, monkeypatch):
    """Python's strings take five times the memory and the time."""
    monkeypatch.delattr(Table, "_parse")
    for decimals in (2, 3):
        rows = [[str(n), f"{1 + n / 4:.{decimals}f}".replace(".", ",")] for n in range(300)]
        (tmp_path / "a.csv").write_text(text(rows, ["frame", "x_px"], ";"))
        values = Table(tmp_path / "a.csv", "x_px").numbers("x_px")
        np.testing.assert_array_equal(values, 1 + np.arange(300) / 4)


def test_an_offset_delays_gaze(read):
    np.testing.assert_allclose(
        read(text(), offset_s=0.5), np.vstack([np.full((10, 2), np.nan), EXPECTED[:90]])
    )


@pytest.mark.parametrize("seed", range(5))
def test_alignment_equals_a_search_through_every_sample(seed):
    rng = np.random.default_rng(seed)
    times_s = rng.uniform(1, 8, 300).round(3).repeat(rng.integers(1, 3, 300))
    xy = rng.uniform(-0.1, 1.1, (len(times_s), 2))
    xy[rng.uniform(size=len(xy)) < 0.1] = np.nan
    frames_s = np.sort(rng.uniform(0, 10, 200))
    for frame_s, ours in zip(frames_s, align(Samples(times_s, xy), frames_s)[0], strict=True):
        gaps = abs(times_s - frame_s)
        near = xy[(gaps == gaps.min()) & (gaps <= 0.02) & ((xy >= 0) & (xy <= 1)).all(axis=1)]
        np.testing.assert_allclose(ours, near.mean(axis=0) if len(near) else np.nan)

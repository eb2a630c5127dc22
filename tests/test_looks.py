"""Calibration from a few marked looks, and reading only the frames round them."""

import json

import numpy as np
import pytest

import gazejax
from gazejax.models import glances, registry
from gazejax.surprise import Params
from gazejax.video import open_video
from gazejax.video.container import VideoFile
from gazejax.video.excerpts import Excerpts
from tests.helpers import encode
from tests.stand_in_encoder import PatchColours

FOCAL_PX = 96 / np.tan(np.radians(40))


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    """A minute in which nothing draws the eye, so that the answer is the place of rest."""
    frames = np.full((600, 144, 192, 3), 128, np.uint8)
    return encode(tmp_path_factory.mktemp("looks") / "wall.mp4", frames, fps=10)


def mark(video, column, places, xy_deg):
    """Writes looks at one direction from the camera's axis, as the video's gaze CSV."""
    x_px, y_px = [96, 72] + FOCAL_PX * np.tan(np.radians(xy_deg))
    rows = "".join(f"{place},{x_px:.1f},{y_px:.1f}\n" for place in places)
    video.with_suffix(".csv").write_text(f"{column},x_px,y_px\n{rows}")
    return video


@pytest.mark.parametrize(
    ("column", "places"),
    [("frame", [0, 300, 599]), ("time_s", [1.04, 9.55, 20.26, 33.33, 50.07])],
)
def test_a_few_looks_move_the_answer_by_a_shrunk_offset(blank, tmp_path, column, places):
    fit = gazejax.calibrate(mark(blank, column, places, [6, -3.5]), tmp_path / "p.json")
    track = gazejax.predict(blank, end_s=1, params=tmp_path / "p.json")
    found_deg = np.degrees(np.arctan((track.xy_px[-1] - [96, 72]) / FOCAL_PX))
    count = len(places)
    expected_deg = [6 * count / (count + 4), 6.5 - 10 * count / (count + 1.5)]
    np.testing.assert_allclose(found_deg, expected_deg, atol=0.3)
    assert fit.looks == count and fit.calibrated_deg < fit.default_deg / 2
    assert (fit.constants["lead_s"], fit.constants["radius_scale"]) == (0.45, 0.91)


def test_one_slip_among_five_looks_does_little_harm(blank):
    mark(blank, "frame", [10, 100, 200, 300], [0, 6.5])
    with blank.with_suffix(".csv").open("a") as file:
        file.write("400,96,2\n")  # 38° too high, which would move a mean by 7.6°.
    assert gazejax.calibrate(blank).constants["prior_below_deg"] == pytest.approx(6.5, abs=1.5)


def test_the_command_says_what_few_looks_fit_and_refuses_fewer(command, blank, tmp_path):
    mark(blank, "frame", [10, 100, 200], [-7, -10])
    status, out, _ = command("calibrate", blank, "--out", tmp_path / "p.json")
    assert status == 0 and "° left of" in out and "° above it" in out
    mark(blank, "frame", [10, 100], [-7, -10])
    assert "needs 3 marked looks" in command("calibrate", blank, "--out", tmp_path / "q.json")[2][0]
    other = command("calibrate", blank, "--out", tmp_path / "q.json", "--model", "gbvs")
    assert "gbvs cannot be calibrated; these can: surprise" in other[2][0]


def test_the_deep_model_is_calibrated_and_keeps_its_gains_to_itself(blank, tmp_path, monkeypatch):
    monkeypatch.setattr(glances, "fastest_encoder", PatchColours)
    path = tmp_path / "p.json"
    gazejax.calibrate(mark(blank, "frame", [10, 100, 200], [0, -10]), path, model="surprise-deep")
    ahead = gazejax.anticipate(blank, model="surprise-deep", params=path, end_s=1)
    assert ahead.xy_px[..., 1].max() < 68

    stored = json.loads(path.read_text())
    stored["constants"]["change_gain"] = 5.0
    path.write_text(json.dumps(stored))
    deep, plain = (
        registry.build(name, registry.Options(params=path)).params
        for name in ("surprise-deep", "surprise")
    )
    assert (deep.change_gain, plain.change_gain) == (5.0, Params().change_gain)
    assert deep.prior_below_deg == plain.prior_below_deg < 0


@pytest.mark.parametrize(
    ("name", "options", "seeks"),
    [
        ("a.mp4", {"g": "25", "bf": "3"}, True),
        ("a.mkv", {"g": "25", "x264-params": "open-gop=1:scenecut=0"}, False),
        ("a.mkv", {"g": "25", "bf": "0"}, True),
        ("a.ts", {"g": "25"}, False),
    ],
)
def test_excerpts_are_the_frames_of_a_full_decoding(
    frames, tmp_path, monkeypatch, name, options, seeks
):
    video = open_video(encode(tmp_path / name, frames[:, :48, :64], fps=5, options=options))
    whole = [(*picture[:2], picture.frame.to_ndarray()) for picture in video.pictures()]
    if seeks:
        monkeypatch.delattr(VideoFile, "_decode")
    numbers = [3, 4, 7, 24, 25, 26, 48, 49, 70, 99]
    found = list(Excerpts.of(video, video.times_s()[numbers]).pictures())
    assert [picture.number for picture in found] == numbers
    for number, time_s, frame in found:
        assert time_s == pytest.approx(whole[number][1])
        np.testing.assert_array_equal(frame.to_ndarray(), whole[number][2])

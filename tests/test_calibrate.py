import dataclasses
import json

import numpy as np
import pytest

import gazejax
from gazejax import surprise
from gazejax.recordings import open_recordings
from gazejax.training import calibration


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(calibration.descent, "_BATCH_ROWS", 2)
    monkeypatch.setattr(calibration.descent, "_STEPS", 15)


@pytest.fixture(scope="module")
def tilted(recordings):
    """As if the camera pointed 8° lower on the head than the default expects."""
    found = open_recordings(recordings).recordings
    return [dataclasses.replace(each, gaze_px=each.gaze_px - [0, 24]) for each in found]


def test_recordings_with_different_lenses_can_share_one_scan(tilted):
    matrix = [[110, 0, 90], [0, 108, 75], [0, 0, 1]]
    barrel = gazejax.Camera.calibrated((192, 144), matrix, [-0.1, 0.02, 0.02, -0.02])
    tilted = [*tilted[:2], dataclasses.replace(tilted[2], camera=barrel)]
    examples = calibration.collect(tilted, surprise.Params(), [])
    expected = gazejax.evaluate(tilted).gaze["error_deg"]["surprise"]
    assert calibration.errors_deg(examples, surprise.Params()).mean() == pytest.approx(
        expected, rel=1e-3
    )


def test_calibration_finds_a_tilt_and_its_file_is_used(tilted, tmp_path):
    fit = gazejax.calibrate(tilted, tmp_path / "params.json")
    assert fit.folds == "3 folds of recordings"
    assert fit.constants["prior_below_deg"] < 3 and fit.calibrated_deg < 0.7 * fit.default_deg
    scores = gazejax.evaluate(tilted, params=tmp_path / "params.json", with_training_data=True)
    assert scores.gaze["error_deg"]["surprise"] < 0.7 * fit.default_deg
    assert fit.constants["hold_s"] != 0.12 and fit.constants["radius_scale"] < 0.9


def test_one_recording_is_cross_validated_over_time(command, recordings, tmp_path):
    status, out, _ = command("calibrate", recordings / "take0.mp4", "--out", tmp_path / "p.json")
    assert status == 0 and "4 folds of stretches of time" in out
    assert (
        "is an input" in command("calibrate", recordings, "--out", recordings / "take0.json")[2][0]
    )


@pytest.mark.parametrize("every", [1, 10])
def test_long_material_is_sampled_evenly(tilted, monkeypatch, every):
    tilted = [
        dataclasses.replace(
            r, gaze_px=np.where(np.arange(len(r))[:, None] % every, np.nan, r.gaze_px)
        )
        for r in tilted
    ]
    monkeypatch.setattr(calibration.examples, "MAX_FRAMES", 150)
    examples = calibration.collect(tilted, surprise.Params(), [])
    assert len(examples.recording) < 250 and set(examples.recording) == {0, 1, 2}


def test_a_version_1_file_opens(frames, tmp_path):
    constants = {
        "prior_below_deg": -10,
        "prior_height_deg": 1,
        "change_gain": 0,
        "contrast_gain": 0,
        "lead_s": 0,
    }
    (tmp_path / "p.json").write_text(
        json.dumps({"format_version": 1, "features": None, "constants": constants})
    )
    track = gazejax.predict(frames[:1], fps=20, fov_deg=90, params=tmp_path / "p.json")
    np.testing.assert_allclose(track.xy_px[0], [96, 72 - 96 * np.tan(np.radians(10))], atol=1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ('{"fov_deg": 60}', "did not write it"),
        ('{"format_version": 3}', "not a file from"),
        ('{"format_version": 3, "constants": {}, "model": "gbvs"}', "model must be one of"),
        ('{"format_version": 9, "constants": {}}', "update gazejax"),
        ('{"format_version": 1, "constants": {"lead": 1}}', "no constant 'lead'"),
        ('{"format_version": 1, "constants": {"decay": 1}}', "no constant 'decay'"),
        ('{"format_version": 1, "constants": {"hold_s": NaN}}', "hold_s must be"),
    ],
)
def test_a_bad_file_of_constants_is_refused(clip, tmp_path, content, cause):
    (tmp_path / "p.json").write_text(content)
    with pytest.raises(gazejax.InputError, match=cause):
        gazejax.predict(clip, params=tmp_path / "p.json")

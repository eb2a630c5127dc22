"""Sweeps and calibration see what a gaze model sees: the view, without borders or dimness."""

import numpy as np
import pytest

import gazejax
from gazejax import surprise
from gazejax.recordings import open_recordings
from gazejax.training import calibration
from tests.helpers import encode

BAR_PX = 24


@pytest.fixture(scope="module")
def letterboxed(scene, frames, tmp_path_factory):
    """A plain recording that is dim, between black bars."""
    pictures = np.pad(frames[:64] // 4, ((0, 0), (BAR_PX, BAR_PX), (0, 0), (0, 0)))
    video = encode(tmp_path_factory.mktemp("bars") / "take.mp4", pictures, options={"crf": "0"})
    rows = [f"{n},{n / 20},{x},{y + BAR_PX}\n" for n, (x, y) in enumerate(scene.gaze_px[:64])]
    video.with_suffix(".csv").write_text("".join(["frame,time_s,x_px,y_px\n", *rows]))
    return video, gazejax.evaluate(video).gaze.loc["surprise", "error_deg"]


def test_a_sweep_gives_what_evaluate_gives(letterboxed, tmp_path):
    video, error_deg = letterboxed
    swept = gazejax.sweep(video, ["surprise"], tmp_path)
    assert swept["error_deg"].item() == pytest.approx(error_deg, rel=1e-4)


def test_calibration_starts_from_the_error_that_evaluate_gives(letterboxed):
    video, error_deg = letterboxed
    examples = calibration.collect(open_recordings(video).recordings, surprise.Params(), [])
    errors_deg = calibration.errors_deg(examples, surprise.Params())
    assert errors_deg.mean() == pytest.approx(error_deg, rel=1e-3)

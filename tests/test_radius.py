"""The radius that goes with a point, and the maps that it is read from."""

import pickle

import jax
import numpy as np
import pandas as pd
import pytest

import gazejax
from gazejax import Camera
from gazejax.metrics import angular_error_deg, radius_deg
from gazejax.models.gaze.constant import Constant


@pytest.fixture(scope="module")
def track(clip):
    return gazejax.predict(clip, map_size=32)


@pytest.mark.parametrize("camera", [Camera(640, 480, 60), Camera(640, 480, 140, fisheye=True)])
def test_two_draws_in_three_from_a_gaussian_map_lie_within_its_radius(camera, rng):
    xy, sigma_xy = np.array([0.55, 0.45]), np.array([0.06, 0.08])
    density = Constant(xy, xy, sigma_xy).density()
    radius = radius_deg(xy, density, camera.lens)
    errors_deg = angular_error_deg(xy, rng.normal(xy, sigma_xy, (20_000, 2)), camera.lens)
    assert float((errors_deg <= radius).mean()) == pytest.approx(2 / 3, abs=0.015)
    assert jax.jit(radius_deg)(xy, density, camera.lens) == pytest.approx(radius, rel=1e-3)


def test_a_stream_gives_the_files_radius_and_map_and_still_unpacks_into_three(frames):
    track, stream = gazejax.predict(frames[:5], fps=20, map_size=32), gazejax.Stream(fps=20)
    *_, point = map(stream.push, frames[:5])
    x_px, y_px, confidence = point
    assert (x_px, y_px, confidence) == (point.x_px, point.y_px, point.confidence)
    assert pickle.loads(pickle.dumps(point)).radius_deg == pytest.approx(track.radius_deg[4], 1e-3)
    np.testing.assert_allclose(stream.map, track.maps[4], atol=1e-4)


def test_a_model_without_a_density_has_no_radius(frames):
    assert np.isnan(gazejax.predict(frames[:3], "surprise-sampled", fps=20).radius_deg).all()


def test_evaluate_counts_the_frames_whose_gaze_lay_within_the_radius(recordings):
    recording = gazejax.open_recording(recordings / "take0.mp4")
    track = gazejax.predict(recordings / "take0.mp4")
    errors_deg = angular_error_deg(track.xy, recording.gaze_xy, track.camera.lens)
    scores = gazejax.evaluate([recording])
    row = scores.gaze.loc["surprise"]
    assert row["radius_coverage"] == pytest.approx(float((errors_deg <= track.radius_deg).mean()))
    assert 0 < row["radius_coverage"] < row["coverage"] == 1 and "in radius" in repr(scores)


def test_the_command_writes_the_radius_and_every_map(command, clip, track, tmp_path):
    outputs = ["--out", tmp_path / "a.csv", "--maps", tmp_path / "a.npz"]
    assert command("predict", clip, *outputs)[0] == 0
    table, saved = pd.read_csv(tmp_path / "a.csv"), dict(np.load(tmp_path / "a.npz"))
    np.testing.assert_allclose(table["radius_deg"], track.radius_deg, atol=0.006)
    np.testing.assert_allclose(saved.pop("maps"), track.maps, rtol=1e-3, atol=1e-7)
    assert {name: values.tolist() for name, values in saved.items()} == {
        "format_version": 1,
        "frame": track.frame.tolist(),
        "time_s": track.time_s.tolist(),
        "size_px": [192, 144],
        "has_density": True,
    }


@pytest.mark.parametrize("source", ["gaze/gtea-gaze", "gaze/tobii-g3", "gaze/neon"])
def test_the_radius_holds_about_two_real_looks_in_three(real_data, source):
    assert 0.55 <= gazejax.evaluate(real_data / source).gaze["radius_coverage"]["surprise"] <= 0.8

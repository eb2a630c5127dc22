import dataclasses
import json
import shutil
import subprocess
import sys

import jax
import numpy as np
import pytest
from scipy.optimize import minimize

import gazejax
from gazejax import Camera, InputError
from gazejax.evaluation.controls import fixed_points
from gazejax.files.lens_file import stored_camera
from gazejax.recordings import open_recordings

MATRIX = np.array([[850.0, 0, 815], [0, 840, 590], [0, 0, 1]])
SIZE_PX = (1600, 1200)
RATIONAL = [-0.13, 0.11, 0.001, -0.002, 0.01, 0.17, 0.05, 0.03]
FISHEYE = [-0.15, 0.04, -0.03, 0.015]
FOLDING = [-0.44, 0.19, -0.001, 0.002, -0.04]
"""Stops being invertible 54° from the axis, well inside the frame."""


def grid_xy(steps=41):
    return np.stack(np.meshgrid(*2 * [np.linspace(0, 1, steps)]), axis=-1)


def angle_deg(one, other):
    return np.degrees(
        np.arctan2(np.linalg.norm(np.cross(one, other), axis=-1), np.vecdot(one, other))
    )


def opencv_rays(xy, size_px, matrix, distortion, fisheye=False):
    cv2 = pytest.importorskip("cv2")
    undistort = cv2.fisheye.undistortPoints if fisheye else cv2.undistortPoints
    criteria = (cv2.TERM_CRITERIA_COUNT, 200, 0)
    pixels = (xy * size_px).reshape(-1, 1, 2)
    points = undistort(pixels, np.array(matrix), np.array(distortion), criteria=criteria)
    return np.append(points.reshape(xy.shape), np.ones((*xy.shape[:-1], 1)), axis=-1)


@pytest.mark.parametrize("fov_deg", [5, 80, 170])
def test_a_pinhole_follows_its_closed_form(fov_deg):
    xy, lens = grid_xy(), Camera(640, 480, fov_deg).lens
    on_sensor = (xy - 0.5) * 2 * np.tan(np.radians(fov_deg / 2)) * [1, 0.75]
    expected = np.append(on_sensor, np.ones((41, 41, 1)), axis=-1)
    assert angle_deg(lens.rays(xy), expected).max() < 2e-5
    np.testing.assert_allclose(lens.project(lens.rays(xy)), xy, atol=1e-5)


def test_an_ideal_fisheye_spreads_angles_evenly_even_behind_itself():
    xy, lens = grid_xy(), Camera(400, 300, 220, fisheye=True).lens
    expected_deg = 220 * np.linalg.norm((xy - 0.5) * [1, 0.75], axis=-1)
    np.testing.assert_allclose(angle_deg(lens.rays(xy), [0, 0, 1]), expected_deg, atol=1e-3)
    np.testing.assert_allclose(lens.project(lens.rays(xy)), xy, atol=1e-5)


@pytest.mark.parametrize(("distortion", "fisheye"), [(RATIONAL, False), (FISHEYE, True)])
def test_calibrated_rays_are_opencvs(distortion, fisheye):
    camera = Camera.calibrated(SIZE_PX, MATRIX, distortion, fisheye=fisheye)
    xy = grid_xy()
    expected = opencv_rays(xy, SIZE_PX, MATRIX, distortion, fisheye)
    rays = jax.jit(type(camera.lens).rays)(camera.lens, xy)
    assert angle_deg(np.asarray(rays), expected).max() < 0.002
    np.testing.assert_allclose(camera.lens.project(rays), xy, atol=2e-5)
    edges = opencv_rays(
        np.array([[0, 590 / 1200], [1, 590 / 1200]]), SIZE_PX, MATRIX, distortion, fisheye
    )
    assert camera.fov_deg == pytest.approx(angle_deg(*edges), abs=0.01)


def test_the_makers_calibrations_hold_into_the_corners(real_data):
    neon = np.fromfile(real_data / "recordings/neon-native/calibration.bin", "<f8", 17, offset=7)
    cloud = json.loads((real_data / "formats/pupil-cloud-export/scene_camera.json").read_text())
    for calibration in (
        ((1600, 1200), neon[:9].reshape(3, 3), neon[9:]),
        ((1088, 1080), cloud["camera_matrix"], cloud["dist_coefs"]),
    ):
        rays = Camera.calibrated(*calibration).lens.rays(grid_xy())
        # Neon's fit turns back in the very corners, where OpenCV returns a pinhole's ray.
        solved = angle_deg(rays, [0, 0, 1]) < 63
        assert solved.mean() > 0.98
        assert angle_deg(rays, opencv_rays(grid_xy(), *calibration))[solved].max() < 0.002
        assert 50 < angle_deg(rays, [0, 0, 1]).max() < 70


def test_a_calibration_that_folds_still_gives_every_pixel_its_own_ray():
    lens, xy = Camera.calibrated(SIZE_PX, MATRIX, FOLDING).lens, grid_xy(101)
    rays = lens.rays(xy)
    to_corner_deg = angle_deg(rays[range(50, 101), range(50, 101)], [0, 0, 1])
    assert (np.diff(to_corner_deg[1:]) > 0.5).all()
    assert to_corner_deg[-1] < 90
    np.testing.assert_allclose(lens.project(rays), xy, atol=2e-3)
    inner = (slice(22, 79),) * 2
    assert angle_deg(rays[inner], opencv_rays(xy[inner], SIZE_PX, MATRIX, FOLDING)).max() < 0.002


def test_a_scaled_video_keeps_its_rays():
    camera = Camera.calibrated(SIZE_PX, MATRIX, RATIONAL).resized(400, 300)
    expected = Camera.calibrated((400, 300), MATRIX * [[0.25], [0.25], [1]], RATIONAL)
    assert camera == expected


def test_a_missing_position_has_no_ray():
    assert np.isnan(Camera(4, 3).lens.rays(np.full(2, np.nan))).all()


@pytest.mark.parametrize(
    ("matrix", "distortion", "cause"),
    [
        (np.zeros((3, 3)), [], "is not of a 1600 × 1200"),
        (MATRIX * 3, [], "is not of a 1600 × 1200"),
        ([1, 2], [], "3 × 3"),
        (MATRIX, [np.nan], "finite"),
        (MATRIX, [0.01] * 12, "at most 8"),
    ],
)
def test_an_impossible_calibration_is_refused(matrix, distortion, cause):
    with pytest.raises(InputError, match=cause):
        Camera.calibrated(SIZE_PX, matrix, distortion)


def test_a_camera_needs_no_jax():
    program = "import sys, gazejax.camera as c; c.Camera(4, 3).lens; sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b'{"fov_deg": 200, "fisheye": true}', Camera(4, 3, 200, fisheye=True)),
        ('{"FOV_deg": "60"}'.encode("utf-16"), Camera(4, 3, 60)),
        (b'{"t": 0}\n{"t": 1}\n', None),
        (b'{"notes": "fov_deg unknown"}', None),
        (b"\xff\xd8 not text", None),
        (b"", None),
    ],
)
def test_a_lens_file_is_read_and_any_other_passed_over(tmp_path, content, expected):
    (tmp_path / "v.json").write_bytes(content)
    assert stored_camera(tmp_path / "v.json", (4, 3)) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"fov_deg": 60,}', "not valid JSON"),
        ('{"fov_deg": 200}', "under 180"),
        ('{"fov_deg": 60, "fisheye": "no"}', "true or false"),
    ],
)
def test_a_broken_lens_file_is_named(tmp_path, content, cause):
    (tmp_path / "v.json").write_text(content)
    with pytest.raises(InputError, match=f"v.json: .*{cause}"):
        stored_camera(tmp_path / "v.json", (4, 3))


def test_a_fisheye_can_be_declared_by_argument_by_file_or_to_a_stream(clip, frames, tmp_path):
    by_argument = gazejax.predict(clip, fov_deg=150, fisheye=True).xy_px
    assert not np.allclose(by_argument, gazejax.predict(clip, fov_deg=150).xy_px, atol=1)
    (tmp_path / "clip.json").write_text('{"fov_deg": 150, "fisheye": true}')
    np.testing.assert_array_equal(gazejax.predict(shutil.copy(clip, tmp_path)).xy_px, by_argument)
    stream = gazejax.Stream(fps=20, fov_deg=200, fisheye=True)
    whole = gazejax.predict(frames[:5], fps=20, fov_deg=200, fisheye=True).xy_px
    np.testing.assert_allclose([stream.push(frame)[:2] for frame in frames[:5]], whole, atol=0.01)


@pytest.fixture(scope="module")
def recording(recordings):
    return open_recordings(recordings).recordings[0]


@pytest.mark.parametrize(
    ("protocol", "expected_deg"), [("gazejax", 40), ("dfg", np.degrees(np.arctan(0.5 / 3**0.5)))]
)
def test_scores_use_the_lens_but_the_papers_keep_their_pinholes(recording, protocol, expected_deg):
    quarter_right_px = np.tile([144.0, 72.0], (len(recording), 1))
    camera = Camera(192, 144, 160, fisheye=True)
    wide = dataclasses.replace(recording, camera=camera, gaze_px=quarter_right_px)
    scores = gazejax.evaluate([wide], ["center"], protocol=protocol)
    assert scores.gaze["error_deg"]["center"] == pytest.approx(expected_deg, abs=0.01)


@pytest.mark.parametrize(("distortion", "fisheye"), [(RATIONAL, False), (FISHEYE, True)])
def test_the_fixed_point_has_the_least_error_through_the_lens(recording, rng, distortion, fisheye):
    camera = Camera.calibrated(SIZE_PX, MATRIX, distortion, fisheye=fisheye)
    xy = rng.beta([2, 5], [4, 2], (len(recording), 2))
    skewed = dataclasses.replace(recording, camera=camera, gaze_px=xy * SIZE_PX)

    def error_deg(point_xy):
        return angle_deg(camera.lens.rays(np.array(point_xy)), camera.lens.rays(xy)).mean()

    point_xy = fixed_points({"held out": [recording], "other": [skewed]})["held out"].xy
    assert error_deg(point_xy) < 1.002 * minimize(error_deg, [0.5, 0.5], method="Nelder-Mead").fun

"""Every reader hands over its maker's whole calibration, as OpenCV would apply it."""

import json
import struct

import msgpack
import numpy as np
import pytest

from gazejax import open_recording
from gazejax.recordings import ReadOptions
from tests.test_readers import begaze
from tests.tracker_files import (
    core_gaze,
    core_scene,
    film,
    frame_table,
    gaze_table,
    phone_gaze,
    phone_scene,
    put,
)

SIZE_PX = (1600, 1200)
MATRIX = [[900.0, 0, 830.0], [0, 900.0, 570.0], [0, 0, 1]]
K1, K2, P1, P2, K3 = DISTORTION = [-0.12, 0.05, 0.002, -0.001, 0.01]


def neon(folder):
    phone_scene(folder)
    phone_gaze(folder)
    values = np.array([*np.ravel(MATRIX), *DISTORTION, 0, 0, 0], "<f8")
    put(folder / "calibration.bin", b"\x01123456" + values.tobytes())


def neon_player(folder):
    gaze_table(folder / "gaze.csv")
    frame_table(folder / "scene_timestamps.csv", [0, 0.1])
    lens = {"scene_camera_matrix": MATRIX, "scene_distortion_coefficients": DISTORTION}
    put(folder / "calibration.json", json.dumps(lens))


def core(folder, kind="radial", distortion=DISTORTION):
    core_scene(folder)  # A small copy of the video that was calibrated.
    core_gaze(folder / "gaze.pldata")
    lens = {"camera_matrix": MATRIX, "dist_coefs": [distortion], "cam_type": kind}
    put(folder / "world.intrinsics", msgpack.packb({"version": 1, str(SIZE_PX): lens}))


def glasses_3(folder):
    sample = {"type": "gaze", "timestamp": 0, "data": {"gaze2d": [0.5, 0.5]}}
    put(folder / "gazedata.gz", json.dumps(sample))
    lens = {"focal-length": [900, 900], "principal-point": [830, 570], "resolution": SIZE_PX}
    lens |= {"radial-distortion": [K1, K2, K3], "tangential-distortion": [P1, P2]}
    put(folder / "recording.g3", json.dumps({"scenecamera": {"camera-calibration": lens}}))


def glasses_2(folder):
    lines = [{"ts": 5, "s": 0, "vts": 0}, {"ts": 5, "s": 0, "gp": [0.5, 0.5]}]
    put(folder / "livedata.json.gz", [json.dumps(line) for line in lines])
    values = [*[0] * 13, 900, 900, 0, 830, 570, K1, K2, K3, P1, P2, 0]
    other = struct.pack("<hhi8s", 2, 0, 5, b"TSLV1")
    put(folder / "et.tslv.gz", other + struct.pack("<hhi24f2h", 300, 0, 100, *values, *SIZE_PX))


def smi(folder):
    put(folder / "ann.txt", begaze(5, True))
    stated = {"Width": 1600, "Height": 1200, "FOV": np.degrees(2 * np.arctan(800 / 900))}
    stated |= {"SensorOffsetX": 30, "SensorOffsetY": -30}
    stated |= {"RadialDistortion": f"{K1}\t{K2}\t{K3}", "TangentialDistortion": f"{P1}\t{P2}"}
    put(folder / "codec1.bin", [f"## SceneCam{name}:\t{value}" for name, value in stated.items()])


@pytest.fixture
def rays(rng):
    directions = np.column_stack([rng.uniform(-0.6, 0.6, (50, 2)), np.ones(50)])
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


@pytest.mark.parametrize("write", [neon, neon_player, core, glasses_3, glasses_2, smi])
def test_rays_land_where_opencv_puts_them(tmp_path, rays, write):
    cv2 = pytest.importorskip("cv2")
    write(tmp_path)
    recording, still = open_recording(tmp_path), np.zeros(3)
    expected_px, _ = cv2.projectPoints(rays, still, still, np.array(MATRIX), np.array(DISTORTION))
    ours_px = recording.camera.lens.project(rays) * SIZE_PX
    np.testing.assert_allclose(ours_px, expected_px[:, 0], atol=0.05)
    assert recording.fov_source == "calibration"


def test_invisibles_calibration_has_a_layout_of_its_own(tmp_path):
    phone_scene(tmp_path, camera="PI world")
    phone_gaze(tmp_path, size_px=(1088, 1080))
    values = np.array([544, 0, 544, 0, 544, 540, 0, 0, 1, *[0] * 8, *np.eye(3).ravel()], "<f8")
    put(tmp_path / "calibration.bin", b"ab123" + values.tobytes())
    assert open_recording(tmp_path).camera.fov_deg == pytest.approx(90)


def test_cores_fisheye_is_no_pinhole(tmp_path):
    core(tmp_path, "fisheye", [-0.1, 0, 0, 0])
    x_px = 830 + 900 * (0.8 - 0.1 * 0.8**3)
    ray = open_recording(tmp_path).camera.lens.rays(np.array([x_px, 570]) / SIZE_PX)
    np.testing.assert_allclose(ray, [np.sin(0.8), 0, np.cos(0.8)], atol=1e-4)


def test_arias_lens_has_its_focal_length_and_its_span(tmp_path):
    put(tmp_path / "take/eye_gaze/general_eye_gaze_2d.csv", ["frame_num,x,y", "0,700,700"])
    camera = open_recording(tmp_path).camera
    x, _, z = camera.lens.rays(np.array([0.625, 0.5]))
    assert np.degrees(np.arctan2(x, z)) == pytest.approx(16.1, abs=0.1)
    assert camera.fov_deg == pytest.approx(110, abs=0.5)


def test_a_fisheye_is_stated_by_the_recording_or_else_by_the_user(tmp_path):
    film(tmp_path / "a.mp4", 10, 2)
    put(tmp_path / "a.csv", ["frame,x_px,y_px", "0,20,20"])
    assumed = open_recording(tmp_path)
    assert not assumed.camera.fisheye and "80°" in assumed.assumptions[0]
    told = open_recording(tmp_path, ReadOptions(fov_deg=190, fisheye=True))
    assert (told.camera.fov_deg, told.camera.fisheye, told.assumptions) == (190, True, ())
    put(tmp_path / "a.json", '{"fov_deg": 120, "fisheye": true}')
    stated = open_recording(tmp_path, ReadOptions(fov_deg=50)).camera
    assert (stated.fov_deg, stated.fisheye) == (120, True)

"""Black borders, dim light, flashes and time-lapse change neither events nor gaze."""

import numpy as np
import pytest
from scipy import ndimage

import gazejax
from gazejax.camera import Camera
from gazejax.models.gaze.in_view import camera_of_view
from gazejax.vision import exposure, view
from tests.helpers import encode

FPS = 20


def as_levels(pictures):
    return np.clip(np.round(pictures), 0, 255).astype(np.uint8)


def bordered(pictures, left=0, top=0, right=0, bottom=0, level=0, noise=0):
    padding = ((0, 0), (top, bottom), (left, right), (0, 0))
    padded = np.pad(pictures, padding, constant_values=level)
    return as_levels(padded + np.random.default_rng(0).normal(0, noise, (*padded.shape[:3], 1)))


def circled(pictures, radius_px=72):
    height, width = pictures.shape[1:3]
    y, x = np.mgrid[:height, :width] + 0.5
    return pictures * (np.hypot(x - width / 2, y - height / 2) < radius_px)[..., None]


CONDITIONS = {
    "side bars": lambda pictures: bordered(pictures, left=50, right=50),
    "noisy grey borders": lambda pictures: bordered(pictures, 61, 7, 13, 40, level=14, noise=4),
    "circle": lambda pictures: circled(pictures, 90),
    "dim": lambda pictures: as_levels(0.12 * pictures),
    "dim with a letterbox": lambda pictures: bordered(0.12 * pictures, top=30, bottom=30),
}


@pytest.fixture(scope="module")
def landscape():
    noise = np.random.default_rng(2).normal(size=(3, 144, 900, 3))
    layers = zip(noise, (1, 4, 16), strict=True)
    return as_levels(128 + 90 * sum(ndimage.gaussian_filter(n, (s, s, 0)) * s for n, s in layers))


@pytest.fixture(scope="module")
def shots(landscape):
    return np.stack([landscape[:, left : left + 192] for left in (0, 230, 460, 690)])


def starts(source, **options):
    """The events' first frames, on which the whole-video model and the streaming one agree."""
    whole = gazejax.segment(source, **options).start_frame.tolist()
    assert gazejax.segment(source, streaming=True, **options).start_frame.tolist() == whole
    return whole


def live_starts(pictures, fps):
    stream = gazejax.EventStream(fps=fps)
    return [0, *(boundary.frame for picture in pictures for boundary in stream.push(picture))]


def view_of(pictures):
    intervals_s = np.full(len(pictures), 1 / FPS)
    return view.follow(view.Search(), pictures[:, ::2, ::2], intervals_s, view.rgb_brightness)[
        0
    ].view


def test_the_view_of_uneven_noisy_borders_is_found_to_a_pixel(frames):
    found = view_of(bordered(frames[:20], 60, 8, 12, 40, level=14, noise=1))
    np.testing.assert_allclose(np.multiply(found.origin_xy, (264, 192)), (60, 8), atol=1)
    np.testing.assert_allclose(np.multiply(found.size_xy, (264, 192)), (192, 144), atol=1)
    assert found.inside is None


def test_an_edge_within_a_pixel_is_found_from_its_brightness():
    light = np.zeros((64, 64))
    light[:, 10:50], light[:, 9] = 0.6, 0.15
    assert view.find(light).origin_xy == pytest.approx((9.75 / 64, 0))


def test_the_view_of_a_circle_leaves_out_all_of_the_black(frames):
    found, disc = view_of(circled(frames[:20])), circled(np.ones((1, 144, 192, 1)))[0, ::2, ::2, 0]
    assert disc[found.inside].all() and found.inside.sum() > 0.9 * disc.sum()
    assert view.crop(disc.astype(np.uint8) * 200, found).min() == 200


def test_a_fade_from_black_ends_in_the_right_view(frames):
    fade = np.clip(np.arange(40) / 20 - 0.5, 0, 1)[:, None, None, None]
    found = view_of(bordered(frames[:40] * fade, left=32, right=32))
    np.testing.assert_allclose(found[:2], [(0.125, 0), (0.75, 1)], atol=0.01)


@pytest.mark.parametrize("surround", [0, 0.05])
def test_a_lamp_in_the_dark_is_no_border(frames, surround):
    night = as_levels(surround * frames[:20])
    night[:, 50:90, 70:120] = 250
    assert view_of(night) is view.WHOLE


@pytest.mark.parametrize("condition", CONDITIONS)
def test_the_same_events_are_found_in_every_condition(frames, condition):
    plain = gazejax.segment(frames, fps=FPS).start_frame
    changed = CONDITIONS[condition](frames)
    assert len(plain) > 1
    np.testing.assert_allclose(gazejax.segment(changed, fps=FPS).start_frame, plain, atol=3)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_steady_pan_stays_one_event_in_every_condition(landscape, condition):
    pan = np.stack([landscape[:, 3 * n :][:, :192] for n in range(80)])
    assert starts(CONDITIONS[condition](pan), fps=FPS) == [0]


def test_key_frames_of_a_dim_noisy_still_are_no_events(shots, rng, tmp_path):
    still = as_levels(0.1 * shots[0] + rng.normal(0, 4, (70, 144, 192, 3)))
    assert starts(encode(tmp_path / "a.mp4", still, options={"g": "30", "crf": "28"})) == [0]


@pytest.mark.parametrize("fps", [0.5, 10, 30, 120])
def test_flashes_leave_a_still_scene_in_one_event(shots, fps):
    still = np.repeat(shots[:1, ::3, ::3], 200, axis=0).astype(float)
    still[40] += 150
    still[70:72] = 0
    still[100:104] *= 2
    still[130:133] += np.reshape([60, 150, 30], (3, 1, 1, 1))
    assert starts(as_levels(still), fps=fps) == [0]


def test_flashes_move_no_boundary_of_a_moving_scene(frames):
    flashed = frames.copy()
    flashed[18:20], flashed[55] = 255, 0
    plain = gazejax.segment(frames, fps=FPS).start_frame
    np.testing.assert_allclose(gazejax.segment(flashed, fps=FPS).start_frame, plain, atol=1)


def test_a_cut_to_a_brighter_shot_is_no_flash(shots):
    edited = np.repeat([shots[0] // 4, shots[1] // 2 + 120], 30, axis=0)
    assert starts(edited, fps=FPS) == live_starts(edited, FPS) == [0, 30]


@pytest.mark.parametrize("fps", [1 / 60, 0.5, 1, 3])
def test_time_lapse_keeps_hard_cuts_at_their_frames(shots, fps):
    assert starts(np.repeat(shots, [15, 4, 9, 15], axis=0), fps=fps) == [0, 15, 19, 28]


@pytest.mark.parametrize("fps", [0.5, FPS])
def test_a_live_stream_agrees_through_borders_and_flashes(shots, fps):
    edited = bordered(np.repeat(shots[:3, ::2, ::2], [21, 15, 22], axis=0), left=20, right=9)
    edited[10:13], edited[25], edited[45:47] = 255, 0, 255
    assert live_starts(edited, fps) == starts(edited, fps=fps) == [0, 21, 36]


@pytest.mark.parametrize(
    ("condition", "origin_px"),
    [
        ("side bars", (50, 0)),
        ("noisy grey borders", (61, 7)),
        ("dim", (0, 0)),
        ("dim with a letterbox", (0, 30)),
    ],
)
def test_gaze_falls_on_the_same_things_in_every_condition(frames, condition, origin_px):
    plain = gazejax.predict(frames, fps=FPS).xy_px
    moved = gazejax.predict(CONDITIONS[condition](frames), fps=FPS).xy_px - origin_px
    assert np.linalg.norm(moved - plain, axis=1).mean() < 2.5


@pytest.mark.parametrize("model", ["surprise", "surprise-paper", "imsig"])
def test_no_gaze_and_no_map_lies_in_the_black(frames, model):
    pictures = bordered(circled(frames[:40]), left=64)
    track = gazejax.predict(pictures, model, fps=FPS, map_size=16)
    assert np.linalg.norm(track.xy_px - (160, 72), axis=1).max() < 72
    np.testing.assert_allclose(track.maps.sum(axis=(1, 2)), 1, atol=0.01)
    assert track.maps[:, :, :5].max() == track.maps[:, 0, -1].max() == 0


def test_live_gaze_equals_the_files_while_the_view_emerges(frames):
    fade = np.clip(np.arange(40) / 10 - 0.5, 0, 1)[:, None, None, None]
    pictures, stream = bordered(frames[:40] * fade, left=90), gazejax.Stream(fps=FPS)
    track = gazejax.predict(pictures, fps=FPS)
    np.testing.assert_allclose([stream.push(each)[:2] for each in pictures], track.xy_px, atol=0.01)
    plain = gazejax.predict(frames[:40], fps=FPS).xy_px
    np.testing.assert_allclose(track.xy_px[30:] - (90, 0), plain[30:], atol=3)


def test_a_calibration_keeps_its_rays_in_the_view():
    camera = Camera.calibrated((400, 300), [[250, 0, 210], [0, 250, 140], [0, 0, 1]], [-0.1])
    seen, xy = view.View((0.1, 0.2), (0.7, 0.6)), np.array([[0.0, 0.3], [0.9, 1.0]])
    expected = camera.lens.rays(xy * (0.7, 0.6) + (0.1, 0.2))
    np.testing.assert_allclose(camera_of_view(camera, seen).lens.rays(xy), expected, atol=1e-5)


def test_light_that_comes_back_is_not_burnt_out(frames):
    pictures = np.concatenate([frames[:3] // 10, frames[:3]])
    _, raised = exposure.brighten(0.0, pictures, np.full(6, 1 / FPS), planar=False)
    np.testing.assert_array_equal(raised, np.concatenate([4 * pictures[:3], pictures[3:]]))

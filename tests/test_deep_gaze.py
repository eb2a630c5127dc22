"""`surprise-deep` for gaze, on an encoder whose tokens are the patches' colours."""

import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import gazejax
from gazejax import Camera
from gazejax.models import glances
from gazejax.models.gaze.surprise import Surprise, load
from gazejax.surprise import deep, glance
from gazejax.surprise.directions import directions_of
from gazejax.surprise.perception import Percept
from tests.stand_in_encoder import PatchColours

RED_PX = (120, 66)


@pytest.fixture(scope="module", autouse=True)
def colour_tokens():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(glances, "fastest_encoder", PatchColours)
        yield


@pytest.fixture(scope="module")
def red_thing():
    """A second of a still, green table with a red thing on it, which is no brighter."""
    picture = np.tile(np.uint8([40, 140, 40]), (144, 192, 1))
    x, y = RED_PX
    picture[y - 12 : y + 12, x - 12 : x + 12] = 250, 35, 30
    return np.repeat(picture[None], 20, axis=0)


def last_point(pictures, model="surprise-deep", **options):
    return gazejax.predict(pictures, model, fps=20, **{"fov_deg": 50} | options).xy_px[-1]


def test_cues_agree_with_a_numpy_transcription(rng):
    tokens, given = rng.normal(size=(3, 5, 4)), rng.random((3, 5))
    units = tokens / np.linalg.norm(tokens, axis=-1, keepdims=True)
    likeness = np.exp((np.einsum("abk,cdk->abcd", units, units) - 1) / 0.2).sum(axis=(2, 3))
    expected = np.empty((2, 8, 8))
    for row, column in np.ndindex(8, 8):
        down, across = np.mgrid[:3, :5] + 0.5
        near = np.exp(
            -2 * ((down - (row + 0.5) * 3 / 8) ** 2 + (across - (column + 0.5) * 5 / 8) ** 2)
        )
        expected[:, row, column] = [np.average(each, weights=near) for each in (likeness, given)]
    likeness, attention = expected / expected.mean(axis=(1, 2), keepdims=True)
    np.testing.assert_allclose(
        glance.cues_of(tokens, given, 8), [-np.log(likeness), np.log(attention + 0.3)], atol=1e-4
    )


def test_between_glances_half_of_the_cues_move_with_the_scene():
    cues = np.zeros((2, 8, 8), np.float32)
    cues[:, 4, 2] = 1
    carry, step_xy, elapsed_s = jax.jit(glance.carry), np.float32([1 / 16, 0]), np.array(0.1, "f4")
    memory, _ = carry(glance.blank(8), glance.Glance(cues), step_xy, elapsed_s)
    for _ in range(4):
        memory, carried = carry(memory, glance.Glance(0 * cues, False), step_xy, elapsed_s)
    np.testing.assert_allclose(carried, (cues + np.roll(cues, 2, axis=2)) / 2, atol=1e-6)


def test_it_looks_at_a_thing_that_brightness_does_not_show(red_thing):
    assert np.linalg.norm(last_point(red_thing) - RED_PX) < 8
    assert (
        np.linalg.norm(last_point(red_thing, Surprise(deep.Params(rarity_gain=0.0))) - RED_PX) > 16
    )


@pytest.mark.parametrize("condition", ["bars", "circle", "dim"])
def test_borders_and_dim_light_do_not_move_it(red_thing, condition):
    y, x = np.mgrid[:144, :192] + 0.5
    pictures, left_px = {
        "bars": (np.pad(red_thing, ((0, 0), (0, 0), (53, 11), (0, 0))), 53),
        "circle": (red_thing * (np.hypot(x - 96, y - 72) < 98)[..., None], 0),
        "dim": (red_thing // 8, 0),
    }[condition]
    np.testing.assert_allclose(last_point(pictures) - (left_px, 0), last_point(red_thing), atol=2)


def test_a_live_stream_gives_what_the_whole_video_gives(frames):
    lens = {"fps": 20, "fov_deg": 120, "fisheye": True}
    stream = gazejax.Stream("surprise-deep", **lens)
    live = [tuple(stream.push(picture))[:2] for picture in frames[:80]]
    whole = gazejax.predict(frames[:80], "surprise-deep", **lens)
    np.testing.assert_allclose(live, whole.xy_px, atol=0.02)


def test_a_sweep_gives_what_evaluate_gives(recordings, tmp_path):
    take = recordings / "take0.mp4"
    swept = gazejax.sweep(take, ["surprise-deep"], tmp_path, grid={"rarity_gain": [0, 4]})
    without, default = swept["error_deg"]
    expected = gazejax.evaluate(take, "surprise-deep").gaze.loc["surprise-deep", "error_deg"]
    assert default == pytest.approx(expected, rel=1e-4) != without


def test_the_mount_settles_at_the_pull_and_follows_a_camera_that_slips():
    """Under odds of exp(slope · angle), a Gaussian's mean moves by slope · variance."""
    params = deep.Params(prior_below_deg=0.0, prior_height_deg=4.0, rarity_gain=1.0)
    directions, flat = directions_of(Camera(4, 3, 40), 32), jnp.zeros((32, 32))

    def step(state, slope):
        cues = slope * directions.angles_deg[1] * np.float32([1, 0])[:, None, None]
        percept = Percept(0, jnp.float32(0.5), jnp.zeros(2), flat, flat, cues)
        state, _ = deep.attend(jax.random.key(0), state, percept, directions, params)
        return state, state.pull_deg

    slopes = np.repeat(np.float32([2, -1]) / 4**2, 1200)
    _, pulls_deg = jax.lax.scan(step, deep.init(params.config), slopes)
    np.testing.assert_allclose(
        pulls_deg[np.array([5, 1199, -1])], [1, 2 * 60 / 63, -60 / 63], atol=0.05
    )


def test_gaze_rests_further_down_in_a_taller_frame():
    grey = np.full((1, 144, 192, 3), 128, np.uint8)
    heights = [last_point(grey, fov_deg=fov_deg, fisheye=True)[1] for fov_deg in (80, 160)]
    np.testing.assert_allclose(heights, 144 * (0.5 + 6.5 / 55), atol=0.7)


def test_a_calibration_sets_the_mount_and_leaves_the_gains(red_thing, tmp_path):
    constants = {"prior_below_deg": -10, "prior_height_deg": 1, "change_gain": 1}
    path = tmp_path / "p.json"
    path.write_text(json.dumps({"format_version": 2, "constants": constants}))
    y_px = last_point(red_thing, fov_deg=90, params=path)[1]
    assert y_px == pytest.approx(72 - 96 * np.tan(np.radians(10)), abs=1.5)
    assert load("surprise-deep", path).params.change_gain == deep.Params().change_gain

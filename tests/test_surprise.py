import json
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.optimize import minimize

import gazejax
from experiments.reference.algorithm1 import algorithm_1
from gazejax import Camera, InputError, surprise
from gazejax.errors import InputWarning
from gazejax.surprise import belief
from gazejax.surprise.directions import directions_of, turn_deg
from gazejax.vision import colour
from tests.helpers import reduced

CAMERA = Camera(192, 144, 60)
BARREL = Camera.calibrated((100, 100), [[60, 0, 45], [0, 60, 40], [0, 0, 1]], [-0.1], fisheye=True)
KEY = jax.random.key(7)
LENGTH = 50
presets = pytest.mark.parametrize("name", surprise.PRESETS)


@pytest.fixture(scope="module")
def pixels(scene):
    return reduced(scene.video, surprise.REDUCTION)


def run(name, pixels, key=KEY, state=None, camera=CAMERA, **changes):
    params = surprise.PRESETS[name]._replace(**changes)
    frames = surprise.Frame(pixels, np.full(len(pixels), 0.05, np.float32))
    return surprise.run(key, state or surprise.init(params, camera, 20), frames, params)


@pytest.mark.parametrize(("name", "scale"), [("surprise-paper", 1), ("surprise-saccade", 0)])
def test_it_agrees_with_a_numpy_transcription_of_algorithm_1(pixels, rng, name, scale):
    pixels = pixels + rng.integers(0, 3, pixels.shape, np.uint8)  # Or rounding would break ties.
    params = surprise.PRESETS[name]._replace(accept_proposal=0.8)
    keys = [jax.random.split(jax.random.fold_in(KEY, index)) for index in range(LENGTH)]
    proposal_draws = np.array([jax.random.uniform(first) for first, _ in keys])
    words = np.array([jax.random.bits(second, (64,)) for _, second in keys])
    angles = np.degrees(np.arctan(CAMERA.lens.extent[:, None] * (np.arange(16) - 7.5) / 16))
    across, down = (angles.T / [params.prior_width_deg, params.prior_height_deg]).T
    expected = algorithm_1(
        np.asarray(colour.rgb(jnp.asarray(pixels[:LENGTH])), float),
        proposal_draws,
        (words.view(np.uint8) + 0.5) / 256,
        np.exp(-(across**2 + down[:, None] ** 2) / 2),
        k=20,
        p_c=params.accept_proposal,
        p=params.accept_saccade,
        distance_scale=scale,
    )
    expected = np.array(list(expected))
    _, info = run(name, pixels[:LENGTH], accept_proposal=0.8)
    assert len(np.unique(expected[:, :2], axis=0)) > 2
    np.testing.assert_array_equal(info.gaze_xy, expected[:, :2])
    np.testing.assert_allclose(info.energy, expected[:, 2], rtol=1e-3)


@presets
def test_chunks_equal_the_whole(pixels, name):
    state, first = run(name, pixels[:LENGTH])
    _, second = run(name, pixels[LENGTH:], state=state)
    _, whole = run(name, pixels)
    np.testing.assert_array_equal(np.concatenate([first.gaze_xy, second.gaze_xy]), whole.gaze_xy)


@presets
def test_later_frames_change_nothing(pixels, name):
    changed = np.concatenate([pixels[:30], 255 - pixels[30:LENGTH]])
    (_, one), (_, other) = run(name, pixels[:LENGTH]), run(name, changed)
    np.testing.assert_array_equal(one.map[:30], other.map[:30])
    assert not np.array_equal(one.map[30:], other.map[30:])


@presets
@pytest.mark.parametrize("kind", ["black", "frozen", "noise", "flashing"])
def test_degenerate_video_gives_finite_gaze_inside_the_frame(pixels, rng, name, kind):
    black = np.broadcast_to(np.uint8([16, 128, 128])[:, None, None], pixels[:LENGTH].shape)
    video = {
        "black": black,
        "frozen": np.repeat(pixels[:1], LENGTH, axis=0),
        "noise": rng.integers(0, 256, black.shape, np.uint8),
        "flashing": np.where(np.arange(LENGTH)[:, None, None, None] % 2, black, pixels[:LENGTH]),
    }[kind]
    _, info = run(name, video)
    assert ((info.gaze_xy > 0) & (info.gaze_xy < 1)).all()
    np.testing.assert_allclose(info.map.sum(axis=(1, 2)), 1, atol=1e-4)
    assert (info.energy < (1e-3 if kind in ("black", "frozen") else np.inf)).all()


def test_a_batch_of_seeds_equals_one_at_a_time(pixels):
    keys = jax.random.split(KEY, 3)
    batch = jax.vmap(lambda key: run("surprise-paper", pixels[:LENGTH], key)[1].gaze_xy)(keys)
    np.testing.assert_array_equal(batch[2], run("surprise-paper", pixels[:LENGTH], keys[2])[1][0])
    assert not np.array_equal(batch[0], batch[1])


def test_a_batch_of_videos_equals_one_at_a_time(pixels):
    videos = pixels.reshape(2, LENGTH, *pixels.shape[1:])
    batch = jax.vmap(lambda video: run("surprise", video)[1].gaze_xy)(videos)
    np.testing.assert_allclose(batch[1], run("surprise", videos[1])[1].gaze_xy, atol=1e-4)


def test_other_constants_compile_nothing(pixels):
    run("surprise", pixels[:LENGTH])
    with jax.no_tracing():
        points = [run("surprise", pixels[:LENGTH], lead_s=lead)[1].gaze_xy for lead in (0.0, 0.9)]
    assert not np.allclose(*points)


def test_another_lens_compiles_nothing(pixels):
    _, plain = run("surprise", pixels[:LENGTH])
    with jax.no_tracing():
        _, wide = run("surprise", pixels[:LENGTH], camera=BARREL)
    assert not np.allclose(plain.gaze_xy, wide.gaze_xy, atol=0.01)


@pytest.mark.parametrize(
    ("camera", "expected_xy"),
    [
        (Camera(100, 100, 100), (0.5, 0.5 + np.tan(np.radians(25)) / np.tan(np.radians(50)) / 2)),
        (Camera(100, 100, 100, fisheye=True), (0.5, 0.75)),
        (Camera(100, 100, 200, fisheye=True), (0.5, 0.625)),
        (BARREL, (0.45, 0.4 + 0.6 * np.radians(25) * (1 - 0.1 * np.radians(25) ** 2))),
    ],
)
def test_the_prior_lies_at_its_angle_through_any_lens(pixels, camera, expected_xy):
    black = np.zeros_like(pixels[:LENGTH])
    _, info = run("surprise", black, camera=camera, prior_below_deg=25.0, prior_height_deg=3.0)
    np.testing.assert_allclose(info.gaze_xy[0], expected_xy, atol=0.004)


def test_head_speed_is_measured_through_the_lens():
    shift_xy = jnp.array([0.1, 0.0])
    np.testing.assert_allclose(
        turn_deg(shift_xy, Camera(4, 3, 150, True).lens), [-15, 0], atol=1e-3
    )
    np.testing.assert_allclose(
        turn_deg(shift_xy, Camera(4, 3, 90).lens), [-np.degrees(np.arctan(0.2)), 0], atol=1e-3
    )


@pytest.mark.parametrize("name", ["surprise", "surprise-sampled", "surprise-paper"])
def test_every_constant_of_a_model_changes_what_it_gives(pixels, name):
    params, (_, usual) = surprise.PRESETS[name], run(name, pixels[:LENGTH])
    for constant in set(params.names) - {"radius_scale"}:  # The radius is read from the map later.
        value = 0.001 if constant == "bond_cap" else 0.5 * getattr(params, constant) + 0.01
        _, info = run(name, pixels[:LENGTH], **{constant: value})
        assert not np.array_equal(info.map, usual.map) or any(info.energy != usual.energy), constant


@pytest.mark.parametrize(
    ("name", "constant"),
    [("surprise", "accept_saccade"), ("surprise-sampled", "decay"), ("surprise-paper", "lead_s")],
)
def test_a_constant_of_another_model_is_refused(name, constant):
    with pytest.raises(InputError, match=f"no constant '{constant}'"):
        surprise.PRESETS[name]._replace(**{constant: 0.5})


def test_the_pure_packages_load_no_reader_of_files():
    program = (
        "import sys, gazejax.surprise, gazejax.metrics, gazejax.saliency.itti;"
        "sys.exit(' '.join({'av', 'pandas', 'scipy'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_sampled_scanpaths_average_to_the_belief(pixels):
    keys = jax.random.split(KEY, 400)
    paths = jax.vmap(lambda key: run("surprise-sampled", pixels[:LENGTH], key)[1].gaze_xy)(keys)
    maps, centres = run("surprise", pixels[:LENGTH])[1].map, (np.arange(32) + 0.5) / 32
    mean = np.column_stack([maps.sum(axis=1) @ centres, maps.sum(axis=2) @ centres])
    np.testing.assert_allclose(paths.mean(axis=0), mean, atol=0.03)


def test_the_read_out_has_nearly_the_least_expected_angular_error(rng):
    x, y = np.meshgrid(*CAMERA.lens.extent[:, None] * (np.arange(32) - 15.5) / 32)
    density = sum(
        weight * np.exp(-((x - at_x) ** 2 + (y - at_y) ** 2) / 0.02)
        for weight, at_x, at_y in [(2, -0.2, 0.1), (1, 0.3, -0.1)]
    )
    density /= density.sum()

    def expected_error(point):
        cosine = (x * point[0] + y * point[1] + 1) / np.sqrt(
            (x**2 + y**2 + 1) * (point @ point + 1)
        )
        return (density * np.arccos(cosine.clip(-1, 1))).sum()

    xy, _ = belief.read_out(jnp.asarray(density), directions_of(CAMERA, 32))
    point = (xy - 0.5) * CAMERA.lens.extent
    best = minimize(expected_error, [0.0, 0.0], method="Nelder-Mead").fun
    mean = np.array([(density * x).sum(), (density * y).sum()])
    assert expected_error(np.asarray(point, float)) < 1.02 * best < expected_error(mean)


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_it_lowers_for_accelerators(pixels, platform):
    params = surprise.Params()
    frames = surprise.Frame(pixels, np.ones(len(pixels), np.float32))
    arguments = (KEY, surprise.init(params, CAMERA, 20), frames, params)
    assert jax.export.export(surprise.run, platforms=[platform])(*arguments).platforms == (
        platform,
    )


def test_a_file_calibrated_with_an_encoder_opens_with_a_warning(frames, tmp_path):
    constants = {"prior_below_deg": -10, "prior_height_deg": 1, "accept_proposal": 0}
    path = tmp_path / "released.json"
    path.write_text(
        json.dumps({"format_version": 1, "features": "resnet18", "constants": constants})
    )
    with pytest.warns(InputWarning, match="--features resnet18, which gaze models no longer take"):
        track = gazejax.predict(frames[:1], fps=20, fov_deg=90, params=path)
    np.testing.assert_allclose(track.xy_px[0], [96, 72 - 96 * np.tan(np.radians(10))], atol=1)

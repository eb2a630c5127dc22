"""Anticipation without training, from the pure function to the command and its scores."""

import json

import jax
import numpy as np
import pandas as pd
import pytest

import gazejax
from gazejax import surprise
from gazejax.files.tables import write_columns
from gazejax.metrics import angular_error_deg
from gazejax.metrics.maps import mean_xy
from gazejax.models import registry
from gazejax.models.future.base import Future
from gazejax.models.future.drifting import Drifting, Outlook
from gazejax.models.gaze.constant import Constant
from gazejax.video import open_video
from tests.helpers import reduced


@pytest.fixture(scope="module")
def ahead(frames):
    return gazejax.anticipate(frames, fps=20, fov_deg=60)


def test_gaze_drifts_from_the_prediction_to_its_running_mean(frames, ahead):
    track, drift = gazejax.predict(frames, fps=20, fov_deg=60), surprise.Drift()
    weight = 1 - np.exp(-0.05 / drift.memory_s)
    habit = pd.DataFrame(track.xy_px).ewm(alpha=weight, adjust=False).mean().to_numpy()[:, None]
    left = np.exp(-np.arange(32)[:, None] / 20 / [drift.across_s, drift.down_s])
    np.testing.assert_allclose(
        ahead.xy_px, habit + (track.xy_px[:, None] - habit) * left, atol=0.01
    )
    squared = track.radius_deg[:, None] ** 2 + drift.wander_deg**2 * (1 - left[:, 0])
    np.testing.assert_allclose(ahead.radius_deg, np.sqrt(squared), atol=0.01)


def test_the_pure_function_and_the_stream_agree_with_the_file(frames, ahead):
    params, habit_xy = surprise.Params(), surprise.no_habit()
    state, stream = (
        surprise.init(params, ahead.camera, 20),
        gazejax.AnticipationStream(fps=20, fov_deg=60),
    )
    pixels = reduced(open_video(frames[:12], fps=20), surprise.REDUCTION)
    for picture, small in zip(frames, pixels, strict=False):
        state, info = surprise.step(jax.random.key(0), state, surprise.Frame(small, 0.05), params)
        habit_xy, pure = surprise.anticipate(
            habit_xy, state, info, 0.05, np.arange(32) / 20, params
        )
        live = stream.push(picture)
    for xy_px, radius_deg in (live, (pure.xy * ahead.camera.size_px, pure.radius_deg)):
        np.testing.assert_allclose(xy_px, ahead.xy_px[11], atol=0.05)
        np.testing.assert_allclose(radius_deg, ahead.radius_deg[11], atol=0.02)


def test_a_letterbox_only_moves_the_answer(frames, ahead):
    boxed = np.pad(frames[:64], [(0, 0), (24, 24), (0, 0), (0, 0)])
    found = gazejax.anticipate(boxed, fps=20, fov_deg=60)
    assert abs(found.xy_px - [0, 24] - ahead.xy_px[:64]).mean() < 1.5
    assert abs(found.radius_deg - ahead.radius_deg[:64]).mean() < 0.5


def test_a_map_follows_its_point_and_widens():
    spot = np.zeros((1, 32, 32), np.float32)
    spot[0, 15, 19] = 1
    seen = Outlook(
        *map(np.float32, ([[19.5 / 32, 15.5 / 32]], [[0.4, 0.5]], [3], spot, [0.05], [[1, 1]]))
    )
    future = Drifting(None).look_ahead(seen)
    np.testing.assert_allclose(future.map[0, 0], spot[0], atol=1e-6)
    np.testing.assert_allclose(mean_xy(future.map), future.xy, atol=0.002)
    assert (np.diff(future.map[0].max(axis=(1, 2))) < 0).all()


def test_the_command_needs_no_checkpoint_and_takes_constants(command, clip, tmp_path):
    raised = {"format_version": 2, "constants": {"prior_below_deg": -15}}
    (tmp_path / "p.json").write_text(json.dumps(raised))
    assert command("anticipate", clip, "--out", tmp_path / "a.csv", "--every", 7)[0] == 0
    options = ["--out", tmp_path / "b.csv", "--params", tmp_path / "p.json"]
    assert command("anticipate", clip, *options)[0] == 0
    usual, higher = (pd.read_csv(tmp_path / name) for name in ("a.csv", "b.csv"))
    assert list(usual) == ["frame", "time_s", "horizon", "x_px", "y_px", "radius_deg"]
    assert usual["frame"].tolist() == np.arange(0, 100, 7).repeat(32).tolist()
    assert usual["horizon"].tolist() == 15 * list(range(32))
    assert higher["y_px"][:32].max() < usual["y_px"][:32].min() - 30


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "saldirect"}, "saldirect needs --checkpoint"),
        ({"model": "center"}, "center cannot anticipate; these can: surprise"),
        ({"model": "surprise", "checkpoint": "run"}, "--checkpoint"),
        ({"picture": "a.png"}, "imagines frames"),
    ],
)
def test_a_model_that_cannot_do_what_is_asked_is_named(clip, options, cause):
    with pytest.raises(gazejax.InputError, match=cause):
        gazejax.anticipate(clip, **options)


def test_horizon_scores_share_one_decoding_and_include_the_model_to_beat(recordings, monkeypatch):
    recording, passes = gazejax.open_recording(recordings / "take0.mp4"), []
    ahead = gazejax.anticipate(recordings / "take0.mp4", every=10)
    pictures = type(recording.video)._pictures
    monkeypatch.setattr(
        type(recording.video), "_pictures", lambda *args: passes.append(1) or pictures(*args)
    )
    hasty = Drifting(registry.build("surprise"), surprise.Drift(across_s=0.1))
    table = gazejax.evaluate([recording], {"hasty": hasty}, horizons=True, every=10).horizons
    assert list(table.index.unique("model")) == ["hasty", "surprise", "hold", "center"]
    assert len(passes) == 1

    lens, later_xy = recording.camera.lens, recording.gaze_xy[20::10]
    xy = ahead.xy_px[:-2] / recording.camera.size_px
    errors_deg = np.asarray(angular_error_deg(xy[:, 20], later_xy, lens))
    row = table.loc["surprise", 20]
    assert row["error_deg"] == pytest.approx(errors_deg.mean(), rel=1e-3)
    assert row["radius_coverage"] == (errors_deg <= ahead.radius_deg[:-2, 20]).mean()


def test_columns_of_numbers_are_written_as_python_formats_them(tmp_path, rng):
    odd = [np.nan, -0.001, np.inf, 0.125, 1e22]
    values = np.append(odd, rng.normal(size=4995) * 100).reshape(-1, 2)
    counts = np.broadcast_to(np.arange(2500)[:, None], values.shape)
    columns = {"n": (counts, ".6g"), "a": (values, ".2f"), "b": (values, ".5g"), "c": (values, "")}
    write_columns(tmp_path / "t.csv", columns)
    expected = [
        f"{n},{v:.2f},{v:.5g},{v}"
        for n, v in zip(counts.flat, values.ravel().tolist(), strict=True)
    ]
    assert (tmp_path / "t.csv").read_text().splitlines() == ["n,a,b,c", "0,,,", *expected[1:]]


class Spreading:
    """A model with only maps, like a network: a Gaussian at the centre that widens."""

    reduction = surprise.REDUCTION
    deviations = np.linspace(0.04, 0.1, 32)

    def init(self, context):
        return None

    def run(self, state, frames):
        return None, frames.pixels

    def look_ahead(self, seen, horizons=32):
        maps = np.array([Constant(sigma_xy=(each, each)).density() for each in self.deviations])
        return Future(np.full((len(seen), 32, 2), 0.5), np.stack(len(seen) * [maps]))


def test_a_model_with_only_maps_gets_their_radius():
    blank = np.zeros((2, 64, 64, 3), np.uint8)
    found = gazejax.anticipate(blank, model=Spreading(), fps=10, fov_deg=40, fisheye=True)
    # Two thirds of a round Gaussian lie within √(2 ln 3) deviations.
    expected_deg = 40 * Spreading.deviations * np.sqrt(2 * np.log(3))
    np.testing.assert_allclose(found.radius_deg, [expected_deg] * 2, rtol=0.01)


@pytest.mark.parametrize("wrong", [("--every", 0), ("--picture", "pictures/")])
def test_a_wrong_option_gets_one_line_for_a_whole_batch(recordings, tmp_path, command, wrong):
    status, _, errors = command("anticipate", recordings, "--out", tmp_path, *wrong)
    assert (status, len(errors)) == (1, 1)


def test_a_saved_anticipation_is_scored_by_its_present_gaze(recordings, tmp_path):
    truth = pd.read_csv(recordings / "take0.csv")[["frame", "time_s", "x_px", "y_px"]]
    horizons = [truth.assign(horizon=h, x_px=truth.x_px + 5 * h) for h in range(3)]
    pd.concat(horizons).sort_values(["frame", "horizon"]).to_csv(tmp_path / "take0.csv")
    scores = gazejax.evaluate(recordings / "take0.mp4", predictions=tmp_path / "take0.csv")
    assert scores.gaze.error_deg["predictions"] == pytest.approx(0, abs=0.02)

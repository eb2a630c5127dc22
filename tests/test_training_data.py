import dataclasses

import numpy as np
import pytest

import gazejax
from gazejax.inference.pipeline import gather, observe
from gazejax.models import registry
from gazejax.models.gaze.hands import HandCues, mirrored_cues
from gazejax.models.inputs import RawPictures
from gazejax.recordings.synthetic import synthetic_recordings
from gazejax.training.augment import augmented
from gazejax.training.data import Examples, fill_cache
from gazejax.training.recipe import Batch
from gazejax.training.recipes import configure
from gazejax.training.splits import choosing_from, hold_out
from gazejax.video import open_video


def examples_of(found, folder, teacher=None, aside_from=None, **settings):
    cache = fill_cache(found, RawPictures(8), folder / "cache", teacher)
    return Examples(found, cache, configure("dfg", **settings), aside_from=aside_from)


def without_gaze(recording, frames=slice(None)):
    gaze_px = recording.gaze_px.copy()
    gaze_px[frames] = np.nan
    return dataclasses.replace(recording, gaze_px=gaze_px)


def test_people_are_held_out_whole():
    found = [
        dataclasses.replace(r, person=f"p{n % 3}")
        for n, r in enumerate(synthetic_recordings(range(9), 1))
    ]
    kept, held = hold_out(found, "gaze", 0.3, seed=0)
    assert len(held) == 3 and not {r.person for r in kept} & {r.person for r in held}


def test_what_is_held_out_can_be_scored():
    found = synthetic_recordings(range(8), 1)
    found[2:] = map(without_gaze, found[2:])
    for seed in range(5):
        [held] = hold_out(found, "gaze", 0.2, seed)[1]
        assert held.valid.any()


def test_one_recording_gives_up_the_last_fifth_of_its_gaze_and_no_window_reaches_it(tmp_path):
    found = [without_gaze(synthetic_recordings([0], 4)[0], slice(50, None))]
    aside_from = choosing_from(found, taught=False, seed=0)
    assert aside_from == [40]
    examples = examples_of(found, tmp_path, aside_from=aside_from)
    assert list(examples.firsts("video", 10)) == list(range(31))
    assert list(examples.firsts("gaze", 10, aside=True)) == list(range(40, 50))
    assert sorted(choosing_from(synthetic_recordings(range(3), 1), False, 0)) == [0, 15, 15]


def test_windows_stay_inside_their_recording_and_padding_has_no_weight(tmp_path):
    found = [*synthetic_recordings([0], 0.4), *synthetic_recordings([1], 1)]
    examples = examples_of(found, tmp_path)
    firsts = examples.firsts("gaze", 10)
    assert list(firsts) == [0, *range(6, 12)]
    batch = examples.batch(firsts[:2], 10)
    assert (batch.gaze_weight > 0).sum(axis=1).tolist() == [6, 10]
    np.testing.assert_allclose(batch.gaze_xy[1], found[1].gaze_xy[:10], rtol=1e-6)
    np.testing.assert_array_equal(batch.inputs["picture"][0, 9], batch.inputs["picture"][0, 5])


def test_windows_pass_at_the_networks_rate_after_their_burn_in(tmp_path):
    found = synthetic_recordings([0], 1, fps=30)
    examples = examples_of(found, tmp_path, trained_fps=15, burn_in=3)
    assert examples.firsts("gaze", 5).max() == 21
    batch = examples.batch(np.array([4]), 5)
    np.testing.assert_allclose(batch.gaze_xy[0], found[0].gaze_xy[4:14:2], rtol=1e-6)
    seen = examples.inputs["picture"][[0, 0, 2, 4, 6, 8, 10, 12]]
    np.testing.assert_array_equal(batch.inputs["picture"][0], seen)


def test_a_teacher_stands_in_only_where_no_gaze_was_recorded(tmp_path):
    [whole] = synthetic_recordings([0], 1)
    examples = examples_of([without_gaze(whole, slice(5))], tmp_path, registry.build("surprise"))
    batch = examples.batch(np.array([0]), 15)
    track = gazejax.predict(whole.video, fov_deg=whole.camera.fov_deg, map_size=32)
    expected_xy = np.vstack([track.xy_px[:5] / whole.camera.size_px, whole.gaze_xy[5:]])
    np.testing.assert_allclose(batch.gaze_xy[0], expected_xy, atol=1e-4)
    peaks = track.maps[:5].max(axis=(1, 2), keepdims=True)
    np.testing.assert_allclose(batch.teacher_maps[0, :5], track.maps[:5] / peaks, atol=0.01)
    assert not batch.teacher_maps[0, 5:].any() and (batch.gaze_weight == 1).all()


def test_everything_in_an_example_moves_with_its_gaze():
    def marked(cells, *channels):
        """A mark on the cell of an 8 × 8 grid in which gaze lies."""
        grid = np.zeros((8, 8), np.float32)
        grid[4, 2] = 1
        grid = np.kron(grid, np.ones((cells // 8, cells // 8), np.float32))
        return np.multiply.outer(np.tile(grid, (24, 2, 1, 1)), np.ones(channels, np.float32))

    def centre_xy(maps):
        weights = abs(maps[:, 0])
        weights = weights.reshape(*weights.shape[:3], -1).sum(axis=-1)
        places = (np.arange(weights.shape[1]) + 0.5) / weights.shape[1]
        sums = np.column_stack([weights.sum(axis=1) @ places, weights.sum(axis=2) @ places])
        return sums / weights.sum(axis=(1, 2))[:, None]

    ones, gaze_xy = np.ones((24, 2)), np.tile([2.5 / 8, 4.5 / 8], (24, 2, 1))
    for inputs in (
        {"appearance": marked(8, 4), "flow": marked(32, 2)},
        {"picture": (100 * marked(64, 3)).astype(np.uint8)},
    ):
        batch = Batch(inputs, gaze_xy, ones, ones, ones, ones, marked(32)[:, 0], marked(32))
        varied = augmented(batch, [np.random.default_rng(seed) for seed in range(24)])
        moved_xy = varied.gaze_xy[:, 0]
        assert len(np.unique(moved_xy, axis=0)) > 8
        for maps in (*varied.inputs.values(), varied.log_prior[:, None], varied.teacher_maps):
            np.testing.assert_allclose(centre_xy(maps), moved_xy, atol=1e-5)
        if "flow" in inputs:
            rightwards = varied.inputs["flow"][..., 0].sum(axis=(1, 2, 3)) > 0
            assert list(rightwards) == list(moved_xy[:, 0] < 0.5)
        else:
            assert varied.inputs["picture"].max(axis=(1, 2, 3)).std(axis=0).min() > 5


def test_mirrored_cues_are_those_of_the_mirrored_video(frames):
    plain, mirrored = (
        gather(observe(open_video(clip, fps=20), {"": HandCues()}, gazejax.Camera(192, 144)))[0]
        for clip in (frames[:40], frames[:40, :, ::-1].copy())
    )
    expected = mirrored.outputs[""]["cues"]
    assert mirrored_cues(plain.outputs[""]["cues"]) == pytest.approx(expected, abs=0.05)

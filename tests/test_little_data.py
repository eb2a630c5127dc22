"""Training ends no worse than it began, and needs no gaze if it has a teacher.

All of this is the same for every gaze network, so it is shown on `yin`, which is the quickest.
"""

import dataclasses
import json

import numpy as np
import pytest

import gazejax
from gazejax.models.trained import WeightsWarning
from gazejax.recordings.synthetic import synthetic_recordings
from gazejax.training.judge import is_clear_gain

SMALL = {"width": 8, "batch": 1}


@pytest.fixture(scope="module")
def scenes():
    return synthetic_recordings(range(3), duration_s=12, size=(96, 72))


def looking(recording, gaze_xy):
    gaze_px = np.broadcast_to(gaze_xy, (len(recording), 2)) * recording.camera.size_px
    return dataclasses.replace(recording, gaze_px=gaze_px)


@pytest.fixture(scope="module")
def learnt(scenes, tmp_path_factory):
    """A run on people who always look high up, which is far from the prior."""
    high = [looking(each, (0.5, 0.3)) for each in scenes]
    return gazejax.train("yin", high, tmp_path_factory.mktemp("high"), steps=100, **SMALL)


def test_a_few_seconds_of_gaze_leave_the_prior_as_seen_through_any_lens(tmp_path):
    scenes = [looking(each, 0.5) for each in synthetic_recordings(range(3), 2, size=(96, 72))]
    run = gazejax.train("yin", scenes, tmp_path, steps=50, **SMALL)
    assert run.trained.trust == 0
    for fov_deg in (90, 110):
        with pytest.warns(WeightsWarning) as caught:
            track = gazejax.predict(scenes[0].video, "yin", checkpoint=tmp_path, fov_deg=fov_deg)
        below_px = np.tan(np.radians(6.5)) * 48 / np.tan(np.radians(fov_deg / 2))
        np.testing.assert_allclose(track.xy_px, [[48, 36 + below_px]] * 30, atol=0.25)
    said = " ".join(str(each.message) for each in caught)
    assert "answers with its starting prior" in said and "beat yin on 30 held-out frames" in said


def test_a_clear_gain_replaces_the_prior_and_is_stored_beside_the_controls(learnt):
    stored = json.loads((learnt.workdir / "weights/model.json").read_text())
    errors_deg = stored["verdict"]["errors_deg"]
    assert stored["trust"] == 1 and errors_deg["yin"] < 0.25 * errors_deg["prior"]
    scores = learnt.held_out_scores().gaze["error_deg"]
    assert errors_deg["center"] == pytest.approx(scores["center"], rel=1e-3)
    assert errors_deg["yin"] == pytest.approx(scores["yin"], abs=0.3)
    assert errors_deg["fixed-point"] < 0.1
    assert len(stored["learnt_from"]) == 2  # One to learn from, and one to choose on.


def test_training_that_only_does_harm_keeps_the_weights_it_started_from(learnt, tmp_path):
    # Only the time that is set aside agrees with those weights.
    [recording] = synthetic_recordings([5], duration_s=4, size=(96, 72))
    gaze_xy = np.where(np.arange(60)[:, None] < 48, (0.5, 0.9), (0.5, 0.3))
    settings = {"init": learnt.workdir, "steps": 100, "batch": 1}
    run = gazejax.train("yin", looking(recording, gaze_xy), tmp_path, **settings)
    assert run.losses["value"].tail(10).mean() < 0.5 * run.losses["value"][0]
    arrays = "weights/model.safetensors"
    assert (tmp_path / arrays).read_bytes() == (learnt.workdir / arrays).read_bytes()
    assert run.trained.verdict.step_kept == 0 and run.trained.trust == 1
    assert set(run.trained.learnt_from.values()) == {
        recording.name,
        *learnt.trained.learnt_from.values(),
    }
    with pytest.raises(gazejax.InputError, match="have width 8, not 4"):
        gazejax.train("yin", recording, tmp_path / "other", init=learnt.workdir, width=4)


def test_more_steps_go_on_from_a_finished_run_and_keep_its_best(learnt, scenes):
    high = [looking(each, (0.5, 0.3)) for each in scenes]
    longer = gazejax.train("yin", high, learnt.workdir, steps=101, **SMALL)
    assert longer.losses[:100].equals(learnt.losses) and len(longer.losses) == 101
    assert longer.trained.verdict.step_kept in (learnt.trained.verdict.step_kept, 101)
    assert longer.trained.verdict.errors_deg["yin"] < 1.1 * learnt.trained.verdict.errors_deg["yin"]
    with pytest.raises(gazejax.InputError, match="steps 101, not 50"):
        gazejax.train("yin", high, learnt.workdir, steps=50, **SMALL)


def test_a_teacher_trains_on_bare_video_and_is_never_scored_against(
    command, learnt, recordings, tmp_path
):
    (tmp_path / "walk.mp4").write_bytes((recordings / "take2.mp4").read_bytes())
    words = ["train", "--model", "yin", "--data", tmp_path / "walk.mp4", "--width", 8, "--batch", 1]
    words += ["--steps", 100, "--keep", "last", "--workdir", tmp_path / "run"]
    assert "--teacher surprise" in command(*words, "--model", "dfg")[2][0]
    status, out, _ = command(*words, "--teacher", f"yin:{learnt.workdir}")
    assert status == 0 and "it has no score" in out
    stored = json.loads((tmp_path / "run/weights/model.json").read_text())
    assert stored["verdict"]["errors_deg"] == {} and len(stored["learnt_from"]) == 3
    track = gazejax.predict(tmp_path / "walk.mp4", "yin", checkpoint=tmp_path / "run")
    assert np.median(track.xy_px[:, 1]) < 0.45 * 144  # Where its teacher looks, and no prior does.


def test_luck_is_seldom_taken_for_a_gain_even_when_errors_linger(rng):
    blocks = np.arange(8).repeat(30)
    lingering = rng.normal(0, 1, (2000, 8)).repeat(30, axis=1)
    assert sum(is_clear_gain(gains, blocks) for gains in lingering) <= 6
    assert sum(is_clear_gain(gains + 3, blocks) for gains in lingering[:100]) > 95


def test_from_nothing_trains_the_small_network_without_a_prior(command, recordings, tmp_path):
    words = ("--data", recordings, "--workdir", tmp_path, "--steps", 2, "--holdout", 0)
    assert command("train", "--model", "yin", *words, "--from-nothing")[0] == 0
    stored = json.loads((tmp_path / "weights" / "model.json").read_text())["config"]
    assert (stored["preset"], stored["start_prior_deg"]) == ("tiny", [])

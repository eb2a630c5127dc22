import dataclasses
import json
import os
import shutil
import socket
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

import gazejax
from gazejax.metrics.gaze import angular_error_deg
from gazejax.models.inputs import RawPictures
from gazejax.recordings.synthetic import synthetic_recordings
from gazejax.training.data import Examples, hold_out
from gazejax.training.workdir import Checkpoints

SMALL = ["--model", "dfg", "--width", "2", "--batch", "2", "--steps", "8", "--save-every", "1"]
SMALL += ["--learning-rate", "1e-4"]


@pytest.fixture(scope="module")
def start(recordings, tmp_path_factory):
    """Starts `gazejax train` in a process of its own."""
    cache = tmp_path_factory.mktemp("compiled")

    def run(workdir, *more):
        words = ["train", *SMALL, "--holdout", 0, "--data", recordings, "--workdir", workdir, *more]
        command = [sys.executable, "-m", "gazejax", *map(str, words)]
        return subprocess.Popen(command, env=os.environ | {"XDG_CACHE_HOME": str(cache)})

    return run


@pytest.fixture(scope="module")
def workdir(start, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert start(folder).wait() == 0
    return folder


def weights(workdir):
    return load_file(workdir / "weights/model.safetensors")


def test_a_run_killed_in_mid_save_ends_like_an_unbroken_one(start, workdir, tmp_path):
    process = start(tmp_path)
    while process.poll() is None and not list(tmp_path.glob("checkpoints/[3-7].*tmp*")):
        time.sleep(0.001)
    process.kill()
    assert process.wait() != 0
    with pytest.raises(gazejax.InputError, match="has not finished"):
        gazejax.anticipate("any.mp4", tmp_path)
    assert start(tmp_path).wait() == 0
    for name in ("weights/model.safetensors", "losses.csv"):
        assert (tmp_path / name).read_bytes() == (workdir / name).read_bytes()


def test_two_processes_match_one(start, workdir, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    hosts = [
        start(tmp_path, "--coordinator", address, "--hosts", 2, "--host-index", i) for i in range(2)
    ]
    try:
        assert [host.wait(300) for host in hosts] == [0, 0]
    finally:
        for host in hosts:
            host.kill()
    one, two = (pd.read_csv(folder / "losses.csv")["value"] for folder in (workdir, tmp_path))
    np.testing.assert_allclose(two, one, rtol=2e-3)
    # Adam turns rounding in a gradient near 0 into a whole step, so compare on average. Each
    # weight has moved by about 3e-4.
    ours, theirs = weights(tmp_path), weights(workdir)
    for part in ("generator", "discriminator", "predictor"):
        gaps = [abs(ours[name] - theirs[name]).ravel() for name in ours if name.startswith(part)]
        assert np.concatenate(gaps).mean() < 1.5e-5


def test_another_configuration_or_other_data_is_refused(command, workdir, recordings):
    words = ["train", *SMALL, "--holdout", 0, "--workdir", workdir, "--data"]
    assert "seed 0, not 1" in command(*words, recordings, "--seed", 1)[2][0]
    assert "other data" in command(*words, recordings / "take0.mp4")[2][0]


def test_a_loss_that_is_not_finite_stops_with_the_last_good_checkpoint(recordings, tmp_path):
    with pytest.raises(
        gazejax.InputError, match="not finite at step 2; the checkpoint of step 1 is kept"
    ):
        gazejax.train(
            "saldirect", recordings, tmp_path, width=1, batch=1, learning_rate=1e30, save_every=1
        )
    assert Checkpoints(tmp_path).step == 1 and not (tmp_path / "weights").exists()


def test_every_stage_trains_in_bfloat16_and_scores_what_it_held_out(
    command, recordings, clip, tmp_path
):
    options = [
        "--model",
        "salfusion",
        "--prior",
        "--precision",
        "bfloat16",
        "--width",
        1,
        "--batch",
        1,
    ]
    status, out, _ = command(
        "train", *options, "--steps", 1, "--data", recordings, clip, "--workdir", tmp_path
    )
    assert status == 0 and "hold" in out and "center" in out
    assert list(pd.read_csv(tmp_path / "losses.csv")["stage"].unique()) == [
        "frames",
        "predictor",
        "prior",
        "direct",
    ]
    assert {"losses.png", "samples.png"} < {path.name for path in tmp_path.iterdir()}


def test_anticipate_and_predict_share_horizon_0(command, workdir, clip, tmp_path):
    exported = shutil.copytree(workdir / "weights", tmp_path / "shared")
    outputs = ["--out", tmp_path / "a.csv", "--picture", tmp_path / "a.png"]
    assert command("anticipate", clip, "--checkpoint", exported, "--every", 7, *outputs)[0] == 0
    table = pd.read_csv(tmp_path / "a.csv")
    assert list(table) == ["frame", "time_s", "horizon", "x_px", "y_px", "radius_deg"]
    assert list(table["frame"].unique()) == list(range(0, 100, 7)) and list(
        table["horizon"][:33]
    ) == [*range(32), 0]
    now = gazejax.predict(clip, "dfg", checkpoint=workdir).xy_px[::7]
    np.testing.assert_allclose(table[table["horizon"] == 0][["x_px", "y_px"]], now, atol=0.01)


def test_horizon_scores_compare_each_answer_with_later_gaze(command, workdir, recordings, tmp_path):
    assert (
        command(
            "evaluate",
            recordings / "take0.mp4",
            "--horizons",
            "--with-training-data",
            "--checkpoint",
            workdir,
            "--out",
            tmp_path,
        )[0]
        == 0
    )
    table = pd.read_csv(tmp_path / "horizon_scores.csv").set_index(["model", "horizon"])[
        "error_deg"
    ]
    recording = gazejax.open_recording(recordings / "take0.mp4")
    xy = gazejax.anticipate(recording.video, workdir).xy_px / recording.camera.size_px
    for model, horizon in (("dfg", 20), ("hold", 0)):
        errors = angular_error_deg(xy[:-20, horizon], recording.gaze_xy[20:], recording.camera.lens)
        assert table[model, 20] == pytest.approx(float(errors.mean()), rel=1e-4)


def test_nothing_answers_without_trained_weights(command, workdir, clip, tmp_path):
    out = ["--out", tmp_path / "a.csv"]
    assert "gazejax train --model dfg" in command("anticipate", clip, "--model", "dfg", *out)[2][0]
    assert (
        "holds no weights"
        in command("predict", clip, "--model", "dfg", "--checkpoint", tmp_path, *out)[2][0]
    )
    assert (
        "holds dfg, not saldirect"
        in command("predict", clip, "--model", "saldirect", "--checkpoint", workdir, *out)[2][0]
    )
    copy = shutil.copytree(workdir / "weights", tmp_path / "copy")
    (copy / "model.safetensors").write_bytes(b"cut")
    assert "damaged" in command("anticipate", clip, "--checkpoint", copy, *out)[2][0]
    (copy / "model.json").write_text(json.dumps({"format_version": 99}))
    assert "update gazejax" in command("anticipate", clip, "--checkpoint", copy, *out)[2][0]


def test_people_are_held_out_whole():
    found = [
        dataclasses.replace(r, person=f"p{n % 3}")
        for n, r in enumerate(synthetic_recordings(range(9), 1))
    ]
    kept, held = hold_out(found, "gaze", 0.3, seed=0)
    assert len(held) == 3 and not {r.person for r in kept} & {r.person for r in held}


def test_what_is_held_out_can_be_scored():
    found = synthetic_recordings(range(8), 1)
    found[2:] = [dataclasses.replace(r, gaze_px=r.gaze_px * np.nan) for r in found[2:]]
    for seed in range(5):
        [held] = hold_out(found, "gaze", 0.2, seed)[1]
        assert held.valid.any()


def test_windows_stay_inside_their_recording_and_padding_has_no_weight(tmp_path):
    found = [*synthetic_recordings([0], 0.4), *synthetic_recordings([1], 1)]
    examples = Examples(found, RawPictures(8), tmp_path / "cache")
    firsts = examples.firsts("gaze", 10)
    assert list(firsts) == [0, *range(6, 12)]
    batch = examples.batch(firsts[:2], 10)
    assert (batch.gaze_weight > 0).sum(axis=1).tolist() == [6, 10]
    np.testing.assert_allclose(batch.gaze_xy[1], found[1].gaze_xy[:10], rtol=1e-6)
    np.testing.assert_array_equal(batch.inputs["picture"][0, 9], batch.inputs["picture"][0, 5])

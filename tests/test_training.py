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
from gazejax.models import registry
from gazejax.models.future.dfg import Seen
from gazejax.models.trained import WeightsWarning
from gazejax.training.trainer import Trainer
from gazejax.training.workdir import Checkpoints
from gazejax.video import synthetic
from tests.helpers import SMALL_DFG, write_recording

DFG = {"model": "dfg", **SMALL_DFG, "steps": 8, "holdout": 0, "keep": "last"}
RESULTS = ("weights/model.safetensors", "weights/model.json", "losses.csv")

pytestmark = pytest.mark.filterwarnings("ignore::gazejax.models.trained.WeightsWarning")


def flags(settings):
    return [
        word for name, value in settings.items() for word in (f"--{name.replace('_', '-')}", value)
    ]


@pytest.fixture
def start(recordings, tmp_path_factory):
    """Starts `gazejax train` in a process of its own, which is ended with the test."""
    cache, processes = tmp_path_factory.mktemp("compiled"), []

    def run(workdir, settings):
        words = ["train", *flags(settings), "--data", recordings, "--workdir", workdir]
        command = [sys.executable, "-m", "gazejax", *map(str, words)]
        # So few steps are over sooner than optimised code would be compiled.
        quick = {"XDG_CACHE_HOME": str(cache), "XLA_FLAGS": "--xla_backend_optimization_level=0"}
        processes.append(subprocess.Popen(command, env=os.environ | quick))
        return processes[-1]

    yield run
    for process in processes:
        process.kill()


@pytest.fixture(scope="module")
def workdir(recordings, tmp_path_factory):
    return gazejax.train(data=recordings, workdir=tmp_path_factory.mktemp("whole"), **DFG).workdir


def weights(workdir):
    return load_file(workdir / "weights/model.safetensors")


def test_a_run_killed_in_mid_save_ends_like_an_unbroken_one(start, recordings, tmp_path):
    settings = {"model": "yin", "width": 8, "batch": 1, "steps": 8}
    process = start(tmp_path / "killed", settings | {"save_every": 1})
    while process.poll() is None and not list(tmp_path.glob("killed/checkpoints/[2-7].*tmp*")):
        time.sleep(0.001)
    process.kill()
    assert process.wait() != 0
    resumed, unbroken = (
        gazejax.train(data=recordings, workdir=tmp_path / name, **settings)
        for name in ("killed", "unbroken")
    )
    # The other process compiled other code, which rounds differently.
    np.testing.assert_allclose(resumed.losses["value"], unbroken.losses["value"], rtol=1e-5)
    for name, array in weights(unbroken.workdir).items():
        np.testing.assert_allclose(weights(resumed.workdir)[name], array, atol=1e-4)


def test_an_interrupted_run_can_be_used_and_then_ends_with_the_same_bytes(
    workdir, recordings, clip, tmp_path, monkeypatch
):
    step = Trainer.step

    def interrupted(trainer, batch):
        if trainer.done == 6:
            raise KeyboardInterrupt
        step(trainer, batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "step", interrupted)
        gazejax.train(data=recordings, workdir=tmp_path, **DFG)
    with pytest.warns(WeightsWarning, match="stopped at step 4 of 8"):
        assert np.isfinite(gazejax.anticipate(clip, tmp_path, every=16).xy_px).all()
    gazejax.train(data=recordings, workdir=tmp_path, **DFG)
    for name in RESULTS:
        assert (tmp_path / name).read_bytes() == (workdir / name).read_bytes()

    with pytest.raises(gazejax.InputError, match="must be 10 or more"):
        gazejax.train(data=recordings, workdir=tmp_path, **DFG | {"steps": 9})
    longer = gazejax.train(data=recordings, workdir=tmp_path, **DFG | {"steps": 10}).losses
    assert list(longer.groupby("step")["stage"].first()[7:]) == ["predictor", "frames", "predictor"]


def test_two_processes_match_one(start, workdir, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    together = DFG | {"coordinator": address, "hosts": 2}
    hosts = [start(tmp_path, together | {"host_index": index}) for index in range(2)]
    assert [host.wait(600) for host in hosts] == [0, 0]
    one, two = (pd.read_csv(folder / "losses.csv")["value"] for folder in (workdir, tmp_path))
    np.testing.assert_allclose(two, one, rtol=2e-3)
    # Adam turns rounding in a gradient near 0 into a whole step, so compare on average. Each
    # weight has moved by about 3e-4.
    ours, theirs = weights(tmp_path), weights(workdir)
    for part in ("generator", "discriminator", "predictor"):
        gaps = [abs(ours[name] - theirs[name]).ravel() for name in ours if name.startswith(part)]
        assert np.concatenate(gaps).mean() < 1.5e-5


def test_another_configuration_or_other_data_is_refused(command, workdir, recordings):
    words = ["train", *flags(DFG), "--workdir", workdir, "--data"]
    assert "seed 0, not 1" in command(*words, recordings, "--seed", 1)[2][0]
    assert "other data" in command(*words, recordings / "take0.mp4")[2][0]
    assert "needs a new workdir" in command(*words, recordings, "--init", workdir)[2][0]


def test_a_loss_that_is_not_finite_stops_with_the_last_good_checkpoint(recordings, tmp_path):
    settings = {"width": 8, "batch": 1, "learning_rate": 1e30, "keep": "last", "holdout": 0}
    with pytest.raises(
        gazejax.InputError, match="not finite at step 2; the checkpoint of step 1 is kept"
    ):
        gazejax.train("yin", recordings, tmp_path, save_every=1, **settings)
    assert Checkpoints(tmp_path).step == 1
    assert all(np.isfinite(array).all() for array in weights(tmp_path).values())


def test_every_stage_trains_in_bfloat16_and_scores_what_it_held_out(command, tmp_path):
    for seed in range(4):
        video = write_recording(tmp_path / f"data/{seed}", synthetic.scene(seed, 0.2, 20, (96, 72)))
    for labels in video.parent.glob("3.*csv"):
        labels.unlink()
    data, workdir = video.parent, tmp_path / "run"
    settings = {"model": "salfusion", "precision": "bfloat16", "width": 1, "batch": 1, "steps": 1}
    status, out, _ = command(
        "train", *flags(settings), "--prior", "--data", data, "--workdir", workdir
    )
    assert status == 0 and "hold" in out and "center" in out and "It kept its prior" in out
    stages = pd.read_csv(workdir / "losses.csv")["stage"].unique()
    assert list(stages) == ["frames", "predictor", "prior", "direct"]
    assert {"losses.png", "samples.png"} < {path.name for path in workdir.iterdir()}


def test_horizons_count_the_videos_frames_at_any_rate(workdir, rng):
    model = registry.build("dfg", registry.Options(workdir), "future")
    pictures = rng.integers(0, 256, (4, 64, 64, 3), np.uint8)
    own, double, half = (
        model.look_ahead(Seen.of(pictures, gazejax.Camera(192, 144), fps)).map
        for fps in (20, 40, 10)
    )
    assert (own[:, 1:] != own[:, :-1]).any(axis=(2, 3)).all()
    np.testing.assert_array_equal(double[:, ::2], own[:, :16])
    np.testing.assert_array_equal(half[:, :16], own[:, ::2])
    np.testing.assert_array_equal(half[:, 20], own[:, 31])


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

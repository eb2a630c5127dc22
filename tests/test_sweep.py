import dataclasses
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import jax
import numpy as np
import pytest

import gazejax
from gazejax.evaluation.sweeps import kernel, read_results
from gazejax.recordings import open_recordings
from gazejax.recordings.fingerprints import fingerprint, side_digest
from gazejax.video import synthetic
from tests.helpers import write_recording

MODELS = ["surprise-paper", "surprise", "center"]
GRID = {"accept_proposal": [0.9, 0.25]}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    for seed in range(10):
        write_recording(folder / f"take{seed}", synthetic.scene(seed, 10, 20, (64, 48)))
    return folder


@pytest.fixture(scope="module")
def local(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("local")
    gazejax.sweep(data, MODELS, out, seeds=20, grid=GRID)
    return (out / "results.csv").read_bytes()


@pytest.fixture
def start(tmp_path_factory):
    """Starts Python processes, and ends those that are left."""
    cache = {"JAX_COMPILATION_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "compiled")}
    with ExitStack() as stack:

        def run(*words):
            process = subprocess.Popen(
                [sys.executable, "-m", *map(str, words)], env=os.environ | cache
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        yield run


def script(data, out):
    options = ["--models", ",".join(MODELS), "--seeds", 20, "--grid", "accept_proposal=0.25,0.9"]
    return ["experiments.sweep", "--data", data, "--out", out, *options]


def wait_for_a_result(process, out):
    while process.poll() is None and not list(out.glob("store/[!.]*.json")):
        time.sleep(0.002)


def test_each_row_is_what_evaluate_gives_for_that_seed(recordings, tmp_path):
    models = ["surprise-paper", "surprise", "imsig"]
    results = gazejax.sweep(recordings, models, tmp_path, seeds=18).set_index(
        ["seed", "recording", "model"]
    )
    expected = gazejax.evaluate(recordings, models, seed=17).gaze_by_recording.set_index(
        ["recording", "model"]
    )
    ours = results.xs(17)["error_deg"]
    assert ours.tolist() == pytest.approx(expected["error_deg"][ours.index].tolist(), rel=1e-4)
    assert results.xs(("take0", "surprise-paper"), level=[1, 2])["error_deg"].nunique() == 18


def test_a_rerun_does_only_what_is_missing(data, local, tmp_path, monkeypatch):
    gazejax.sweep(data, MODELS[:1], tmp_path, seeds=3, grid=GRID)
    asked, score = [], kernel.score
    monkeypatch.setattr(kernel, "score", lambda *task: asked.append(task[1]) or score(*task))
    for _ in range(2):
        gazejax.sweep(data, MODELS, tmp_path, seeds=20, grid=GRID)
        assert len(asked) == 10 and (tmp_path / "results.csv").read_bytes() == local
    assert {(v.model, len(seeds)) for v, seeds in asked[0].items()} == {
        ("surprise-paper", 17),
        ("surprise", 1),
        ("center", 1),
    }


def test_changed_data_is_never_served_an_old_result(recordings, tmp_path):
    one, other, _ = open_recordings(recordings).recordings
    changes = [
        {},
        {"gaze_px": one.gaze_px + 9},
        {"video": dataclasses.replace(other.video, end_s=4)},
        {"camera": gazejax.Camera(192, 144, 90)},
    ]
    errors = {
        gazejax.sweep(dataclasses.replace(one, **c), ["surprise"], tmp_path, force=True)[
            "error_deg"
        ][0]
        for c in changes
    }
    assert len(errors) == 4


def test_hand_masks_and_feature_files_count_as_data(recordings, tmp_path):
    for path in recordings.glob("take0.*"):
        shutil.copy(path, tmp_path)
    before = fingerprint(gazejax.open_recording(tmp_path))
    shutil.copy(recordings / "take1.mp4", tmp_path / "take0.hands.mp4")
    assert fingerprint(gazejax.open_recording(tmp_path)) != before
    digests = {side_digest(tmp_path)}
    for value in (1, 2):
        np.save(tmp_path / "take0.npy", [value])
        digests.add(side_digest(tmp_path))
    assert len(digests) == 3


def test_predictions_in_place_of_truth_are_refused(clip, tmp_path):
    gazejax.predict(shutil.copy(clip, tmp_path)).to_csv(tmp_path / "clip.csv")
    with pytest.raises(gazejax.InputError, match="gazejax predicted clip"):
        gazejax.sweep(tmp_path, ["center"], tmp_path / "out")


def test_a_grid_compiles_once(recordings, tmp_path):
    gazejax.sweep(recordings, ["surprise-paper"], tmp_path)
    grid = {"accept_saccade": [0.1, 0.3, 0.5, 0.7, 0.9], "decay": [0.05, 0.5, 0.9, 1]}
    with jax.no_tracing():
        results = gazejax.sweep(recordings, ["surprise-paper"], tmp_path, seeds=40, grid=grid)
    assert results.groupby("parameters")["error_deg"].mean().nunique() == 20


def test_a_killed_sweep_resumes_to_the_same_bytes(start, data, local, tmp_path):
    process = start(*script(data, tmp_path))
    wait_for_a_result(process, tmp_path)
    process.kill()
    assert process.wait() != 0 and not (tmp_path / "results.csv").exists()
    assert start(*script(data, tmp_path)).wait() == 0
    assert (tmp_path / "results.csv").read_bytes() == local


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(start, command, data, local, tmp_path):
    distributed = pytest.importorskip("distributed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    here = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    start("distributed.cli.dask_scheduler", "--port", port, *here)
    workers = [
        start(
            "distributed.cli.dask_worker",
            address,
            "--no-nanny",
            "--nthreads",
            1,
            "--name",
            n,
            *here,
        )
        for n in "abc"
    ]
    with distributed.Client(address, timeout=60, set_as_default=False) as client:
        client.wait_for_workers(3, timeout=60)
        batch = ["predict", data, "--out", tmp_path / "cluster"]
        for words in (script(data, tmp_path), ["gazejax", *batch]):
            process = start(*words, "--scheduler", address)
            while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
                assert process.poll() is None
                time.sleep(0.01)
            workers["abc".index(client.scheduler_info()["workers"][busy[0]]["name"])].kill()
            assert process.wait(300) == 0
    assert (tmp_path / "results.csv").read_bytes() == local
    command(*batch[:-1], tmp_path / "here", "--jobs", 1)
    remote, own = (
        {path.name: path.read_bytes() for path in (tmp_path / folder).glob("*.csv")}
        for folder in ("cluster", "here")
    )
    assert remote == own and len(own) == 10


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"grid": {"lead": [1]}}, "no constant 'lead'"),
        ({"grid": {"hold_s": [-1]}}, "hold_s needs values"),
        ({"grid": {"accept_saccade": [0.5]}}, "surprise has no constant 'accept_saccade'"),
        ({"models": ["surprise-paper"], "grid": {"hold_s": [1]}}, "paper has no constant 'hold_s'"),
        ({"models": ["surprise-paper"], "grid": {"bond_scale": [2]}}, "no constant 'bond_scale'"),
        ({"seeds": 0}, "seeds"),
        ({"models": ["dfg"]}, "needs --checkpoint"),
    ],
)
def test_bad_settings_stop_before_any_work(recordings, tmp_path, options, cause):
    with pytest.raises(gazejax.InputError, match=cause):
        gazejax.sweep(recordings, **{"models": ["surprise"], "out": tmp_path, **options})
    assert not list(tmp_path.iterdir())


def test_version_1_results_open(tmp_path):
    (tmp_path / "sweep.json").write_text(json.dumps({"format_version": 1}))
    (tmp_path / "results.csv").write_text(
        "model,parameters,recording,seed,frames_scored,error_deg\ncenter,,002,0,7,1.5\n"
    )
    assert read_results(tmp_path).iloc[0].tolist() == ["center", "", "002", 0, 7, 1.5]

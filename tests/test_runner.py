"""A batch gives the same files however it is shared out, and a rerun does only what is due."""

import os
import shutil
import signal
import time
import warnings
from functools import partial

import pytest

import gazejax
from gazejax.batch import Task, Workers, run_tasks
from gazejax.cli import predict
from gazejax.files.progress import as_part, progress_bar


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def test_a_worker_that_dies_costs_one_task_and_warnings_reach_the_user(tmp_path):
    parent = os.getpid()

    def work(number):
        while os.getpid() == parent and not (tmp_path / "last").exists():
            time.sleep(0.01)
        if number == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        if number == 3:
            warnings.warn("from a worker", gazejax.InputWarning, stacklevel=1)
        if number == 4:
            (tmp_path / "last").touch()
            raise gazejax.InputError("4: is bad")
        return number

    with pytest.warns(gazejax.InputWarning, match="from a worker"):
        outcomes = list(run_tasks([Task(f"{n}", partial(work, n)) for n in range(5)], Workers(2)))
    assert [outcome.result for outcome in outcomes] == [0, 1, None, 3, None]
    assert outcomes[2].failure.startswith("2: the process") and outcomes[4].failure == "4: is bad"


def test_processes_write_the_same_bytes(command, recordings, tmp_path):
    for jobs in (1, 2):
        words = ("--model", "surprise-paper", "--jobs", jobs)
        assert command("predict", recordings, "--out", tmp_path / str(jobs), *words)[0] == 0
    assert tables(tmp_path / "1") == tables(tmp_path / "2") and len(tables(tmp_path / "1")) == 3


def test_scores_do_not_depend_on_the_processes(recordings):
    one, two = (gazejax.evaluate(recordings, "center", jobs=jobs) for jobs in (1, 2))
    assert one.gaze.equals(two.gaze) and one.events_by_recording.equals(two.events_by_recording)


def test_a_rerun_does_only_what_is_missing_or_stale(command, recordings, tmp_path, monkeypatch):
    inputs, out = shutil.copytree(recordings, tmp_path / "in"), tmp_path / "out"
    compute, done = predict._compute, []
    monkeypatch.setattr(
        predict, "_compute", lambda job: done.append(job.source.stem) or compute(job)
    )

    def rerun(*words):
        done.clear()
        return command("predict", inputs, "--out", out, "--model", "center", *words)[0], done

    assert rerun() == (0, ["take0", "take1", "take2"])
    dates = {path: path.stat().st_mtime_ns for path in out.iterdir()}
    assert rerun() == (0, []) and dates == {path: path.stat().st_mtime_ns for path in dates}
    (out / "take0.csv").unlink()
    (inputs / "take2.json").write_text('{"fov_deg": 60, "note": "the same lens"}')
    assert rerun() == (0, ["take0", "take2"])
    assert (out / "take2.csv").stat().st_mtime_ns == dates[out / "take2.csv"]
    assert rerun("--end", 1) == rerun("--end", 1, "--force") == (0, ["take0", "take1", "take2"])


def test_damage_is_reported_on_every_run(command, clip, tmp_path):
    (cut := tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    for _ in range(2):
        status, _, [line] = command(
            "predict", cut, "--out", tmp_path / "a.csv", "--model", "center"
        )
        assert status == 1 and "cut short" in line


def test_inner_bars_move_the_outer_one_by_their_shares():
    shares = []
    with as_part(shares.append), progress_bar("video", 200, " frames", False) as advance:
        advance(50)
    assert shares == [0.25]


def test_convert_gives_the_same_tables_in_two_processes(command, recordings, tmp_path):
    def tables(jobs):
        assert command("convert", recordings, "--out", tmp_path / jobs, "--jobs", jobs)[0] == 0
        return {path.name: path.read_bytes() for path in (tmp_path / jobs).glob("*.csv")}

    assert len(alone := tables("1")) == 3 and tables("2") == alone

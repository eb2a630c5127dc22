"""The command as a process: interrupted, killed, short of memory or with a broken cache."""

import os
import signal
import subprocess
import sys
import time

import jax
import numpy as np
import pytest

from gazejax.cli import predict
from gazejax.files.scratch import remove_abandoned
from tests.helpers import encode


@pytest.fixture(scope="module")
def long_video(frames, tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "a.mp4"
    return encode(path, np.tile(frames, (20, 1, 1, 1)), codec="mpeg4")


def start(*words, **environment):
    command = [sys.executable, "-m", "gazejax", *map(str, words)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | environment)


def drawing(video, folder):
    """A process that is half way through writing an overlay."""
    outputs = ("--out", folder / "a.csv", "--overlay", folder / "a.mp4")
    process = start("predict", video, "--model", "center", *outputs)
    while process.poll() is None and not list(folder.glob(".*.part.mp4")):
        time.sleep(0.005)
    return process


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_half_written_file(long_video, tmp_path, stop):
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
    process = drawing(long_video, tmp_path)
    signal.signal(signal.SIGHUP, before)
    process.send_signal(stop)
    assert process.communicate()[1] == b"gazejax: interrupted\n"
    assert process.returncode == 128 + stop
    assert names(tmp_path) == [".gazejax-outputs.jsonl", "a.csv"]


def test_ctrl_c_stops_even_where_python_would_drop_an_exception():
    program = (
        "import signal; from gazejax.cli.process import run_as_process\n"
        "class Finalised:\n"
        "    def __del__(self): signal.raise_signal(signal.SIGINT); [None for _ in range(99)]\n"
        "run_as_process(lambda: [Finalised() and None, print('went on')])"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, b"", b"gazejax: interrupted\n")


def test_a_later_run_removes_what_a_kill_left_but_not_what_is_in_use(command, long_video, tmp_path):
    def run():
        remove_abandoned.cache_clear()
        command("predict", long_video, "--end", 1, "--model", "center", "--out", tmp_path / "b.csv")
        return list(tmp_path.glob(".gazejax-scratch*"))

    process = drawing(long_video, tmp_path)
    process.send_signal(signal.SIGSTOP)
    in_use = run()
    process.kill()
    process.communicate()
    assert len(in_use) == 2 and not run()


def test_a_truncated_compiled_program_is_stored_anew(tmp_path):
    program = (
        "import warnings; from gazejax.cli.messages import show_warning\n"
        "warnings.showwarning = show_warning\n"
        "import jax; print(jax.jit(lambda x: x + 1)(1))"
    )
    cache = {"JAX_COMPILATION_CACHE_DIR": str(tmp_path)}
    cache["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"

    def run():
        words = [sys.executable, "-c", program]
        done = subprocess.run(words, capture_output=True, env=os.environ | cache)
        return done.stdout, done.stderr

    run()
    [entry] = tmp_path.glob("*cache")
    entry.write_bytes(entry.read_bytes()[:100])
    assert run() == (b"2\n", b"") and entry.stat().st_size > 100


@pytest.mark.parametrize(
    "allocate",
    [lambda: np.zeros(2**60, np.uint8), lambda: jax.numpy.zeros(2**50).block_until_ready()],
)
def test_running_out_of_memory_gets_one_line(command, monkeypatch, allocate):
    monkeypatch.setattr(predict, "run", lambda flags: allocate())
    status, _, [line] = command("predict", "a.mp4", "--out", "a.csv")
    assert status == 1 and "ran out of memory" in line

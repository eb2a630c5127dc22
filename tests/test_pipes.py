"""Video from standard input, rows on standard output, and the step without gazejax."""

import io
import subprocess
import sys

import av
import numpy as np
import pandas as pd
import pytest

import gazejax
from gazejax.video import synthetic
from tests.helpers import encode, pixels_of


@pytest.fixture
def piped(command, monkeypatch):
    """Runs a command with a file as standard input, and gives its status, table and messages."""

    def run(path, verb, *words):
        with path.open("rb") as file:
            monkeypatch.setattr(sys, "stdin", file)
            status, out, errors = command(verb, "-", *words)
        return status, pd.read_csv(io.StringIO(out)) if "," in out else None, errors

    return run


def test_each_row_is_written_before_the_next_frame_arrives(frames):
    words = [sys.executable, "-m", "gazejax", "predict", "-", "--out", "-", "--model", "center"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
        with av.open(child.stdin, "w", "nut", {"flush_packets": "1"}) as container:
            stream = container.add_stream("mpeg4", 20, width=192, height=144)
            for number, pixels in enumerate(frames[:50]):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
                if number == 40:  # The first frames are held while the format is recognised.
                    rows = [child.stdout.readline() for _ in range(42)]
                    assert rows[0].startswith(b"frame,") and rows[-1].startswith(b"40,2.000000")
                elif number > 40:
                    assert child.stdout.readline().startswith(b"%d," % number)
        child.stdin.close()
    assert child.returncode == 0


def test_a_pipe_gives_what_the_file_gives(piped, command, frames, tmp_path):
    video = encode(tmp_path / "a.mkv", frames[:40])
    printed = pd.read_csv(io.StringIO(command("predict", video, "--out", "-")[1]))
    status, live, _ = piped(video, "predict", "--out", "-")
    assert status == 0
    pd.testing.assert_frame_equal(live, printed, atol=0.02, rtol=0.01)
    assert piped(video, "predict", "--out", tmp_path / "a.csv")[0] == 0
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "a.csv"), printed)


def test_piped_events_are_those_of_streaming_up_to_the_last_frame(piped, tmp_path):
    scene = pixels_of(synthetic.scene(5, 8, 15, (128, 96)).video)
    video = encode(tmp_path / "a.mkv", np.concatenate([scene, 255 - scene[:9]]), 15)
    events, (_, live, _) = (
        gazejax.segment(video, streaming=True),
        piped(video, "segment", "--streaming", "--out", "-"),
    )
    assert list(live["start_frame"]) == list(events.start_frame) and events.start_frame[-1] == 120
    assert list(live["end_frame"]) == list(events.end_frame)


def test_what_a_pipe_cannot_do_gets_one_line(piped, clip, tmp_path):
    (empty := tmp_path / "empty").touch()
    assert "standard input: holds no video" in piped(empty, "predict", "--out", "-")[2][0]
    assert (
        "second time" in piped(clip, "predict", "--out", "-", "--overlay", tmp_path / "o.mp4")[2][0]
    )


def test_the_exported_step_runs_without_gazejax(command, frames, tmp_path):
    assert command("export", "--out", tmp_path / "step", "--size", "192x144")[0] == 0
    np.save(tmp_path / "frames.npy", frames[:30])
    program = """
import sys, jax, numpy as np
step = jax.export.deserialize(bytearray(open("step", "rb").read()))
call, state, rows = jax.jit(step.call), np.zeros(step.in_avals[0].shape, np.uint32), []
for picture in np.load("frames.npy"):
    state, gaze = call(state, picture, np.float32(0.05))
    rows.append([*gaze["xy_px"], gaze["radius_deg"]])
np.save("gaze.npy", rows)
assert "gazejax" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    track = gazejax.predict(frames[:30], fps=20)
    expected = np.column_stack([track.xy_px, track.radius_deg])
    np.testing.assert_allclose(np.load(tmp_path / "gaze.npy"), expected, atol=1)

"""The encoder's shared pass: which frames it takes, and what observers get."""

import dataclasses

import numpy as np
import pytest

from gazejax import Camera
from gazejax.inference.pipeline import Live, gather, observe
from gazejax.models import glances
from gazejax.models.glances import Glancing
from gazejax.video import open_video
from tests.stand_in_encoder import PatchColours


class Recorder:
    """Gives the mean of a glance's tokens, and NaN for the frames between glances."""

    reduction = None

    def __init__(self, *request):
        self.glancing = Glancing(*request)

    def init(self, context):
        return None

    def run(self, state, frames):
        self.grid = frames.glances.tokens.shape[1:3]
        rows = np.full(frames.length, np.nan)
        rows[frames.glances.rows] = frames.glances.tokens.mean(axis=(1, 2, 3))
        return None, rows


@pytest.fixture
def encoder(monkeypatch):
    stand_in = PatchColours()
    monkeypatch.setattr(glances, "fastest_encoder", lambda: stand_in)
    return stand_in


def ramp(count):
    """Frames whose grey level is 130 more than their number."""
    return np.broadcast_to(
        130 + np.arange(count, dtype="u1")[:, None, None, None], (count, 36, 64, 3)
    )


def watched(video, **observers):
    return gather(observe(video, observers, Camera(64, 36)))[0].outputs


def glanced(rows):
    return np.flatnonzero(np.isfinite(rows)).tolist()


@pytest.mark.parametrize(("fps", "expected"), [(30, range(0, 100, 10)), (2, range(100))])
def test_glances_are_timed_in_seconds_and_show_their_own_frames(encoder, fps, expected):
    rows = watched(open_video(ramp(100), fps=fps), one=Recorder())["one"]
    assert glanced(rows) == list(expected)
    np.testing.assert_allclose(rows[expected] * 255, 130 + np.array(expected), atol=1.1)


def test_observers_share_a_pass_unless_they_ask_for_another_grid(encoder):
    observers = {
        "one": Recorder(),
        "same": Recorder(),
        "slow": Recorder(1),
        "fine": Recorder(1, 450),
    }
    outputs = watched(open_video(ramp(90), fps=30), **observers)
    assert glanced(outputs["slow"]) == glanced(outputs["fine"]) == [0, 30, 60]
    assert (observers["same"].grid, observers["fine"].grid) == ((10, 18), (16, 28))
    assert encoder.calls == 9 + 3


def test_a_late_start_is_glanced_at_and_then_keeps_the_videos_clock(encoder):
    rows = watched(open_video(ramp(40), fps=30, start_s=0.5), one=Recorder())["one"]
    assert glanced(rows) == [0, 20 - 15, 30 - 15]


def test_every_still_is_glanced_at(encoder):
    video = dataclasses.replace(open_video(ramp(5), fps=30), stills=True)
    np.testing.assert_allclose(
        watched(video, one=Recorder())["one"] * 255, range(130, 135), atol=1.1
    )


def test_a_live_stream_gets_the_glances_of_the_file(encoder):
    live = Live(Recorder(), fps=25)
    rows = np.concatenate([live.push(picture).outputs["live"] for picture in ramp(100)])
    np.testing.assert_array_equal(
        rows, watched(open_video(ramp(100), fps=25), one=Recorder())["one"]
    )

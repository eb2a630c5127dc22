import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import gazejax
from gazejax.metrics.segments import boundary_f1, run_starts
from gazejax.models.events import paper
from gazejax.video import open_video, synthetic
from gazejax.video.container import VideoFile
from tests.helpers import encode, pixels_of


@pytest.fixture(scope="module")
def long_scene():
    return synthetic.scene(5, 30, 30, (128, 96))


@pytest.fixture(scope="module")
def long_frames(long_scene):
    return pixels_of(long_scene.video)


@pytest.fixture(scope="module")
def landscape():
    rng = np.random.default_rng(1)
    layers = sum(
        ndimage.gaussian_filter(rng.normal(size=(144, 1500, 3)), (s, s, 0)) * s for s in (1, 4, 16)
    )
    return np.clip(128 + 90 * layers, 0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def edited(landscape):
    """Shots A, B, C, A, B."""
    shots = [landscape[:, left : left + 192] for left in (0, 400, 800, 0, 400)]
    return np.repeat(shots, [47, 60, 41, 53, 50], axis=0)


@pytest.mark.parametrize("every", [1, 2, 3])
@pytest.mark.parametrize("streaming", [False, True])
def test_scripted_events_are_found_at_any_frame_rate(long_scene, long_frames, every, streaming):
    events = gazejax.segment(long_frames[::every], fps=30 / every, streaming=streaming)
    assert boundary_f1(events.start_s[1:], run_starts(long_scene.actions)[1:] / 30) > 0.85


@pytest.mark.parametrize("model", ["surprise", "surprise-paper"])
def test_edits_are_found_to_the_frame_and_like_shots_share_a_label(edited, model):
    events = gazejax.segment(edited, model, fps=25)
    assert list(events.start_frame) == [0, 47, 107, 148, 201]
    assert list(events.label) == [0, 1, 2, 0, 1]
    assert (events.end_frame[-1], events.end_s[-1]) == (251, pytest.approx(251 / 25))


@pytest.mark.parametrize("options", [{}, {"streaming": True}, {"model": "surprise-paper"}])
@pytest.mark.parametrize("kind", ["frozen", "black", "one frame", "one action"])
def test_a_video_of_one_event_gives_one(frames, tmp_path, kind, options):
    video = {
        "frozen": np.repeat(frames[:1], 150, axis=0),
        "black": np.zeros_like(frames),
        "one frame": frames[:1],
        "one action": np.tile(frames[14:34], (8, 1, 1, 1)),
    }[kind]
    events = gazejax.segment(encode(tmp_path / "a.mp4", video, options={"g": "40"}), **options)
    assert (list(events.start_frame), list(events.end_frame)) == ([0], [len(video)])


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("fps", [15, 25])
@pytest.mark.parametrize("step_px", [1, 2, 6])
def test_a_steady_pan_has_no_boundaries(landscape, step_px, fps, streaming):
    pan = np.stack([landscape[:, n * step_px :][:, :192] for n in range(200)])
    assert len(gazejax.segment(pan, fps=fps, streaming=streaming)) == 1


def test_the_noise_of_a_dark_picture_is_no_event(frames, rng, tmp_path):
    noise = rng.integers(0, 20, frames.shape, np.uint8)
    assert len(gazejax.segment(encode(tmp_path / "a.mp4", noise, options={"g": "40"}))) == 1


def test_a_turn_between_two_still_views_is_a_boundary(landscape):
    lefts = np.clip((np.arange(150) - 70) * 10, 0, 120)
    events = gazejax.segment(np.stack([landscape[:, left:][:, :192] for left in lefts]), fps=30)
    assert list(events.start_frame) == [0, pytest.approx(76, abs=3)]


@pytest.mark.parametrize("count", [1, 12])
def test_a_moment_of_slow_motion_is_one_event(frames, count):
    assert len(gazejax.segment(frames[:count], fps=240)) == 1


@pytest.mark.parametrize(("every", "coarseness"), [(1, 1), (3, 1), (2, 0.3)])
def test_a_live_stream_equals_streaming_mode_within_its_delay(long_frames, every, coarseness):
    fps, found = 30 / every, []
    stream = gazejax.EventStream(fps=fps, coarseness=coarseness)
    for number, picture in enumerate(long_frames[::every]):
        for boundary in stream.push(picture):
            assert number / fps - boundary.time_s <= stream.delay_s
            found.append(boundary.frame)
    events = gazejax.segment(long_frames[::every], fps=fps, streaming=True, coarseness=coarseness)
    assert found == list(events.start_frame[1:][events.start_s[1:] < 29]) and len(found) > 5


def test_coarseness_and_count(long_frames):
    counts = [len(gazejax.segment(long_frames, fps=30, coarseness=c)) for c in (0.3, 1, 5)]
    assert counts[0] > counts[1] > counts[2]
    for count in (1, 4, 200):
        events = gazejax.segment(long_frames, fps=30, count=count)
        assert len(events) == count and (events.end_frame > events.start_frame).all()
    with pytest.raises(gazejax.InputError, match="count of events"):
        gazejax.segment(long_frames[:3], fps=30, count=4)


def test_the_gate_equals_its_recurrence(rng):
    energies = rng.exponential(size=200).astype(np.float32) ** 2
    average, expected = 0.0, []
    for frame, energy in enumerate(energies):
        expected.append(frame > 5 and energy > 2.5 * (average + 1e-4))
        average += (energy - average) / min(max(frame, 1), 30)
    np.testing.assert_array_equal(paper.gate((np.int32(0), np.float32(0)), energies)[1], expected)


@pytest.mark.parametrize("transposed", [False, True])
def test_stored_features_drive_the_papers_gate(clip, rng, tmp_path, transposed):
    vectors = np.repeat(rng.uniform(0, 50, (2, 64)), [60, 40], axis=0)
    np.save(tmp_path / "clip.npy", vectors.T if transposed else vectors)
    assert list(gazejax.segment(clip, "surprise-paper", features=tmp_path).start_frame) == [0, 60]
    np.save(tmp_path / "clip.npy", vectors[:50])
    with pytest.raises(gazejax.InputError, match="100 frames"):
        gazejax.segment(clip, "surprise-paper", features=tmp_path)


def test_encoder_features_drive_the_papers_gate(encoder_weights, edited):
    events = gazejax.segment(edited[:120], "surprise-paper", fps=25, features="resnet18")
    assert list(events.start_frame) == [0, 47, 107]


def test_gaze_and_events_come_from_one_pass(clip, monkeypatch):
    passes, decode = [], VideoFile._pictures
    monkeypatch.setattr(VideoFile, "_pictures", lambda *args: passes.append(1) or decode(*args))
    events = gazejax.segment(clip, gaze="surprise")
    assert len(passes) == 1
    np.testing.assert_array_equal(events.gaze.xy_px, gazejax.predict(clip).xy_px)


def test_every_output_of_the_command(command, edited, tmp_path):
    names = {
        "out": "e.csv",
        "chapters": "e.vtt",
        "elan": "e.txt",
        "timeline": "t.png",
        "overlay": "o.mp4",
        "gaze": "g.csv",
    }
    flags = [word for flag, name in names.items() for word in (f"--{flag}", tmp_path / name)]
    assert (
        command(
            "segment", encode(tmp_path / "a.mp4", edited, 25), "--start", 1, "--end", 4, *flags
        )[0]
        == 0
    )
    assert [line.rpartition(",")[0] for line in (tmp_path / "e.csv").read_text().splitlines()] == [
        "start_frame,end_frame,start_s,end_s,label",
        "25,47,1.000000,1.880000,0",
        "47,100,1.880000,4.000000,1",
    ]
    assert (
        (tmp_path / "e.vtt")
        .read_text()
        .startswith("WEBVTT\n\n1\n00:00:01.000 --> 00:00:01.880\nEvent 1")
    )
    assert (tmp_path / "e.txt").read_text().splitlines()[1] == "events\t1.880\t4.000\t1"
    assert (
        len(open_video(tmp_path / "o.mp4").times_s()) == len(pd.read_csv(tmp_path / "g.csv")) == 75
    )
    assert open_video(tmp_path / "t.png").width_px == 1560


def test_evaluate_scores_events_beside_even_cuts(recordings):
    scores = gazejax.evaluate(recordings).events["boundary_f1"]
    assert scores["surprise"] > 0.8 > scores["even-cuts"]


def test_the_demo_writes_its_files(command, tmp_path):
    status, out, _ = command("demo", "--out", tmp_path)
    assert status == 0 and "synthetic" in out
    assert {path.name for path in tmp_path.glob("[!.]*")} == {
        "gaze.csv",
        "events.csv",
        "overlay.mp4",
        "timeline.png",
        "scenes",
        "study",
    }
    assert str(tmp_path / "study/index.html") in out.splitlines()[-1]
    assert "blue pot" in (tmp_path / "study/index.html").read_text()

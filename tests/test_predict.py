import shutil

import jax
import numpy as np
import pandas as pd
import pytest

import gazejax
from gazejax.video import open_video
from tests.helpers import encode, pixels_of


def test_the_default_follows_the_synthetic_gaze_better_than_the_centre(scene):
    def error_px(model):
        track = gazejax.predict(scene.video, model, fov_deg=60)
        return np.linalg.norm(track.xy_px - scene.gaze_px, axis=1).mean()

    assert error_px("surprise") < 0.7 * error_px("center")


def test_a_file_and_its_frames_give_the_same_track(clip):
    from_file = gazejax.predict(clip)
    from_array = gazejax.predict(pixels_of(open_video(clip)), fps=20)
    np.testing.assert_allclose(from_file.time_s, np.arange(100) / 20)
    assert np.abs(from_file.xy_px - from_array.xy_px).mean() < 0.5


@pytest.mark.parametrize("model", ["surprise", "surprise-paper", "center"])
def test_a_stream_equals_a_whole_video(frames, model):
    stream = gazejax.Stream(model, fps=20, seed=4)
    live = [stream.push(frame)[:2] for frame in frames]
    np.testing.assert_allclose(
        live, gazejax.predict(frames, model, fps=20, seed=4).xy_px, atol=0.01
    )
    with pytest.raises(gazejax.InputError, match="time_s"):
        stream.push(frames[0], time_s=1.0)


def test_other_lengths_sizes_and_lenses_compile_nothing(frames):
    gazejax.predict(frames[:3], fps=20)
    with jax.no_tracing():
        assert len(gazejax.predict(frames[:, :99, :77], fps=50, fov_deg=100, seed=5)) == 100


def test_the_same_seed_gives_the_same_bytes_under_any_name(command, clip, tmp_path):
    def csv(source, seed):
        out = tmp_path / "out.csv"
        assert (
            command("predict", source, "--out", out, "--model", "surprise-paper", "--seed", seed)[0]
            == 0
        )
        return out.read_bytes()

    assert csv(clip, 1) == csv(shutil.copy(clip, tmp_path / "b.mp4"), 1) != csv(clip, 2)


def test_a_span_keeps_the_videos_frame_numbers(command, clip, tmp_path):
    command(
        "predict",
        clip,
        "--out",
        tmp_path / "a.csv",
        "--start",
        "0:01",
        "--end",
        2,
        "--model",
        "center",
    )
    lines = (tmp_path / "a.csv").read_text().splitlines()
    assert lines[0] == "frame,time_s,x_px,y_px,confidence,surprise,radius_deg"
    assert lines[1].startswith("20,1.000000,96.00,72.00,,,2")
    assert len(lines) == 21


def test_the_field_of_view_beside_a_video_is_used(clip, tmp_path):
    copy = shutil.copy(clip, tmp_path / "a.mp4")
    (tmp_path / "a.json").write_text('{"fov_deg": 110}')
    np.testing.assert_array_equal(
        gazejax.predict(copy).xy_px, gazejax.predict(clip, fov_deg=110).xy_px
    )


def test_the_overlay_marks_the_point_on_every_frame(command, frames, tmp_path):
    source = encode(tmp_path / "a.mp4", np.zeros((6, 480, 640, 3), np.uint8))
    command("predict", source, "--out", tmp_path / "g.csv", "--overlay", tmp_path / "o.mp4")
    points = pd.read_csv(tmp_path / "g.csv")[["y_px", "x_px"]].to_numpy()
    for picture, point in zip(pixels_of(open_video(tmp_path / "o.mp4")), points, strict=True):
        ring = np.argwhere((picture[..., 2] > 170) & (picture[..., 0] < 110))
        np.testing.assert_allclose(ring.mean(axis=0), point, atol=2)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", None, "no such file"),
        ("a.mp4", b"", "empty"),
        ("a.mp4", b"not a film" * 99, "not a video"),
        ("a.txt", b"some notes\n" * 999, "video"),
    ],
)
def test_a_bad_file_gets_one_line_and_the_batch_goes_on(
    command, clip, tmp_path, name, content, cause
):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    status, _, errors = command("predict", tmp_path / name, clip, "--out", tmp_path / "out")
    assert (status, len(errors)) == (1, 1)
    assert name in errors[0] and cause in errors[0]
    assert [path.name for path in (tmp_path / "out").rglob("*.csv")] == ["clip.csv"]


def test_a_cut_video_keeps_its_frames_and_fails(command, clip, tmp_path):
    cut = tmp_path / "cut.mp4"
    cut.write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    status, _, errors = command(
        "predict", cut, "--out", tmp_path / "a.csv", "--overlay", tmp_path / "a.mp4"
    )
    kept = pd.read_csv(tmp_path / "a.csv")
    assert (status, len(errors)) == (1, 1)
    assert "cut short near frame" in errors[0]
    assert 30 < len(kept) == len(open_video(tmp_path / "a.mp4").times_s()) < 100
    with pytest.warns(gazejax.InputWarning, match="cut short"):
        assert gazejax.predict(cut).damage


def test_a_misspelt_model_gets_a_suggestion(command, clip, tmp_path):
    status, _, errors = command("predict", clip, "--out", tmp_path / "a.csv", "--model", "centre")
    assert status == 1 and errors[0].endswith("did you mean center?")


def test_models_lists_each_name_first(command):
    names = [line.split()[0] for line in command("models")[1].splitlines()]
    assert names[0] == "surprise"
    assert {"surprise-paper", "surprise-flow", "surprise-saccade", "center"} < set(names)

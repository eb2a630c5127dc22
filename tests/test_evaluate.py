import dataclasses
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import gazejax
from experiments.motion_statistics import motion_statistics
from gazejax.metrics.gaze import angular_error_deg
from gazejax.models.gaze import constants_file
from gazejax.recordings import open_recordings
from gazejax.video import open_video
from gazejax.video.container import VideoFile


def error_deg(xy, recording):
    return np.asarray(angular_error_deg(xy, recording.gaze_xy, recording.camera.lens))


def test_scores_are_those_of_predict_pooled_over_frames(recordings):
    errors = [
        error_deg(gazejax.predict(each.video).xy_px / each.camera.size_px, each)
        for each in open_recordings(recordings).recordings
    ]
    gaze = gazejax.evaluate(recordings).gaze
    assert list(gaze.index) == ["surprise", "center", "fixed-point"]
    ours = gaze.loc["surprise"]
    assert ours["error_deg"] == pytest.approx(np.concatenate(errors).mean(), rel=1e-5)
    assert ours["vs_center_deg"] == pytest.approx(ours["error_deg"] - gaze["error_deg"]["center"])
    assert gaze["info_gain_bits"]["center"] == pytest.approx(0, abs=1e-5)
    # Three recordings are resampled whole, so the interval ends on the best and the worst of them.
    means = [each.mean() for each in errors]
    assert [ours["error_deg_low"], ours["error_deg_high"]] == pytest.approx(
        [min(means), max(means)], rel=1e-4
    )


def test_the_fixed_point_is_the_best_on_the_other_recordings(recordings):
    first, *others = open_recordings(recordings).recordings

    def loss(xy):
        return float(np.concatenate([error_deg(xy, other) for other in others]).mean())

    best = minimize(loss, [0.5, 0.5], method="Nelder-Mead").x
    table = gazejax.evaluate(recordings, "center").gaze_by_recording.set_index(
        ["recording", "model"]
    )
    assert table["error_deg"]["take0", "fixed-point"] == pytest.approx(
        error_deg(best, first).mean(), abs=0.1
    )


def test_one_recording_says_what_needs_more(command, recordings):
    status, out, _ = command("evaluate", recordings / "take0.mp4")
    assert status == 0 and "center" in out and "Protocol gazejax" in out
    assert "fixed-point and the intervals need more" in out and "[" not in out


def test_a_video_is_decoded_once_and_not_at_all_for_the_controls(recordings, tmp_path, monkeypatch):
    passes, decode = [], VideoFile._pictures
    monkeypatch.setattr(VideoFile, "_pictures", lambda *args: passes.append(1) or decode(*args))
    gazejax.evaluate(recordings, "center")
    assert not passes
    gazejax.evaluate(recordings, ["surprise", "surprise-paper"], out=tmp_path)
    assert len(passes) == 3


@pytest.mark.parametrize(
    ("protocol", "frames", "tangent"),
    [
        ("gazejax", 4, 0.5),
        ("dfg", 4, 0.375 * 3**-0.5),
        ("huang", 6, 0.5 * 3**-0.5),
        ("glc", 3, 0.5 * 3**-0.5),
    ],
)
def test_each_protocol_has_its_own_geometry_and_frames(protocol, frames, tangent):
    gaze_px = np.array([[np.nan] * 2, [50, 75], [50, 75], [np.nan] * 2, [50, 75], [50, 75]])
    recording = gazejax.Recording(
        name="a",
        format="test",
        video=None,
        camera=gazejax.Camera(100, 100, 90),
        fov_source="test",
        time_s=np.arange(6) / 10,
        gaze_px=gaze_px,
        fixation=np.arange(6) < 5,
    )
    row = gazejax.evaluate(recording, protocol=protocol).gaze.loc["center"]
    assert (row["protocol"], row["frames_scored"]) == (protocol, frames)
    assert row["error_deg"] == pytest.approx(np.degrees(np.arctan(tangent)), abs=1e-3)


def test_another_tools_csv_scores_as_the_model_that_made_it(command, recordings, tmp_path):
    command("predict", recordings, "--out", tmp_path)
    gaze = gazejax.evaluate(recordings, "surprise", predictions=tmp_path).gaze
    assert gaze["error_deg"]["predictions"] == pytest.approx(
        gaze["error_deg"]["surprise"], abs=0.01
    )
    pd.read_csv(tmp_path / "take0.csv").head(10).to_csv(tmp_path / "take0.csv", index=False)
    assert (
        "centre stands in on 70 frames"
        in gazejax.evaluate(recordings, predictions=tmp_path).notes[0]
    )


def test_the_report_keeps_names_as_text_and_lists_failures(command, recordings, tmp_path):
    folder = shutil.copytree(recordings, tmp_path / "in")
    for path in list(folder.glob("take0.*")):
        path.rename(folder / path.name.replace("take0", "=1<b>&$"))
    (folder / "take1.mp4").write_text("junk")
    status, _, errors = command("evaluate", folder, "--out", tmp_path / "out")
    assert status == 1 and len(errors) == 1 and "take1.mp4" in errors[0]
    page = (tmp_path / "out/report.html").read_text()
    assert "=1&lt;b&gt;&amp;$" in page and "<b>" not in page and "take1.mp4" in page
    assert "http" not in page.replace("http-equiv", "").split("base64")[0]
    assert pd.read_csv(tmp_path / "out/gaze_scores_by_recording.csv")["recording"][0] == "'=1<b>&$"
    stored = json.loads((tmp_path / "out/scores.json").read_text())
    assert (
        stored["protocol"] == "gazejax" and stored["gaze_by_recording"][0]["recording"] == "=1<b>&$"
    )


def test_convert_writes_what_was_read_and_never_over_it(command, recordings, tmp_path):
    assert command("convert", recordings / "take0.mp4", "--out", tmp_path / "a.csv")[0] == 0
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "a.csv"), pd.read_csv(recordings / "take0.csv")
    )
    assert "is an input" in command("convert", recordings, "--out", recordings)[2][0]


def test_motion_statistics_measure_a_known_pan(frames, recordings):
    pan = np.stack([frames[0][:96, 2 * n : 2 * n + 128] for n in range(20)])
    recording = dataclasses.replace(
        gazejax.open_recording(recordings / "take0.mp4"),
        video=open_video(pan, fps=20),
        camera=gazejax.Camera(128, 96),
        gaze_px=np.column_stack([np.full(20, 9), np.arange(20)]),
    )
    table = motion_statistics([recording])
    assert table["mean"]["gaze"] == pytest.approx(5)
    assert table["median"]["camera"] == pytest.approx(10, rel=0.1)


def test_a_cut_video_is_named_even_when_nothing_is_decoded(command, recordings, tmp_path):
    video = shutil.copytree(recordings, tmp_path / "in") / "take0.mp4"
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    for words in (
        ["convert", "--out", tmp_path / "a.csv"],
        ["evaluate", "--model", "center"],
        ["evaluate"],
    ):
        (video.parent / "take0.events.csv").unlink(missing_ok=True)
        status, _, errors = command(*words, video)
        assert (status, len(errors)) == (1, 1) and "cut short" in errors[0]


def test_predictions_in_the_place_of_recorded_gaze_are_not_scored(command, clip, tmp_path):
    command("predict", shutil.copy(clip, tmp_path), "--model", "center", "--out", tmp_path)
    with pytest.raises(gazejax.InputError, match="a prediction is not truth"):
        gazejax.evaluate(tmp_path, "center")


def test_an_option_reaches_only_the_models_that_take_it(recordings, tmp_path):
    constants_file.write(tmp_path / "p.json", constants_file.Stored({"prior_below_deg": -12.0}), {})
    plain, tuned = (
        gazejax.evaluate(recordings, "surprise,surprise-paper", params=params).gaze["error_deg"]
        for params in (None, tmp_path / "p.json")
    )
    assert tuned["surprise-paper"] == plain["surprise-paper"]
    assert tuned["surprise"] != plain["surprise"]

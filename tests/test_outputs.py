"""What the commands write neither replaces anything of worth nor is later taken for truth."""

import dataclasses
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazejax
from gazejax.files import writing
from gazejax.files.provenance import RECORD_NAME
from gazejax.recordings import open_recordings
from gazejax.recordings.predictions import is_prediction
from tests.helpers import encode

SEGMENT = ["segment", "in/take0.mp4", "--end", "1", "--out", "e.csv"]
WRITERS = {
    "a.csv": ["predict", "in/take0.mp4", "--model", "center", "--out", "a.csv"],
    "e.csv": SEGMENT,
    "a.vtt": [*SEGMENT, "--chapters", "a.vtt"],
    "a.txt": [*SEGMENT, "--elan", "a.txt"],
    "a.png": [*SEGMENT, "--timeline", "a.png"],
    "a.mp4": [*SEGMENT, "--overlay", "a.mp4"],
    "g.csv": [*SEGMENT, "--gaze", "g.csv"],
    "c.csv": ["convert", "in/take0.mp4", "--out", "c.csv"],
    "r/scores.json": ["evaluate", "in/take0.mp4", "--model", "center", "--out", "r"],
}


@pytest.fixture
def here(recordings, tmp_path, monkeypatch):
    """An empty working folder, with the three recordings in `in`."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(recordings, "in")
    return tmp_path


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in files}


@pytest.mark.parametrize("name", WRITERS)
def test_only_an_unchanged_file_of_ours_is_replaced(command, here, name):
    assert command(*WRITERS[name])[0] == command(*WRITERS[name])[0] == 0
    ours = (here / name).read_bytes()
    (here / name).write_bytes(ours + b" ")
    before = contents(here)
    status, _, [line] = command(*WRITERS[name])
    assert status == 1 and name in line and "changed since" in line and contents(here) == before
    assert command(*WRITERS[name], "--force")[0] == 0 and (here / name).read_bytes() == ours


@pytest.mark.parametrize(
    ("name", "words"),
    [
        *WRITERS.items(),
        ("info.json", ["calibrate", "in", "--out", "info.json"]),
        ("d/overlay.mp4", ["demo", "--out", "d"]),
        ("w/losses.png", ["train", "--model", "yin", "--data", "in", "--workdir", "w"]),
    ],
)
def test_a_strangers_file_is_spared_before_any_work(command, here, monkeypatch, name, words):
    monkeypatch.delattr("gazejax.inference.pipeline.Runner.push")
    (here / name).parent.mkdir(exist_ok=True)
    (here / name).write_text("frame,time_s,x_px,y_px,confidence,surprise\n")
    before = contents(here)
    status, _, [line] = command(*words)
    assert status == 1 and "no record of writing it" in line and contents(here) == before


@pytest.mark.parametrize(
    "outputs", [["--out", "e.csv", "--overlay", "link.mp4"], ["--out", "link.mp4"]]
)
def test_no_force_replaces_an_input(command, here, outputs):
    (here / "link.mp4").symlink_to("in/take0.mp4")
    before = contents(here)
    assert command("predict", "in/take0.mp4", *outputs, "--force")[0] == 1
    assert contents(here) == before


def test_python_keeps_the_same_rule(frames, tmp_path):
    track, path = gazejax.predict(frames[:3], "center", fps=20), tmp_path / "a.csv"
    path.touch()
    track.to_csv(path)
    track.to_csv(path)
    path.write_text("mine")
    with pytest.raises(gazejax.InputError, match="changed since"):
        track.to_csv(path)
    track.to_csv(path, force=True)
    assert len(pd.read_csv(path)) == 3


def test_a_file_that_is_saved_during_the_work_is_spared(tmp_path):
    with pytest.raises(gazejax.InputError), writing(path := tmp_path / "a.txt") as scratch:
        scratch.write_text("ours")
        path.write_text("theirs")
    assert contents(tmp_path) == {path: b"theirs"}


def test_the_record_says_how_each_file_came_about(command, here):
    for _ in range(2):
        command(*WRITERS["a.csv"], "--seed", 7)
    [entry] = map(json.loads, (here / RECORD_NAME).read_text().strip().splitlines())
    assert (entry["file"], entry["command"], entry["settings"]["seed"]) == ("a.csv", "predict", 7)
    assert list(entry["inputs"]) == ["in/take0.mp4"] and entry["gazejax"] == gazejax.__version__
    with (here / RECORD_NAME).open("a") as record:
        record.write('\n{"format_version": 1, "fi')
    assert command(*WRITERS["c.csv"])[0] == command(*WRITERS["c.csv"])[0] == 0
    (here / RECORD_NAME).write_text('{"format_version": 2}')
    assert "update gazejax" in command(*WRITERS["a.csv"])[2][0]


def test_one_command_does_not_replace_anothers_folder_of_results(command, clip, tmp_path):
    command("predict", clip, "--out", tmp_path)
    status, _, [line] = command("segment", clip, "--out", tmp_path)
    assert status == 1 and "a result of predict" in line
    assert command("segment", clip, "--out", tmp_path / "clip.csv")[0] == 0


SAVED_AGAIN = {
    "Windows": lambda table: "\ufeff" + table.to_csv(index=False, lineterminator="\r\n"),
    "German": lambda table: table.to_csv(index=False, sep=";", decimal=","),
    "rounded": lambda table: table.to_csv(index=False, float_format="%.1f"),
    "titled": lambda table: "Kitchen\n\n" + table.rename(columns=str.upper).to_csv(),
    "sorted": lambda table: table[::-1].to_csv(index=False),
    "trimmed": lambda table: table.drop(columns="surprise").to_csv(index=False),
}


@pytest.fixture(scope="module")
def events(clip):
    return gazejax.segment(clip, gaze="surprise", count=3)


@pytest.mark.parametrize("variant", SAVED_AGAIN)
@pytest.mark.parametrize("kind", ["gaze", "events"])
def test_a_prediction_stays_one_however_it_is_saved(events, tmp_path, kind, variant):
    (events.gaze if kind == "gaze" else events).to_csv(path := tmp_path / "a.csv")
    path.write_text(SAVED_AGAIN[variant](pd.read_csv(path)), encoding="utf-8")
    assert is_prediction(path)
    (tmp_path / RECORD_NAME).unlink()
    assert is_prediction(path) == (variant != "trimmed")


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: table.assign(label=["take", "1", "2"]),
        lambda table: table.assign(label=[0, 0, 7]),
        lambda table: table.replace({table["start_frame"][1]: table["start_frame"][1] + 1}),
        lambda table: table.drop(1),
    ],
)
def test_edited_events_are_labels(events, tmp_path, edit):
    events.to_csv(path := tmp_path / "a.csv")
    edit(pd.read_csv(path)).to_csv(path, index=False)
    assert not is_prediction(path)


def test_recorded_gaze_in_the_place_of_a_prediction_is_truth(events, recordings, tmp_path):
    events.gaze.to_csv(path := tmp_path / "a.csv")
    assert not is_prediction(shutil.copy(recordings / "take1.csv", path))


def test_predictions_among_recordings_are_not_scored_as_truth(command, recordings, clip, tmp_path):
    folder = shutil.copytree(recordings, tmp_path / "in")
    command("predict", folder, "--out", folder / "out", "--overlay", folder / "out")
    command("predict", shutil.copy(clip, folder), "--out", folder)
    takes = ["take0", "take1", "take2"]
    found = open_recordings(folder)
    assert [each.name for each in found.recordings] == takes and "clip.mp4" in found.notes[0]
    found = open_recordings(folder, unlabelled=True)
    assert {r.name: r.has("gaze") for r in found.recordings} == {"clip": False} | dict.fromkeys(
        takes, True
    )


def test_results_inside_a_data_set_do_not_pass_for_its_files(command, frames, tmp_path):
    video = encode(tmp_path / "videos/S1_Tea_C1.mp4", frames[:30], 15)
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/S1_Tea_C1.txt").write_text("take\n" * 10 + "pour\n" * 20)
    out = f"{tmp_path}/results/"
    assert command("segment", video, "--out", out, "--elan", out, "--overlay", out)[0] == 0
    recording = gazejax.open_recording(tmp_path)
    assert recording.video.files == (video,) and set(recording.actions) == {"take", "pour"}


def test_predictions_are_found_for_videos_of_one_name(command, recordings, tmp_path):
    for take in ("take0", "take1"):
        (tmp_path / "in" / take).mkdir(parents=True)
        for suffix in (".mp4", ".csv"):
            shutil.copy(recordings / f"{take}{suffix}", tmp_path / "in" / take / f"scene{suffix}")
    command("predict", *tmp_path.glob("in/*/*.mp4"), "--out", tmp_path / "out")
    found = open_recordings(tmp_path / "in").recordings
    renamed = [dataclasses.replace(each, name=f"r{n}") for n, each in enumerate(found)]
    errors = gazejax.evaluate(renamed, "surprise", predictions=tmp_path / "out").gaze["error_deg"]
    assert errors["predictions"] == pytest.approx(errors["surprise"], abs=0.01)


def test_a_folder_of_pictures_has_a_lens_and_gaze_like_a_video(
    command, frames, recordings, tmp_path
):
    (folder := tmp_path / "walk").mkdir()
    for number in range(3):
        Image.fromarray(frames[number]).save(folder / f"{number}.png")
    (tmp_path / "walk.json").write_text('{"fov_deg": 40}')
    np.testing.assert_array_equal(
        gazejax.predict(folder, fps=20).xy_px, gazejax.predict(frames[:3], fps=20, fov_deg=40).xy_px
    )
    (tmp_path / "walk.csv").write_text("frame,time_s,x_px,y_px\n0,0,5,5\n")
    assert command("convert", recordings / "take0.mp4", "--out", tmp_path / "walk.csv")[0] == 1

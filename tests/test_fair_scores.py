"""Scores come only from recordings that are a fair test, and say what they assume."""

import dataclasses
import json
import shutil

import pandas as pd
import pytest

import gazejax
from gazejax.files.scratch import sole_use
from gazejax.recordings import open_recordings


@pytest.fixture(scope="module")
def run(recordings, tmp_path_factory):
    return gazejax.train(
        "yin", recordings, tmp_path_factory.mktemp("yin"), steps=1, batch=1, width=8
    )


def test_training_recordings_are_left_out_under_any_name(command, run, recordings, tmp_path):
    for path in recordings.glob("take*"):
        shutil.copy(path, tmp_path / path.name.replace("take", "renamed"))
    weights = shutil.copytree(run.workdir / "weights", tmp_path / "shared")
    scores = gazejax.evaluate(tmp_path, "yin", checkpoint=weights)
    [held] = run.held_out
    assert set(scores.gaze_by_recording["recording"]) == {held.name.replace("take", "renamed")}
    assert "2 of 3 recordings are left out" in str(scores) and "yin learnt from them" in str(scores)
    words = ("evaluate", tmp_path, "--model", "yin", "--checkpoint", weights)
    assert "Gaze on 3 recording" in command(*words, "--with-training-data")[1]


def test_weights_say_what_they_were_fed(run):
    about = json.loads((run.workdir / "weights/model.json").read_text())
    assert about["input"] == {"encoder": None, "size_px": [64, 64], "fps": 20}


def test_a_burned_in_marker_is_not_shown_to_models(recordings):
    first, *rest = open_recordings(recordings).recordings
    found = [dataclasses.replace(first, shows_marker=True), *rest]
    scores = gazejax.evaluate(found)
    assert scores.gaze["recordings"]["surprise"] == 2 and "gaze marker" in scores.notes[0]
    assert gazejax.evaluate(found, "center").gaze["recordings"]["center"] == 3
    with pytest.raises(gazejax.InputError, match="gaze marker"):
        gazejax.evaluate(found[0])
    with pytest.raises(gazejax.InputError, match="gaze marker"):
        gazejax.train("yin", found[0], "unused")
    assert "marker" in gazejax.evaluate(found[0], with_marker=True).assumptions[0]


def test_event_tables_score_as_the_model_that_made_them(command, recordings, tmp_path):
    command("segment", recordings, "--out", tmp_path, "--gaze", tmp_path)
    scores = gazejax.evaluate(recordings, "surprise", predictions=tmp_path)
    for table, metric in [
        ("events", "boundary_f1"),
        ("events", "segment_accuracy"),
        ("gaze", "error_deg"),
    ]:
        column = getattr(scores, table)[metric]
        assert column["predictions"] == pytest.approx(column["surprise"], abs=0.01)
    (tmp_path / "take1.csv").unlink()
    with pytest.raises(gazejax.InputError, match="no events table of its own for take1"):
        gazejax.evaluate(recordings, predictions=tmp_path)


def test_named_events_keep_their_boundaries_and_their_names(recordings, tmp_path):
    truth = pd.read_csv(recordings / "take2.events.csv")
    halved = pd.concat(
        [truth[:1].assign(end_frame=15), truth[:1].assign(start_frame=15), truth[1:]]
    )
    halved.to_csv(tmp_path / "mine.csv", index=False)
    row = gazejax.evaluate(recordings / "take2.mp4", predictions=tmp_path / "mine.csv").events
    assert row.loc["predictions", ["events", "clustered_accuracy"]].tolist() == [len(truth) + 1, 1]


def test_assumptions_reach_every_form_of_the_report(command, recordings, tmp_path):
    for suffix in (".mp4", ".csv"):
        shutil.copy(recordings / f"take0{suffix}", tmp_path)
    out = command("evaluate", tmp_path, "--model", "center", "--out", tmp_path / "r")[1]
    [assumption] = json.loads((tmp_path / "r/scores.json").read_text())["assumptions"]
    assert "80°" in assumption and assumption in out
    assert assumption in (tmp_path / "r/report.html").read_text(encoding="utf-8")


def test_a_report_is_replaced_only_by_one_that_covers_its_recordings(recordings, tmp_path):
    def report(source):
        return gazejax.evaluate(source, "center", out=tmp_path)

    report(recordings / "take0.mp4")
    found = open_recordings(recordings).recordings
    report([dataclasses.replace(each, actions=None) for each in found])
    assert not (tmp_path / "event_scores.csv").exists()
    with pytest.raises(gazejax.InputError, match="another input"):
        report(recordings / "take1.mp4")


def test_a_busy_workdir_is_refused(command, recordings, tmp_path):
    with sole_use(tmp_path, "training"):
        status, _, [line] = command(
            "train", "--model", "yin", "--data", recordings, "--workdir", tmp_path
        )
    assert status == 1 and "another process is training there" in line


def test_a_workdir_without_a_provenance_record_resumes_and_loses_nothing(run, recordings, tmp_path):
    workdir = shutil.copytree(
        run.workdir, tmp_path / "w", ignore=shutil.ignore_patterns(".gazejax*")
    )
    (workdir / "losses.csv").write_text("my notes")
    gazejax.train("yin", recordings, workdir, steps=1, batch=1, width=8)
    assert (workdir / "losses.earlier.csv").read_text() == "my notes"
    assert (workdir / "losses.csv").read_bytes() == (run.workdir / "losses.csv").read_bytes()


def test_two_labelled_events_of_one_name_have_a_boundary_between_them(clip, tmp_path):
    video = shutil.copy(clip, tmp_path / "a.mp4")
    for name in ("a.events.csv", "tool.csv"):
        (tmp_path / name).write_text("start_s,end_s,label\n0,1.5,take\n1.5,3,take\n3,5,put\n")
    scores = gazejax.evaluate(video, predictions=tmp_path / "tool.csv").events.loc["predictions"]
    assert (scores["boundary_f1"], scores["segment_accuracy"]) == (1, 1)

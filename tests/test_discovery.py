"""What is taken for a recording, and what finding recordings costs."""

import cProfile
import pstats

import av
import numpy as np
import pytest
from PIL import Image

from gazejax import InputError, open_recording
from gazejax.recordings import open_recordings
from gazejax.video.container import MADE_BY
from tests.tracker_files import core_gaze, core_scene, film, put

RECORDED = ["frame,x_px,y_px", "0,20,20", "1,22,20"]
PREDICTED = ["frame;time_s;x_px;y_px;confidence;surprise\r", "0;0;30;30;1;0\r"]
EVENTS = "start_frame,end_frame,start_s,end_s,label,surprise"


def overlay(path):
    with av.open(str(path), "w") as container:
        container.metadata["comment"] = MADE_BY
        stream = container.add_stream("mpeg4", 10, width=64, height=48)
        frame = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8), "rgb24")
        container.mux([*stream.encode(frame), *stream.encode()])


@pytest.mark.parametrize("named", ["", "a.csv", "a.mp4"])
def test_a_prediction_is_no_truth_even_if_it_is_all_there_is(tmp_path, named):
    film(tmp_path / "a.mp4", 10, 4)
    put(tmp_path / "a.csv", PREDICTED)
    with pytest.raises(InputError, match=r"predicted a\.csv, and a prediction is not truth"):
        open_recording(tmp_path / named)


def test_predictions_that_were_passed_over_are_named(tmp_path):
    for name, gaze in (("a", RECORDED), ("b", PREDICTED)):
        film(tmp_path / f"{name}.mp4", 10, 4)
        put(tmp_path / f"{name}.csv", gaze)
    put(tmp_path / "a.events.csv", [EVENTS, "0,2,0,0.2,0,1", "2,4,0.2,0.4,1,1"])
    [recording], failures, notes = open_recordings(tmp_path)
    assert (recording.name, recording.actions, failures) == ("a", None, [])
    assert any("predicted a.events.csv, b.csv" in note for note in notes)


@pytest.mark.parametrize("name", ["a.events.csv", "a.events.tsv", "a.csv"])
def test_named_events_are_labels_without_any_gaze(tmp_path, name):
    film(tmp_path / "a.mp4", 10, 4)
    put(tmp_path / name, [EVENTS, "0,2,0,0.2,None,1", "2,4,0.2,0.4,007,1"])
    recording = open_recording(tmp_path)
    assert list(recording.actions) == ["None", "None", "007", "007"] and not recording.has("gaze")


@pytest.mark.parametrize(
    ("labels", "expected"), [(("", ""), ["0", "1"]), (("stir\0", ""), ["stir", "background"])]
)
def test_events_without_a_name_keep_their_boundary(tmp_path, labels, expected):
    film(tmp_path / "a.mp4", 10, 2)
    rows = [f"{n},{n + 1},{label}" for n, label in enumerate(labels)]
    put(tmp_path / "a.events.csv", ["start_frame,end_frame,label", *rows])
    assert list(open_recording(tmp_path).actions) == expected


def test_an_empty_column_marks_no_fixations(tmp_path):
    film(tmp_path / "a.mp4", 10, 2)
    put(tmp_path / "a.csv", [f"{RECORDED[0]},fixation", *RECORDED[1:]])
    assert open_recording(tmp_path).fixation is None


@pytest.mark.parametrize(("footage", "drawn"), [("a.mov", "a.mp4"), ("a.mp4", "a.mov")])
def test_an_overlay_is_never_footage(tmp_path, footage, drawn):
    film(tmp_path / footage, 10, 4)
    overlay(tmp_path / drawn)
    put(tmp_path / "a.csv", RECORDED)
    [recording], _, notes = open_recordings(tmp_path, unlabelled=True)
    assert (recording.video.files, notes) == ((tmp_path / footage,), [])
    (tmp_path / footage).unlink()
    with pytest.raises(InputError, match="is an overlay"):
        open_recording(tmp_path)


def test_a_tracker_does_not_take_an_overlay_for_its_video(tmp_path):
    overlay(core_scene(tmp_path))
    core_gaze(tmp_path / "gaze.pldata")
    assert open_recording(tmp_path).video is None


def test_the_rate_of_a_folder_of_pictures_is_an_assumption(tmp_path):
    put(tmp_path / "a.csv", RECORDED)
    (tmp_path / "a").mkdir()
    for number in range(2):
        Image.new("RGB", (64, 48)).save(tmp_path / f"a/{number}.png")
    with pytest.warns(match="no timestamps"):
        assert "30 frames a second" in open_recording(tmp_path).assumptions[0]


LAYOUTS = {
    "plain folders": ["{}/a.mp4", "{}/a.csv", "{}/a.json"],
    "one plain folder": ["{}.mp4", "{}.csv"],
    "core": ["{}/gaze.pldata", "{}/world.mp4"],
    "neon": ["{}/Neon Scene Camera v1 ps1.time", "{}/gaze ps1.raw"],
    "tobii": ["{}/gazedata.gz", "{}/scenevideo.mp4"],
    "data set": ["{}/002-Glasses-Data.tsv", "{}/002.mpg", "{}/002.txt"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("one_by_one", [False, True])
def test_four_times_the_recordings_take_four_times_the_calls(tmp_path, layout, one_by_one):
    calls = []
    for count in (2, 15, 60):  # The first only warms up.
        root = tmp_path / str(count)
        files = [put(root / name.format(n), b"") for n in range(count) for name in LAYOUTS[layout]]
        with cProfile.Profile() as profile:
            found = open_recordings(files[:: len(LAYOUTS[layout])] if one_by_one else root)
        assert len(found.failures) == count  # Empty files are found, and then cannot be read.
        calls.append(pstats.Stats(profile).total_calls)
    assert calls[2] < 4.2 * calls[1]

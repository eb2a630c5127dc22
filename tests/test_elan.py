"""Events on their way to ELAN and to spreadsheets, and back as labels."""

import shutil
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from pympi import Eaf

from gazejax import Events, InputError, open_recording
from gazejax.recordings import open_recordings
from gazejax.recordings.actions import read_event_starts
from gazejax.recordings.predictions import is_prediction
from tests.helpers import encode

FRAMES_S = np.arange(90) * 1001 / 30_000
HEADER = "start_frame,end_frame,start_s,end_s,label"


@pytest.fixture
def video(tmp_path):
    return encode(tmp_path / "day one" / "a b.mp4", np.zeros((90, 16, 16, 3), np.uint8), fps=30)


def events_of(video, labels=(0, 1, 0)):
    edges = np.array([0, 31, 62, 90])
    times_s, labels = np.arange(90) / 30, np.array(labels)
    spans = edges[:-1], edges[1:], edges[:-1] / 30, edges[1:] / 30
    return Events(*spans, labels, times_s, np.zeros(90), video_file=video)


def document(path, **tiers):
    eaf = Eaf()
    for name, annotations in tiers.items():
        eaf.add_tier(name)
        for annotation in annotations:
            eaf.add_annotation(name, *annotation)
    eaf.to_file(path)
    return path


def table(folder, *rows):
    (path := folder / "a.events.csv").write_text("\n".join([HEADER, *rows]), encoding="utf-8")
    return path


def test_the_document_has_the_parts_that_elans_schema_asks_for(video, tmp_path):
    events_of(video, ["<b>&", "=1+1", "é"]).to_elan(path := tmp_path / "out" / "a.eaf")
    root = ElementTree.parse(path).getroot()
    assert {"DATE", "AUTHOR", "VERSION"} <= set(root.attrib)
    order = ["HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE", "CONSTRAINT"]
    assert list(dict.fromkeys(child.tag for child in root)) == order
    assert root.find("HEADER/MEDIA_DESCRIPTOR").attrib == {
        "MEDIA_URL": f"file://{video}",
        "RELATIVE_MEDIA_URL": "../day one/a b.mp4",
        "MIME_TYPE": "video/mp4",
    }
    slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iter("TIME_SLOT")}
    assert [
        (slots[each.get("TIME_SLOT_REF1")], slots[each.get("TIME_SLOT_REF2")], each[0].text)
        for each in root.iter("ALIGNABLE_ANNOTATION")
    ] == [("0", "1033", "<b>&"), ("1033", "2067", "=1+1"), ("2067", "3000", "é")]


def test_the_command_links_the_document_to_its_video(command, clip, tmp_path):
    words = "--model", "even-cuts", "--out", tmp_path / "a.csv", "--elan", tmp_path / "a.eaf"
    assert command("segment", clip, *words)[0] == 0
    [media] = Eaf(tmp_path / "a.eaf").media_descriptors
    assert (tmp_path / media["RELATIVE_MEDIA_URL"]).samefile(clip)


def test_a_document_is_a_prediction_wherever_it_goes_until_it_is_edited(video, tmp_path):
    events_of(video).to_elan(tmp_path / "a.eaf")
    Eaf(tmp_path / "a.eaf").to_file(path := video.with_suffix(".eaf"))
    assert is_prediction(path)
    with pytest.raises(InputError, match="a prediction is not truth"):
        open_recording(video)
    path.write_text(path.read_text().replace(">1</ANNOTATION_VALUE>", ">0</ANNOTATION_VALUE>"))
    starts, labels = open_recording(video).events()
    assert (starts.tolist(), labels.tolist()) == ([0, 31, 62], ["0", "0", "0"])


def test_a_persons_own_tier_is_read_with_its_gaps_and_its_offset(tmp_path):
    eaf = Eaf(document(tmp_path / "a.eaf", coding=[(1000, 1500, "pour"), (0, 500, "take")]))
    eaf.add_linked_file("file:///a.mp4", time_origin=1000)
    eaf.to_file(tmp_path / "b.eaf")
    starts, labels = read_event_starts(tmp_path / "b.eaf", np.arange(30) / 10)
    assert starts.tolist() == [0, 10, 15, 20, 25]
    assert labels.tolist() == ["background", "take", "background", "pour", "background"]


def test_a_transcript_beside_a_recording_is_passed_over_with_a_note(video):
    video.with_suffix(".csv").write_text("frame,x_px,y_px\n0,5,5\n")
    document(video.with_suffix(".eaf"), child=[(0, 9, "ba")], mother=[(9, 99, "ball")])
    [recording], failures, [note] = open_recordings(video.parent)
    assert recording.actions is None and not failures and "tiers child, mother" in note


def test_a_broken_document_gets_one_line(video):
    video.with_suffix(".eaf").write_text("<ANNOTATION_DOCUMENT")
    with pytest.raises(InputError, match=r"a b\.eaf: is not an ELAN file"):
        open_recording(video)


def test_events_beside_a_data_sets_video_join_its_recording(video, tmp_path):
    for folder in ("videos", "labels"):
        (tmp_path / "set" / folder).mkdir(parents=True)
    shutil.copy(video, tmp_path / "set/videos/S1_Tea_C1.mp4")
    (tmp_path / "set/labels/S1_Tea_C1.txt").write_text("take\n" * 90)
    document(tmp_path / "set/videos/S1_Tea_C1.eaf", events=[(0, 3000, "pour")])
    recording = open_recording(tmp_path / "set")
    assert (recording.format, set(recording.actions)) == ("GTEA", {"pour"})


@pytest.mark.parametrize("decimals", [0, 1, 2, 6])
def test_times_that_a_spreadsheet_rounded_go_by_the_frames(tmp_path, decimals):
    edges = [(0, 0), (14, FRAMES_S[14]), (47, FRAMES_S[47]), (90, 3.003)]
    rows = [
        f"{start},{end},{start_s:.{decimals}f},{end_s:.{decimals}f},stir"
        for (start, start_s), (end, end_s) in pairwise(edges)
    ]
    assert read_event_starts(table(tmp_path, *rows), FRAMES_S)[0].tolist() == [0, 14, 47]


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ("14,90,0.8,3.003,b", "start_s '0.8' is not the time of start_frame 14"),
        ("15,90,0.467133,3.003,b", "start_s '0.467133' is not the time of start_frame 15"),
        ("14,90,0.467133,2,b", "end_s '2' is not the time of end_frame 90"),
    ],
)
def test_a_row_whose_frames_and_times_disagree_is_named(tmp_path, row, named):
    with pytest.raises(InputError, match=f"line 3: {named}"):
        read_event_starts(table(tmp_path, "0,14,0,0.467133,a", row), FRAMES_S)


def test_a_row_with_only_times_is_placed_by_them(tmp_path):
    path = table(tmp_path, "0,14,0,0.467133,a", ",,1,2,b")
    assert read_event_starts(path, FRAMES_S)[0].tolist() == [0, 14, 30, 60]


def test_names_read_back_without_their_protecting_apostrophe(video, tmp_path):
    names = ["=SUM(A1)", "-ing", "'tis"]
    events_of(video, names).to_csv(path := tmp_path / "a.csv")
    assert ",'=SUM(A1)," in path.read_text()
    assert read_event_starts(path, np.arange(90) / 30)[1].tolist() == names

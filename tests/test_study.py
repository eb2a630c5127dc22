import os
import re
import shutil
import sys
from html.parser import HTMLParser
from types import ModuleType
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazejax
from gazejax import InputError, InputWarning
from gazejax.networks.encoders import Encoding
from gazejax.studies.things.boxes import read_boxes
from gazejax.studies.things.describers import Colours
from gazejax.video.encode import write_video
from tests.helpers import encode

FPS, FRAMES, SIDE = 20, 80, 30
HEADER = "thing,video,time_s,left_px,top_px,right_px,bottom_px\n"
BOXES = "red,P01/play.mp4,0,20,20,50,50\nblue,P01/play.mp4,0,140,90,170,120\n"
RED_X, BLUE_X = 20 + np.arange(FRAMES), 140 - np.arange(FRAMES)


def sliding_squares():
    frames = np.full((FRAMES, 144, 192, 3), (144, 144, 106), np.uint8)
    for frame, red_x, blue_x in zip(frames, RED_X, BLUE_X, strict=True):
        frame[20:50, red_x : red_x + SIDE] = (240, 16, 20)
        frame[90:120, blue_x : blue_x + SIDE] = (16, 16, 235)
    return frames


def write_gaze(path):
    """Red for 1.5 s with a blink of 0.1 s, then nothing for 0.5 s, then blue for 2 s."""
    frame = np.arange(FRAMES)
    x = np.select([frame < 30, frame < 40], [RED_X + 15, 180], BLUE_X + 15).astype(float)
    y = np.select([frame < 30, frame < 40], [35, 10], 105).astype(float)
    x[11:13] = y[11:13] = np.nan
    pd.DataFrame({"frame": frame, "x_px": x, "y_px": y}).to_csv(path, index=False)


def run(folder, **options):
    return gazejax.study(folder, folder / "out", describer=Colours(), **options)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    video = encode(folder / "P01/play.mp4", sliding_squares(), FPS)
    write_gaze(video.with_suffix(".csv"))
    encode(folder / "P02/day 1/bare.mp4", sliding_squares()[::-1], FPS)
    (folder / "things.csv").write_text(HEADER + BOXES)
    return folder, run(folder, things=folder / "things.csv")


@pytest.fixture
def folder(first_run, tmp_path):
    """A copy of the footage, with the first run's outputs and cache among it."""
    return shutil.copytree(first_run[0], tmp_path / "study")


@pytest.fixture
def no_decoding(monkeypatch):
    monkeypatch.delattr("gazejax.inference.pipeline.Runner")


def test_recorded_gaze_counts_where_it_lands(first_run):
    study = first_run[1]
    dwell = study.dwell.query("recording == 'P01/play'").set_index("thing")
    assert dwell.dwell_s.to_dict() == pytest.approx({"red": 1.4, "blue": 2.0})
    assert dwell.share.to_dict() == pytest.approx({"red": 0.35, "blue": 0.5})
    assert dwell.first_look_s.to_dict() == pytest.approx({"red": 0, "blue": 2.0})
    assert dwell.in_view_s.tolist() == pytest.approx([4, 4])
    visits = study.visits.query("gaze == 'recorded'")[["thing", "start_frame", "end_frame"]]
    assert visits.to_numpy().tolist() == [["red", 0, 30], ["blue", 40, 80]]


def test_the_tables_open_as_they_are_and_agree(first_run):
    tables = {path.stem: pd.read_csv(path) for path in (first_run[0] / "out").glob("*.csv")}
    assert set(tables) == {"recordings", "events", "dwell", "visits"}
    assert list(tables["dwell"])[:3] == ["recording", "thing", "dwell_s"]
    for table in tables.values():
        assert all(re.fullmatch("[a-z][a-z0-9_]*", column) for column in table)
        assert set(zip(table.recording, table.participant, table.gaze, strict=True)) <= {
            ("P01/play", "P01", "recorded"),
            ("P02/day 1/bare", "P02", "predicted"),
        }
    assert tables["recordings"].coverage.tolist() == [0.975, 1]
    by_event = tables["events"].groupby("recording")[["dwell_red_s", "dwell_blue_s"]].sum()
    np.testing.assert_allclose(by_event.to_numpy().ravel(), tables["dwell"].dwell_s, atol=1e-3)
    assert (by_event.iloc[1] > 0).all() and by_event.iloc[1].sum() < 4


def test_new_boxes_and_corrected_events_need_no_pass_over_the_videos(folder, no_decoding):
    names = ["=1+1", "<script>é</script>"]
    (folder / "out/things.csv").write_text(
        f"{HEADER}{names[0]},../P01/play.mp4,1,40,20,70,50\n"
        f"{names[1]},../P01/play.mp4,2,100,90,130,120\n",
        encoding="utf-8",
    )
    edits = folder / "out/review/P01/play.events.csv"
    edits.write_text(text := "start_frame,end_frame,label\n0,20,007\n20,50,007\n50,80,<b>\n")
    study = run(folder)
    assert edits.read_text() == text
    assert study.dwell.dwell_s[:2].tolist() == pytest.approx([1.4, 2.0])
    assert study.recordings.events.tolist() == ["corrected", "predicted"]
    events = study.events.query("events == 'corrected'")
    assert events.label.tolist() == ["007", "007", "<b>"]
    assert events.dwell_1_1_s.tolist() == pytest.approx([0.9, 0.5, 0])
    assert pd.read_csv(folder / "out/dwell.csv").thing[:2].tolist() == ["'=1+1", names[1]]

    tags, links = set(), []

    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            links.extend([dict(attributes)["href"]] if tag == "a" else [])

    Page().feed(page := study.page.read_text(encoding="utf-8"))
    assert "script" not in tags and "&lt;script&gt;é" in page and "&lt;b&gt;" in page
    assert len(links) == 6 and all((folder / "out" / unquote(link)).is_file() for link in links)


def test_of_two_files_of_events_the_newer_counts(folder, no_decoding):
    places = {"video": folder / "P01", "page": folder / "out/review/P01"}
    for label, place in places.items():
        (place / "play.events.csv").write_text(f"start_s,end_s,label\n0,4,{label}\n")
    for age_s, label in enumerate(places, 1):
        os.utime(places[label] / "play.events.csv", (0, 2e9 + age_s))
        study = run(folder)
        assert study.events.label[0] == label and "newer" in study.recordings.assumptions[0]


def test_a_changed_table_is_not_replaced(folder, no_decoding):
    table = folder / "out/events.csv"
    table.write_text(mine := table.read_text() + "my note\n")
    with pytest.raises(InputError, match="changed since"):
        run(folder)
    assert table.read_text() == mine


def test_without_things_every_table_is_written_and_no_encoder_is_loaded(
    folder, command, monkeypatch
):
    monkeypatch.delattr("gazejax.networks.encoders.interface.Encoder.network")
    status, out, err = command("study", folder / "P01", "--out", folder / "plain")
    assert (status, err) == (0, []) and "index.html" in out
    assert pd.read_csv(folder / "plain/recordings.csv").recording.tolist() == ["play"]
    for name in ("dwell", "visits"):
        table = pd.read_csv(folder / f"plain/{name}.csv")
        assert table.empty and {"thing", "dwell_s", "gaze"} <= set(table)


def test_nothing_is_passed_over_in_silence(folder, command, no_decoding):
    (folder / "P01/broken.mp4").write_bytes(b"no video")
    (folder / "P01/walk.lrv").write_bytes(b"?")
    write_video(folder / "P01/overlay.mp4", [(0, sliding_squares()[0])], FPS)
    (folder / "P02/photos").mkdir()
    Image.new("RGB", (8, 8)).save(folder / "P02/photos/1.png")
    status, _, err = command("study", folder, "--out", folder / "out")
    assert status == 1 and len(pd.read_csv(folder / "out/recordings.csv")) == 2
    page = (folder / "out/index.html").read_text(encoding="utf-8")
    for name in ("broken", "walk.lrv", "overlay.mp4", "photos"):
        assert sum(name in line for line in err) == 1 and name in page


def test_corrections_that_no_recording_takes_are_named(folder, no_decoding):
    for name in ("P01/play.events.csv", "P01/play.events (1).csv", "renamed.events.csv"):
        (folder / "out/review" / name).write_text("start_s,end_s,label\n0,4,stack\n")
    with pytest.warns(
        InputWarning, match=r"recording: \S+play.events \(1\).csv, \S+renamed"
    ) as notes:
        found = run(folder)
    assert len(notes) == 1 and "renamed.events.csv" in found.page.read_text(encoding="utf-8")


def test_a_new_namesake_does_not_take_anothers_corrections(folder, no_decoding):
    (folder / "out/review/P02/day 1/bare.events.csv").write_text("start_s,end_s,label\n0,4,eat\n")
    shutil.copy(folder / "P02/day 1/bare.mp4", folder / "P02/day 1/bare.mov")
    with pytest.warns(InputWarning, match="bare.events.csv"):
        found = run(folder).recordings
    assert found.recording.tolist() == ["P01/play", "P02/day 1/bare.mov", "P02/day 1/bare.mp4"]
    assert set(found.events) == {"predicted"}


def test_footage_among_the_review_pages_is_named(folder, no_decoding):
    shutil.copy(folder / "P01/play.mp4", folder / "out/review/stray.mp4")
    with pytest.warns(InputWarning, match="stray.mp4, which lies among the review pages"):
        assert len(run(folder).recordings) == 2


def test_a_users_own_model_is_run_again(folder, monkeypatch):
    own = ModuleType("changing")
    monkeypatch.setitem(sys.modules, "changing", own)
    dwell_s = []
    for row in (1, 3):  # Red slides along the first of these rows, and blue along the second.
        maps = np.eye(5)[row][:, None] * np.ones(5)
        own.model = lambda frames, maps=maps: np.tile(maps, (len(frames), 1, 1))
        dwell = run(folder, things=folder / "things.csv", model="changing:model").dwell
        dwell_s.append(dwell[dwell.gaze == "predicted"].set_index("thing").dwell_s)
    assert [each.idxmax() for each in dwell_s] == ["red", "blue"]


def test_a_few_marked_looks_are_not_recorded_gaze(folder, no_decoding):
    (folder / "P02/day 1/bare.csv").write_text("frame,x_px,y_px\n5,50,60\n40,70,80\n70,9,9\n")
    row = run(folder, participant_level=2).recordings.iloc[1]
    assert (row.gaze, row.participant) == ("predicted", "day 1") and "bare.csv" in row.assumptions


def test_a_damaged_cache_is_made_again(folder, first_run):
    for file in (folder / "out/.cache").rglob("*.np?"):
        file.write_bytes(file.read_bytes()[:-200])
    again = run(folder, things=folder / "things.csv")
    pd.testing.assert_frame_equal(again.dwell, first_run[1].dwell)


def test_frames_count_for_their_own_durations(folder):
    times_ms = np.append(np.arange(40) * 100, 4000 + np.arange(40) * 25)
    write_gaze(
        encode(folder / "slow/play.mp4", sliding_squares(), FPS, times_ms=times_ms).with_suffix(
            ".csv"
        )
    )
    study = run(folder / "slow", things=folder / "things.csv")
    assert study.dwell.dwell_s.tolist() == pytest.approx([2.8, 1.0], abs=0.08)


def test_a_folder_of_pictures_is_a_recording(tmp_path):
    (tmp_path / "P07/walk").mkdir(parents=True)
    for number, frame in enumerate(sliding_squares()[:5]):
        Image.fromarray(frame).save(tmp_path / f"P07/walk/{number}.png")
    for _ in range(2):
        study = run(tmp_path, fps=FPS)
        assert study.recordings[["recording", "duration_s"]].to_numpy().tolist() == [
            ["P07/walk", 0.25]
        ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("red,P01/play.mp4,4.5,20,20,50,50", "time_s '4.5' is outside the video"),
        ("red,P01/play.mp4,1,20,20,250,50", "right_px '250' is outside the frame of 192×144"),
        ("red,P01/play.mp4,1,20,-9,50,50", "top_px '-9' is outside the frame"),
        ("red,P01/play.mp4,1,50,20,20,50", "right_px '20' must be at least"),
        ("red,P01/play.mp4,1,0.1,0.1,0.4,0.4", "right_px '0.4' must be at least"),
        ("red,P01/play.mp4,,20,20,50,50", "time_s '' is not a number"),
        ("red,play.mp4,1,20,20,50,50", "video 'play.mp4' does not exist"),
        ("red,things.csv,1,20,20,50,50", "video 'things.csv' cannot be read"),
        (",P01/play.mp4,1,20,20,50,50", "thing '' is empty"),
    ],
)
def test_a_box_that_cannot_be_used_is_refused_by_its_line(folder, no_decoding, row, message):
    (folder / "things.csv").write_text(f"{HEADER}{BOXES}{row}\n")
    with pytest.raises(InputError, match=f"line 4: {message}"):
        run(folder, things=folder / "things.csv")


def test_a_box_may_lie_in_a_later_chapter_of_another_recording(folder, tmp_path):
    for chapter in (1, 2):
        shutil.copy(folder / "P01/play.mp4", tmp_path / f"GX0{chapter}0042.MP4")
    (table := tmp_path / "things.csv").write_text(HEADER + "red,GX010042.MP4,5,40,20,70,50\n")
    [box] = read_boxes(table, [])
    assert (len(box.video.files), box.frame_s) == (2, pytest.approx(5))


def test_boxes_read_as_a_spreadsheet_saves_them(folder, first_run, no_decoding):
    rows = (HEADER.title() + BOXES).replace(",", ";").replace(";0;", ";0,0;").replace("/", "\\")
    (folder / "things.csv").write_text(f"My boxes\n{rows}", "utf-8-sig", newline="\r\n")
    again = run(folder, things=folder / "things.csv")
    pd.testing.assert_frame_equal(again.dwell, first_run[1].dwell)


def test_trackers_folders_are_studied_beside_bare_videos(real_data, tmp_path):
    shutil.copytree(real_data / "recordings/pupil-player-export", tmp_path / "P01/core")
    shutil.copy(real_data / "gaze/gtea-gaze/video001_ac3.mp4", tmp_path / "P01/bare.mp4")
    (tmp_path / "P01/notes.docx").touch()
    with pytest.warns(InputWarning, match="notes.docx$"):
        rows = run(tmp_path).recordings
    assert dict(zip(rows.recording, rows.gaze, strict=True)) == {
        "P01/core": "recorded",
        "P01/bare": "predicted",
    }


def test_events_are_named_after_examples_and_new_names_need_no_decoding(folder, monkeypatch):
    def brightness(self, picture):  # Stands in for DINOv2, whose weights add nothing here.
        cells = picture[::14, ::14].astype(np.float32)
        tokens = np.tile(cells - 100, 128)[None]
        return Encoding(tokens, tokens.mean(axis=(1, 2)), np.ones((1, 1, *cells.shape[:2])))

    monkeypatch.setattr("gazejax.models.glances.Glancer._encode", brightness)
    shots = (
        np.random.default_rng(0)
        .integers(0, 256, (2, 3, 4, 3), np.uint8)
        .repeat(48, 1)
        .repeat(48, 2)
    )
    for name, order in (("known", [0, 1]), ("new", [1, 0])):
        encode(folder / f"shots/{name}.mp4", shots[order].repeat(40, axis=0), FPS)
    (pages := folder / "shots/out/review").mkdir(parents=True)
    for first, second, examples in (("cut", "stir", "shots"), ("pour", "wipe", "shots/out")):
        (pages / "known.events.csv").write_text(f"start_s,end_s,label\n0,2,{first}\n2,4,{second}\n")
        events = run(folder / "shots", examples=folder / examples).events.query(
            "recording == 'new'"
        )
        assert events[["start_frame", "label", "events"]].to_numpy().tolist() == [
            [0, second, "predicted"],
            [40, first, "predicted"],
        ]
        monkeypatch.delattr("gazejax.inference.pipeline.Runner", raising=False)

"""The review page, in a real browser, from the file that it plays to the tables that it saves."""

import io
import shutil
from functools import partial
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazejax import open_recording, study
from gazejax.studies.things.describers import Colours
from gazejax.video import open_video
from gazejax.video.parts import Part, VideoInParts
from gazejax.viz.review import (
    ExampleBox,
    ReviewEvents,
    ReviewGaze,
    ReviewThings,
    SavePlaces,
    Visit,
    write_review,
)
from tests.helpers import encode
from tests.test_study import sliding_squares, write_gaze

BITS, COUNT, SIZE_PX = 6, 40, (96, 64)
NUMBERED = np.uint8(255 * (np.arange(COUNT)[:, None] >> np.arange(BITS) & 1)).repeat(16, axis=1)
NUMBERED = np.broadcast_to(NUMBERED[:, None, :, None], (COUNT, 64, 96, 3))
"""Each frame shows its own number, as six stripes."""
UNEVEN_MS = np.cumsum([0, *np.random.default_rng(0).choice([9, 33, 34, 70, 400], COUNT - 1)])
EVENTS = ReviewEvents(np.array([0, 10, 20, 30]), ["0", "1", "0", "2"])


def page_of(video, folder, events=EVENTS, predicted=True, name="page.html", **options):
    video = open_video(video)
    times_s = video.times_s()
    gaze = ReviewGaze(times_s, np.full((len(times_s), 2), [24.0, 16.0]), predicted)
    write_review(path := folder / "pages" / name, video, gaze, events, **options)
    return path


@pytest.fixture
def video(tmp_path):
    return encode(tmp_path / "day #1" / "walk é.mp4", NUMBERED, fps=10)


def colours_at(reviewer, points):
    reviewer.settle()
    reviewer.page.evaluate("new Promise(requestAnimationFrame)")
    picture = Image.open(io.BytesIO(reviewer.page.screenshot(type="jpeg"))).convert("RGB")
    return np.array([picture.getpixel(reviewer.on_video(*point)) for point in points], int)


def number_on_screen(reviewer):
    stripes = colours_at(reviewer, [((bit + 0.5) / BITS, 0.9) for bit in range(BITS)])
    return (stripes[:, 1] > 128) @ 2 ** np.arange(BITS)


def saved_events(reviewer):
    reviewer.press("1")
    table = pd.read_csv(reviewer.save(), dtype={"label": str})
    return list(zip(table["start_frame"], table["label"], strict=True))


def in_parts(folder):
    halves = (encode(folder / f"{at}.mp4", NUMBERED[at : at + 20], audio_s=1) for at in (0, 20))
    return VideoInParts.of([Part(open_video(each), 3.0 * n) for n, each in enumerate(halves)])


def recipe(name, frames=NUMBERED, **options):
    return lambda folder: encode(folder / name, frames, **options)


KEYS = {"x264-params": "keyint=20:min-keyint=20:scenecut=0:b-adapt=0"}
OPEN_GROUPS = {"x264-params": "keyint=20:scenecut=0:b-adapt=0:open-gop=1"}
PAUSED_MS = 33 * np.arange(COUNT) + 300 * (np.arange(COUNT) >= 19)
TURNED = np.rot90(NUMBERED, -1, (1, 2))
FOOTAGE = {
    "uneven": (recipe("a.mp4", times_ms=UNEVEN_MS, audio_s=1), "linked"),
    "webm": (recipe("a.webm", codec="libvpx"), "linked"),
    "uneven webm": (recipe("a.webm", codec="libvpx", times_ms=UNEVEN_MS), "encoded"),
    "pause before a key frame": (recipe("a.mp4", times_ms=PAUSED_MS, options=KEYS), "repacked"),
    "open groups": (recipe("a.mp4", options=OPEN_GROUPS), "encoded"),
    "late start": (recipe("a.mp4", times_ms=UNEVEN_MS + 1500, audio_s=3), "repacked"),
    "turned, late": (recipe("a.mov", TURNED, times_ms=UNEVEN_MS + 70, rotation=(90,)), "repacked"),
    "matroska": (recipe("a.mkv", times_ms=UNEVEN_MS, audio_s=1), "repacked"),
    "transport stream": (recipe("a.ts", audio_s=1), "repacked"),
    "old codec": (recipe("a.avi", codec="mpeg4"), "encoded"),
    "mirrored": (recipe("a.mp4", NUMBERED[:, :, ::-1], rotation=(0, True)), "encoded"),
    "in parts": (in_parts, "encoded"),
}


@pytest.mark.parametrize("kind", FOOTAGE)
def test_video_is_encoded_again_only_if_it_must_be_and_keeps_its_times_and_sound(tmp_path, kind):
    make, expected = FOOTAGE[kind]
    video = open_video(make(tmp_path))
    copy = page_of(video, tmp_path).with_suffix(".playable.mp4")
    assert copy.exists() == (expected != "linked")
    if expected == "linked":
        return
    played = open_video(copy)
    assert played.origin_s == 0
    np.testing.assert_allclose(played.times_s(), video.times_s(), atol=1e-3)
    with av.open(copy) as new, av.open(video.files[0]) as old:
        assert len(new.streams.audio) == len(old.streams.audio)
        picture_data = b"".join(map(bytes, new.demux(video=0)))
        last = [bytes(packet) for packet in old.demux(video=0) if packet.size][-1]
        assert (last[-8:] in picture_data) >= (expected == "repacked")
        assert (b"subme=1 " in picture_data) == (expected == "encoded")  # x264 lists its settings.


@pytest.mark.parametrize("kind", ["uneven", "pause before a key frame", "turned, late", "in parts"])
def test_each_step_shows_exactly_the_frame_of_that_number(reviewer, tmp_path, kind):
    reviewer.open(page_of(FOOTAGE[kind][0](tmp_path), tmp_path))
    for keys, frame in (("ArrowDown ArrowDown ArrowLeft", 19), ("End", 39)):
        reviewer.press(keys)
        for _ in range(50):  # Between two seeks the player rests for a moment on the first.
            if (shown := number_on_screen(reviewer)) == frame:
                break
            reviewer.page.wait_for_timeout(100)
        assert (reviewer.frame, shown) == (frame, frame)


def test_a_copy_is_made_once_for_one_input(tmp_path):
    video = encode(tmp_path / "a.mkv", NUMBERED)
    made = (copy := page_of(video, tmp_path).with_suffix(".playable.mp4")).stat()
    page_of(video, tmp_path, force=True)
    assert copy.stat().st_ino == made.st_ino
    page_of(encode(video, NUMBERED[:35]), tmp_path)
    assert len(open_video(copy).times_s()) == 35


def test_playing_an_event_stops_on_its_last_frame(reviewer, video, tmp_path):
    reviewer.open(page_of(video, tmp_path))
    reviewer.press("ArrowDown f f r")
    reviewer.page.wait_for_function("video.paused && video.played.length")
    assert (reviewer.frame, number_on_screen(reviewer)) == (19, 19)


def test_gaze_and_things_are_drawn_where_they_lie(reviewer, tmp_path):
    grid = np.array([[[-1, -1], [-1, -1]], [[-1, -1], [-1, 0]]])
    things = ReviewThings(["toy"], np.array([0.0, 3.0]), grid, [Visit("toy", 2, 3)])
    black = encode(tmp_path / "a.mp4", 0 * NUMBERED, fps=10)
    reviewer.open(page_of(black, tmp_path, predicted=False, things=things))
    reviewer.press("End")
    gaze, toy, nothing = colours_at(reviewer, [(0.25, 0.25), (0.75, 0.75), (0.25, 0.75)])
    assert gaze[1] > 200 and toy.max() > 25 and nothing.max() < 10
    assert reviewer.page.is_disabled("#looks-tab")  # They would replace the recorded gaze.


def test_events_are_edited_by_keyboard_and_read_back_as_labels(reviewer, video, tmp_path):
    reviewer.open(page_of(video, tmp_path))
    reviewer.name("wait", "Shift+Enter")
    reviewer.press("ArrowRight ArrowRight ArrowRight s ArrowDown , , End m")
    reviewer.press("Shift+ArrowLeft s Control+z Control+z Control+Shift+z")
    assert saved_events(reviewer) == [(0, "wait"), (3, "wait"), (8, "1"), (20, "wait")]
    reviewer.press("ArrowUp ArrowRight b ArrowUp Shift+ArrowRight e")
    reviewer.name("dropped", "Escape")
    reviewer.save()
    starts, labels = open_recording(video).events()
    assert (starts.tolist(), labels.tolist()) == ([0, 3, 8, 19], ["wait", "wait", "1", "wait"])


def test_events_are_edited_by_mouse(reviewer, video, tmp_path):
    reviewer.open(page_of(video, tmp_path))
    reviewer.drag(reviewer.on_timeline(10 / 40), reviewer.on_timeline(39 / 40))
    reviewer.page.mouse.click(*reviewer.on_timeline(35.5 / 40))
    reviewer.click("split")
    reviewer.page.fill("#event-name", "pour")
    reviewer.page.click(".row >> nth=2")  # Leaving the field names the event that it was for.
    reviewer.click("merge")
    assert saved_events(reviewer) == [(0, "0"), (19, "1"), (30, "2"), (35, "pour")]
    for _ in range(4):
        reviewer.click("undo")
    assert saved_events(reviewer) == list(zip(*EVENTS[:2], strict=True))


def test_names_stay_text_in_the_page_and_in_its_tables(reviewer, video, tmp_path):
    names = ["</script><img src=x onerror=fail()>", '=HYPERLINK("a"; "b"), $é', "<!--<script>", "7"]
    things = ReviewThings(names, np.zeros(1), np.zeros((1, 1, 1), int))
    events = EVENTS._replace(label=names, corrected=True)
    reviewer.open(page_of(video, tmp_path, events, things=things, title=names[0]))
    assert reviewer.page.inner_text("h1") == names[0] and not reviewer.page.locator("img").count()
    assert reviewer.page.locator(".row .name").all_inner_texts() == names
    assert saved_events(reviewer)[1] == (10, f"'{names[1]}")
    assert open_recording(video).events()[1].tolist() == names


def test_unsaved_edits_outlast_a_reload_and_a_new_page(reviewer, video, tmp_path):
    reviewer.open(page_of(video, tmp_path))
    reviewer.press("ArrowDown")
    reviewer.name("mine")
    other_events = ReviewEvents(np.array([0, 5]), ["a", "b"])
    for events in (EVENTS, other_events):
        reviewer.open(page_of(video, tmp_path, events))
        assert reviewer.page.input_value("#event-name") == "mine"
    reviewer.save()
    reviewer.open(page_of(video, tmp_path, other_events._replace(label=["by", "hand"])))
    assert (
        reviewer.page.input_value("#event-name") == "hand"
    )  # Once saved, the file is what counts.


def test_boxes_of_every_video_go_into_one_things_table(reviewer, video, tmp_path):
    second = encode(tmp_path / "b.mp4", NUMBERED[:35], fps=10)
    table, given = tmp_path / "things.csv", [ExampleBox("cup", tmp_path / "c.mp4", 1, 1, 2, 30, 40)]
    first_page, second_page = (
        page_of(each, tmp_path, name=name, boxes=given, places=SavePlaces.beside(each, table))
        for each, name in ((open_video(video), "a.html"), (open_video(second), "b.html"))
    )
    reviewer.open(first_page)
    reviewer.press("ArrowDown 2")
    reviewer.name("-hand")
    reviewer.drag(reviewer.on_video(0.75, 0.5), reviewer.on_video(0.25, 0.25))
    reviewer.open(second_page)
    reviewer.press("2")
    reviewer.name("toy")
    reviewer.press("Enter l l l l l k k k k k Enter Enter j j j j j i i i Enter Delete")
    assert pd.read_csv(reviewer.save()).to_numpy().tolist() == [
        ["cup", "c.mp4", 1, 1, 2, 30, 40],
        ["'-hand", "day #1/walk é.mp4", 1, 24, 16, 72, 32],
        ["toy", "b.mp4", 0, 48, 32, 60, 44],
    ]


def test_marked_looks_are_read_back_as_gaze_on_their_frames(reviewer, tmp_path):
    video = encode(tmp_path / "fast.mp4", NUMBERED, fps=60)
    before = np.where(np.arange(COUNT)[:, None] == 30, [5.0, 6.0], np.nan)
    reviewer.open(page_of(video, tmp_path, looks_px=before))
    reviewer.press("3 Enter ArrowDown")
    for point in ((0.1, 0.1), (0.25, 0.75)):
        reviewer.page.mouse.click(*reviewer.on_video(*point))
    assert Path(reviewer.save()) == video.with_suffix(".csv")
    recording = open_recording(video)
    assert np.flatnonzero(recording.valid).tolist() == [0, 10, 30]
    np.testing.assert_allclose(
        recording.gaze_px[::10][[0, 1, 3]], [[48, 32], [24, 48], [5, 6]], 0.02
    )


def test_two_hours_make_a_small_page_with_few_elements(reviewer, video, tmp_path, rng):
    frames = 2 * 3600 * 30
    xy_px = 500 + 100 * np.sin(np.cumsum(rng.normal(0, 0.05, (frames, 2)), axis=0))
    gaze = ReviewGaze(np.arange(frames) * 1001 / 30_000, xy_px, True, xy_px[:, 0] / 5)
    events = ReviewEvents(np.arange(3000) * 72, rng.integers(0, 16, 3000))
    write_review(path := tmp_path / "long.html", open_video(video), gaze, events)
    assert path.stat().st_size < 1_000_000
    reviewer.open(path)
    reviewer.press("End s")
    assert reviewer.page.locator("*").count() < 600
    assert (
        Path(reviewer.save()).read_text().splitlines()[-1].startswith("215999,216000,7207.166633")
    )


def test_a_page_without_its_video_says_so(reviewer, video, tmp_path):
    path = page_of(video, tmp_path)
    moved = video.rename(tmp_path / "moved.mp4")
    reviewer.page.goto(path.as_uri())
    assert "walk é.mp4" in reviewer.page.wait_for_selector("#no-video").inner_text()
    reviewer.press("ArrowDown")
    reviewer.page.set_input_files("#video-file", moved)
    assert number_on_screen(reviewer) == 10


def test_the_command_shows_predictions_until_a_person_has_corrected_them(
    reviewer, command, clip, tmp_path
):
    video, page = shutil.copy(clip, tmp_path), tmp_path / "page.html"
    assert command("review", video, "--out", page)[::2] == (0, [])
    reviewer.open(page)
    assert reviewer.page.locator(".badge").all_inner_texts() == [
        "predicted gaze",
        "predicted events",
    ]
    reviewer.name("reach")
    assert Path(reviewer.save()) == tmp_path / "clip.events.csv"
    (other := tmp_path / "other.csv").write_text("start_s,end_s,label\n0,1,sit\n1,5,sit\n")
    for flags, first in (([], "reach"), (["--events", other], "sit")):
        assert command("review", video, "--out", page, *flags)[0] == 0
        reviewer.open(page)
        assert reviewer.page.inner_text("#events-source") == "labelled events"
        assert reviewer.page.input_value("#event-name") == first
    assert reviewer.page.locator(".row").count() == 2


def test_the_command_takes_one_recording_and_writes_only_a_page(command, recordings, tmp_path):
    status, _, [line] = command("review", recordings, "--out", tmp_path / "a.html")
    assert status == 1 and "holds 3 recordings" in line
    status, _, [line] = command("review", recordings / "take0.mp4", "--out", tmp_path / "a.csv")
    assert status == 1 and "must be a .html file" in line


def test_a_study_takes_in_what_was_saved_on_its_pages(reviewer, tmp_path):
    write_gaze(encode(tmp_path / "in/P01/play.mp4", sliding_squares(), 20).with_suffix(".csv"))
    run = partial(study, tmp_path / "in", tmp_path / "out", describer=Colours())
    first = run()
    reviewer.page.goto(first.page.as_uri())
    reviewer.page.click("a[href$='play.html'] >> nth=0")
    reviewer.settle()
    reviewer.press("Shift+M " * len(first.events))
    reviewer.name("=red")
    reviewer.press("Shift+ArrowRight Shift+ArrowRight s")
    reviewer.name("<blue>")
    reviewer.save()
    reviewer.press("Home 2")
    for thing, (left, top) in {"red": (20, 20), "blue": (140, 90)}.items():
        reviewer.name(thing)
        reviewer.drag(*(reviewer.on_video((left + at) / 192, (top + at) / 144) for at in (0, 30)))
    reviewer.save()
    reviewer.press("1")
    reviewer.name("unsaved")

    second = run()
    assert second.events[["label", "start_s"]].to_numpy().tolist() == [["=red", 0], ["<blue>", 2]]
    dwell_s = second.dwell.set_index("thing")["dwell_s"].to_dict()
    assert dwell_s == pytest.approx({"red": 1.4, "blue": 2.0}, abs=0.1)
    reviewer.page.reload()
    reviewer.settle()
    assert reviewer.page.locator(".row .name").all_inner_texts() == ["unsaved", "<blue>"]
    reviewer.press("2")
    assert reviewer.page.locator(".row .name").all_inner_texts() == ["red", "blue"]

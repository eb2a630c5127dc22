"""A batch finds all the footage, keeps it apart, and accounts for what it passes over."""

import math
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gazejax
from gazejax.batch import find_inputs
from gazejax.recordings import open_recordings
from gazejax.video import open_video
from tests.helpers import encode


@pytest.fixture
def predict(command, tmp_path, monkeypatch):
    """Runs a batch in an empty folder, and gives its status, its tables and its messages."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status, _, lines = command("predict", *words, "--out", "out/", "--model", "center")
        tables = {
            path.relative_to(tmp_path / "out").as_posix(): len(pd.read_csv(path))
            for path in tmp_path.glob("out/**/*.csv")
        }
        return status, tables, lines

    return run


def pictures(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        Image.new("RGB", (32, 24), (number, 0, 0)).save(folder / f"{number:03}.jpg")


def test_outputs_mirror_the_folders_of_the_inputs(predict, frames, tmp_path):
    lengths = {"top.mp4": 2, "top.MOV": 3, "P01/DCIM/GX010042.MP4": 4, "P02/DCIM/GX010042.MP4": 5}
    for name, length in lengths.items():
        encode(tmp_path / "study" / name, frames[:length])
    (tmp_path / "study/P01/again").symlink_to(tmp_path / "study")
    assert predict("study") == (
        0,
        {
            "top.mp4.csv": 2,
            "top.MOV.csv": 3,
            "P01/DCIM/GX010042.csv": 4,
            "P02/DCIM/GX010042.csv": 5,
        },
        [],
    )


def test_a_second_card_does_not_replace_the_first(predict, frames, tmp_path):
    encode(tmp_path / "card/GX010042.MP4", frames[:3])
    assert predict("card")[0] == predict(shutil.copytree("card", "backup"))[0] == 0
    encode(tmp_path / "card/GX010042.MP4", frames[:5])
    encode(tmp_path / "card/GX010043.MP4", frames[:2])
    status, tables, [line] = predict("card")
    assert (status, tables) == (1, {"GX010042.csv": 3, "GX010043.csv": 2})
    assert "another input" in line and "--force" in line
    assert predict("card", "--force")[:2] == (0, {"GX010042.csv": 5, "GX010043.csv": 2})


def test_pictures_are_read_or_mentioned(predict, frames, tmp_path):
    pictures(tmp_path / "in/a", 4)
    pictures(tmp_path / "in/b", 6)
    assert predict("in")[:2] == (0, {"a.csv": 4, "b.csv": 6})
    shutil.rmtree("out")
    encode(tmp_path / "in/a/preview.mp4", frames[:2])
    status, tables, [line] = predict("in/a")
    assert (status, tables) == (0, {"preview.csv": 2}) and "pictures" in line and "--fps" in line
    shutil.rmtree("out")
    assert predict("in/a", "--fps", 10) == (0, {"a.csv": 4, "a/preview.csv": 2}, [])


def test_overlays_and_strange_files_are_passed_over_with_a_line(predict, frames, tmp_path):
    encode(tmp_path / "in/walk.mov", frames[:3])
    (tmp_path / "in/walk.xyz").write_text("footage in a format of the future")
    assert predict("in", "--overlay", "in/")[0] == 0
    shutil.copy("in/walk.mp4", "in/renamed.mov")
    status, tables, lines = predict("in", "--overlay", "in/")
    assert (status, tables) == (0, {"walk.csv": 3})
    assert "walk.xyz" in lines[0] and "renamed.mov, in/walk.mp4" in lines[1]


def test_a_folder_without_footage_is_a_failure(predict, tmp_path):
    (tmp_path / "in/empty").mkdir(parents=True)
    assert predict("in") == (1, {}, ["gazejax: in: holds no videos and no numbered pictures"])


def test_a_folder_with_one_video_can_go_to_a_file(command, clip, tmp_path):
    assert command("predict", clip.parent, "--out", tmp_path / "a.csv", "--model", "center")[0] == 0
    assert len(pd.read_csv(tmp_path / "a.csv")) == 100


def test_a_name_that_is_not_utf_8_does_no_harm(command, clip, tmp_path):
    try:
        video = shutil.copy(clip, tmp_path / os.fsdecode(b"th\xe9.mp4"))
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    outputs = ("--out", tmp_path / "e.csv", "--timeline", tmp_path / "t.png")
    assert command("segment", video, "--end", 1, *outputs)[0] == 0
    assert Image.open(tmp_path / "t.png").width > 1000


@pytest.mark.parametrize(
    "names", [("GX010042", "GX020042", "GX030042"), ("GOPR0042", "GP010042", "GP020042")]
)
def test_chapters_in_a_folder_are_one_input(predict, frames, tmp_path, names):
    paths = [encode(tmp_path / f"in/{name}.MP4", frames[: 3 + n]) for n, name in enumerate(names)]
    encode(tmp_path / "in/GX010043.MP4", frames[:2])
    (tmp_path / "in/GL010042.LRV").write_bytes(paths[0].read_bytes())
    assert predict("in") == (0, {f"{names[0]}.csv": 12, "GX010043.csv": 2}, [])
    table = pd.read_csv(f"out/{names[0]}.csv")
    np.testing.assert_allclose(table[["frame", "time_s"]], np.arange(12)[:, None] / [1, 20])

    paths[1].unlink()
    status, tables, [line] = predict("in", "--force")
    assert (status, tables[f"{names[0]}.csv"]) == (1, 8) and "missing chapter 2" in line

    shutil.rmtree("out")
    apart = {f"{names[0]}.csv": 3, f"{names[2]}.csv": 5}
    assert predict(paths[0], paths[2], "in/GL010042.LRV") == (0, apart, [])


def test_chapters_are_one_recording_with_one_set_of_labels(frames, tmp_path):
    paths = [encode(tmp_path / f"GH0{number}0007.MP4", frames[:10]) for number in (1, 2, 3)]
    (tmp_path / "GH010007.events.csv").write_text("start_frame,end_frame,label\n0,15,a\n15,30,b\n")
    [recording], failures, notes = open_recordings(tmp_path)
    assert list(recording.actions) == ["a"] * 15 + ["b"] * 15 and not failures and not notes
    assert [len(each) for each in open_recordings(tmp_path, unlabelled=True).recordings] == [30]
    assert len(open_recordings(paths[1], unlabelled=True).recordings[0]) == 10
    paths[1].unlink()
    assert "missing chapter 2" in open_recordings(tmp_path).failures[0]


def test_chapters_that_were_labelled_one_by_one_stay_apart(frames, tmp_path):
    for name in ("GH010007", "GH020007"):
        encode(tmp_path / f"{name}.MP4", frames[:10])
        (tmp_path / f"{name}.events.csv").write_text("start_frame,end_frame,label\n0,10,a\n")
    assert [len(each) for each in open_recordings(tmp_path).whole().recordings] == [10, 10]


def proxy_of(frames, path, step=1):
    small = frames.reshape(-1, 72, 2, 96, 2, 3).mean(axis=(2, 4)).astype(np.uint8)
    return encode(path, small[::step], 20 / step, container_format="mp4")


@pytest.mark.parametrize("step", [1, 2])
def test_a_proxy_stands_in_for_every_frame_of_each_chapter(predict, frames, tmp_path, step):
    for number, part in enumerate((frames[:21], frames[21:40]), 1):
        encode(tmp_path / f"in/GX0{number}0001.MP4", part)
        proxy_of(part, tmp_path / f"in/GL0{number}0001.LRV", step)
    assert predict("in", "--proxy") == (0, {"GX010001.csv": 40}, [])
    assert pd.read_csv("out/GX010001.csv").x_px.eq(96).all()

    [chapters] = find_inputs([tmp_path / "in"]).inputs.values()
    video = open_video(chapters, start_s=0.55, end_s=1.6, proxy=True)
    pictures = list(video.pictures())
    assert [(n, round(time_s * 20), frame.width) for n, time_s, frame in pictures] == [
        (n, n, 96) for n in range(11, 32)
    ]
    assert {picture.frame.width for picture in video.pictures(for_display=True)} == {192}
    for chapter, first, numbers in ((1, 0, range(11, 21)), (2, 21, range(21, 32))):
        small = open_video(tmp_path / f"in/GL0{chapter}0001.LRV").pictures()
        own = [picture.frame.to_ndarray().astype(float) for picture in small]
        for number in numbers:
            at = (number - first) / step
            expected = (own[math.floor(at)] + own[math.ceil(at)]) / 2
            assert np.abs(pictures[number - 11].frame.to_ndarray() - expected).max() <= 0.5


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda frames: frames[:20], "ends at"),
        (lambda frames: frames[:30, ::-1], "another picture"),
        (lambda frames: frames[:30, :100], "another shape"),
        (None, "no .LRV or .LRF"),
    ],
)
def test_a_proxy_that_does_not_match_is_not_used(frames, tmp_path, change, cause):
    path = encode(tmp_path / "DJI_0001.MP4", frames[:30])
    if change:
        encode(path.with_suffix(".LRF"), change(frames)[:, ::2, ::2], container_format="mp4")
    with pytest.warns(gazejax.InputWarning, match=cause):
        video = open_video(path, proxy=True)
    assert next(video.pictures()).frame.width == 192

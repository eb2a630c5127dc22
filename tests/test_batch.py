"""A batch finds all the footage, keeps it apart, and accounts for what it passes over."""

import os
import shutil

import pandas as pd
import pytest
from PIL import Image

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

import shutil

import numpy as np
import pytest

import gazejax
from gazejax.files.elan import read_eaf
from gazejax.video import open_video

EDITED = "Label;start_s;end_s\nreach;0;1\n<b>pour</b>;1;2,5\n<b>pour</b>;2,5;4\n"


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "edited.csv").write_text(EDITED)
    return path


def test_events_are_the_tables_and_the_curve_is_the_videos(clip, table):
    events = gazejax.read_events(clip, table)
    assert events.label.tolist() == ["reach", "<b>pour</b>", "<b>pour</b>", "background"]
    assert (events.start_frame.tolist(), events.end_frame[-1]) == ([0, 20, 50, 80], 100)
    np.testing.assert_allclose(events.end_s, [1, 2.5, 4, 5])
    np.testing.assert_array_equal(events.surprise, gazejax.segment(clip).surprise)


def test_draw_writes_each_form_and_leaves_the_table(clip, table, tmp_path, command):
    names = {"--timeline": "t.png", "--overlay": "o.mp4", "--chapters": "c.vtt", "--elan": "e.eaf"}
    words = [word for flag, name in names.items() for word in (flag, tmp_path / name)]
    status, _, errors = command("draw", clip, "--events", table, *words)
    assert (status, errors, table.read_text()) == (0, [], EDITED)
    assert (
        "00:00:02.500 --> 00:00:04.000\nEvent 3 (&lt;b&gt;pour" in (tmp_path / "c.vtt").read_text()
    )
    assert [each.start_ms for each in read_eaf(tmp_path / "e.eaf").annotations] == [
        0,
        1000,
        2500,
        4000,
    ]
    assert len(open_video(tmp_path / "o.mp4").times_s()) == 100

    status, _, [error] = command(
        "draw", clip, "--events", tmp_path / "e.eaf", "--elan", tmp_path / "e.eaf"
    )
    assert status == 1 and "input" in error
    assert "name an output" in command("draw", clip, "--events", table)[2][0]


@pytest.mark.parametrize(
    ("rows", "last"),
    [("0,5,a\n5,10,b\n", "00:00:10.000"), ("0,7,a\n", "00:00:10.000"), ("0,5,a\n", "00:00:05.000")],
)
def test_a_table_that_outlasts_the_first_chapter_is_of_them_all(clip, table, command, rows, last):
    first, _ = (shutil.copy(clip, table.with_name(f"GX0{n}0042.MP4")) for n in (1, 2))
    table.write_text("start_s,end_s,label\n" + rows)
    status, *_ = command("draw", first, "--events", table, "--chapters", table.with_suffix(".vtt"))
    assert status == 0
    assert table.with_suffix(".vtt").read_text().rpartition("--> ")[2].startswith(last)


def test_the_events_of_several_recordings_are_not_mixed(clip, table):
    table.write_text("recording,start_s,end_s,label\nP1,0,2,a\n,2,5,b\nP2,0,3,c\n")
    with pytest.raises(gazejax.InputError, match="line 4: recording 'P2' is a second one"):
        gazejax.read_events(clip, table)


def test_labels_in_another_encoding_are_not_merged(clip, table):
    table.write_text("start_s,end_s,label\n0,2,суп\n2,5,чай\n", encoding="cp1251")
    with pytest.raises(gazejax.InputError, match=r"line 2: label .* is not UTF-8"):
        gazejax.read_events(clip, table)

"""Pupil Labs' folders give the best gaze that they hold, on the right frames."""

import json

import msgpack
import numpy as np
import pytest

from gazejax import InputError, open_recording
from gazejax.recordings import open_recordings
from tests.helpers import encode
from tests.tracker_files import (
    CORE_EPOCH_S,
    check,
    core_gaze,
    core_scene,
    film,
    frame_table,
    gaze_table,
    nanoseconds,
    phone_gaze,
    phone_scene,
    pldata,
    put,
    wipe_frame,
    x_at,
)

EVENT = [("event_type", "int32"), ("start_timestamp_ns", "int64"), ("end_timestamp_ns", "int64")]
FRAMES_S = np.arange(20) / 20


@pytest.fixture
def neon(tmp_path):
    phone_scene(tmp_path)
    phone_gaze(tmp_path)
    return tmp_path


@pytest.fixture
def core(tmp_path):
    core_scene(tmp_path)
    core_gaze(tmp_path / "gaze.pldata")
    return tmp_path


def events(folder, stream, rows, layout=EVENT):
    put(folder / f"{stream}.dtype", repr(layout))
    records = np.zeros(len(rows), layout)
    for name, column in zip(
        ("event_type", "start_timestamp_ns", "end_timestamp_ns"), np.transpose(rows), strict=True
    ):
        records[name] = nanoseconds(column) if name.endswith("_ns") else column
    records.tofile(folder / f"{stream} ps1.raw")


def test_neons_blinks_have_no_gaze_and_its_saccades_are_no_fixations(neon):
    events(neon, "blinks", [(4, 0.19, 0.31)])
    events(neon, "fixations", [(1, 0.49, 0.61), (0, 0.61, 0.8)], [*EVENT, ("speed", "float32")])
    recording = open_recording(neon)
    check(recording, 20, lost=[4, 5, 6])
    assert list(np.flatnonzero(recording.fixation)) == [10, 11, 12]


def test_the_dense_stream_takes_over_the_live_streams_worn_flags(neon):
    phone_gaze(neon, hertz=60)
    np.repeat([255, 0], [45, 15]).astype("u1").tofile(neon / "worn ps1.raw")
    phone_gaze(neon, "gaze_200hz", y=0.4)
    recording = open_recording(neon)
    check(recording, 20, lost=range(15, 20), y=0.4)
    assert recording.gaze_source == "gaze_200hz.raw"


def test_a_short_dense_stream_does_not_hide_the_live_one(neon):
    phone_gaze(neon, "gaze_200hz", span_s=(0, 0.3), y=0.4)
    check(open_recording(neon), 20)


@pytest.mark.parametrize("broken", [1, 2, 3])
@pytest.mark.parametrize("fault", ["unfinished", "missing", "without times"])
def test_a_broken_part_costs_only_its_own_frames(tmp_path, broken, fault):
    videos = [phone_scene(tmp_path, part, start_s=part - 1, frames=10) for part in (1, 2, 3)]
    phone_gaze(tmp_path, span_s=(0, 3))
    video = videos[broken - 1]
    if fault == "unfinished":
        video.write_bytes(video.read_bytes()[:200])
    else:
        (video if fault == "missing" else video.with_suffix(".time")).unlink()
    [recording], [failure], _ = open_recordings(tmp_path)
    check(recording, 20, start_s=broken == 1)
    assert video.stem in failure


def test_convert_keeps_the_good_part_and_still_fails(command, neon):
    put(phone_scene(neon, 2, start_s=2), b"unfinished")
    status, _, said = command("convert", neon, "--out", neon / "out/gaze.csv")
    assert status == 1 and any("ps2.mp4" in line for line in said)
    assert len((neon / "out/gaze.csv").read_text().splitlines()) == 21


def test_invisibles_own_folder(tmp_path):
    phone_scene(tmp_path, camera="PI world")
    film(tmp_path / "PI left v1 ps1.mp4", 20, 2)
    phone_gaze(tmp_path, size_px=(1088, 1080))
    [recording], failures, notes = open_recordings(tmp_path)
    check(recording, 20)
    assert (recording.format, failures, notes) == ("Pupil Invisible", [], [])


@pytest.mark.parametrize(
    "export",
    ["export/gaze.csv", "2026-01-01_export/gaze.csv", "neon_player/exports/000/gaze_positions.csv"],
)
@pytest.mark.parametrize(("span_s", "y"), [((0, 1), 0.4), ((0.2, 0.5), 0.7)])
def test_an_export_inside_a_recording_is_its_gaze_if_it_is_complete(neon, export, span_s, y):
    gaze_table(neon / export, span_s, y=0.4)
    folder = (neon / export).parent
    film(folder / "world.mp4", 20, 20)
    frame_table(folder / "world.csv", FRAMES_S)
    blink = ",".join(map(str, nanoseconds([0.29, 0.31])))
    put(folder / "blinks.csv", ["start timestamp [ns],end timestamp [ns]", blink])
    for named in (neon, neon / "Neon Scene Camera v1 ps1.mp4"):
        [recording], failures, notes = open_recordings(named)
        check(recording, 20, lost=[6], y=y)
        assert recording.gaze_source == (export if y == 0.4 else "gaze ps1.raw")
        assert not (recording.shows_marker or failures or notes) and recording.fixation is None


@pytest.mark.parametrize("table", ["gaze.csv", "gaze_positions.csv"])
def test_neon_players_clean_video_is_preferred_to_the_one_with_the_marker(tmp_path, table):
    gaze_table(tmp_path / table)
    film(tmp_path / "world.mp4", 20, 10)
    frame_table(tmp_path / "world_timestamps.csv", FRAMES_S[10:], float)
    marked = open_recording(tmp_path)
    check(marked, 10, start_s=0.5)
    film(tmp_path / "scene.mp4", 20, 20)
    frame_table(tmp_path / "scene_timestamps.csv", FRAMES_S, float)
    clean = open_recording(tmp_path)
    check(clean, 20)
    assert marked.shows_marker and not clean.shows_marker


def test_frame_times_that_a_spreadsheet_rounded_are_refused(tmp_path):
    gaze_table(tmp_path / "gaze.csv")
    frame_table(tmp_path / "world_timestamps.csv", FRAMES_S, "{:.5E}".format)
    with pytest.raises(InputError, match="lost digits"):
        open_recording(tmp_path)


@pytest.mark.parametrize(("video", "step_s"), [("abc.mp4", 1 / 20), ("scene.mp4", 1 / 30)])
def test_grey_filler_frames_have_no_gaze(tmp_path, rng, video, step_s):
    times_s = np.cumsum([0, *[step_s] * 5, *rng.integers(30, 37, 14) / 1000])
    film(tmp_path / video, 30, 20)
    frame_table(tmp_path / "world_timestamps.csv", times_s)
    gaze_table(tmp_path / "gaze.csv")
    assert list(np.flatnonzero(~open_recording(tmp_path).valid)) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("key", ["dist_coefs", "distortion_coefficients"])
@pytest.mark.parametrize("size_px", [(1600, 1200), (1088, 1080)])
def test_the_name_of_the_distortion_does_not_decide_the_device(tmp_path, key, size_px):
    gaze_table(tmp_path / "gaze.csv", size_px=size_px)
    frame_table(tmp_path / "world_timestamps.csv", FRAMES_S)
    matrix = [[800, 0, size_px[0] / 2], [0, 800, size_px[1] / 2], [0, 0, 1]]
    put(tmp_path / "scene_camera.json", json.dumps({"camera_matrix": matrix, key: [[0] * 8]}))
    recording = open_recording(tmp_path)
    check(recording, 20)
    assert tuple(recording.camera.size_px) == size_px


def test_a_cloud_download_is_clean_whatever_its_video_is_called(tmp_path):
    gaze_table(table := tmp_path / "gaze.csv")
    put(table, table.read_text().replace("recording id", "section id"))
    film(tmp_path / "world.mp4", 20, 20)
    frame_table(tmp_path / "world_timestamps.csv", FRAMES_S)
    assert not open_recording(tmp_path).shows_marker


def test_the_blinks_that_capture_detected_have_no_gaze(core):
    edges = {0.09: "onset", 0.12: "onset", 0.21: "offset", 0.26: "offset", 0.7: "onset"}
    pldata(core / "blinks.pldata", [{"timestamp": 500 + t, "type": edges[t]} for t in edges])
    check(open_recording(core), 20, lost=[2, 3, 4])


def test_core_in_parts(core):
    for number in (1, 2):
        core_scene(core, f"world_00{number}", start_s=1.25 * number, frames=10)
    core_gaze(core / "gaze.pldata", (0, 3))
    recording = open_recording(core)
    check(recording, 40)
    assert recording.time_s[[20, 30]] == pytest.approx([1.25, 2.5])


@pytest.mark.parametrize("extra_times", [0, 3])
def test_frames_after_a_broken_first_one_keep_their_own_gaze(core, extra_times):
    wipe_frame(core_scene(core, codec="mjpeg", pix_fmt="yuvj420p"), 0)
    np.save(core / "world_timestamps.npy", CORE_EPOCH_S + np.arange(20 + extra_times) / 20)
    [recording] = open_recordings(core).recordings
    assert recording.gaze_xy[-1, 0] == pytest.approx(0.2 + 0.2 * 0.95)


def test_a_copy_that_filled_in_dropped_frames_keeps_gaze_with_its_moment(core):
    np.save(core / "world_timestamps.npy", CORE_EPOCH_S + np.delete(FRAMES_S, [5, 6, 7]))
    check(open_recording(core), 20, lost=[5, 6, 7])


@pytest.mark.parametrize("filled", [False, True])
def test_the_pictures_tell_a_filled_gap_from_even_stamps_if_counts_cannot(core, rng, filled):
    taken = np.delete(np.arange(23), [8, 9, 10])
    shown = np.r_[0:8, 7, 7, 7, 11:20] if filled else taken
    pictures = rng.integers(0, 256, (23, 6, 8, 3), np.uint8).repeat(8, 1).repeat(8, 2)
    encode(core / "world.mp4", pictures[shown], 20)
    np.save(core / "world_timestamps.npy", CORE_EPOCH_S + taken / 20)
    core_gaze(core / "gaze.pldata", (0, 2))
    recording = open_recording(core)
    assert recording.valid.sum() == (17 if filled else 20)
    expected = x_at(shown[recording.valid] / 20)
    np.testing.assert_allclose(recording.gaze_xy[recording.valid, 0], expected)


def test_without_a_video_the_calibration_gives_the_size(core):
    (core / "world.mp4").unlink()
    lens = {"camera_matrix": [[400, 0, 400], [0, 400, 300], [0, 0, 1]], "cam_type": "radial"}
    put(core / "world.intrinsics", msgpack.packb({"version": 1, "(800, 600)": lens}))
    recording = open_recording(core)
    assert recording.gaze_px[0] == pytest.approx([160, 420]) and not recording.assumptions


@pytest.mark.parametrize("live", ["kept", "empty", "gone"])
def test_gaze_that_was_calibrated_afterwards_comes_first(core, live):
    if live != "kept":
        put(core / "gaze.pldata", b"") if live == "empty" else (core / "gaze.pldata").unlink()
    mappings = core / "offline_data/gaze-mappings"
    core_gaze(mappings / "First_half-a1.pldata", (0, 0.5), y=0.4)
    core_gaze(mappings / "Second_half-b2.pldata", (0.5, 1), y=0.4)
    core_gaze(mappings / "Switched_off-c3.pldata", y=0.9)
    mappers = [[name, *[0] * 7, name != "c3", "", ""] for name in ("a1", "b2", "c3")]
    put(core / "offline_data/gaze_mappers.msgpack", msgpack.packb({"version": 1, "data": mappers}))
    for named in (core, core / "world.mp4"):
        check(open_recording(named), 20, y=0.4)


def test_a_mapper_that_was_never_run_leaves_the_live_gaze(core):
    put(core / "offline_data/gaze-mappings/Default_Gaze_Mapper-a1.pldata", b"")
    pldata(core / "offline_data/fixations.pldata", [{"timestamp": 500.09, "duration": 120}])
    recording = open_recording(core)
    check(recording, 20)
    assert list(np.flatnonzero(recording.fixation)) == [2, 3, 4]


def test_the_newest_complete_export_of_core_is_read(core):
    for number, span_s, y in ((0, (0, 1), 0.3), (1, (0, 1), 0.4), (2, (0.2, 0.5), 0.5)):
        core_gaze(core / f"exports/00{number}/gaze_positions.csv", span_s, y)
        fixation = f"{500.09 + number / 10},20"
        put(core / f"exports/00{number}/fixations.csv", ["start_timestamp,duration", fixation])
    put(core / "exports/002/blinks.csv", ["start_timestamp,end_timestamp", "500.39,500.41"])
    core_scene(core / "exports/001")
    recording = open_recording(core)
    check(recording, 20, lost=[8], y=0.4)
    assert list(np.flatnonzero(recording.fixation)) == [4]
    assert recording.gaze_source == "exports/001/gaze_positions.csv"
    assert not recording.shows_marker and open_recording(core / "exports/001").shows_marker
    (core / "world.mp4").unlink()
    assert open_recording(core).shows_marker

"""Each format, written here from its description. Gaze drifts right, so a slip in time shows."""

import json

import msgpack
import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from gazejax import InputError, open_recording
from gazejax.evaluation.protocols import PROTOCOLS
from gazejax.recordings import ReadOptions, open_recordings
from tests.tracker_files import EPOCH_NS, check, film, put, x_at


def begaze(frames, timecode):
    eye = "B" if timecode else "L"
    lines = ["## [BeGaze]", "## Subject:\tann", "## Calibration Area:\t1280\t960", "##"]
    lines.append(
        f"Time\tType\tTrial\t{eye} POR X [px]\t{eye} POR Y [px]\tFrame\tAux1\t{eye} Event Info"
    )
    lines.append("1\tMSG\t1\t# Message: start")
    for n in range(frames):
        stamp = f"00:00:{n // 24:02}:{n % 24:02}" if timecode else n
        event = {5: "Blink", 6: "Saccade"}.get(n, "Fixation")
        lines.append(f"{n * 41667}\tSMP\t1\t{1280 * x_at(n / 24)}\t672\t{stamp}\t\t{event}")
    return "\r\n".join(lines)


def test_pupil_core(tmp_path):
    film(tmp_path / "world.mp4", 20, 30)
    film(tmp_path / "eye0.mp4", 20, 2)
    np.save(tmp_path / "world_timestamps.npy", 500 + np.arange(30) / 20)
    data = [
        {
            "timestamp": 500 + n / 100,
            "norm_pos": [x_at(n / 100), 0.3],
            "confidence": 0.2 if n == 10 else 0.9,
        }
        for n in reversed(range(150))
    ]
    put(tmp_path / "gaze.pldata", b"".join(msgpack.packb(("gaze", msgpack.packb(d))) for d in data))
    lens = {"version": 1, "(64, 48)": {"camera_matrix": [[32, 0, 32], [0, 32, 24], [0, 0, 1]]}}
    put(tmp_path / "world.intrinsics", msgpack.packb(lens))
    recording = open_recording(tmp_path)
    check(recording, 30, lost=[2])
    assert (recording.camera.fov_deg, recording.fov_source) == (90, "calibration")

    rows = [f"{500 + n / 20},{n + 99},1,{x_at(n / 20)},0.3" for n in range(10, 30)]
    put(
        tmp_path / "exports/000/gaze_positions.csv",
        ["timestamp,index,confidence,norm_pos_x,norm_pos_y", *rows],
    )
    film(tmp_path / "exports/000/world.mp4", 20, 20)
    check(open_recording(tmp_path), 30, lost=[2])
    assert open_recording(tmp_path).video.files == (tmp_path / "world.mp4",)


def test_pupil_cloud(tmp_path):
    film(tmp_path / "abc_0.0-1.5.mp4", 20, 30)
    put(
        tmp_path / "world_timestamps.csv",
        ["timestamp [ns]", *(str(EPOCH_NS + n * 50_000_000) for n in range(30))],
    )
    rows = [
        f"r,{EPOCH_NS + n * 5_000_000},{1600 * x_at(n / 200)},840,{0 if n == 100 else 255},"
        f"{1 if n < 150 else ''},{1 if n == 200 else ''}"
        for n in range(40, 300)
    ]
    header = "recording id,timestamp [ns],gaze x [px],gaze y [px],worn,fixation id,blink id"
    put(tmp_path / "gaze.csv", [header, *rows, ""])
    recording = open_recording(tmp_path, ReadOptions(fov_deg=50))
    check(recording, 30, lost=[0, 1, 2, 3, 10, 20])
    assert (round(recording.camera.fov_deg), recording.fov_source) == (104, "device")
    assert recording.fixation[14] and not recording.fixation[15]
    film(tmp_path / "abc_0.0-1.5.mp4", 20, 10)
    with pytest.raises(InputError, match="10 frames but 30 frame times"):
        open_recording(tmp_path)


def test_neon_in_two_parts_with_a_pause(tmp_path):
    for part, start_s in ((1, 0), (2, 2)):
        film(tmp_path / f"Neon Scene Camera v1 ps{part}.mp4", 20, 20)
        frames_s, samples_s = start_s + np.arange(20) / 20, start_s + np.arange(200) / 200
        for name, times_s in (("Neon Scene Camera v1", frames_s), ("gaze", samples_s)):
            (EPOCH_NS + (times_s * 1e9).astype("<i8")).tofile(tmp_path / f"{name} ps{part}.time")
        xy = np.column_stack([1600 * x_at(samples_s), np.full(200, 840)])
        xy.astype("<f4").tofile(tmp_path / f"gaze ps{part}.raw")
        (255 * (np.arange(201) != 30)).astype("u1").tofile(tmp_path / f"worn ps{part}.raw")
    put(tmp_path / "gaze.dtype", "[('x', '<f4'), ('y', '<f4')]")
    recording = open_recording(tmp_path)
    check(recording, 40, lost=[3, 23])
    assert [picture.time_s for picture in recording.video.pictures()] == list(recording.time_s)


def test_tobii_glasses_3_with_a_late_first_frame(tmp_path):
    film(tmp_path / "scenevideo.mp4", 25, 25, times_ms=200 + 40 * np.arange(25))
    data = [{} if n == 14 else {"gaze2d": [x_at(n / 50), 0.7]} for n in range(60)]
    put(
        tmp_path / "gazedata.gz",
        [json.dumps({"type": "gaze", "timestamp": n / 50, "data": d}) for n, d in enumerate(data)],
    )
    put(
        tmp_path / "recording.g3",
        json.dumps({"scenecamera": {"camera-calibration": {"focal-length": [960, 960]}}}),
    )
    recording = open_recording(tmp_path)
    check(recording, 25, lost=[2], start_s=0.2)
    assert recording.camera.fov_deg == 90


def test_tobii_glasses_2_in_two_segments(tmp_path):
    for segment, start in ((1, 0), (2, 100)):
        folder = tmp_path / f"recordings/abc/segments/{segment}"
        film(folder / "fullstream.mp4", 25, 25)
        lines = [
            {"ts": 9_000_000 + 20_000 * n, "s": int(n == 4), "gp": [x_at(n / 50), 0.7]}
            for n in range(start - 10, start + 50)
        ]
        lines += [
            {"ts": 9_640_000 + 20_000 * start, "s": 0, "vts": 640_000},
            {"ts": 1, "s": 0, "gp3": [1, 2, 3]},
        ]
        put(folder / "livedata.json.gz", [json.dumps(line) for line in reversed(lines)])
    check(open_recording(tmp_path), 50, lost=[2])
    put(folder / "fullstream.mp4", b"unfinished")
    [first], [failure], _ = open_recordings(tmp_path)
    check(first, 25, lost=[2])
    assert "segments/2/fullstream.mp4" in failure


@pytest.mark.parametrize("timecode", [False, True])
def test_smi(tmp_path, timecode):
    film(tmp_path / "ann-1-recording.avi", 24, 40)
    put(tmp_path / "ann_001_Trial001 Samples.txt", begaze(38, timecode))
    recording = open_recording(tmp_path)
    check(recording, 40, lost=[5, 38, 39])
    assert recording.person == "ann" and recording.fixation[4] and not recording.fixation[6]


@pytest.mark.parametrize(("own", "other"), [("anna", "bob"), ("p1", "p10"), ("ann", "anna")])
def test_smi_gaze_never_gets_another_persons_video(tmp_path, own, other):
    film(tmp_path / f"{own}.avi", 24, 40)
    for name in (own, other):
        put(tmp_path / f"{name} Samples.txt", begaze(38, True))
    seen = {each.name: bool(each.video) for each in open_recordings(tmp_path).recordings}
    assert seen == {f"{own} Samples": True, f"{other} Samples": False}


@pytest.mark.parametrize("fps", [24, 25, 30, 60])
def test_smi_frame_numbers_count_the_videos_frames_at_any_rate(tmp_path, fps):
    film(tmp_path / "ann.avi", fps, 40)
    put(tmp_path / "ann.txt", begaze(40, False))
    x = open_recording(tmp_path).gaze_xy[6:, 0]
    np.testing.assert_allclose(x, x_at(np.arange(6, 40) / 24))


def test_a_data_set_is_read_however_much_of_its_gaze_lies_outside(tmp_path):
    export = begaze(40, False).replace("\t672\t", "\t1100\t", 30)
    put(tmp_path / "set/OP01-R01-PastaSalad.txt", export)
    assert open_recording(tmp_path / "set").valid.sum() == 10
    with pytest.raises(InputError, match=r"ann.txt: 29 of 39 gaze points lie outside the 1280×960"):
        open_recording(put(tmp_path / "own/ann.txt", export))


@pytest.mark.parametrize("drawn", [False, True])
def test_tobii_glasses_3_say_whether_the_marker_is_burned_in(tmp_path, drawn):
    film(tmp_path / "scenevideo.mp4", 25, 2)
    sample = {"type": "gaze", "timestamp": 0, "data": {"gaze2d": [0.5, 0.5]}}
    put(tmp_path / "gazedata.gz", json.dumps(sample))
    put(tmp_path / "recording.g3", json.dumps({"scenecamera": {"gaze-overlay": drawn}}))
    assert open_recording(tmp_path).shows_marker == drawn


def test_smi_gaze_does_not_take_a_plain_recordings_video(tmp_path):
    film(tmp_path / "walk.avi", 24, 40)
    put(tmp_path / "walk.csv", ["frame,x_px,y_px", "0,20,20"])
    put(tmp_path / "ann.txt", begaze(38, True))
    seen = {each.format: bool(each.video) for each in open_recordings(tmp_path).recordings}
    assert seen == {"SMI BeGaze": False, "plain": True}


@pytest.mark.parametrize("name", ["ann.csv", "gaze.csv"])
def test_what_the_commands_write_beside_a_recording_leaves_it_one(command, tmp_path, name):
    video = film(tmp_path / "ann.avi", 24, 40)
    put(tmp_path / "ann.txt", begaze(38, True))
    assert command("predict", video, "--out", tmp_path / "tracks/ann.csv")[0] == 0
    for _ in range(2):
        assert command("convert", tmp_path, "--out", tmp_path / name)[0] == 0
    assert open_recording(tmp_path).format == open_recording(video).format == "SMI BeGaze"
    if name == "ann.csv":
        assert open_recording(tmp_path / name).format == "plain"


def test_convert_spares_gaze_that_is_not_its_own(command, tmp_path):
    put(tmp_path / "in/ann.txt", begaze(38, True))
    film(tmp_path / "bob.avi", 24, 2)
    tables = {"bob.csv": "frame,time_s,x_px,y_px\n0,0,5,5\n", "notes.csv": "a,b,c\n1,2,3\n"}
    for name, text in tables.items():
        put(tmp_path / name, text)
        assert command("convert", tmp_path / "in", "--out", tmp_path / name)[0] == 1
        assert (tmp_path / name).read_text() == text


def test_labels_that_look_the_same_are_one_class(tmp_path):
    film(tmp_path / "a.avi", 10, 2)
    rows = ["start_frame,end_frame,label", "0,1,pour caf\u00e9", "1,2,pour\u00a0cafe\u0301"]
    put(tmp_path / "a.events.csv", rows)
    assert set(open_recording(tmp_path).actions) == {"pour caf\u00e9"}
    put(tmp_path / "a.events.csv", rows[:1])
    with pytest.raises(InputError, match="no events"):
        open_recording(tmp_path)


def test_stills_in_a_folder_of_their_tables_name(tmp_path):
    (tmp_path / "frames").mkdir()
    Image.new("RGB", (64, 48)).save(tmp_path / "frames/1.png")
    put(tmp_path / "frames.csv", ["image,x_px,y_px", "frames/1.png,16,12"])
    assert open_recording(tmp_path).gaze_xy.tolist() == [[0.25, 0.25]]


def test_egtea_as_sessions_and_as_clips(tmp_path):
    session = "P10-R02-TurkeySandwich"
    clips = [f"{session}-1000-1500-F000023-F000038", f"{session}-2000-2500-F000047-F000062"]
    put(tmp_path / "gaze_data/gaze_data/P10-r02-TurkeySandwich-GazeData.txt", begaze(72, True))
    put(tmp_path / "action_annotation/action_idx.txt", ["Open fridge 1", "Take cup 2"])
    put(tmp_path / "action_annotation/test_split1.txt", [f"{clips[0]} 1 1 1"])
    put(tmp_path / "action_annotation/train_split1.txt", [f"{clips[1]} 2 2 2"])
    whole = open_recording(tmp_path)
    check(whole, 72, lost=[5])
    assert list(whole.actions[[23, 24, 35, 36, 48]]) == [
        "background",
        "Open fridge",
        "Open fridge",
        "background",
        "Take cup",
    ]

    film(tmp_path / f"cropped_clips/{session}/{clips[0]}.mp4", 24, 16)
    [clip], failures, notes = open_recordings(tmp_path, ReadOptions(split="test"))
    check(clip, 16, start_s=22 / 24)
    assert (clip.session, clip.person, failures) == ("P10-R02", "P10", [])
    assert "1 of 2 known clips" in notes[1]
    assert "its splits: test1" in open_recordings(tmp_path, ReadOptions(split="train")).failures[0]


def test_gtea_gaze(tmp_path):
    for name, (right, down) in {"002": (0, 0), "008": (40, -68)}.items():
        film(tmp_path / f"Videos/{name}.avi", 15, 20)
        rows = [
            f"{round(n * 100 / 3)}\t{round(640 * x_at(n / 30)) + right}\t{336 + down}\t1"
            for n in range(40)
        ]
        rows[2], rows[4] = "67\t\t\t0", "133\t0\t0\t0"
        put(tmp_path / f"Gaze/{name}-Glasses-Data.tsv", [*["Header:\t1"] * 22, *rows])
        put(tmp_path / f"labels/{name}.txt", ["<take><bread,jam> (3-5) [0]", "<bread> (1-9)"])
    for split in ("test", "train"):
        recording = open_recording(tmp_path, ReadOptions(split=split))
        check(recording, 20, lost=[1, 2])
        assert list(np.flatnonzero(recording.actions == "take bread,jam")) == [2, 3, 4]


def test_gtea_gaze_plus(tmp_path):
    film(tmp_path / "videos/Alireza_Snack.avi", 24, 30)
    put(tmp_path / "gaze/Alireza_Snack_gaze.txt", begaze(30, False))
    put(
        tmp_path / "labels_cleaned/Alireza_Snack.txt",
        ["<turn on><burner> (9-12)", "<take><cup> (0-10)"],
    )
    recording = open_recording(tmp_path, ReadOptions(split="test"))
    check(recording, 30, lost=[5])
    assert list(recording.actions[[0, 8, 9, 12, 13]]) == ["take cup"] * 2 + [
        "turn on burner"
    ] * 2 + ["background"]


@pytest.mark.parametrize(
    "lines",
    [["<tea> <1-4>", "<take><tea> (2-3) [0]"], ["background", "take", "take", "background"]],
)
def test_both_forms_of_gtea_actions(tmp_path, lines):
    video = film(tmp_path / "Videos/S3_Tea_C1.mp4", 15, 4)
    put(tmp_path / "labels/S3_Tea_C1.txt", lines)
    for named in (tmp_path, video):
        recording = open_recording(named, ReadOptions(split="test3"))
        assert list(recording.actions) == ["background", "take", "take", "background"]


def test_ost(tmp_path):
    cells = np.empty((20, 1), object)
    for n in range(20):
        cells[n, 0] = np.array([[640 * x_at(n / 10)], [336]]) if n else np.zeros((0, 0))
    (tmp_path / "VXY").mkdir()
    savemat(tmp_path / "VXY/gaze_2.mat", {"vxy": cells})
    savemat(tmp_path / "OStable.mat", {"OStable": np.array([[2, 3, 18]], np.uint16)})
    for number in range(1, 58):
        (tmp_path / f"videos/A{number}").mkdir(parents=True)
    video = film(tmp_path / "videos/A10/x.avi", 10, 20)
    check(open_recording(tmp_path), 20, lost=[0])
    check(open_recording(tmp_path, ReadOptions(split="test")), 20, lost=[0, 1, 18, 19])
    assert open_recording(tmp_path).video.files == (video,)
    held = PROTOCOLS["huang"].truth(open_recording(tmp_path, ReadOptions(split="test")))
    assert list(np.flatnonzero(np.isnan(held[:, 0]))) == [0, 1, 18, 19]


def test_ego4d(tmp_path):
    film(tmp_path / "v2/full_scale/uid.mp4", 30, 45)
    rows = [f"0,{n / 150},{9000 + n},1.0,{x_at(n / 150)},0.3,," for n in range(225)]
    rows[5], rows[10] = f"0,{5 / 150},9005,1.0,0,0,,", f"0,{10 / 150},9010,0.0,0.5,0.5,,"
    header = "component_idx,canonical_timestamp_s,world_index,confidence,norm_pos_x,norm_pos_y,a,b"
    put(tmp_path / "v2/gaze/uid.csv", [header, *rows])
    put(tmp_path / "v2/gaze/manifest.csv", ["video_uid,s3_path"])
    put(tmp_path / "ego4d_gaze_untracked.csv", ["uid,00:00:01,00:00:02,1"])
    put(tmp_path / "test_ego4d_gaze.csv", ["uid/uid_t0_t5.mp4"])
    check(open_recording(tmp_path, ReadOptions(split="test")), 45, lost=[1, 2, *range(30, 45)])


def test_ego4d_at_half_size_keeps_its_lens_and_its_fixations(tmp_path):
    film(tmp_path / "video_540ss/uid.mp4", 30, 4, size=(544, 540))
    rows = [f"{n / 30},{x / 1088},0.5" for n, x in enumerate([500, 539, 580, 580])]
    put(tmp_path / "gaze/uid.csv", ["canonical_timestamp_s,norm_pos_x,norm_pos_y", *rows])
    recording = open_recording(tmp_path)
    assert list(recording.fixation) == [True, True, False, True]
    assert recording.camera.fov_deg == pytest.approx(82.5, abs=0.5)


def test_ego_exo4d_never_reuses_slow_gaze(tmp_path):
    take = tmp_path / "takes/cooking_1"
    film(take / "frame_aligned_videos/downscaled/448/aria01_214-1.mp4", 30, 12)
    for kind, y in (("general", 100), ("personalized", 985.6)):
        rows = [f"{n},{n}00000,{1408 * x_at(n / 10)},{y}" for n in range(3)]
        put(
            take / f"eye_gaze/{kind}_eye_gaze_2d.csv",
            ["frame_num,tracking_timestamp_us,x,y", *rows, "3,300000,,"],
        )
    put(tmp_path / "takes.json", json.dumps([{"take_name": "cooking_1", "take_uid": "u"}]))
    put(tmp_path / "annotations/splits.json", json.dumps({"take_uid_to_split": {"u": "val"}}))
    check(
        open_recording(tmp_path, ReadOptions(split="val")),
        12,
        lost=sorted(set(range(12)) - {0, 3, 6}),
    )


@pytest.mark.parametrize(
    "name",
    [
        "gazedata.gz",
        "livedata.json.gz",
        "gaze_1.mat",
        "gaze.pldata",
        "Neon Scene Camera v1 ps1.time",
    ],
)
@pytest.mark.parametrize("content", [b"", b"\x1f\x8bjunk" * 40])
def test_a_corrupt_file_is_named_and_the_rest_are_read(tmp_path, recordings, name, content):
    (tmp_path / name).write_bytes(content)
    found, failures, _ = open_recordings([tmp_path, recordings])
    assert len(found) == 3 and len(failures) == 1 and str(tmp_path) in failures[0]

"""Synthetic scenes, laid out as the published data sets are."""

import numpy as np
from scipy.io import savemat

from gazejax.metrics.segments import run_starts
from gazejax.video import synthetic
from tests.helpers import encode, pixels_of

SIZE = (160, 120)
FRAMES = 63


def write_all(folder):
    """Writes four data sets, each in a folder of its own."""
    for write in (gtea_gaze, gtea_gaze_plus, egtea, ost):
        write(folder / write.__name__)
    return folder


def gtea_gaze(folder):
    """002 is in the test split."""
    for seed, name in enumerate(["001", "006", "002"]):
        gaze_xy, actions = _film(folder / f"Videos/{name}.avi", seed, 15)
        rows = [
            f"{round(n / 0.015)}\t{640 * x:.0f}\t{480 * y:.0f}\t1"
            for n, (x, y) in enumerate(gaze_xy)
        ]
        _put(folder / f"Gaze/{name}-Glasses-Data.tsv", ["Header:\t1"] * 22 + rows)
        _put(folder / f"labels/{name}.txt", _action_lines(actions, first=1))


def gtea_gaze_plus(folder):
    """Alireza is in the test split."""
    for seed, name in enumerate(["Carlos_Snack", "Alireza_Snack"], 10):
        gaze_xy, actions = _film(folder / f"videos/{name}.avi", seed, 24)
        _put(folder / f"gaze/{name}_gaze.txt", _begaze(gaze_xy))
        _put(folder / f"labels_cleaned/{name}.txt", _action_lines(actions, first=0))


def egtea(folder):
    """A session of one clip in each part of splits 1 and 2, which are each other's reverse."""
    _put(folder / "action_annotation/action_idx.txt", ["Stir pot 1"])
    for seed, (session, parts) in enumerate(
        {"P01-R01-Salad": ("train", "test"), "P02-R01-Salad": ("test", "train")}.items(), 20
    ):
        clip = f"{session}-0-2625-F000001-F{FRAMES:06}"
        gaze_xy, _ = _film(folder / f"cropped_clips/{session}/{clip}.mp4", seed, 24)
        _put(folder / f"gaze_data/gaze_data/{session}.txt", _begaze(gaze_xy))
        for number, part in enumerate(parts, 1):
            _put(folder / f"action_annotation/{part}_split{number}.txt", [f"{clip} 1 1 1"])


def ost(folder):
    """Sequence 1 is in the test split, and 8 is not. It has no actions."""
    for number in range(1, 58):
        (folder / f"videos/{number:02}").mkdir(parents=True)
    (folder / "VXY").mkdir()
    for number in (1, 8):
        gaze_xy, _ = _film(folder / f"videos/{number:02}/scene.avi", 30 + number, 10)
        cells = np.empty((FRAMES, 1), object)
        cells[:, 0] = list((gaze_xy * (640, 480))[..., None])
        savemat(folder / f"VXY/gaze_{number}.mat", {"vxy": cells})
    savemat(folder / "OStable.mat", {"OStable": np.array([[1, 3, 60], [8, 1, 50]], np.uint16)})


def _film(path, seed, fps):
    scene = synthetic.scene(seed, FRAMES / 15, 15, SIZE)
    encode(path, pixels_of(scene.video), fps, "mpeg4", options={"b": "2M"})
    return scene.gaze_px / SIZE, scene.actions


def _action_lines(actions, first):
    starts = run_starts(actions)
    spans = zip(starts, [*starts[1:], len(actions)], strict=True)
    return [f"<{actions[a]}><pot> ({a + first}-{b - 1 + first})" for a, b in spans]


def _begaze(gaze_xy):
    columns = "Time\tType\tTrial\tL POR X [px]\tL POR Y [px]\tFrame\tAux1\tL Event Info"
    rows = [
        f"{n * 41667}\tSMP\t1\t{1280 * x:.1f}\t{960 * y:.1f}\t{n}\t\tFixation"
        for n, (x, y) in enumerate(gaze_xy)
    ]
    return ["## [BeGaze]", "## Calibration Area:\t1280\t960", "##", columns, *rows]


def _put(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")

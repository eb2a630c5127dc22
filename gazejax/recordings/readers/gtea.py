"""The Georgia Tech kitchen sets before EGTEA: GTEA Gaze, GTEA Gaze+ and GTEA's actions."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from gazejax.camera import Camera
from gazejax.files.delimited import beginning, read_lines
from gazejax.recordings import actions
from gazejax.recordings.actions import Action
from gazejax.recordings.align import Samples
from gazejax.recordings.assembly import KnownCamera, assemble
from gazejax.recordings.base import Entry, ReadOptions, Recording
from gazejax.recordings.index import Index
from gazejax.recordings.readers import smi
from gazejax.recordings.timeline import Timeline

_CAMERA = KnownCamera(Camera(640, 480, 60.0), "data set")
_LABEL_FPS = 15.0
_GAZE_TEST = {2, 3, 5, 20}
_GAZE_TRAIN = {1, 6, 7, 8, 10, 12, 13, 14, 16, 17, 18, 21, 22}
_ACTIONS = r"S\d_\w+_C1"
_PLUS = (
    r"(Ahmad|Alireza|Carlos|Rahul|Shaghayegh|Yin)_(American|Burger|Greek|Pasta|Pizza|Snack|Turkey)"
)


def folder_around(video: Path) -> Path | None:
    """Gives the data set's folder, if a file lies where these data sets keep their videos."""
    is_theirs = re.fullmatch(rf"{_ACTIONS}|{_PLUS}", video.stem, re.IGNORECASE)
    return video.parents[1] if is_theirs and video.parent.name.lower() == "videos" else None


def find(index: Index) -> Iterator[Entry]:
    """Finds the videos of all three data sets, and notes how many of each are missing."""
    for title, published, entries in (
        ("GTEA Gaze", 17, _find_gaze(index)),
        ("GTEA Gaze+", 37, _find_gaze_plus(index)),
        ("GTEA", 28, _find_actions(index)),
    ):
        found = list(entries)
        if 0 < len(found) < published:
            index.notes.append(f"{title}: {len(found)} of {published} videos are here")
        yield from found


def _find_gaze(index: Index) -> Iterator[Entry]:
    for gaze in index.matching(r"\d{3}-Glasses-Data\.tsv"):
        name = gaze.name[:3]
        files = (gaze, index.video(name, gaze), index.named(f"{name}.txt", gaze))
        splits = (
            {"test"} if int(name) in _GAZE_TEST else {"train"} if int(name) in _GAZE_TRAIN else ()
        )
        yield Entry(index.root / name, files, partial(_load_gaze, *files), frozenset(splits))


def _load_gaze(
    gaze: Path, video: Path | None, labels: Path | None, options: ReadOptions
) -> Recording:
    rows = [
        [*line.split("\t"), "", ""][:3] for line in read_lines(gaze) if re.match(r"\d+(\t|$)", line)
    ]
    table = np.reshape([[float(cell or "nan") for cell in row] for row in rows], (-1, 3))
    time_s, xy_px = table[:, 0] / 1000, table[:, 1:]
    if int(gaze.name[:3]) == 8:  # The data set's own reader corrects this calibration.
        xy_px = xy_px + (xy_px[:, 1:] != 0) * np.array([-40, 68])
    timeline = Timeline.nominal(video, (640, 480), _LABEL_FPS, time_s.max(initial=0))
    known = (
        actions.per_frame(actions.read_gtea(labels, _LABEL_FPS, 1), timeline.time_s)
        if labels
        else None
    )
    samples = Samples(time_s, xy_px / (640, 480), source=gaze.name)
    return assemble("GTEA Gaze", timeline, samples, _CAMERA, options, actions=known, published=True)


def _find_gaze_plus(index: Index) -> Iterator[Entry]:
    gazes, labels = {}, {}
    for path in index.matching(rf"{_PLUS}.*\.txt"):
        name = "_".join(re.findall(_PLUS, path.name, re.IGNORECASE)[0]).title()
        if smi.is_export(path):
            gazes[name] = path
        elif actions.ACTION_LINE.search(beginning(path)):
            labels[name] = path
    for name, near in sorted((labels | gazes).items()):
        files = (gazes.get(name), index.video(name, near), labels.get(name))
        # There is no official split. Huang et al.'s code holds out this person.
        split = "test" if name.startswith("Alireza") else "train"
        load = partial(_load_gaze_plus, *files, name.partition("_")[0])
        yield Entry(index.root / name, files, load, frozenset({split}))


def _load_gaze_plus(
    gaze: Path | None, video: Path | None, labels: Path | None, person: str, options: ReadOptions
) -> Recording:
    known = actions.read_gtea(labels, smi.FPS, 0) if labels else []
    samples = None
    if gaze:
        export = smi.read_export(gaze)
        timeline, samples = export.timeline(video), export.samples
    else:
        timeline = Timeline.nominal(video, smi.SIZE_PX, smi.FPS, _last_s(known, smi.FPS))
    labelled = actions.per_frame(known, timeline.time_s) if known else None
    return assemble(
        "GTEA Gaze+",
        timeline,
        samples,
        _CAMERA,
        options,
        actions=labelled,
        person=person,
        published=True,
    )


def _find_actions(index: Index) -> Iterator[Entry]:
    # Where both forms are present the later in the tree is taken, so each video counts once.
    for name, labels in {path.stem: path for path in index.matching(rf"{_ACTIONS}\.txt")}.items():
        files = (labels, index.video(name, labels))
        splits = {f"{'test' if str(fold) == name[1] else 'train'}{fold}" for fold in range(1, 5)}
        yield Entry(index.root / name, files, partial(_load_actions, *files), frozenset(splits))


def _load_actions(labels: Path, video: Path | None, options: ReadOptions) -> Recording:
    if "<" in beginning(labels):
        known = actions.read_gtea(labels, _LABEL_FPS, 1, with_nouns=False)
    else:  # MS-TCN's form: a verb per frame.
        verbs = enumerate(read_lines(labels))
        known = [Action(n / _LABEL_FPS, (n + 1) / _LABEL_FPS, verb) for n, verb in verbs]
    timeline = Timeline.nominal(video, (720, 404), _LABEL_FPS, _last_s(known, _LABEL_FPS))
    labelled, person = actions.per_frame(known, timeline.time_s), labels.name[:2].upper()
    return assemble("GTEA", timeline, None, None, options, actions=labelled, person=person)


def _last_s(known: list[Action], fps: float) -> float:
    return max(action.end_s for action in known) - 1 / fps

"""EGTEA Gaze+: its action clips, or its whole sessions."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazejax.camera import Camera
from gazejax.files.delimited import read_lines
from gazejax.recordings import actions
from gazejax.recordings.actions import Action
from gazejax.recordings.assembly import KnownCamera, assemble
from gazejax.recordings.base import Entry, ReadOptions, Recording
from gazejax.recordings.index import Index
from gazejax.recordings.readers import smi
from gazejax.recordings.timeline import Timeline
from gazejax.video import is_video

SESSIONS = 86
"""How many sessions the whole data set has."""
_SESSION = r"(O?P\d\d-R\d\d)-[A-Za-z]+"
_CLIP = re.compile(rf"{_SESSION}-(\d+)-(\d+)-F(\d+)-F(\d+)", re.IGNORECASE)
_CAMERA = KnownCamera(Camera(*smi.SIZE_PX, smi.FOV_DEG), "data set")


class _Clip(NamedTuple):
    session: str
    action: Action
    first: int
    last: int
    splits: frozenset[str]


def find(index: Index) -> Iterator[Entry]:
    """Finds clips if any are there or a split is asked for, and otherwise whole sessions."""
    gazes = {_session(path.name): path for path in index.matching(rf"{_SESSION}(-GazeData)?\.txt")}
    if not gazes:
        return
    named = (path for path in index.files if is_video(path) and _CLIP.fullmatch(path.stem))
    videos = {path.stem: path for path in named if not index.is_overlay(path)}
    clips = _clips(index, list(videos))
    read = lru_cache(maxsize=2)(smi.read_export)  # Clips come session by session.
    if len(gazes) < SESSIONS:
        index.notes.append(f"EGTEA Gaze+: gaze is here for {len(gazes)} of {SESSIONS} sessions")

    if videos or index.split:  # The published splits are lists of clips.
        present = [
            name
            for name in clips
            if clips[name].session in gazes and (name in videos or not videos)
        ]
        if len(present) < len(clips):
            index.notes.append(
                f"EGTEA Gaze+: {len(present)} of {len(clips)} known clips can be read"
            )
        for name in sorted(present):
            gaze, video = gazes[clips[name].session], videos.get(name)
            load = partial(_load_clip, partial(read, gaze), video, clips[name])
            yield Entry(index.root / name, (gaze, video), load, clips[name].splits)
        index.claimed.update(gazes.values())
        return
    labelled = _raw_actions(index) or [(clip.session, clip.action) for clip in clips.values()]
    for session, gaze in gazes.items():
        name = re.sub("-GazeData$", "", gaze.stem, flags=re.IGNORECASE)
        video = index.video(name, gaze)
        own = [action for owner, action in labelled if owner == session]
        yield Entry(index.root / name, (gaze, video), partial(_load_session, gaze, video, own))


def _session(name: str) -> str:
    """Such as P10-R02. The download spells the rest of a name in several ways."""
    return "-".join(name.upper().split("-")[:2])


def _clips(index: Index, present: list[str]) -> dict[str, _Clip]:
    """Every clip that a split lists or that is on disk."""
    names = {}
    for path in index.matching(r"action_idx\.txt"):
        names = {line.split()[-1]: line.rpartition(" ")[0] for line in read_lines(path)}
    labels, splits = dict.fromkeys(present, ""), defaultdict(set)
    for path in index.matching(r"(train|test)_split\d\.txt"):
        for name, action, *_ in map(str.split, read_lines(path)):
            labels[name] = names.get(action, action)
            splits[name].add(path.stem.lower().replace("_split", ""))
    return {
        name: _Clip(
            _session(name),
            Action(int(match[2]) / 1000, int(match[3]) / 1000, label),
            int(match[4]),
            int(match[5]),
            frozenset(splits[name]),
        )
        for name, label in labels.items()
        if (match := _CLIP.fullmatch(name))
    }


def _raw_actions(index: Index) -> list[tuple[str, Action]]:
    """The full annotation, which has half as many actions again as the splits."""
    lines = [line for path in index.matching(r"action_labels\.csv") for line in read_lines(path)]
    rows = [[cell.strip() for cell in line.split(";")] for line in lines if line[0] != "#"]
    return [(_session(r[2]), Action(int(r[3]) / 1000, int(r[4]) / 1000, r[5])) for r in rows]


def _load_session(
    gaze: Path, video: Path | None, known: list[Action], options: ReadOptions
) -> Recording:
    export = smi.read_export(gaze)
    timeline = export.timeline(video)
    labels = actions.per_frame(known, timeline.time_s) if known else None
    person = _session(gaze.name).partition("-")[0]
    return assemble(
        "EGTEA Gaze+",
        timeline,
        export.samples,
        _CAMERA,
        options,
        actions=labels,
        person=person,
        published=True,
    )


def _load_clip(
    read: "partial[smi.Export]", video: Path | None, clip: _Clip, options: ReadOptions
) -> Recording:
    timeline = Timeline.nominal(video, (640, 480), smi.FPS, (clip.last - clip.first) / smi.FPS)
    # Clip names count frames from 1.
    clock_s = (clip.first - 1 + np.arange(len(timeline.time_s))) / smi.FPS
    samples = read().samples
    covered = samples.time_s.max(initial=0) >= clock_s[0]  # In three sessions gaze ends early.
    recording = assemble(
        "EGTEA Gaze+",
        timeline._replace(clock_s=clock_s),
        samples if covered else None,
        _CAMERA,
        options,
        actions=actions.per_frame([clip.action], clock_s) if clip.action.label else None,
        person=clip.session.partition("-")[0],
        published=True,
    )
    return dataclasses.replace(recording, session=clip.session)

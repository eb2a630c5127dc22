"""Training data: inputs that are computed once into a cache on disk, and windows drawn from it."""

import contextlib
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gazejax.camera import Camera
from gazejax.errors import InputError
from gazejax.files import read_json
from gazejax.files.progress import progress_bar
from gazejax.files.scratch import scratch_in
from gazejax.inference.pipeline import observe
from gazejax.models.base import Gaze, GazeModel, Observer
from gazejax.models.inputs import at_stride
from gazejax.networks.config import Config
from gazejax.recordings import Recording
from gazejax.training.recipe import Batch
from gazejax.vision.filters import area_matrix

_SACCADE_DEG_S = 60.0
_TEACHER_CELLS = 32
"""The side at which a teacher's maps are kept."""


def frequent_classes(
    recordings: Sequence[Recording], most: int | None = None, ignore: str = ""
) -> tuple[str, ...]:
    """The labels with the most instances, in alphabetical order."""
    instances: Counter[str] = Counter()
    for labels in (each.actions for each in recordings if each.actions is not None):
        instances.update(labels[np.append(True, labels[1:] != labels[:-1])].tolist())
    ranked = sorted(instances.keys() - {ignore}, key=lambda label: (-instances[label], label))
    return tuple(sorted(ranked[:most]))


def fill_cache(
    recordings: Sequence[Recording],
    inputs: Observer,
    folder: Path,
    teacher: GazeModel | None = None,
    progress: bool = False,
) -> Path:
    """Stores each frame's inputs and the teacher's gaze in a folder, unless it already exists."""
    if folder.exists():
        return folder
    layout: dict[str, tuple] = {}
    observers = {"inputs": inputs} | ({"teacher": teacher} if teacher else {})
    with (
        scratch_in(folder.parent) as filling,
        progress_bar("decoding", sum(map(len, recordings)), " frames", progress) as advance,
    ):
        filling.mkdir()
        for index, recording in enumerate(recordings):
            assert recording.video
            for seen in observe(recording.video, observers, recording.camera):
                rows = recording.rows_at(seen.times_s)
                arrays = {"origin": np.column_stack([np.full(len(rows), index), rows])}
                arrays |= _taught(seen.outputs["teacher"], teacher) if teacher else {}
                for name, array in (seen.outputs["inputs"] | arrays).items():
                    form = (array.dtype.name, array.shape[1:])
                    if layout.setdefault(name, form) != form:
                        raise InputError(
                            f"{recording.name}: its {name} differ in shape from the others'"
                        )
                    with (filling / f"{name}.raw").open("ab") as file:
                        file.write(array.tobytes())
                advance(len(rows))
        (filling / "layout.json").write_text(json.dumps(layout))
        with contextlib.suppress(OSError):  # Another host of this run got there first.
            filling.rename(folder)
    return folder


class Examples:
    """The frames of many recordings end to end, from which windows are drawn.

    A window's frames pass at the network's rate, whatever its recording's is. It stays inside one
    *stretch*: a recording, or the part of one that is set aside or that shows one action.
    """

    def __init__(
        self,
        recordings: Sequence[Recording],
        cache: Path,
        config: Config,
        within_actions: bool = False,
        aside_from: Sequence[int] | None = None,
    ) -> None:
        """Reads what `fill_cache` stored of these recordings.

        With `within_actions`, no window reaches past the end of the action it begins in.
        `aside_from` gives the row of each recording from which it is not to be learnt from.
        """
        self.recordings, self._burn_in = recordings, config.burn_in
        self.inputs = {
            name: np.memmap(cache / f"{name}.raw", dtype, "r").reshape(-1, *shape)
            for name, (dtype, shape) in read_json(cache / "layout.json").items()
        }
        self.owner, rows = np.asarray(self.inputs.pop("origin")).T
        edges = np.searchsorted(self.owner, np.arange(len(recordings) + 1))
        parts = [
            _labels(each, rows[a:b], config.classes)
            for each, a, b in zip(recordings, edges, edges[1:], strict=False)
        ]
        self.gaze_xy, self.fixation, self.label, self.time_s, begins = map(
            np.concatenate, zip(*parts, strict=True)
        )
        self.recorded = np.isfinite(self.gaze_xy[:, 0])
        self._teacher_maps = self.inputs.pop("teacher_maps", None)
        if "teacher_xy" in self.inputs:
            teacher_xy = self.inputs.pop("teacher_xy")
            self.gaze_xy = np.where(self.recorded[:, None], self.gaze_xy, teacher_xy)
        self.aside = rows >= np.array(aside_from or [*map(len, recordings)])[self.owner]
        begins |= np.diff(self.aside, prepend=False)
        if within_actions:
            begins |= np.diff(self.label, prepend=-1) != 0
        starts, stretch = np.flatnonzero(begins), begins.cumsum() - 1
        self._first, self._last = starts[stretch], np.append(starts[1:], len(begins))[stretch] - 1
        rates = [each.video.fps for each in recordings if each.video]
        self._stride = np.array([config.frames_per_step(fps) for fps in rates])[self.owner]

    def firsts(self, needs: str, window: int, aside: bool = False) -> np.ndarray:
        """Gives the frames at which a useful window begins, among those set `aside` or the rest.

        For learning, only too short a stretch is padded. What is set aside is to be scored from
        every frame alike.
        """
        frame = np.arange(len(self._last))
        end = frame + np.round((window - 1) * self._stride).astype(int)
        usable = ((end <= self._last) | (frame == self._first) | aside) & (self.aside == aside)
        if needs != "video":
            known = np.isfinite(self.gaze_xy[:, 0]) if needs == "gaze" else self.label >= 0
            so_far = np.append(0, known.cumsum())
            usable &= so_far[np.minimum(end, self._last) + 1] > so_far[frame]
        return np.flatnonzero(usable)

    def frames_of(self, firsts: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Finds the frames so many of the network's steps after each first, and which are real.

        Beyond either end of a stretch, its nearest frame is repeated.
        """
        firsts = firsts[:, None]
        wanted = firsts + np.round(steps * self._stride[firsts]).astype(int)
        frames = np.clip(wanted, self._first[firsts], self._last[firsts])
        return frames, frames == wanted

    def cameras_of(self, frames: np.ndarray) -> list[Camera]:
        """Gives the camera that filmed each of some frames."""
        return [self.recordings[owner].camera for owner in self.owner[frames]]

    def batch(self, firsts: np.ndarray, window: int, share: slice = slice(None)) -> Batch:
        """Gives these windows, or one host's `share` of them. Padding has no weight."""
        frames, real = self.frames_of(firsts, np.arange(window))

        def weights(known: np.ndarray) -> np.ndarray:
            return (known & real).astype(np.float32)[share] / max(
                float((known & real).mean()), 1e-9
            )

        gaze_xy, label, ours = self.gaze_xy[frames], self.label[frames], frames[share]
        seen = self.frames_of(firsts[share], np.arange(-self._burn_in, window))[0]
        inputs = {name: np.asarray(array[seen]) for name, array in self.inputs.items()}
        stride = self._stride[firsts[share]].astype(np.float32)[:, None, None, None, None]
        teacher_maps = None
        if self._teacher_maps is not None:
            teacher_maps = np.where(self.recorded[ours, None, None], 0, self._teacher_maps[ours])
        return Batch(
            at_stride(inputs, stride),
            np.nan_to_num(gaze_xy[share], nan=0.5),
            weights(np.isfinite(gaze_xy[..., 0])),
            self.fixation[ours],
            np.maximum(label[share], 0),
            weights(label >= 0),
            teacher_maps=teacher_maps,
        )


def _taught(gaze: Gaze, teacher: Any) -> dict[str, np.ndarray]:
    """A teacher's points and, if they are predictions, its maps with a peak of 1."""
    arrays = {"teacher_xy": gaze.xy.astype(np.float32)}
    if teacher.has_density:
        rows, columns = (area_matrix(side, _TEACHER_CELLS) for side in gaze.map.shape[1:])
        maps = rows @ gaze.map @ columns.T
        peaks = np.maximum(maps.max(axis=(1, 2), keepdims=True), 1e-30)
        arrays["teacher_maps"] = (maps / peaks).astype(np.float16)
    return arrays


def _labels(
    recording: Recording, rows: np.ndarray, classes: Sequence[str]
) -> tuple[np.ndarray, ...]:
    """Gaze, fixation flags, class numbers, times, and whether each frame begins a stretch."""
    gaze_xy, fixation = recording.gaze_xy, recording.fixation
    if fixation is None:
        step_deg = np.degrees(
            np.linalg.norm(np.diff(gaze_xy, axis=0) * recording.camera.lens.extent, axis=1)
        )
        fixation = np.append(True, step_deg < _SACCADE_DEG_S * np.diff(recording.time_s))
    number = {name: index for index, name in enumerate(classes)}
    names = [None] * len(rows) if recording.actions is None else recording.actions[rows]
    label = np.array([number.get(name, -1) for name in names], np.int32)  # type: ignore[arg-type]
    begins = (np.arange(len(rows)) == 0) | bool(recording.video and recording.video.stills)
    gaze_xy, fixation = gaze_xy[rows].astype(np.float32), fixation[rows].astype(np.float32)
    return gaze_xy, fixation, label, recording.time_s[rows], begins

"""Training data: inputs computed once into a cache on disk, and batches that depend on the step
alone, so that a resumed or distributed run sees what an unbroken one would."""

import contextlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from gazejax.errors import InputError
from gazejax.files import read_json
from gazejax.files.progress import progress_bar
from gazejax.files.scratch import scratch_in
from gazejax.inference.pipeline import observe
from gazejax.models.base import Observer
from gazejax.recordings import Recording, Truth
from gazejax.training.recipe import Batch

_SACCADE_DEG_S = 60.0


def grouping(recordings: Sequence[Recording]) -> Callable[[Recording], str]:
    """What a split must not divide: a person or, if there is only one, a session."""
    by_person = len({each.person for each in recordings} - {None}) > 1
    return lambda each: (by_person and each.person) or each.session_name


def hold_out(
    recordings: Sequence[Recording], truth: Truth, share: float, seed: int
) -> tuple[list[Recording], list[Recording]]:
    """Holds out a share of the groups that have the truth. Other video follows its group."""
    labelled = [each for each in recordings if each.has(truth)]
    group = grouping(labelled)
    groups = sorted(set(map(group, labelled)))
    count = min(max(round(share * len(groups)), 1), len(groups) - 1) if share and groups else 0
    held = set(np.random.default_rng(seed).permutation(groups)[:count])
    return [r for r in recordings if group(r) not in held], [
        r for r in recordings if group(r) in held
    ]


def frequent_classes(
    recordings: Sequence[Recording], most: int | None = None, ignore: str = ""
) -> tuple[str, ...]:
    """The labels with the most instances, in alphabetical order."""
    instances: Counter[str] = Counter()
    for labels in (each.actions for each in recordings if each.actions is not None):
        instances.update(labels[np.append(True, labels[1:] != labels[:-1])].tolist())
    ranked = sorted(instances.keys() - {ignore}, key=lambda label: (-instances[label], label))
    return tuple(sorted(ranked[:most]))


class Examples:
    """The frames of many recordings end to end, from which windows are drawn."""

    def __init__(
        self,
        recordings: Sequence[Recording],
        inputs: Observer,
        folder: Path,
        classes: Sequence[str] = (),
        within_actions: bool = False,
        progress: bool = False,
    ) -> None:
        """With `within_actions`, no window reaches past the end of the action it begins in."""
        if not folder.exists():
            _fill_cache(recordings, inputs, folder, progress)
        self.inputs = {
            name: np.memmap(folder / f"{name}.raw", dtype, "r").reshape(-1, *shape)
            for name, (dtype, shape) in read_json(folder / "layout.json").items()
        }
        owner, rows = self.inputs.pop("origin").T
        edges = np.searchsorted(owner, np.arange(len(recordings) + 1))
        parts = [
            _labels(each, rows[a:b], classes)
            for each, a, b in zip(recordings, edges, edges[1:], strict=False)
        ]
        self.gaze_xy, self.fixation, self.label, begins = map(
            np.concatenate, zip(*parts, strict=True)
        )
        if within_actions:
            begins |= np.diff(self.label, prepend=-1) != 0
        self.starts = np.flatnonzero(begins)
        self._last = (np.append(self.starts[1:], len(begins)) - 1)[begins.cumsum() - 1]

    def firsts(self, needs: str, window: int) -> np.ndarray:
        """The frames at which a useful window begins. Only too short a stretch is padded."""
        frame = np.arange(len(self._last))
        usable = frame + window - 1 <= self._last
        usable[self.starts] = True
        if needs != "video":
            known = np.isfinite(self.gaze_xy[:, 0]) if needs == "gaze" else self.label >= 0
            so_far = np.append(0, known.cumsum())
            usable &= so_far[np.minimum(frame + window - 1, self._last) + 1] > so_far[frame]
        if not usable.any():
            raise InputError(
                f"none of the training frames has {'gaze' if needs == 'gaze' else 'a label'}"
            )
        return np.flatnonzero(usable)

    def batch(self, firsts: np.ndarray, window: int, share: slice = slice(None)) -> Batch:
        """These windows, or one host's `share` of them. Padding repeats a frame, unweighted."""
        wanted = firsts[:, None] + np.arange(window)
        frames = np.minimum(wanted, self._last[firsts, None])

        def weights(known: np.ndarray) -> np.ndarray:
            known = known & (frames == wanted)
            return (known / max(known.mean(), 1e-9)).astype(np.float32)[share]

        gaze_xy, label = self.gaze_xy[frames], self.label[frames]
        return Batch(
            {name: np.asarray(array[frames[share]]) for name, array in self.inputs.items()},
            np.nan_to_num(gaze_xy[share], nan=0.5),
            weights(np.isfinite(gaze_xy[..., 0])),
            self.fixation[frames[share]],
            np.maximum(label[share], 0),
            weights(label >= 0),
        )


def _fill_cache(
    recordings: Sequence[Recording], inputs: Observer, folder: Path, progress: bool
) -> None:
    layout: dict[str, tuple] = {}
    with (
        scratch_in(folder.parent) as filling,
        progress_bar("decoding", sum(map(len, recordings)), " frames", progress) as advance,
    ):
        filling.mkdir()
        for index, recording in enumerate(recordings):
            assert recording.video
            for seen in observe(recording.video, {"inputs": inputs}, recording.camera):
                rows = recording.rows_at(seen.times_s)
                origin = np.column_stack([np.full(len(rows), index), rows])
                for name, array in {**seen.outputs["inputs"], "origin": origin}.items():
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


def _labels(
    recording: Recording, rows: np.ndarray, classes: Sequence[str]
) -> tuple[np.ndarray, ...]:
    """Gaze, fixation flags, class numbers, and whether each frame begins a stretch."""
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
    return gaze_xy[rows].astype(np.float32), fixation[rows].astype(np.float32), label, begins

"""Events and gaze on the same footage with black borders, in dim light and with flashes.

    python -m experiments.robustness --data GTEA
    python -m experiments.robustness --data GTEA_GAZE,TOBII --gaze surprise

Each video is altered and compressed again. It takes about as long as the videos last, and every
row should be close to the first.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from absl import flags

import gazejax
from experiments.common import SMOKE, Experiment, run
from gazejax.metrics.gaze import angular_error_deg
from gazejax.metrics.segments import boundary_f1, run_starts, segment_accuracy
from gazejax.models import registry
from gazejax.recordings import Recording
from gazejax.video import Reduction
from gazejax.video.encode import write_video

GAZE = flags.DEFINE_string("gaze", None, "A gaze model to score, in place of events.")
EVENTS = flags.DEFINE_string("events", "surprise", "The event model to score.")
_WIDTH_PX = 480


class Condition(NamedTuple):
    """What is done to a video."""

    border: tuple[float, float, float, float] = (0, 0, 0, 0)
    """Added on the left, top, right and bottom, as shares of the picture's width or height."""
    border_level: int = 0
    border_noise: int = 0
    radius: float = np.inf
    """Of a circle outside which all is black, as a share of the picture's width."""
    gain: Callable[[float, int], float] = lambda time_s, number: 1.0


CONDITIONS = {
    "plain": Condition(),
    "side bars": Condition((1 / 6, 0, 1 / 6, 0)),
    "letterbox": Condition((0, 1 / 6, 0, 1 / 6)),
    "bars all round": Condition((0.25, 0.25, 0.25, 0.25)),
    "uneven, grey and noisy bars": Condition((0.25, 0.03, 0.04, 0.12), 10, 12),
    "a circle as wide as the picture": Condition(radius=0.5),
    "a circle 56% as wide": Condition(radius=0.28),
    "12% brightness": Condition(gain=lambda time_s, number: 0.12),
    "side bars at 12%": Condition((1 / 6, 0, 1 / 6, 0), gain=lambda time_s, number: 0.12),
    "side bars and a fade-in": Condition(
        (1 / 6, 0, 1 / 6, 0), gain=lambda time_s, number: min(time_s, 1)
    ),
    "flashes": Condition(gain=lambda time_s, number: {30: 3, 31: 3, 55: 0.1}.get(number % 61, 1)),
}


def main(experiment: Experiment) -> None:
    """Scores every recording in every condition."""
    sources = experiment.sources("gaze" if GAZE.value else "action labels")
    recordings, names = [each for group in sources.values() for each in group], list(CONDITIONS)
    if SMOKE.value:
        recordings, names = recordings[:1], names[:2]
    results = {name: experiment.step(name, run_all, recordings, name) for name in names}
    rows = {
        name: pd.DataFrame(
            map(gaze_scores, recordings, result, results["plain"]) if GAZE.value else result
        ).mean()
        for name, result in results.items()
    }
    experiment.report(pd.DataFrame(rows).T.rename_axis("condition"), "Means over videos.")


def run_all(recordings: list[Recording], name: str) -> list:
    """Returns each recording's event scores or predicted gaze, in the condition of this name."""
    condition, results = CONDITIONS[name], []
    with tempfile.TemporaryDirectory() as folder:
        for index, recording in enumerate(recordings):
            assert recording.video
            path, camera = Path(folder, f"{index}.mp4"), recording.camera
            size_px = _even(camera.size_px * min(_WIDTH_PX / camera.width_px, 1))
            border_px = _even(np.reshape(condition.border, (2, 2)) * size_px)
            write_video(
                path, altered(recording, condition, size_px, border_px), recording.video.fps
            )
            if GAZE.value:
                # A circle hides the sides, and a field of view is that of what is left.
                x, _, z = camera.lens.rays(np.array([min(0.5 + condition.radius, 1), 0.5]))
                track = gazejax.predict(path, GAZE.value, fov_deg=2 * np.degrees(np.arctan2(x, z)))
                results.append(((track.xy_px - border_px[0]) / size_px).tolist())
            else:
                results.append(event_scores(recording, path))
    return results


def event_scores(recording: Recording, path: Path) -> dict[str, float]:
    """Scores the events of an altered video against the recording's action labels."""
    assert recording.actions is not None
    scores = {}
    can_stream = "streaming" in registry.lookup(EVENTS.value, "events").takes("events")
    for label, streaming in (("", False), (", streaming", True))[: 1 + can_stream]:
        events = gazejax.segment(path, EVENTS.value, streaming=streaming)
        truth = run_starts(recording.actions[recording.rows_at(events.time_s)])
        scores[f"boundary F1{label}"] = boundary_f1(events.start_s[1:], events.time_s[truth[1:]])
        accuracy = segment_accuracy(events.start_frame, truth, len(events.time_s))
        scores[f"segment accuracy %{label}"] = 100 * accuracy
    return scores


def gaze_scores(recording: Recording, xy: list, plain_xy: list) -> dict[str, float]:
    """Measures how far predicted gaze lies from the truth, and from that of the plain video."""
    others = {"error (°)": recording.gaze_xy[: len(xy)], "from plain (°)": np.array(plain_xy)}
    return {
        name: float(np.nanmean(angular_error_deg(np.array(xy), other, recording.camera.lens)))
        for name, other in others.items()
    }


def altered(
    recording: Recording, condition: Condition, size_px: np.ndarray, border_px: np.ndarray
) -> Iterator[tuple[float, np.ndarray]]:
    """Yields the recording's frames and their times, as the condition would show them."""
    assert recording.video
    (width, height), (left, top) = size_px.tolist(), border_px[0]
    reduce = recording.video.reducer(Reduction(height, width, "rgb24"))
    y, x = np.mgrid[:height, :width] + 0.5
    hidden = np.hypot(x - width / 2, y - height / 2) > condition.radius * width
    shape = (7, *(size_px + border_px.sum(axis=0))[::-1], 3)
    noise = np.random.default_rng(0).integers(condition.border_noise + 1, size=shape, dtype="u1")
    for number, time_s, frame in recording.video.pictures():
        levels = np.minimum(np.arange(256) * condition.gain(time_s, number) + 0.5, 255)
        picture = levels.astype(np.uint8).take(reduce(frame))
        picture[hidden] = 0
        whole = noise[number % len(noise)] + condition.border_level
        whole[top : top + height, left : left + width] = picture
        yield time_s, whole


def _even(sizes_px: np.ndarray) -> np.ndarray:
    return 2 * np.round(sizes_px / 2).astype(int)


if __name__ == "__main__":
    run(main)

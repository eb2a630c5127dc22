"""Results that are handed on while the video is still arriving, in constant memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gazejax.camera import Camera
from gazejax.errors import DamagedVideo
from gazejax.inference.event_stream import Boundary, BoundaryFinder
from gazejax.inference.events import Events
from gazejax.inference.pipeline import observe
from gazejax.inference.prediction import as_track, condense
from gazejax.inference.track import Track
from gazejax.models.base import GazeModel
from gazejax.models.events.boundaries import SurpriseEvents
from gazejax.video import Video


def gaze_rows(video: Video, model: GazeModel, camera: Camera, seed: int = 0) -> Iterator[Track]:
    """Yields a track of one row as soon as each frame has been decoded."""
    for seen in observe(video, {"gaze": model}, camera, seed, frame_by_frame=True):
        yield as_track(condense(seen, model, camera, None), camera)


def event_rows(video: Video, model: SurpriseEvents, camera: Camera) -> Iterator[Events]:
    """Yields each event once its end is certain. Its label is its number, from 0.

    Grouping like events would need those that are still to come.
    """
    finder, count = BoundaryFinder(model), 0
    opening: tuple[Boundary, float] | None = None

    def close(boundaries: list[tuple[Boundary, float]]) -> Iterator[Events]:
        nonlocal opening, count
        for closing in boundaries:
            assert opening
            (start, surprise), (end, _) = opening, closing
            cells = (
                start.frame,
                end.frame,
                start.time_s,
                end.time_s,
                count,
                start.time_s,
                surprise,
            )
            columns: list[Any] = [np.array([cell]) for cell in cells]
            yield Events(*columns)
            opening, count = closing, count + 1

    damage = None
    try:
        for seen in observe(video, {"cues": model}, camera, frame_by_frame=True):
            place = Boundary(int(seen.numbers[0]), float(seen.times_s[0]))
            opening = opening or (place, 0.0)
            yield from close(finder.push(place, seen.outputs["cues"]))
    except DamagedVideo as error:
        damage = error
    if opening:
        end = Boundary(place.frame + 1, place.time_s + 1 / video.fps)
        yield from close([*finder.finish(), (end, 0.0)])
    if damage:
        raise damage

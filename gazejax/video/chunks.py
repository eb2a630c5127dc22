"""Reduced frames in chunks of one length, so that a model compiles once for any video."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gazejax.errors import DamagedVideo
from gazejax.video.base import Reduction, Video

CHUNK_FRAMES = 64


class Chunk(NamedTuple):
    """Consecutive frames. Only `pixels` is padded, with zeros, to the full length."""

    numbers: np.ndarray
    times_s: np.ndarray
    pixels: dict[Reduction, np.ndarray]


def chunks(
    video: Video, reductions: Iterable[Reduction], length: int = CHUNK_FRAMES
) -> Iterator[Chunk]:
    """Decodes the video once, reducing each frame once to each form."""
    reducers = {reduction: video.reducer(reduction) for reduction in reductions}
    pictures = video.reduced_to(reducers).pictures()
    numbers: list[int] = []
    times_s: list[float] = []
    damage = None
    try:
        for picture in pictures:
            if not numbers:  # Fresh arrays: a model may still be reading the last ones.
                pixels = {form: np.zeros((length, *form.shape), np.uint8) for form in reducers}
            for form, reduce in reducers.items():
                pixels[form][len(numbers)] = reduce(picture.frame)
            numbers.append(picture.number)
            times_s.append(picture.time_s)
            if len(numbers) == length:
                yield Chunk(np.array(numbers), np.array(times_s), pixels)
                numbers, times_s = [], []
    except DamagedVideo as error:
        damage = error
    if numbers:
        yield Chunk(np.array(numbers), np.array(times_s), pixels)
    if damage:
        raise damage

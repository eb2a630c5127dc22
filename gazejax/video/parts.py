"""One video that a device stored as several files."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gazejax.errors import DamagedVideo, InputError
from gazejax.video.base import Listing, Picture, Video


class Part(NamedTuple):
    """One file of a longer video, and when it begins."""

    video: Video
    start_s: float | None = None
    """On any clock that the parts share. With None it follows the part before without a pause."""


@dataclass(frozen=True, kw_only=True, eq=False)
class VideoInParts(Video):
    """Videos of one size, played in turn. Pauses between them stay in the frames' times.

    A range of it decodes only the parts that it touches. A part that breaks costs only its own
    frames: the later parts are still read, and the damage is raised after the last of them.
    """

    videos: tuple[Video, ...]
    part_times_s: tuple[np.ndarray, ...]
    """The times of each part's frames, from the first frame of the first part."""
    damage: str | None
    """What is known to be missing, from the parts or between them."""
    left_out: str | None
    """Why parts that belong to this video are not in it."""

    @classmethod
    def of(cls, parts: Sequence[Part], left_out: Sequence[str] = ()) -> Self:
        """Joins parts that are given in order. `left_out` has a line for each that did not open."""
        first, origin_s = parts[0].video, parts[0].start_s or 0.0
        part_times_s, damages, free_from_s = [], list(left_out), 0.0
        for video, start_s in parts:
            _refuse_other_shape(video, first)
            times_s, damage = video.listing()
            # Time must rise from frame to frame, even if a device's clock has parts overlap.
            if start_s is not None and start_s - origin_s > free_from_s - 1 / video.fps:
                free_from_s = start_s - origin_s
            part_times_s.append(free_from_s + times_s)
            free_from_s = float(part_times_s[-1][-1]) + 1 / video.fps
            damages += [damage] if damage else []
        return cls(
            name=first.name,
            width_px=first.width_px,
            height_px=first.height_px,
            fps=first.fps,
            duration_s=free_from_s,
            files=tuple(path for part in parts for path in part.video.files),
            orientation=first.orientation,
            videos=tuple(part.video for part in parts),
            part_times_s=tuple(part_times_s),
            damage="; ".join(damages) or None,
            left_out="; ".join(left_out) or None,
        )

    def listing(self) -> Listing:
        """Lists the times of all the parts' frames, and what is known to be missing."""
        return Listing(np.concatenate(self.part_times_s), self.damage)

    def _pictures(self, for_display: bool) -> Iterator[Picture]:
        damages, first_number = [self.left_out] if self.left_out else [], 0
        for video, times_s in zip(self.videos, self.part_times_s, strict=True):
            begins_s = float(times_s[0])
            # Checked here, because a range that ends in a pause holds no frame of the next part.
            if ((times_s >= self.start_s - 1e-6) & (times_s < self.end_s - 1e-6)).any():
                own_range = dataclasses.replace(
                    video,
                    start_s=max(self.start_s - begins_s, 0.0),
                    end_s=self.end_s - begins_s,
                    needed_px=self.needed_px,
                )
                try:
                    for picture in own_range.pictures(for_display=for_display):
                        yield picture._replace(
                            number=first_number + picture.number, time_s=begins_s + picture.time_s
                        )
                except DamagedVideo as error:
                    damages.append(str(error))
            first_number += len(times_s)
        if damages:
            raise DamagedVideo("; ".join(damages))


def _refuse_other_shape(video: Video, first: Video) -> None:
    size, first_size = (f"{each.width_px}×{each.height_px}" for each in (video, first))
    if size != first_size:
        raise InputError(
            f"{video.name}: is {size}, but the first part, {first.name}, is {first_size}"
        )
    if video.orientation != first.orientation:
        raise InputError(f"{video.name}: is turned another way than the first part, {first.name}")

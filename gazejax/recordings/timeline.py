"""The frames of a recording: its video's, or those that a missing video would have."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from gazejax.errors import DamagedVideo, InputError
from gazejax.recordings.frame_times import USUAL_SURPLUS, pair
from gazejax.video import Reduction, Video, open_video
from gazejax.video.base import MAX_HOURS
from gazejax.video.container import VideoFile
from gazejax.video.parts import Part, VideoInParts

_THUMBNAIL = Reduction(32, 32, "rgb24")
_FRAMES_AROUND, _LONGEST_LOOK = 6, 30
"""How many frames show the usual change on each side of a gap, and how many of it are decoded."""
_REPEAT_SHARE = 0.2
"""A frame repeats the one before if it changes less than this share of what its neighbours do."""


class Timeline(NamedTuple):
    """When each frame is shown, and when it was taken by the clock of the gaze samples."""

    video: Video | None
    size_px: tuple[int, int]
    time_s: np.ndarray
    """Each frame's time in the video, from 0."""
    clock_s: np.ndarray
    """Each frame's time on the clock of the gaze samples. A frame with NaN gets no gaze."""
    damage: str | None = None
    assumptions: tuple[str, ...] = ()

    @classmethod
    def of(cls, video: Video) -> Self:
        """The frames of a video whose gaze is timed from its first frame."""
        times_s, damage = video.listing()
        return cls(video, (video.width_px, video.height_px), times_s, times_s, damage)

    @classmethod
    def nominal(
        cls, path: Path | None, size_px: tuple[int, int], fps: float, last_s: float
    ) -> Self:
        """The video at `path` or, without one, the device's usual frames up to `last_s`."""
        if path and path.is_dir():
            return cls.of(open_video(path, fps=fps)).assuming(assumed_rate(fps))
        if path:
            return cls.of(open_video(path, fps=fps))
        if not last_s < MAX_HOURS * 3600:
            raise InputError(f"its times run past the limit of {MAX_HOURS} hours")
        times_s = np.arange(max(round(last_s * fps), 0) + 1) / fps
        return cls(None, size_px, times_s, times_s).assuming(
            f"There is no video, so {fps:g} frames a second "
            f"of {size_px[0]}×{size_px[1]} are assumed."
        )

    @classmethod
    def listed(cls, path: Path | None, size_px: tuple[int, int], listed_s: np.ndarray) -> Self:
        """The video at `path`, for a tracker that lists the time of each frame in a file."""
        if not len(listed_s) or not np.isfinite(listed_s).all():
            raise InputError(
                f"{path or 'its video'}: its list of frame times is empty or has holes"
            )
        if not path:
            listed_s = np.sort(listed_s)
            return cls(None, size_px, listed_s - listed_s[0], listed_s)
        video = open_video(path)
        timeline = cls.of(video)
        lead_s = 0.0
        if isinstance(video, VideoFile) and len(timeline.time_s) < len(listed_s):
            listed_s, lead_s = _without_broken_frames(video, listed_s), video.lost_lead_s
        repeats = partial(_repeats, video, timeline.time_s)
        try:
            clock_s, assumption = pair(
                timeline.time_s, listed_s, lead_s, bool(timeline.damage), repeats
            )
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        timeline = timeline._replace(clock_s=clock_s)
        return timeline.assuming(f"{path.name} {assumption}.") if assumption else timeline

    @classmethod
    def in_parts(cls, readers: Iterable[tuple[str, Callable[[], "Timeline"]]]) -> "Timeline":
        """Joins the parts of a recording, each given by its name and a function that reads it.

        A part that cannot be read, or that alone has no video, is left out and named as damage.
        """
        parts, left_out = {}, []
        for name, read in readers:
            try:
                parts[name] = read()
            except InputError as error:
                left_out.append(str(error))
        if not parts:
            raise InputError(left_out[0])
        filmed = {name: part for name, part in parts.items() if part.video}
        left_out += [
            f"{name}: its video is missing" for name in parts if filmed and name not in filmed
        ]
        kept = list((filmed or parts).values())
        if len(kept) == 1 and not left_out:
            return kept[0]
        starts_s = [float(part.clock_s[0]) for part in kept]
        if filmed:
            timed = zip(kept, starts_s, strict=True)
            joined = [Part(part.video, start_s) for part, start_s in timed if part.video]
            whole = cls.of(VideoInParts.of(joined, left_out))
        else:
            times_s = np.sort(np.concatenate([part.clock_s for part in kept]))
            damage = "; ".join(left_out) or None
            whole = cls(None, kept[0].size_px, times_s - times_s[0], times_s, damage)
        return whole._replace(
            clock_s=np.concatenate([part.clock_s for part in kept]) if filmed else whole.clock_s,
            assumptions=tuple(dict.fromkeys(line for part in kept for line in part.assumptions)),
        )

    def assuming(self, sentence: str) -> Self:
        """The same frames, with a further assumption on which they rest."""
        return self._replace(assumptions=(*self.assumptions, sentence))

    def starting_at(self, clock_s: float) -> Self:
        """The same frames, for gaze on whose clock the first of them has this time."""
        return self._replace(clock_s=self.time_s + clock_s)


def assumed_rate(fps: float) -> str:
    """The sentence that says at what rate a folder of pictures was timed."""
    return f"Its pictures have no timestamps, so {fps:g} frames a second are assumed."


def _repeats(video: Video, times_s: np.ndarray, first: int, last: int) -> bool:
    """Whether these frames are the repeats with which an encoder fills a gap in moving footage."""
    count = min(last + 1 - first, _LONGEST_LOOK)
    begin, end = (
        max(first - _FRAMES_AROUND, 0),
        min(first + count + _FRAMES_AROUND, len(times_s) - 1),
    )
    reduce = video.reducer(_THUMBNAIL)
    try:
        pictures = open_video(video, start_s=times_s[begin], end_s=times_s[end]).pictures()
        pixels = np.array([reduce(picture.frame) for picture in pictures], float)
    except DamagedVideo:
        return False
    changes = abs(np.diff(pixels, axis=0)).mean(axis=(1, 2, 3))
    # Encoders differ by a frame in where they put the repeats, so the stillest steps are taken.
    near = np.sort(changes[max(first - begin - 2, 0) : first - begin + count + 1])
    usual = np.sort(changes)[count:]
    return bool(len(usual)) and bool(np.median(near[:count]) < _REPEAT_SHARE * np.median(usual))


def _without_broken_frames(video: VideoFile, listed_s: np.ndarray) -> np.ndarray:
    """Drops the times of frames in mid-file that do not decode, if each stored frame has a time."""
    shown = video.stored_frames()
    if video.first.delay or not 0 <= len(listed_s) - len(shown) <= USUAL_SURPLUS:
        return listed_s
    broken = np.flatnonzero(~shown)
    return np.delete(listed_s, broken[broken > video.first.place])

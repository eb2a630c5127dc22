"""Running any number of observers over one pass of a video."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import numpy as np

from gazejax.camera import DEFAULT_FOV_DEG, Camera
from gazejax.errors import DamagedVideo, InputError
from gazejax.files.progress import progress_bar
from gazejax.models.base import Frames, Observer, Setting
from gazejax.models.gaze.in_view import InView, Reframable
from gazejax.video import Reduction, Video
from gazejax.video.base import Orientation, Reducer
from gazejax.video.chunks import Chunk, chunks
from gazejax.video.sequence import as_frame, check_fps


class Seen(NamedTuple):
    """Some consecutive frames, and each observer's output for them."""

    numbers: np.ndarray
    times_s: np.ndarray
    outputs: list[Any]

    def fetch(self) -> "Seen":
        """Waits for the outputs, and drops their padding."""
        length = len(self.numbers)
        return self._replace(outputs=jax.tree.map(lambda x: np.asarray(x)[:length], self.outputs))


class Runner:
    """Carries observers' states from one chunk to the next, showing gaze models only the view."""

    def __init__(self, observers: Sequence[Observer], setting: Setting) -> None:
        if not 0 <= setting.seed < 2**32:
            raise InputError(f"the seed must be from 0 to {2**32 - 1}, not {setting.seed}")
        self._observers: list[Observer] = [
            InView(each) if isinstance(each, Reframable) else each for each in observers
        ]
        self._setting = setting
        self._states: list[Any] = []
        self._time_s = np.nan

    def push(self, chunk: Chunk) -> Seen:
        """Starts work on a chunk, and returns without waiting for it."""
        if not self._states:
            self._states = [self._init(observer, chunk) for observer in self._observers]
            self._time_s = chunk.times_s[0] - 1 / self._setting.fps
        length = len(chunk.numbers)
        intervals_s = np.ones(max([length, *map(len, chunk.pixels.values())]), np.float32)
        intervals_s[:length] = np.diff(chunk.times_s, prepend=self._time_s)
        self._time_s = chunk.times_s[-1]
        outputs = []
        for index, observer in enumerate(self._observers):
            frames = Frames(_pixels(observer, chunk), intervals_s, length)
            self._states[index], output = observer.run(self._states[index], frames)
            outputs.append(output)
        return Seen(chunk.numbers, chunk.times_s, outputs)

    def push_stills(self, chunk: Chunk) -> Seen:
        """Shows each frame of a chunk to observers that have seen nothing else."""
        parts = []
        for row in range(len(chunk.numbers)):
            self._states = []
            parts.append(self.push(jax.tree.map(itemgetter(slice(row, row + 1)), chunk)))
        return _joined([part.fetch() for part in parts])

    def _init(self, observer: Observer, chunk: Chunk) -> Any:
        video_id = zlib.crc32(_pixels(observer, chunk)[:1].tobytes())
        return observer.init(
            self._setting._replace(video_id=video_id, first_frame=int(chunk.numbers[0]))
        )


@dataclass(frozen=True)
class Pictures:
    """An observer that hands the reduced frames on as they are."""

    reduction: Reduction

    def init(self, setting: Setting) -> None:
        return None

    def run(self, state: None, frames: Frames) -> tuple[None, np.ndarray]:
        return None, frames.pixels


class Live:
    """Runs an observer on pictures that arrive one at a time."""

    def __init__(
        self,
        observer: Observer,
        fps: float,
        fov_deg: float = DEFAULT_FOV_DEG,
        seed: int = 0,
        fisheye: bool = False,
    ) -> None:
        check_fps(fps)
        self._observer, self._setting = observer, Setting(Camera(1, 1, fov_deg, fisheye), fps, seed)
        form = observer.reduction
        self._reducers = {form: Reducer(form, Orientation())} if form else {}
        self._count, self._time_s = 0, -1 / fps

    def push(self, picture: np.ndarray, time_s: float | None = None) -> Seen:
        frame = as_frame(np.asarray(picture))
        time_s = self._time_s + 1 / self._setting.fps if time_s is None else time_s
        if not np.isfinite(time_s) or (self._count and time_s < self._time_s):
            raise InputError(f"time_s must not go from {self._time_s:g} to {time_s:g}")
        if not self._count:
            camera = self._setting.camera.resized(frame.width, frame.height)
            self._runner = Runner([self._observer], self._setting._replace(camera=camera))
        pixels = {form: np.array(reduce(frame)[None]) for form, reduce in self._reducers.items()}
        chunk = Chunk(np.array([self._count]), np.array([time_s]), pixels)
        self._count, self._time_s = self._count + 1, time_s
        return self._runner.push(chunk).fetch()


def observe(
    video: Video,
    observers: Sequence[Observer],
    camera: Camera,
    seed: int = 0,
    progress: bool = False,
) -> Iterator[Seen]:
    """Decodes the video once and yields the observers' outputs as NumPy arrays, chunk by chunk."""
    runner = Runner(observers, Setting(camera, video.fps, seed, video=video))
    reductions = {observer.reduction for observer in observers if observer.reduction}
    with progress_bar(video.name, video.span_s * video.fps, " frames", progress) as advance:

        def started() -> Iterator[Seen]:
            for chunk in chunks(video, reductions):
                advance(len(chunk.numbers))
                yield runner.push_stills(chunk) if video.stills else runner.push(chunk)

        yield from one_behind(started())


def gather(passing: Iterable[Seen]) -> tuple[Seen, str | None]:
    """Joins a whole pass. If the video broke, returns what decoded and says where."""
    parts, damage = [], None
    try:
        for part in passing:
            parts.append(part)
    except DamagedVideo as error:
        if not parts:
            raise
        damage = str(error)
    return _joined(parts), damage


def _joined(parts: list[Seen]) -> Seen:
    return jax.tree.map(lambda *rows: np.concatenate(rows), *parts)


def one_behind(started: Iterator[Seen]) -> Iterator[Seen]:
    """Fetches each chunk only once the next is under way, so models run while frames decode."""
    waiting, damage = None, None
    try:
        for latest in started:
            if waiting:
                yield waiting.fetch()
            waiting = latest
    except DamagedVideo as error:
        damage = error
    if waiting:
        yield waiting.fetch()
    if damage:
        raise damage


def _pixels(observer: Observer, chunk: Chunk) -> np.ndarray:
    return chunk.pixels[observer.reduction] if observer.reduction else np.empty(0, np.uint8)

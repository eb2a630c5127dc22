"""Running any number of observers over one pass of a video."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from operator import itemgetter
from typing import Any, NamedTuple

import jax
import numpy as np

from gazejax.camera import DEFAULT_FOV_DEG, Camera
from gazejax.errors import DamagedVideo, InputError
from gazejax.files.progress import progress_bar
from gazejax.models.base import Frames, Observer, VideoContext
from gazejax.models.gaze.in_view import InView, Reframable
from gazejax.models.glances import Glancer, Glances, Glancing, glancing_of
from gazejax.video import Picture, Reduction, Video
from gazejax.video.base import Listing, Orientation, Reducer
from gazejax.video.chunks import CHUNK_FRAMES, Chunk, chunks
from gazejax.video.sequence import as_frame, check_fps


class Observations(NamedTuple):
    """Some consecutive frames, and each observer's output for them."""

    numbers: np.ndarray
    times_s: np.ndarray
    outputs: dict[str, Any]
    """By the observers' names: arrays, or tuples of them, with a row for each frame."""

    def fetch(self) -> "Observations":
        """Waits for the outputs, and drops their padding."""
        length = len(self.numbers)
        return self._replace(outputs=jax.tree.map(lambda x: np.asarray(x)[:length], self.outputs))


class Runner:
    """Carries observers' states from one chunk to the next, showing gaze models only the view."""

    def __init__(self, observers: Mapping[str, Observer], context: VideoContext) -> None:
        if not 0 <= context.seed < 2**32:
            raise InputError(f"the seed must be from 0 to {2**32 - 1}, not {context.seed}")
        self._observers: dict[str, Observer] = {
            name: InView(each) if isinstance(each, Reframable) else each
            for name, each in observers.items()
        }
        self._requests = {name: glancing_of(each) for name, each in observers.items()}
        self._context = context
        self._states: dict[str, Any] = {}
        self._time_s = np.nan

    @property
    def requests(self) -> set[Glancing]:
        """What the observers ask of the encoder."""
        return {request for request in self._requests.values() if request}

    def push(self, chunk: Chunk, glances: Mapping[Glancing, Glances] = {}) -> Observations:
        """Starts work on a chunk and the glances at it, and returns without waiting."""
        if not self._states:
            self._states = {name: self._init(each, chunk) for name, each in self._observers.items()}
            self._time_s = chunk.times_s[0] - 1 / self._context.fps
        length = len(chunk.numbers)
        intervals_s = np.ones(max([length, *map(len, chunk.pixels.values())]), np.float32)
        intervals_s[:length] = np.diff(chunk.times_s, prepend=self._time_s)
        self._time_s = chunk.times_s[-1]
        outputs = {}
        for name, observer in self._observers.items():
            request = self._requests[name]
            frames = Frames(
                _pixels(observer, chunk), intervals_s, length, request and glances[request]
            )
            self._states[name], outputs[name] = observer.run(self._states[name], frames)
        return Observations(chunk.numbers, chunk.times_s, outputs)

    def push_stills(self, chunk: Chunk, glances: Mapping[Glancing, Glances] = {}) -> Observations:
        """Shows each frame of a chunk to observers that have seen nothing else."""
        parts = []
        for row in range(len(chunk.numbers)):
            self._states = {}
            still = jax.tree.map(itemgetter(slice(row, row + 1)), chunk)
            parts.append(self.push(still, {key: each.at(row) for key, each in glances.items()}))
        return _joined([part.fetch() for part in parts])

    def _init(self, observer: Observer, chunk: Chunk) -> Any:
        video_id = zlib.crc32(_pixels(observer, chunk)[:1].tobytes())
        return observer.init(
            self._context._replace(video_id=video_id, first_frame=int(chunk.numbers[0]))
        )


@dataclass(frozen=True)
class Pictures:
    """An observer that hands the reduced frames on as they are."""

    reduction: Reduction

    def init(self, context: VideoContext) -> None:
        """There is nothing to remember between chunks."""

    def run(self, state: None, frames: Frames) -> tuple[None, np.ndarray]:
        """Gives a chunk's pictures as its output."""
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
        self._observer, self._context = (
            observer,
            VideoContext(Camera(1, 1, fov_deg, fisheye), fps, seed),
        )
        self._count, self._time_s = 0, -1 / fps

    def push(self, picture: np.ndarray, time_s: float | None = None) -> Observations:
        """Takes the next picture, and gives the observer's output for it under the name "live"."""
        frame = as_frame(np.asarray(picture))
        time_s = self._time_s + 1 / self._context.fps if time_s is None else time_s
        if not np.isfinite(time_s) or (self._count and time_s < self._time_s):
            raise InputError(f"time_s must not go from {self._time_s:g} to {time_s:g}")
        if not self._count:
            self.camera = camera = self._context.camera.resized(frame.width, frame.height)
            observer = _for_camera(self._observer, camera)
            form = observer.reduction
            self._reducers = {form: Reducer(form, Orientation())} if form else {}
            self._runner = Runner({"live": observer}, self._context._replace(camera=camera))
            self._glancer = Glancer(
                self._runner.requests, (frame.width, frame.height), Orientation()
            )
        self._glancer.see(frame, time_s)
        pixels = {form: np.array(reduce(frame)[None]) for form, reduce in self._reducers.items()}
        chunk = Chunk(np.array([self._count]), np.array([time_s]), pixels)
        self._count, self._time_s = self._count + 1, time_s
        return self._runner.push(chunk, self._glancer.collect()).fetch()


@dataclass(frozen=True, kw_only=True, eq=False)
class _GlancedVideo(Video):
    """A video that shows each frame to a glancer as it is decoded, while it has its full size."""

    video: Video
    glancer: Glancer

    @classmethod
    def of(cls, video: Video, glancer: Glancer) -> "_GlancedVideo":
        shared = {field.name: getattr(video, field.name) for field in fields(Video)}
        return cls(**shared, video=video, glancer=glancer)

    def listing(self) -> Listing:
        return self.video.listing()

    def _pictures(self, for_display: bool) -> Iterator[Picture]:
        for picture in self.video.pictures(for_display=for_display):
            self.glancer.see(picture.frame, picture.time_s)
            yield picture


def observe(
    video: Video,
    observers: Mapping[str, Observer],
    camera: Camera,
    seed: int = 0,
    progress: bool = False,
    frame_by_frame: bool = False,
) -> Iterator[Observations]:
    """Decodes the video once and yields the observers' outputs as NumPy arrays, chunk by chunk.

    With `frame_by_frame` no frame waits for another, which is slower but suits live video.
    """
    observers = {name: _for_camera(each, camera) for name, each in observers.items()}
    runner = Runner(observers, VideoContext(camera, video.fps, seed, video=video))
    reductions = {observer.reduction for observer in observers.values() if observer.reduction}
    size_px = (video.width_px, video.height_px)
    glancer = Glancer(runner.requests, size_px, video.orientation, video.stills)
    video = video.reduced_to([*reductions, *glancer.reductions])
    push = runner.push_stills if video.stills else runner.push
    length = 1 if frame_by_frame else CHUNK_FRAMES
    with progress_bar(video.name, video.span_s * video.fps, " frames", progress) as advance:

        def started() -> Iterator[Observations]:
            for chunk in chunks(_GlancedVideo.of(video, glancer), reductions, length):
                advance(len(chunk.numbers))
                yield push(chunk, glancer.collect())

        yield from map(Observations.fetch, started()) if frame_by_frame else one_behind(started())


def gather(passing: Iterable[Observations]) -> tuple[Observations, str | None]:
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


def _joined(parts: list[Observations]) -> Observations:
    return jax.tree.map(lambda *rows: np.concatenate(rows), *parts)


def one_behind(started: Iterator[Observations]) -> Iterator[Observations]:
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


def _for_camera(observer: Observer, camera: Camera) -> Observer:
    """Lets an observer whose `reduction` follows the shape of the frame learn that shape."""
    return observer.for_camera(camera) if hasattr(observer, "for_camera") else observer


def _pixels(observer: Observer, chunk: Chunk) -> np.ndarray:
    return chunk.pixels[observer.reduction] if observer.reduction else np.empty(0, np.uint8)

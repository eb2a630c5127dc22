"""Gaze from a whole video, or from one frame at a time."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple, overload

import numpy as np

from gazejax.camera import DEFAULT_FOV_DEG, Camera
from gazejax.errors import InputError, warn_of_damage
from gazejax.files import Output, PathLike, check_outputs
from gazejax.files.lens_file import lens_file_of, stored_camera
from gazejax.inference.maps_file import saving_maps
from gazejax.inference.pipeline import Live, Observations, gather, observe
from gazejax.inference.track import Track
from gazejax.models import naming, registry
from gazejax.models.base import Gaze, GazeModel
from gazejax.models.gaze.radius import radius_of
from gazejax.surprise import Constants
from gazejax.video import Source, Video, open_video
from gazejax.vision.filters import area_matrix


@overload
def predict(  # type: ignore[overload-overlap]
    source: Source, model: list[Any] | Mapping[str, Any], **options: Any
) -> dict[str, Track]: ...
@overload
def predict(source: Source, model: object = ..., **options: Any) -> Track: ...
def predict(  # type: ignore[misc]
    source: Source,
    model: naming.Models = registry.DEFAULT_MODEL,
    *,
    seed: int = 0,
    fps: float | None = None,
    fov_deg: float | None = None,
    fisheye: bool = False,
    start_s: float | None = None,
    end_s: float | None = None,
    proxy: bool = False,
    map_size: int | None = None,
    save_maps: PathLike | None = None,
    checkpoint: PathLike | None = None,
    params: PathLike | Constants | None = None,
    force: bool = False,
    progress: bool = False,
) -> Track | dict[str, Track]:
    """Predicts where the wearer looks in every frame.

    A video that breaks gives the frames that decoded, a warning, and `Track.damage`.

    Args:
        source: a video file, a folder of numbered pictures, or uint8 (time, height, width, 3).
        model: a name from `gazejax models`, an instance, or a function from frames to maps. A list
            or a dict of them gives a dict of tracks, from one decoding.
        seed: for the models that draw at random.
        fps: the frame rate of an array or a folder.
        fov_deg: the horizontal field of view. By default `fov_deg` in the JSON file of the
            video's name, or else 80.
        fisheye: whether the lens is a fisheye, as in action cameras. That file can say so too.
        start_s: where to begin. Frame numbers and times stay those of the whole video.
        end_s: where to stop.
        proxy: decodes the small copy that an action camera stores beside the video, if it matches.
        map_size: keeps each frame's map in `Track.maps`, on a grid of this side.
        save_maps: an .npz file to write every frame's map to, at the model's own resolution.
        checkpoint: a training workdir or exported weights, for the trained models.
        params: a file from `gazejax calibrate`, or constants such as `surprise.Params()`.
        force: replaces `save_maps` even if gazejax did not write it.
        progress: shows a bar on a terminal.

    Example:
        >>> frames = np.zeros((3, 120, 160, 3), np.uint8)
        >>> track = predict(frames, "center", fps=10)
        >>> track.time_s.tolist(), track.xy_px[0].tolist()
        ([0.0, 0.1, 0.2], [80.0, 60.0])
    """
    built = naming.build_all(naming.by_name(model), registry.Options(checkpoint, params))
    if not built or (save_maps and len(built) > 1):
        raise InputError(f"give one model{' with save_maps' * bool(built)}, and not {len(built)}")
    video = open_video(source, fps=fps, start_s=start_s, end_s=end_s, proxy=proxy)
    save_maps = save_maps and Output.of(save_maps, force)
    check_outputs([save_maps] if save_maps else [], video.files)
    camera = camera_of(video, fov_deg, fisheye)
    tracks = tracks_of(video, built, camera, seed, map_size, progress, save_maps)
    return tracks if naming.is_several(model) else tracks.popitem()[1]


def tracks_of(
    video: Video,
    models: Mapping[str, GazeModel],
    camera: Camera,
    seed: int = 0,
    map_size: int | None = None,
    progress: bool = False,
    save_maps: PathLike | None = None,
) -> dict[str, Track]:
    """Predicts gaze with each model, in a video that is already open and through a known camera."""

    def condensed(part: Observations) -> Observations:
        outputs = {}
        for name, model in models.items():
            alone = save(part._replace(outputs={"gaze": part.outputs[name]}))
            outputs[name] = condense(alone, model, camera, map_size).outputs
        return part._replace(outputs=outputs)

    has_density = all(model.has_density for model in models.values())
    saving = saving_maps(save_maps, camera, has_density) if save_maps else nullcontext(lambda x: x)
    with saving as save:
        seen, damage = gather(map(condensed, observe(video, models, camera, seed, progress)))
    warn_of_damage(damage, len(seen.numbers))
    return {n: as_track(seen._replace(outputs=seen.outputs[n]), camera, damage) for n in models}


def camera_of(video: Video, fov_deg: float | None, fisheye: bool = False) -> Camera:
    """The video's camera. Unless `fov_deg` is given, its lens file is read, if it has one."""
    size_px = (video.width_px, video.height_px)
    if fov_deg is None and video.files:
        stored = stored_camera(lens_file_of(Path(video.name)), size_px)
        if stored:
            fov_deg, fisheye = stored.fov_deg, fisheye or stored.fisheye
    return Camera(*size_px, DEFAULT_FOV_DEG if fov_deg is None else fov_deg, fisheye)


def condense(
    seen: Observations, model: GazeModel, camera: Camera, size: int | None
) -> Observations:
    """Measures a chunk's radii, and shrinks or drops its maps, which would outweigh all else."""
    gaze, maps = seen.outputs["gaze"], None
    if size:
        rows, columns = (area_matrix(old, size) * old / size for old in gaze.map.shape[1:])
        maps = (rows @ gaze.map @ columns.T).astype(np.float16)
    kept = {"gaze": gaze._replace(map=maps), "radius_deg": radius_of(model, gaze, camera)}
    return seen._replace(outputs=seen.outputs | kept)


def as_track(seen: Observations, camera: Camera, damage: str | None = None) -> Track:
    """Turns a whole pass of a gaze model, after `condense`, into a track, in pixels."""
    gaze: Gaze = seen.outputs["gaze"]
    confidence, surprise = (
        np.full(len(seen.numbers), np.nan) if column is None else column
        for column in (gaze.confidence, gaze.surprise)
    )
    xy_px, radius_deg = gaze.xy * camera.size_px, seen.outputs["radius_deg"]
    return Track(
        seen.numbers,
        seen.times_s,
        xy_px,
        confidence,
        surprise,
        camera,
        gaze.map,
        damage,
        radius_deg,
    )


class _Unpacked(NamedTuple):
    x_px: float
    y_px: float
    confidence: float


class Point(_Unpacked):
    """Where the wearer looks in one frame. It unpacks as `x_px, y_px, confidence`."""

    radius_deg: float = np.nan
    """True gaze lies within this angle of the point two times in three. NaN without a density."""


class Stream:
    """Live prediction, at a fixed cost per frame.

    Pictures are RGB. OpenCV gives BGR, so push `picture[..., ::-1]` of those. The first push
    compiles the model. The arguments are those of `predict`.

    Example:
        >>> stream = Stream(fps=30, fov_deg=70)
        >>> x_px, y_px, confidence = stream.push(np.zeros((480, 640, 3), np.uint8))
        >>> round(x_px)
        320
        >>> round(stream.push(np.zeros((480, 640, 3), np.uint8)).radius_deg), stream.map.shape
        (10, (32, 32))
    """

    map: np.ndarray | None = None
    """The latest picture's map (rows, columns) over the whole frame, which sums to 1."""

    def __init__(
        self,
        model: object = registry.DEFAULT_MODEL,
        *,
        fps: float = 30.0,
        fov_deg: float = DEFAULT_FOV_DEG,
        fisheye: bool = False,
        seed: int = 0,
        checkpoint: PathLike | None = None,
        params: PathLike | Constants | None = None,
    ) -> None:
        self._model = registry.build(model, registry.Options(checkpoint, params))
        self._live = Live(self._model, fps, fov_deg, seed, fisheye)

    def push(self, picture: np.ndarray, time_s: float | None = None) -> Point:
        """Takes the next uint8 RGB picture (height, width, 3), by default 1/fps after the last."""
        gaze = self._live.push(picture, time_s).outputs["live"]
        (x, y), (height, width) = gaze.xy[0].tolist(), np.shape(picture)[:2]
        confidence = np.nan if gaze.confidence is None else gaze.confidence.item()
        point, self.map = Point(x * width, y * height, confidence), gaze.map[0]
        point.radius_deg = radius_of(self._model, gaze, self._live.camera).item()
        return point

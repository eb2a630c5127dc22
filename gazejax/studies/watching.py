"""The one pass over a recording's video, and what is kept of it."""

import uuid
from contextlib import ExitStack
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from gazejax.camera import Camera
from gazejax.files import PathLike
from gazejax.files.digests import stamp
from gazejax.inference.pipeline import Observations, gather, observe
from gazejax.inference.prediction import condense
from gazejax.models import registry
from gazejax.models.base import GazeModel, Observer
from gazejax.models.events import labels
from gazejax.models.events.base import Segmenter
from gazejax.studies import naming
from gazejax.studies.cache import Cache, load_arrays, save_arrays
from gazejax.studies.footage import Footage
from gazejax.studies.things.describers import GLANCING, Describer
from gazejax.studies.things.patches import PatchFile
from gazejax.version import __version__

_MAP_CELLS = 16
"""The side of the maps that are kept. Predicted gaze is far coarser than one such cell."""


@dataclass(frozen=True)
class Models:
    """The names and options of the models with which a study watches its videos."""

    gaze_name: str
    options: registry.Options
    deep_events: bool
    """Whether events are cut by the model that can also name them, and not by the default."""
    gaze_edition: str = ""
    """New in every run for a user's own gaze model, since nothing shows whether it has changed."""

    @classmethod
    def chosen(
        cls,
        model: str | None,
        checkpoint: PathLike | None = None,
        params: PathLike | None = None,
        *,
        encoding: bool = False,
        examples: bool = False,
    ) -> Self:
        """Chooses the models for a user's options, and refuses options that do not apply.

        Where DINOv2 is `encoding` for things anyway, gaze is by default the better model that
        needs it. Events change model only on request, or to be named after `examples`, so
        that marking things moves no boundary.
        """
        paths = [Path(path).absolute() if path else None for path in (checkpoint, params)]
        default = registry.NAMING_MODEL if encoding and not params else registry.DEFAULT_MODEL
        deep_events = examples or model == registry.NAMING_MODEL
        edition = "" if registry.is_built_in(model or default) else uuid.uuid4().hex
        models = cls(model or default, registry.Options(paths[0], paths[1]), deep_events, edition)
        models.gaze()
        return models

    def gaze(self) -> GazeModel:
        """Builds the model that predicts gaze where none was recorded."""
        return registry.build(self.gaze_name, self.options)

    def events(self) -> Segmenter:
        """Builds the model that cuts videos into events."""
        name = registry.NAMING_MODEL if self.deep_events else registry.DEFAULT_MODEL
        return registry.build(name, task="events")

    @property
    def grouping(self) -> labels.Grouping:
        """The way of grouping like events that suits the event model's features."""
        return labels.by_activity if self.deep_events else labels.by_appearance

    @property
    def gaze_settings(self) -> tuple[str, str]:
        """All that predicted gaze depends on, besides the video and its lens."""
        return self.gaze_name, stamp(Path(path) for path in astuple(self.options) if path)


class Watched(NamedTuple):
    """What the models made of one video. Without predicted gaze, its four arrays are empty."""

    edges_s: np.ndarray
    """The time at which each decoded frame begins, and then the end of the last."""
    event_starts: np.ndarray
    event_features: np.ndarray
    """A vector for each event, by which like events are grouped."""
    head_turn_deg: np.ndarray
    """One number: the angle through which the camera turned, summed over the video."""
    damage: np.ndarray
    """One string, which says where the video broke, or is empty."""
    gaze_edition: np.ndarray = np.array("")
    """One string: `Models.gaze_edition` at the time when gaze was predicted."""
    gaze_xy: np.ndarray = np.empty((0, 2))
    radius_deg: np.ndarray = np.empty(0)
    maps_s: np.ndarray = np.empty(0)
    maps: np.ndarray = np.empty((0, _MAP_CELLS, _MAP_CELLS))
    """The gaze model's map at a few times a second, `maps_s`, if it is a density."""


def patches_of(footage: Footage, describer: Describer, cache: Cache) -> PatchFile:
    """Gives the file in which `watch` leaves the patches of a video."""
    return PatchFile(cache.path(footage.video, "patches.npy", describer.name, GLANCING))


def watch(
    footage: Footage,
    models: Models,
    describer: Describer | None,
    cache: Cache,
    progress: bool = False,
) -> Watched:
    """Runs the models over a video and, given a describer, stores its patches.

    The video is decoded once, and only if the cache lacks something.
    """
    video, camera = footage.video, footage.recording.camera
    predicting = not footage.has_recorded_gaze
    settings = (__version__, camera, models.deep_events, predicting and models.gaze_settings)
    stored, observers = (
        load_arrays(path := cache.path(video, "npz", *settings)),
        dict[str, Observer](),
    )
    if models.deep_events and not naming.load_cues(video, cache):
        stored = None
    if stored and predicting and Watched(**stored).gaze_edition != models.gaze_edition:
        stored = None
    if not stored:
        observers["events"] = segmenter = models.events()
    if gaze := not stored and predicting and models.gaze():
        observers["gaze"] = gaze
    maps: list[tuple[np.ndarray, np.ndarray]] = []
    with ExitStack() as files:
        if describer and not len(patches := patches_of(footage, describer, cache)):
            observers["patches"] = files.enter_context(patches.recording(video, describer))
        if observers:
            passing = observe(video, observers, camera, progress=progress)
            seen, damage = gather(
                _with_maps_taken(part, gaze, camera, maps) if gaze else part for part in passing
            )
    if stored:
        return Watched(**stored)

    cues = seen.outputs["events"]
    cut = segmenter.cut(cues, seen.times_s)
    if models.deep_events:
        naming.save_cues(video, cache, cues, seen.times_s)
        cues = cues.plain
    last_s = np.median(np.diff(seen.times_s)) if len(seen.times_s) > 1 else 1 / video.fps
    watched = Watched(
        edges_s=np.append(seen.times_s, seen.times_s[-1] + last_s),
        event_starts=cut.starts,
        event_features=np.asarray(cut.features),
        head_turn_deg=_turn_deg(cues.motion[:, 1:], camera),
        damage=np.array(damage or ""),
    )
    if gaze:
        watched = watched._replace(
            gaze_edition=np.array(models.gaze_edition),
            gaze_xy=seen.outputs["gaze"].xy,
            radius_deg=seen.outputs["radius_deg"],
        )
    if maps:
        maps_s, kept = map(np.concatenate, zip(*maps, strict=True))
        watched = watched._replace(maps_s=maps_s, maps=kept)
    save_arrays(path, watched._asdict())
    return watched


def _with_maps_taken(
    part: Observations, model: GazeModel, camera: Camera, maps: list[tuple[np.ndarray, np.ndarray]]
) -> Observations:
    """Condenses a chunk, and moves as many of its maps as there are glances to a list."""
    part = condense(part, model, camera, _MAP_CELLS if model.has_density else None)
    gaze = part.outputs["gaze"]
    if model.has_density:
        _, rows = np.unique(np.floor(part.times_s * GLANCING.per_s), return_index=True)
        maps.append((part.times_s[rows], gaze.map[rows]))
    return part._replace(outputs=part.outputs | {"gaze": gaze._replace(map=None)})


def _turn_deg(shifts_xy: np.ndarray, camera: Camera) -> np.ndarray:
    """The summed angles by which the middle of the picture shifted."""
    ahead, turned = (camera.lens.rays(0.5 + xy) for xy in (np.zeros(2), shifts_xy.astype(float)))
    sines = np.linalg.norm(np.cross(turned, ahead), axis=-1)
    return np.array(np.degrees(np.arctan2(sines, turned @ ahead)).sum())

"""Events from a whole video."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from gazejax.errors import InputError, warn_of_damage
from gazejax.files import PathLike
from gazejax.inference.events import Events, share_labels
from gazejax.inference.pipeline import gather, observe
from gazejax.inference.prediction import as_track, camera_of, condense
from gazejax.models import registry
from gazejax.models.base import GazeModel
from gazejax.models.events.base import Segmenter
from gazejax.video import Source, open_video

if TYPE_CHECKING:
    from gazejax.recordings.discovery import Paths


def segment(
    source: Source,
    model: str | Segmenter | None = None,
    *,
    examples: "Paths | None" = None,
    coarseness: float | None = None,
    count: int | None = None,
    streaming: bool = False,
    groups: int | None = None,
    features: PathLike | None = None,
    checkpoint: PathLike | None = None,
    gaze: str | GazeModel | None = None,
    map_size: int | None = None,
    fps: float | None = None,
    fov_deg: float | None = None,
    fisheye: bool = False,
    start_s: float | None = None,
    end_s: float | None = None,
    proxy: bool = False,
    progress: bool = False,
) -> Events:
    """Cuts a video into events, and gives events that look alike the same label.

    Args:
        source: as for `predict`.
        model: an event model from `gazejax models`. By default `surprise`, or with examples
            `surprise-deep`.
        examples: labelled videos, in any form that `evaluate` reads, after which to name events.
        coarseness: above 1 for fewer and longer events, below 1 for more.
        count: exactly this many events.
        streaming: looks at most a second ahead, as `EventStream` does.
        groups: how many labels to use. By default the video decides.
        features: for `surprise-paper`: an encoder's name, a .npy file or a folder of them.
        checkpoint: for the trained models.
        gaze: a gaze model to run in the same pass, for `Events.gaze`.
        map_size, fps, fov_deg, fisheye, start_s, end_s, proxy, progress: as for `predict`.

    Example:
        >>> shots = np.random.default_rng(0).integers(0, 256, (2, 6, 8, 3), np.uint8)
        >>> segment(shots.repeat(40, axis=0), fps=20).start_s.tolist()
        [0.0, 2.0]
    """
    check_groups(groups, examples)
    options = registry.Options(checkpoint, None, features, coarseness, count, streaming)
    video = open_video(source, fps=fps, start_s=start_s, end_s=end_s, proxy=proxy)
    segmenter = event_model(model, options, examples, fps, progress)
    camera = camera_of(video, fov_deg, fisheye)
    observers = {"events": segmenter, **({"gaze": registry.build(gaze)} if gaze else {})}
    passing = observe(video, observers, camera, progress=progress)
    seen, damage = gather(
        condense(part, observers["gaze"], camera, map_size) if gaze else part for part in passing
    )
    warn_of_damage(damage, len(seen.numbers))

    cut = segmenter.cut(seen.outputs["events"], seen.times_s)
    last_s = np.median(np.diff(seen.times_s)) if len(seen.times_s) > 1 else 1 / video.fps
    frames = np.append(seen.numbers[cut.starts], seen.numbers[-1] + 1)
    times_s = np.append(seen.times_s[cut.starts], seen.times_s[-1] + last_s)
    return Events(
        frames[:-1],
        frames[1:],
        times_s[:-1],
        times_s[1:],
        np.asarray(cut.labels) if cut.features is None else cut.grouping([cut.features], groups),
        seen.times_s,
        cut.surprise,
        as_track(seen, camera, damage) if gaze else None,
        damage,
        video_file=video.files[0].absolute() if len(video.files) == 1 else None,
        confidence=cut.confidence,
        features=cut.features,
        grouping=cut.grouping,
    )


def segment_many(
    sources: Iterable[Source],
    model: str | Segmenter = registry.NAMING_MODEL,
    *,
    examples: "Paths | None" = None,
    groups: int | None = None,
    **options: Any,
) -> list[Events]:
    """Cuts several videos into events whose labels mean the same in all of them.

    Args:
        sources: the videos, each as for `predict`.
        model: an event model from `gazejax models`.
        examples: labelled videos after which to name the events. They are read only once.
        groups: without examples, how many labels to use in all. By default the events decide.
        options: any other arguments of `segment`.

    Example:
        >>> shots = np.random.default_rng(0).integers(0, 256, (3, 6, 8, 3), np.uint8)
        >>> videos = [shots[order].repeat(40, axis=0) for order in ([0, 1], [2, 0])]
        >>> [each.label.tolist() for each in segment_many(videos, "surprise", fps=20)]
        [[0, 1], [2, 0]]
    """
    check_groups(groups, examples)
    own = {name: options.pop(name) for name in vars(registry.Options()) if name in options}
    fps, progress = options.get("fps"), options.get("progress", False)
    segmenter = event_model(model, registry.Options(**own), examples, fps, progress)
    return share_labels([segment(source, segmenter, **options) for source in sources], groups)


def event_model(
    model: str | Segmenter | None,
    options: registry.Options,
    examples: "Paths | None" = None,
    fps: float | None = None,
    progress: bool = False,
) -> Segmenter:
    """Builds the model that `segment` runs for these arguments, to be used on many videos."""
    if examples is None:
        return registry.build(model or registry.DEFAULT_MODEL, options, "events")
    from gazejax.inference.examples import taught  # Late, since the readers take long to load.

    untaught = registry.build(model or registry.NAMING_MODEL, options, "events")
    return taught(untaught, examples, fps, progress)


def check_groups(groups: int | None, examples: object) -> None:
    """Refuses a number of groups that cannot be honoured."""
    if groups is not None and groups < 1:
        raise InputError(f"the number of groups must be 1 or more, not {groups}")
    if groups is not None and examples is not None:
        raise InputError("--groups does not apply with --examples, whose names are the labels")

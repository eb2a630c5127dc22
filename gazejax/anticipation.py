"""`anticipate`, which joins inference to drawing because it can also write a picture."""

from typing import Any

from gazejax.files import Output, PathLike, check_outputs, writing
from gazejax.inference.anticipation import (
    Anticipation,
    anticipation_of,
    build_future_model,
    check_picture,
)
from gazejax.inference.prediction import camera_of
from gazejax.models.future.base import FutureModel
from gazejax.video import Source, open_video


def anticipate(
    source: Source,
    checkpoint: PathLike | None = None,
    *,
    model: str | FutureModel | None = None,
    params: PathLike | None = None,
    every: int = 1,
    picture: PathLike | None = None,
    fps: float | None = None,
    fov_deg: float | None = None,
    fisheye: bool = False,
    start_s: float | None = None,
    end_s: float | None = None,
    proxy: bool = False,
    force: bool = False,
    progress: bool = False,
) -> Anticipation:
    """Anticipates gaze for 32 frames, from each frame of a video.

    Without a checkpoint this needs no training: the present gaze of `surprise` drifts towards
    where the wearer has lately been looking, and its radius widens.

    Args:
        source: as for `predict`.
        checkpoint: a training workdir or exported weights.
        model: a model that anticipates. By default the one that the checkpoint holds, and
            `surprise` if there is none.
        params: constants from `gazejax calibrate`.
        every: looks ahead only from every so many frames.
        picture: a PNG to write, of generated frames, mask and gaze for the first frame.
        force: replaces that picture even if gazejax did not write it.
        fps, fov_deg, fisheye, start_s, end_s, proxy, progress: as for `predict`.

    Example:
        >>> import numpy as np
        >>> future = anticipate(np.zeros((3, 120, 160, 3), np.uint8), fps=30)
        >>> future.xy_px.shape, round(future.xy_px[0, 15, 0])
        ((3, 32, 2), 80)
        >>> bool(future.radius_deg[0, 31] > future.radius_deg[0, 0])
        True
    """
    built: Any = build_future_model(model, checkpoint, params)
    check_picture(built, picture)
    video = open_video(source, fps=fps, start_s=start_s, end_s=end_s, proxy=proxy)
    picture = picture and Output.of(picture, force)
    check_outputs([picture] if picture else [], video.files)
    result = anticipation_of(video, built, camera_of(video, fov_deg, fisheye), every, progress)
    if picture:
        from gazejax.viz.future import future_figure

        first = video.reducer(built.reduction)(next(video.pictures()).frame)
        with writing(picture) as scratch:
            future_figure(*built.imagine(first[None], result.camera)).savefig(scratch, dpi=120)
    return result

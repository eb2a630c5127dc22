"""The last step of every reader: from frames, samples and a lens to a `Recording`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gazejax.camera import DEFAULT_FOV_DEG, Camera
from gazejax.errors import InputError
from gazejax.recordings.align import Samples, align
from gazejax.recordings.base import ReadOptions, Recording
from gazejax.recordings.timeline import Timeline

_REFUSED_OUTSIDE, _NOTED_OUTSIDE = 1 / 2, 1 / 4
"""The shares of gaze outside the frame above which a recording is refused, and remarked on."""


class KnownCamera(NamedTuple):
    """A recording's camera, at any size of picture, and how it is known."""

    camera: Camera
    source: str
    """`calibration`, `recording`, `data set` or, for a typical lens of its kind, `device`."""


def camera_matrix(focal_px: ArrayLike, centre_px: ArrayLike) -> np.ndarray:
    """Makes OpenCV's camera matrix from the principal point and one or two focal lengths."""
    matrix = np.diag([*np.broadcast_to(focal_px, 2), 1.0])
    matrix[:2, 2] = centre_px
    return matrix


def assemble(
    format: str,
    timeline: Timeline,
    samples: Samples | None,
    known: KnownCamera | None,
    options: ReadOptions,
    *,
    actions: np.ndarray | None = None,
    person: str | None = None,
    shows_marker: bool = False,
    published: bool = False,
) -> Recording:
    """Gives each frame its gaze, and gathers all that was assumed on the way.

    The gaze of a `published` data set is in a frame whose size is documented, so it is read
    however much of it lies outside.
    """
    camera, source = known or _unknown_camera(options)
    camera = camera.resized(*timeline.size_px)
    assumptions = list(timeline.assumptions)
    if source in ("device", "assumed"):
        whose = "its device's usual" if source == "device" else "a"
        assumptions.append(
            f"No file gives its lens, so {whose} field of view of {camera.fov_deg:.0f}° is assumed."
        )
    xy, fixation = np.full((len(timeline.time_s), 2), np.nan), None
    if samples is not None:
        assumptions += [] if published else _check_inside(samples, timeline.size_px)
        xy, fixation = align(samples, timeline.clock_s - options.offset_s)
    return Recording(
        format=format,
        video=timeline.video,
        camera=camera,
        fov_source=source,
        time_s=timeline.time_s,
        gaze_px=xy * camera.size_px,
        fixation=fixation,
        actions=actions,
        person=person,
        damage=timeline.damage,
        shows_marker=shows_marker and timeline.video is not None,
        gaze_source=samples.source if samples else "",
        assumptions=tuple(assumptions),
    )


def _unknown_camera(options: ReadOptions) -> KnownCamera:
    if options.fov_deg is None:
        return KnownCamera(Camera(1, 1, DEFAULT_FOV_DEG, options.fisheye), "assumed")
    return KnownCamera(Camera(1, 1, options.fov_deg, options.fisheye), "flag")


def _check_inside(samples: Samples, size_px: tuple[int, int]) -> list[str]:
    """Refuses gaze that was measured in another size of frame, or remarks on a doubt."""
    xy = samples.xy[(samples.xy > 0).any(axis=1)]  # (0, 0) and (-1, -1) stand for no gaze.
    outside = int(((xy < 0) | (xy > 1)).any(axis=1).sum())
    found = f"{outside} of {len(xy)} gaze points lie outside the {size_px[0]}×{size_px[1]} frame"
    if outside > _REFUSED_OUTSIDE * len(xy):
        raise InputError(f"{samples.source}: {found}, so they belong to another size of video")
    return [f"{found}, and are assumed to be lost."] if outside > _NOTED_OUTSIDE * len(xy) else []

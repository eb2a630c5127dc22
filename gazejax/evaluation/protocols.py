"""The rules by which gaze is scored: ours, and those of three published code bases."""

from dataclasses import dataclass
from typing import Literal

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax.camera import Camera, Lens
from gazejax.errors import InputError
from gazejax.metrics import gaze, maps
from gazejax.models.gaze.constant import Constant
from gazejax.recordings import Recording
from gazejax.vision import filters

GRID = 64
"""Maps are scored on this many rows and columns, whatever their own resolution."""
_TARGET_DEG = 3.0
"""The standard deviation of the target map around true gaze, measured on the optical axis."""
_REGION_LEVEL = 1 / 16
"""The share of its peak above which a map counts as a region. Raising it shrinks regions."""


@dataclass(frozen=True)
class Protocol:
    """One way of scoring gaze: the choices on which published scores differ."""

    name: str
    summary: str
    """The rules in a line, for reports."""
    camera: Camera | None = None
    """The pinhole through which a paper measures angles, in place of each recording's camera."""
    square_crop: bool = False
    """Whether only the frame's central square is scored."""
    point: Literal["own", "peak", "mass"] = "own"
    """Which point is scored: the model's own, or its map's peak or centre of mass."""
    frames: Literal["tracked", "all", "fixating"] = "tracked"
    """Which frames count: those with gaze, all (with gaze held over gaps), or fixations."""
    sigma_xy: tuple[float, float] | None = None
    """The target map's deviations, in fractions of the frame. By default 3° of visual angle."""
    auc: Literal["exact", "stepped"] | tuple[int, float] = "exact"
    """How the AUC is found: exactly, in DFG's ten steps, or by `point_auc`'s size and sigma."""
    thresholds: tuple[float, ...] = (_REGION_LEVEL,)
    """The levels for precision and recall. Of several, the best on the scored data is reported."""

    def lens(self, camera: Camera) -> Lens:
        """The lens through which angles are measured, for a recording with this camera."""
        return (self.camera or camera).lens

    def truth(self, recording: Recording) -> np.ndarray:
        """Gives recorded gaze as fractions of the frame, with NaN on frames that do not count."""
        xy, valid = recording.gaze_xy, recording.valid
        if self.frames == "all" and not (recording.video and recording.video.stills):
            # Gaze is not held into, or across, frames that the split leaves out.
            fresh = valid if recording.outside_split is None else valid | recording.outside_split
            return xy[np.maximum.accumulate(np.where(fresh, np.arange(len(xy)), fresh.argmax()))]
        if self.frames == "fixating" and recording.fixation is not None:
            return np.where(recording.fixation[:, None], xy, np.nan)
        return xy

    def view(self, camera: Camera) -> tuple[float, float]:
        """Gives the share of the frame's width and height, about its centre, that is scored."""
        side = min(camera.width_px, camera.height_px)
        return (side / camera.width_px, side / camera.height_px) if self.square_crop else (1, 1)


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol(
            "gazejax", "each recording's own camera; every frame with gaze; the model's point"
        ),
        Protocol(
            "dfg",
            "a 60° × 46.8° camera; every frame with gaze; the peak of a 64 × 64 map",
            Camera(640, 480, 60),
            point="peak",
            sigma_xy=(50 / 640, 50 / 480),
            auc="stepped",
        ),
        Protocol(
            "huang",
            "a 60° × 60° camera; all frames, gaps held; the map's centre of mass",
            Camera(224, 224, 60),
            point="mass",
            frames="all",
            sigma_xy=(70 / 1280, 70 / 960),
            auc=(224, 14.0),
        ),
        Protocol(
            "glc",
            "60° across the central square; fixation frames only; the map's centre of mass",
            Camera(256, 256, 60),
            square_crop=True,
            point="mass",
            frames="fixating",
            sigma_xy=(3.2 / GRID, 3.2 / GRID),
            auc=(GRID, 3.2),
            thresholds=tuple(np.linspace(0, 0.02, 11).tolist()),
        ),
    )
}


def protocol_named(name: str) -> Protocol:
    """Looks a protocol up, and lists the choices if there is none of this name."""
    if name not in PROTOCOLS:
        raise InputError(f"there is no protocol {name!r}; choose from {', '.join(PROTOCOLS)}")
    return PROTOCOLS[name]


@jax.jit(static_argnames=("protocol", "own_point"))
def score_frames(
    protocol: Protocol,
    xy: Array,
    density: Array | None,
    true_xy: Array,
    lens: Lens,
    view: Array,
    own_point: bool,
) -> dict[str, Array]:
    """Gives every score of every frame, by the score's name.

    Args:
        protocol: the rules.
        xy: the model's points (frames, 2).
        density: its maps (frames, rows, columns). Without them, only points are scored.
        true_xy: recorded gaze (frames, 2).
        lens: from `Protocol.lens`.
        view: from `Protocol.view`.
        own_point: whether `xy` stands even where the protocol would read a point from the map.
    """
    xy, true_xy = ((point - 0.5) / view + 0.5 for point in (xy, true_xy))
    true_xy = jnp.clip(true_xy, 0, 1)
    scores = {}
    if density is not None:
        density = _on_grid(density, view)
        scores = _map_scores(protocol, density, true_xy, lens, view)
        if protocol.point == "peak" and not own_point:
            xy = maps.peak_xy(density) + 0.5 / GRID  # DFG scales indices that count from 1.
        elif protocol.point == "mass" and not own_point:
            xy = maps.mean_xy(maps.stretched(density))
    if isinstance(protocol.auc, tuple):
        scores["auc"] = gaze.point_auc(xy, true_xy, *protocol.auc)
    return scores | {"error_deg": gaze.angular_error_deg(xy, true_xy, lens)}


def radius_scores(
    xy: np.ndarray, radius_deg: np.ndarray, true_xy: np.ndarray, camera: Camera
) -> dict[str, np.ndarray]:
    """Gives each frame's radius, and whether true gaze lay within it.

    A radius is a claim about the model's own point, through the recording's own lens, so no
    protocol changes how it is judged.
    """
    rays, true_rays = camera.lens.rays(np.array([xy, true_xy], float))
    within = (rays * true_rays).sum(axis=-1) >= np.cos(np.radians(radius_deg, dtype=float))
    return {"radius_deg": radius_deg, "radius_coverage": within}


def _map_scores(
    protocol: Protocol, density: Array, true_xy: Array, lens: Lens, view: Array
) -> dict[str, Array]:
    sigma_xy = jnp.array(protocol.sigma_xy or np.radians(_TARGET_DEG) / lens.extent)
    target = maps.gaussian(true_xy, sigma_xy, GRID)
    # For GLC's target this level is its 0.001, the 177 pixels around an inner point.
    region = target > _REGION_LEVEL * target.max(axis=(-2, -1), keepdims=True)
    precision, recall = maps.precision_recall(density, region, jnp.array(protocol.thresholds))
    ranked = density
    if protocol.auc == "stepped":
        # DFG blurs the log map, then steps a threshold by 0.1 against random negatives. This is
        # what those draws average to.
        blurred = filters.blur(maps.stretched(jnp.log(density + 1e-30)), 5.0)
        ranked = jnp.floor(10 * maps.stretched(blurred))
    prior = _on_grid(jnp.asarray(Constant().density(GRID)), view)
    return {
        "auc": maps.auc(ranked, true_xy),
        "nss": maps.nss(density, true_xy),
        "kl": maps.kl(density, target),
        "cc": maps.cc(density, target),
        "sim": maps.sim(density, target),
        "info_gain_bits": maps.information_gain(density, prior, true_xy),
        "precision": precision,
        "recall": recall,
    }


def _on_grid(density: Array, view: Array) -> Array:
    """Resamples the central `view` of a map linearly, averaging where the map is the finer."""

    def weights(size: int, share: Array) -> Array:
        wanted = (filters.centres(GRID)[:, None] - 0.5) * share + 0.5
        reach = jnp.maximum(1 / size, share / GRID)
        tent = jnp.maximum(1 - abs(wanted - filters.centres(size)) / reach, 0)
        return tent / tent.sum(axis=1, keepdims=True)

    rows, columns = density.shape[-2:]
    return filters.separable(density, weights(rows, view[1]), weights(columns, view[0]))

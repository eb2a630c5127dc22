"""Cameras, and the lenses that turn positions in a frame into directions.

Inside gazejax a position `xy` is a fraction of the frame's width and height, from its top-left
corner. Pixels appear only in files and in results. A *ray* is a unit vector with x to the right,
y downwards and z along the optical axis.
"""

import dataclasses
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike

from gazejax.errors import InputError

DEFAULT_FOV_DEG = 80.0
"""Assumed for bare video: midway between the 60° and 95° of common eye-tracking glasses."""

_TABLE_STEPS = 2048
"""The resolution of a lens's tables. Doubling it quarters their error, which is under 0.001°."""
_FOLD_SLOPE = 0.25
"""A calibration is trusted out to where a degree covers this share of the pixels that it covers
on the axis. Raising it gives up on the calibration sooner."""
_TANGENTIAL_ROUNDS = 3
"""Rounds of undoing tangential distortion. Each leaves about a twentieth of the last's error."""
_MIN_DEPTH = 0.4
"""Tangential distortion, which has no limit at 90° off the axis, stops growing at this z (66°)."""

_Array = TypeVar("_Array", bound=Any)
"""A NumPy or a JAX array. A lens answers in the kind in which it is asked."""


class Lens(NamedTuple):
    """A camera's geometry, as arrays that have the same shapes for every camera.

    Code that is compiled for one lens therefore serves all. Take it from `Camera.lens`.
    """

    axis_xy: Any
    """Where the optical axis meets the frame: the principal point."""
    extent: Any
    """The frame's width and height in focal lengths."""
    tangential: Any
    """OpenCV's p1 and p2, which describe a lens that is tilted against its sensor."""
    true_angles: Any
    """A ray's angle from the axis, where a pinhole would see even steps from 0 to π/2."""
    pinhole_angles: Any
    """The inverse table: the angle that a pinhole would see, for true angles from 0 to π."""

    def rays(self, xy: _Array, rounds: int = _TANGENTIAL_ROUNDS) -> _Array:
        """The directions (..., 3) in which the positions (..., 2) lie.

        With no `rounds` this is quicker and ignores tangential distortion, which near the axis
        is nil.
        """
        xp = xy.__array_namespace__()
        x, y = ((xy[..., i] - self.axis_xy[i]) * self.extent[i] for i in range(2))
        ray = self._radial_ray(xp, x, y)
        for _ in range(rounds):
            across, down = self._tangential_shift(xp, *ray)
            ray = self._radial_ray(xp, x - across, y - down)
        return xp.stack(ray, axis=-1)

    def project(self, rays: _Array) -> _Array:
        """The positions (..., 2) at which the unit rays (..., 3) meet the frame."""
        xp = rays.__array_namespace__()
        x, y, z = (rays[..., i] for i in range(3))
        sine = _length(xp, x, y)
        radius = xp.tan(_look_up(xp, self.pinhole_angles, xp.atan2(sine, z) / math.pi))
        across, down = self._tangential_shift(xp, x, y, z)
        on_sensor = xp.stack([x * radius / sine + across, y * radius / sine + down], axis=-1)
        return on_sensor / self.extent + self.axis_xy

    def _radial_ray(self, xp: Any, x: Any, y: Any) -> tuple[Any, Any, Any]:
        radius = _length(xp, x, y)
        angle = _look_up(xp, self.true_angles, xp.atan(radius) / (math.pi / 2))
        scale = xp.sin(angle) / radius
        return x * scale, y * scale, xp.cos(angle)

    def _tangential_shift(self, xp: Any, x: Any, y: Any, z: Any) -> tuple[Any, Any]:
        x, y = (part / xp.maximum(z, _MIN_DEPTH) for part in (x, y))
        p1, p2 = self.tangential[0], self.tangential[1]
        squared, along = x**2 + y**2, 2 * (p2 * x + p1 * y)
        return p2 * squared + x * along, p1 * squared + y * along


@dataclass(frozen=True)
class Intrinsics:
    """What a maker measured of a lens, in a form that holds for any size of picture."""

    axis_xy: tuple[float, float]
    """The principal point, in fractions of the frame."""
    extent: tuple[float, float]
    """The frame's width and height in focal lengths."""
    distortion: tuple[float, ...] = ()
    """In OpenCV's order: k1 to k4 for a fisheye, and otherwise k1, k2, p1, p2 and k3 to k6."""


@dataclass(frozen=True)
class Camera:
    """The size of an upright frame, and the lens through which it was filmed.

    By default that is a pinhole with square pixels, whose axis goes through the frame's centre.
    `Camera.calibrated` describes a real lens.

    Args:
        width_px: the frame's width.
        height_px: the frame's height.
        fov_deg: the horizontal field of view, from edge to edge through the optical axis.
        fisheye: whether distance from the centre grows evenly with angle, as it nearly does in
            action cameras. The field of view may then pass 180°.

    Example:
        >>> action_camera = Camera(1920, 1080, fov_deg=120, fisheye=True)
        >>> x, y, z = action_camera.lens.rays(np.array([0.75, 0.5]))
        >>> round(math.degrees(math.atan2(x, z)), 2)
        30.0
    """

    width_px: int
    height_px: int
    fov_deg: float = DEFAULT_FOV_DEG
    fisheye: bool = False
    intrinsics: Intrinsics | None = None
    """The maker's measurements, if the camera came from `Camera.calibrated`."""

    def __post_init__(self) -> None:
        limit_deg = 360 if self.fisheye or self.intrinsics else 180
        if not 5 <= self.fov_deg < limit_deg:
            hint = "; a wider lens is a fisheye" if limit_deg <= self.fov_deg < 360 else ""
            raise InputError(
                f"fov_deg must be at least 5 and under {limit_deg}, not {self.fov_deg:g}{hint}"
            )

    @classmethod
    def calibrated(
        cls,
        size_px: tuple[int, int],
        matrix: ArrayLike,
        distortion: ArrayLike = (),
        *,
        fisheye: bool = False,
    ) -> "Camera":
        """The camera that a calibration in OpenCV's conventions describes.

        A ray at the angle θ from the axis lands r focal lengths from the principal point, where

            r = t (1 + k1 t² + k2 t⁴ + k3 t⁶) / (1 + k4 t² + k5 t⁴ + k6 t⁶),  t = tan θ

        before the tangential shift (https://docs.opencv.org/4.x/d9/d0c/group__calib3d.html), or

            r = θ (1 + k1 θ² + k2 θ⁴ + k3 θ⁶ + k4 θ⁸)

        for a fisheye (Kannala and Brandt, https://doi.org/10.1109/TPAMI.2006.153). Such fits often
        turn back before the frame's corners, where they had no data. From there on r grows in
        proportion to θ, so that every pixel has a ray of its own.

        Args:
            size_px: the width and height at which the camera was calibrated. Use `resized` if
                the video has been scaled since.
            matrix: [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], in pixels.
            distortion: k1 to k4 for a fisheye, and otherwise k1, k2, p1, p2 and k3 to k6.
                Those that are left off the end are 0.
            fisheye: whether the coefficients are Kannala and Brandt's.

        Example:
            >>> matrix = [[890, 0, 800], [0, 890, 600], [0, 0, 1]]
            >>> round(Camera.calibrated((1600, 1200), matrix).fov_deg)
            84
            >>> round(Camera.calibrated((1600, 1200), matrix, fisheye=True).fov_deg)
            103
        """
        intrinsics = _checked_intrinsics(size_px, matrix, distortion, fisheye)
        edges_xy = np.array([[side, intrinsics.axis_xy[1]] for side in (0.0, 1.0)])
        x, _, z = _lens(intrinsics, fisheye).rays(edges_xy).T
        fov_deg = round(float(np.degrees(np.ptp(np.arctan2(x, z)))), 3)
        return cls(int(size_px[0]), int(size_px[1]), fov_deg, fisheye, intrinsics)

    def resized(self, width_px: int, height_px: int) -> "Camera":
        """The same camera, for a video that was scaled to another size without being cropped."""
        return dataclasses.replace(self, width_px=width_px, height_px=height_px)

    @property
    def size_px(self) -> np.ndarray:
        """The width and height, by which a position is multiplied to give pixels."""
        return np.array([self.width_px, self.height_px], float)

    @property
    def lens(self) -> Lens:
        """The geometry that turns positions into rays and back, in NumPy or in JAX."""
        half = math.radians(self.fov_deg) / 2
        width = 2 * (half if self.fisheye else math.tan(half))
        ideal = Intrinsics((0.5, 0.5), (width, width * self.height_px / self.width_px))
        return _lens(self.intrinsics or ideal, self.fisheye)


def _checked_intrinsics(
    size_px: tuple[int, int], matrix: ArrayLike, distortion: ArrayLike, fisheye: bool
) -> Intrinsics:
    try:
        (fx, _, cx), (_, fy, cy), _ = np.asarray(matrix, float).reshape(3, 3).tolist()
        terms = np.trim_zeros(np.asarray(distortion, float).ravel(), "b").tolist()
    except (TypeError, ValueError) as error:
        raise InputError("a calibration needs a 3 × 3 matrix and a list of numbers") from error
    (width, height), most_terms = size_px, 4 if fisheye else 8
    if not (0 < fx < math.inf and 0 < fy < math.inf and 0 < cx < width and 0 < cy < height):
        raise InputError(
            f"a calibration with focal lengths {fx:g}, {fy:g} and centre {cx:g}, {cy:g} "
            f"is not of a {width} × {height} picture"
        )
    if len(terms) > most_terms or not np.isfinite(terms).all():
        raise InputError(f"a calibration's distortion must be at most {most_terms} finite numbers")
    return Intrinsics((cx / width, cy / height), (width / fx, height / fy), tuple(terms))


@lru_cache(maxsize=256)
def _lens(intrinsics: Intrinsics, fisheye: bool) -> Lens:
    """Tabulates a lens against a pinhole, for which the tables are straight lines, and exact."""
    terms = np.pad(intrinsics.distortion, (0, 8 - len(intrinsics.distortion)))
    angles = np.linspace(0, np.pi, 4 * _TABLE_STEPS + 1)
    pinhole_angles = np.arctan(_radii(angles, terms, fisheye))
    steps = np.linspace(0, 1, _TABLE_STEPS + 1)
    parts = (
        intrinsics.axis_xy,
        intrinsics.extent,
        np.zeros(2) if fisheye else terms[2:4],
        np.interp(steps * np.pi / 2 * (1 - 1e-12), pinhole_angles, angles),
        np.interp(steps * np.pi, angles, pinhole_angles),
    )
    return Lens(*(np.array(part, np.float32) for part in parts))


def _radii(angles: np.ndarray, terms: np.ndarray, fisheye: bool) -> np.ndarray:
    """How many focal lengths from the principal point rays land. The result never falls."""
    if fisheye:
        radii = angles * polyval(angles**2, [1, *terms[:4]])
    else:
        k1, k2, _, _, k3, k4, k5, k6 = terms
        t = np.tan(np.minimum(angles, np.pi / 2))
        radii = t * polyval(t**2, [1, k1, k2, k3]) / polyval(t**2, [1, k4, k5, k6])
    folded = np.diff(radii, append=-np.inf) < _FOLD_SLOPE * angles[1]
    last = max(folded.argmax(), 1)
    return np.where(angles <= angles[last], radii, radii[last] * angles / angles[last])


def _look_up(xp: Any, table: Any, share: Any) -> Any:
    """Interpolates linearly in a table whose entries are spread evenly from 0 to 1."""
    place = share * _TABLE_STEPS
    index = xp.fmin(place, _TABLE_STEPS - 1).astype(xp.uint32)  # fmin turns NaN into an index.
    below, above = (xp.asarray(table)[index + offset] for offset in (0, 1))
    return below + (place - index) * (above - below)


def _length(xp: Any, x: Any, y: Any) -> Any:
    return xp.sqrt(x**2 + y**2 + 1e-20)  # Never 0, so that the axis itself needs no special case.

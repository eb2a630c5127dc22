"""Motion between two grey pictures, by the method of Lucas and Kanade (1981).

A small displacement d turns one picture into the next, so it is the least-squares solution of

    ∇I · d = I_previous - I_current

over the whole frame for the head, and over a window for optical flow
(https://www.ri.cmu.edu/pub_files/pub3/lucas_bruce_d_1981_2/lucas_bruce_d_1981_2.pdf). Unlike the
paper, the head's motion is solved with robust weights and allows for a change of exposure.

Displacements are those of the scene across the frame, as fractions of its width and height:
when the head turns right, they point left.
"""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.ndimage import map_coordinates
from jaxtyping import Float

from gazejax.vision import filters

Grey = Float[Array, "h w"]
Affine = Float[Array, "2 3"]
"""Maps (1, x - 0.5, y - 0.5) to a displacement, so its first column is the centre's."""

NO_PICTURE = np.full((64, 64), np.nan, np.float32)
"""What comes before a video's first frame."""

_GRID_SIDES = (8, 16, 16)
"""The head's shift is refined on each of these grids. A coarser first one follows faster turns."""
_GREY_LEVEL = 1 / 255
"""Slopes weaker than this are noise, and are not followed."""


def head_motion(previous: Grey, current: Grey) -> Affine:
    """Finds the one affine motion that explains most of the change between two pictures."""
    return explain(previous, current)[0]


def explain(previous: Grey, current: Grey) -> tuple[Affine, Float[Array, "32 32"]]:
    """Finds the head's motion from coarse to fine, and the change that it leaves unexplained."""
    shift_xy = jnp.zeros(2)
    for cells in _GRID_SIDES:
        change, along_x, along_y, weight = _linearise(previous, current, shift_xy, cells)
        xx, xy, yy, xt, yt = _sums(
            weight * along_x * along_x,
            weight * along_x * along_y,
            weight * along_y * along_y,
            weight * along_x * change,
            weight * along_y * change,
        )
        shift_xy += _solve_2x2(xx, xy, yy, xt, yt, (_GREY_LEVEL * cells) ** 2)
    # Roll and zoom are small between frames, so one linear step is enough for them.
    cells = 32
    change, along_x, along_y, weight = _linearise(previous, current, shift_xy, cells)
    basis = _affine_basis(cells, cells)
    terms = jnp.concatenate([along_x * basis, along_y * basis, change[None]]).reshape(7, -1)
    gram = jnp.matmul(terms * weight.ravel(), terms.T, precision=lax.Precision.HIGHEST)
    update = _solve_positive(gram[:6, :6] + (_GREY_LEVEL * cells) ** 2 * np.eye(6), gram[:6, 6])
    left = change - (update[:, None] * terms[:6]).sum(axis=0).reshape(cells, cells)
    # The blur reaches past the frame, so cells beside an unseen edge are unreliable too.
    reliable = seen_before(shift_xy + jnp.sign(shift_xy) / cells, cells, cells)
    return update.reshape(2, 3).at[:, 0].add(shift_xy), left * reliable


def align(previous: Float[Array, "*batch h w"], motion: Affine) -> Float[Array, "*batch h w"]:
    """Redraws the previous picture as the moved camera would see it."""
    height, width = previous.shape[-2:]
    moved = filters.shift(previous, motion[:, 0])
    along_x, along_y = filters.gradients(moved)
    rest_x, rest_y = displacement(motion * np.array([0, 1, 1]), height, width)
    return moved - along_x * rest_x * width - along_y * rest_y * height


def displacement(motion: Affine, height: int, width: int) -> Float[Array, "2 height width"]:
    """Evaluates an affine motion at every pixel, giving its displacements in x and in y."""
    _, x, y = _affine_basis(height, width)
    return motion[:, 0, None, None] + motion[:, 1, None, None] * x + motion[:, 2, None, None] * y


def seen_before(shift_xy: Float[Array, " 2"], height: int, width: int) -> Float[Array, "h w"]:
    """Returns how much of each pixel lay inside the previous frame, from 0 to 1."""

    def inside(size: int, offset: Array) -> Array:
        from_centre = abs(filters.centres(size) - 0.5 - offset)
        return lax.clamp(0.0, (0.5 - from_centre) * size + 0.5, 1.0)

    return inside(height, shift_xy[1])[:, None] * inside(width, shift_xy[0])


def optical_flow(previous: Grey, current: Grey) -> Float[Array, "2 h w"]:
    """Finds every pixel's motion: the head's, refined twice within a window around the pixel."""
    height, width = current.shape
    size = np.array([width, height], np.float32)[:, None, None]
    flow_px = displacement(head_motion(previous, current), height, width) * size
    rows, columns = np.mgrid[:height, :width]
    for sigma in (2.0, 1.0):
        before, after = filters.blur(jnp.stack([previous, current]), sigma)
        moved = map_coordinates(before, [rows - flow_px[1], columns - flow_px[0]], 1, "nearest")
        x, y = filters.gradients((moved + after) / 2)
        t = moved - after
        xx, xy, yy, xt, yt = filters.blur(jnp.stack([x * x, x * y, y * y, x * t, y * t]), 2 * sigma)
        flow_px += _solve_2x2(xx, xy, yy, xt, yt, _GREY_LEVEL**2)
    return flow_px / size


def flow_through(
    previous: Grey, pictures: Float[Array, "time h w"]
) -> tuple[Grey, Float[Array, "time 2 h w"]]:
    """Returns the last picture, and the flow into each. After `NO_PICTURE` there is none."""

    def step(previous: Grey, current: Grey) -> tuple[Grey, Array]:
        return current, optical_flow(jnp.where(jnp.isnan(previous), current, previous), current)

    return lax.scan(step, previous, pictures)


def _linearise(
    previous: Grey, current: Grey, shift_xy: Array, cells: int
) -> tuple[Array, Array, Array, Array]:
    """What is left after a shift, its slopes, and each cell's trustworthiness, on a coarse grid."""

    def sampler(size: int, offset: Array) -> Array:
        distance = (filters.centres(cells)[:, None] - offset - filters.centres(size)) * cells
        weights = jnp.exp(-jnp.minimum(distance**2, 40))
        return weights / weights.sum(axis=1, keepdims=True)

    height, width = current.shape
    moved = filters.separable(previous, sampler(height, shift_xy[1]), sampler(width, shift_xy[0]))
    after = filters.blur(current, width / cells / np.sqrt(2), (cells, cells))
    along_x, along_y = filters.gradients((moved + after) * (cells / 2))
    change = moved - after
    change -= change.mean()  # Exposure.
    # Cauchy weights, so that a hand crossing the frame is not taken for a turn of the head.
    outlier = change / (2 * abs(change).mean() + _GREY_LEVEL)
    return change, along_x, along_y, seen_before(shift_xy, cells, cells) / (1 + outlier**2)


def _sums(*images: Array) -> Array:
    return jnp.stack(images).reshape(len(images), -1).sum(axis=1)


def _solve_2x2(xx: Array, xy: Array, yy: Array, xt: Array, yt: Array, damping: float) -> Array:
    xx, yy = xx + damping, yy + damping
    determinant = jnp.maximum(xx * yy - xy * xy, 1e-6 * xx * yy)
    return jnp.stack([yy * xt - xy * yt, xx * yt - xy * xt]) / determinant


def _solve_positive(matrix: Array, vector: Array) -> Array:
    """Gauss-Jordan elimination. `jnp.linalg` would import SciPy, and double the start-up time."""
    size = len(vector)
    system = jnp.column_stack([matrix * (1 + 1e-4 * np.eye(size)), vector])
    for pivot in range(size):
        row = system[pivot] / system[pivot, pivot]
        system -= (system[:, pivot] - np.eye(size)[pivot])[:, None] * row
    return system[:, -1]


def _affine_basis(height: int, width: int) -> np.ndarray:
    x, y = np.meshgrid(filters.centres(width) - 0.5, filters.centres(height) - 0.5)
    return np.stack([np.ones_like(x), x, y])

"""The model's step as one serialised function, which runs wherever JAX does, without gazejax."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from gazejax import surprise
from gazejax.camera import Camera
from gazejax.errors import InputError
from gazejax.files import PathLike, writing
from gazejax.models import registry
from gazejax.models.base import Gaze
from gazejax.models.gaze.radius import radius_of
from gazejax.models.gaze.surprise import Surprise
from gazejax.models.glances import glancing_of
from gazejax.vision import colour, filters

FORMAT_VERSION = 1
"""It ends the exported function's name. JAX's own format has a version too."""


def export(
    out: PathLike,
    camera: Camera,
    model: str = registry.DEFAULT_MODEL,
    *,
    fps: float = 30.0,
    seed: int = 0,
    params: PathLike | None = None,
    force: bool = False,
) -> None:
    """Writes `step(state, picture, interval_s) -> (state, gaze)` with `jax.export`.

    The state is one uint32 vector, all zeros before the first frame. The picture is uint8 RGB
    (height, width, 3). The gaze is a dictionary with `xy_px`, `radius_deg`, `confidence`,
    `surprise` and `map`.

    Args:
        out: the file to write.
        camera: the size of the pictures, and their lens.
        model: a surprise model that needs no encoder.
        fps: the nominal frame rate, which sets how many frames `surprise-paper` remembers.
        seed, params: as for `predict`.
        force: replaces the file even if gazejax did not write it.

    Example:
        >>> from pathlib import Path
        >>> export("step.jax", Camera(64, 48, fov_deg=70))
        >>> step = jax.export.deserialize(bytearray(Path("step.jax").read_bytes()))
        >>> step.fun_name, step.in_avals[1].shape
        ('gazejax_step_v1', (48, 64, 3))
    """
    built = registry.build(model, registry.Options(params=params))
    if not isinstance(built, Surprise) or glancing_of(built):
        raise InputError(f"{model} cannot be exported; a surprise model without an encoder can")
    constants = built.params
    start = surprise.init(constants, camera, fps)
    leaves, structure = jax.tree.flatten((start.memory, start.attention))

    def step(words: Array, picture: Array, interval_s: Array) -> tuple[Array, dict[str, Array]]:
        memory, attention = jax.tree.unflatten(
            structure, _unpacked(words ^ _packed(leaves), leaves)
        )
        state = surprise.State(memory, attention, start.directions)
        frame = surprise.Frame(_reduced(picture), interval_s)
        state, info = surprise.step(jax.random.key(seed), state, frame, constants)
        gaze = {
            "radius_deg": radius_of(built, Gaze(info.gaze_xy[None], info.map[None]), camera)[0],
            "xy_px": info.gaze_xy * camera.size_px.astype(np.float32),
            "confidence": info.confidence,
            "surprise": info.energy,
            "map": info.map,
        }
        # Stored as its difference from the first state, so that zeros stand for that.
        return _packed(jax.tree.leaves((state.memory, state.attention))) ^ _packed(leaves), gaze

    step.__name__ = f"gazejax_step_v{FORMAT_VERSION}"
    exported = jax.export.export(jax.jit(step), platforms=("cpu", "cuda", "tpu"))(
        jax.ShapeDtypeStruct((sum(leaf.size for leaf in leaves),), np.uint32),
        jax.ShapeDtypeStruct((camera.height_px, camera.width_px, 3), np.uint8),
        jax.ShapeDtypeStruct((), np.float32),
    )
    with writing(out, force) as scratch:
        scratch.write_bytes(exported.serialize())


def _reduced(picture: Array) -> Array:
    planes = jnp.moveaxis(picture, -1, 0).astype(jnp.float32)
    return colour.studio_planes(filters.pool(planes, surprise.REDUCTION.width) / 255)


def _packed(leaves: list[Array]) -> Array:
    return jnp.concatenate([jax.lax.bitcast_convert_type(a, np.uint32).ravel() for a in leaves])


def _unpacked(words: Array, like: list[Array]) -> list[Array]:
    parts = jnp.split(words, np.cumsum([leaf.size for leaf in like])[:-1])
    return [
        jax.lax.bitcast_convert_type(part.reshape(leaf.shape), leaf.dtype)
        for part, leaf in zip(parts, like, strict=True)
    ]

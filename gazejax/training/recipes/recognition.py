"""Gaze-aided activity recognition with C3D."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from gazejax.errors import InputError
from gazejax.files import PathLike
from gazejax.inference.prediction import predict
from gazejax.models import registry
from gazejax.models.base import Frames, Setting
from gazejax.models.future import in_batches
from gazejax.networks.c3d import C3D, CLIP_FRAMES
from gazejax.recordings import Recording
from gazejax.times import nearest
from gazejax.training import storage
from gazejax.training.config import Config
from gazejax.training.inputs import RawPictures, unit_range
from gazejax.training.recipe import Batch, Recipe, Stage, minimise
from gazejax.training.storage import Trained
from gazejax.video import Reduction

_PRESETS = {
    "paper": {"steps": 30_000, "batch": 32, "width": 64, "learning_rate": 3e-4},
    "tiny": {"steps": 400, "batch": 8, "width": 8, "learning_rate": 2e-3},
}


def with_chosen_gaze(recordings: Sequence[Recording], config: Config) -> list[Recording]:
    """The recordings, with the gaze that the gaze channel is to show in place of their own."""
    if config.gaze in ("none", "recorded"):
        return list(recordings)
    name, _, checkpoint = config.gaze.partition(":")
    model, changed = registry.build(name, registry.Options(checkpoint or None)), []
    for recording in recordings:
        assert recording.video
        track = predict(recording.video, model, fov_deg=recording.camera.fov_deg)
        changed.append(
            dataclasses.replace(
                recording, gaze_px=track.xy_px[nearest(track.time_s, recording.time_s)]
            )
        )
    return changed


def class_logits(network: Any, batch: Batch, precision: str) -> Array:
    gaze_xy = jnp.where(batch.gaze_weight[..., None] > 0, batch.gaze_xy, jnp.nan)
    return network(unit_range(batch.inputs["picture"], precision), gaze_xy)


def _stages(config: Config) -> list[Stage]:
    def loss(network: Any, _: Any, batch: Batch) -> Array:
        logits = class_logits(network, batch, config.precision)
        return optax.softmax_cross_entropy_with_integer_labels(logits, batch.label[:, 0]).mean()

    return [Stage("actions", 1, {"": 1}, minimise("", loss), "label")]


def _pictures(config: Config) -> RawPictures:
    return RawPictures(112 if config.preset == "paper" else 32)


@dataclass(frozen=True)
class ClipFeatures:
    """For each frame, a trained C3D's features of the 16 frames that end with it."""

    trained: Trained

    @classmethod
    def load(cls, checkpoint: PathLike) -> Self:
        trained = storage.load(checkpoint, ["c3d"])
        if trained.config.gaze != "none":
            raise InputError(f"{checkpoint}: features need a c3d that was trained with --gaze none")
        return cls(trained)

    @property
    def reduction(self) -> Reduction:
        return _pictures(self.trained.config).reduction

    def init(self, setting: Setting) -> None:
        return None

    def run(self, earlier: np.ndarray | None, frames: Frames) -> tuple[np.ndarray, dict[str, Any]]:
        earlier = frames.pixels[:1].repeat(CLIP_FRAMES - 1, axis=0) if earlier is None else earlier
        pictures = np.concatenate([earlier, frames.pixels[: frames.length]])
        windows = np.arange(frames.length)[:, None] + np.arange(CLIP_FRAMES)
        features = in_batches(lambda rows: _features(self.trained.network, pictures[rows]), windows)
        return pictures[frames.length :], {"features": features}


@jax.jit
def _features(network: C3D, clips: Array) -> Array:
    return network.features(unit_range(clips), jnp.zeros((*clips.shape[:2], 2))).astype(jnp.float16)


RECIPES = {
    "c3d": Recipe(
        _PRESETS,
        lambda config, rngs: C3D(config.width, len(config.classes), config.gaze != "none", rngs),
        _pictures,
        lambda config: CLIP_FRAMES,
        _stages,
        "recognition",
        takes=("gaze",),
        prepare=with_chosen_gaze,
    )
}

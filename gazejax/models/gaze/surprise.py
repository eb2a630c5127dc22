"""The surprise model behind the common interface."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import jax
import numpy as np

from gazejax import surprise
from gazejax.camera import Camera
from gazejax.errors import InputError
from gazejax.files import PathLike
from gazejax.models.base import Frames, Gaze, VideoContext
from gazejax.models.gaze import constants_file, deep
from gazejax.models.glances import Glancing
from gazejax.surprise.directions import directions_of
from gazejax.surprise.perception import Memory, Percept, blank, perceive
from gazejax.video import Reduction

State = tuple[jax.Array, surprise.Constants, surprise.State]


def load(name: str, constants: PathLike | surprise.Constants | None = None) -> "Surprise":
    """Builds a preset, perhaps with other constants, or those of a file from `gazejax calibrate`.

    The default's name stands for any model, because that is what a user who names none gets.
    """
    if constants is None:
        return Surprise(surprise.PRESETS[name])
    if isinstance(constants, surprise.Constants):
        if name != "surprise" and type(constants) is not type(surprise.PRESETS[name]):
            raise InputError(f"these params are not {name}'s; start from PRESETS[{name!r}]")
        return Surprise(constants)
    stored = constants_file.read(Path(constants))
    return Surprise(stored.applied_to(surprise.PRESETS[name]), stored.learnt_from)


@dataclass(frozen=True)
class _Perceiving:
    params: surprise.Constants

    @property
    def reduction(self) -> Reduction:
        """The form in which frames are wanted."""
        return surprise.REDUCTION

    @property
    def glancing(self) -> Glancing | None:
        """What it asks of the encoder. Only `surprise-deep` asks anything."""
        return Glancing() if self.params.config.glances else None

    def inputs(self, frames: Frames) -> surprise.Frame:
        """Turns a chunk into what `surprise.run` takes."""
        glance = self.glancing and deep.on_lattice(frames, self.params.config.cells)
        return surprise.Frame(frames.pixels, frames.interval_s, glance)


@dataclass(frozen=True)
class Surprise(_Perceiving):
    """Any preset of `gazejax.surprise`, or any variation on one."""

    learnt_from: Mapping[str, str] | None = field(default_factory=dict, compare=False)
    """The recordings that its constants were calibrated on."""

    @property
    def has_density(self) -> bool:
        """Whether the map is a belief that can be scored, which one random scanpath's is not."""
        return not self.params.kernel.is_random

    def init(self, context: VideoContext) -> State:
        """Gathers what the key is made of, the constants, and an observer that has seen nothing."""
        identity = np.array([context.seed, context.video_id], np.uint32)
        # Copied to the device once, or a live stream would pay for that on every frame.
        identity, params = jax.device_put((identity, self.params))
        return identity, params, surprise.init(self.params, context.camera, context.fps)

    def reframed(self, state: State, camera: Camera) -> State:
        """Measures the prior and the head's turns through the lens of a new view."""
        identity, params, observer = state
        directions = directions_of(camera, self.params.config.cells)
        return identity, params, observer._replace(directions=directions)

    def run(self, state: State, frames: Frames) -> tuple[State, Gaze]:
        """Predicts gaze in each frame of a chunk."""
        identity, params, observer = state
        observer, info = _run(identity, observer, self.inputs(frames), params)
        gaze = Gaze(info.gaze_xy, info.map, info.confidence, info.energy)
        return (identity, params, observer), gaze


class Energies(_Perceiving):
    """Only the first half of the model, for work that runs the acceptors many times over."""

    def init(self, context: VideoContext) -> Memory:
        """Gives a memory that holds no frames yet."""
        return blank(self.params.config, context.fps)

    def run(self, state: Memory, frames: Frames) -> tuple[Memory, Percept]:
        """Measures the energies of each frame of a chunk."""
        return _perceive(state, self.inputs(frames), self.params)


class EnergiesInView(_Perceiving):
    """The energies that `Surprise` works from: those of the view, without any black border."""

    def init(self, context: VideoContext) -> Memory:
        """Gives a memory that holds no frames yet."""
        return Energies(self.params).init(context)

    def reframed(self, state: Memory, camera: Camera) -> Memory:
        """Goes on as before, because energies do not depend on the lens."""
        return state

    def run(self, state: Memory, frames: Frames) -> tuple[Memory, tuple[Percept, np.ndarray]]:
        """Gives each frame's energies, and the `origin_xy` and `size_xy` of its view."""
        state, percept = Energies(self.params).run(state, frames)
        return state, (percept, np.broadcast_to(frames.view[:2], (frames.length, 2, 2)))


def key_of(seed: jax.Array, video_id: jax.Array) -> jax.Array:
    """The key of one video's random draws, which depends on nothing but the seed and video."""
    return jax.random.fold_in(jax.random.key(seed), video_id)


@jax.jit
def _run(
    identity: jax.Array, state: surprise.State, frames: surprise.Frame, params: surprise.Constants
) -> tuple[surprise.State, surprise.Info]:
    return surprise.run(key_of(*identity), state, frames, params)


@jax.jit
def _perceive(
    memory: Memory, frames: surprise.Frame, params: surprise.Constants
) -> tuple[Memory, Percept]:
    return jax.lax.scan(lambda memory, frame: perceive(memory, frame, params), memory, frames)

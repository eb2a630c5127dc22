"""Scoring all of one recording's runs from one decoding.

A frame's energies are measured once, and a kernel then runs on them for every seed and variant.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import jax
import numpy as np

from gazejax.camera import Camera
from gazejax.evaluation.sweeps.grid import Variant
from gazejax.inference.pipeline import Observations, observe, one_behind
from gazejax.metrics.gaze import angular_error_deg
from gazejax.models.base import Frames, Gaze, GazeModel, Observer, VideoContext
from gazejax.models.blocks import padded
from gazejax.models.gaze.surprise import Energies, key_of
from gazejax.models.glances import glancing_of
from gazejax.recordings import Recording
from gazejax.surprise import REDUCTION, Constants
from gazejax.surprise.directions import Directions, directions_of
from gazejax.surprise.perception import Percept
from gazejax.video.chunks import CHUNK_FRAMES

_LANES = 16
"""Seeds run this many at once, so that a seed's result cannot depend on how many there are."""

Scored = tuple[int, list[float]]
"""The frames scored, and each seed's error. Plain types, as Dask strips a named tuple's class."""


def score(
    recording: Recording,
    seeds: Mapping[Variant, Sequence[int]],
    built: Callable[[], Mapping[str, GazeModel]],
) -> list[Scored]:
    """Gives the mean angular error of each variant in turn, for each of its seeds.

    `built` gives the models by name.
    """
    swept = {variant: wanted for variant, wanted in seeds.items() if variant.params}
    others = [variant for variant in seeds if variant not in swept]
    observers: dict[str, Observer] = {
        f"{seed} {v.model}": _Seeded(built()[v.model], seed) if v.draws else built()[v.model]
        for v in others
        for seed in seeds[v]
    }
    observers["swept"] = _Scanpaths(swept)
    camera, order = recording.camera, [*swept, *others]

    def started() -> Iterator[Observations]:
        assert recording.video
        for seen in observe(recording.video, observers, camera):
            true_xy = recording.gaze_xy[recording.rows_at(seen.times_s), None]
            points = [
                *([block.xy for block in blocks] for blocks in seen.outputs["swept"]),
                *([seen.outputs[f"{s} {v.model}"].xy[:, None] for s in seeds[v]] for v in others),
            ]
            errors = jax.tree.map(partial(_errors, true_xy, camera), points)
            yield seen._replace(outputs={"known": np.isfinite(true_xy[:, 0, 0]), "errors": errors})

    totals, frames = dict.fromkeys(seeds, np.zeros(1)), 0
    for _, _, outputs in one_behind(started()):
        known, errors = outputs["known"], outputs["errors"]
        for variant, blocks in zip(order, errors, strict=True):
            sums = [block[known].sum(axis=0, dtype=float) for block in blocks]
            totals[variant] = totals[variant] + np.concatenate(sums)
        frames += int(known.sum())
    return [(frames, (totals[v] / max(frames, 1))[: len(seeds[v])].tolist()) for v in seeds]


def _errors(true_xy: np.ndarray, camera: Camera, xy: np.ndarray) -> jax.Array:
    """(frames, seeds), padded to one length so that it compiles once."""
    points, truth = (padded(rows, CHUNK_FRAMES) for rows in (xy, true_xy))
    return angular_error_deg(points, truth, camera.lens)


class _Seeded:
    """A user's model that is told a seed of its own, whatever the pass's is."""

    def __init__(self, model: GazeModel, seed: int) -> None:
        self._model, self._seed = model, seed
        self.reduction, self.glancing, self.run = model.reduction, glancing_of(model), model.run

    def init(self, context: VideoContext) -> Any:
        """Gives the model's first state for that seed."""
        return self._model.init(context._replace(seed=self._seed))


class _Scanpaths:
    """An observer that gives each variant's gaze, in blocks whose points are (frames, seeds, 2)."""

    reduction = REDUCTION

    def __init__(self, seeds: Mapping[Variant, Sequence[int]]) -> None:
        self._runs = []
        for variant, wanted in seeds.items():
            assert variant.params
            lanes = _LANES if variant.draws else 1
            blocks = np.resize(np.array(wanted, np.uint32), (-(-len(wanted) // lanes), lanes))
            self._runs.append((Energies(variant.params.for_bonds()), variant.params, blocks))
        self.glancing = next(filter(None, (run[0].glancing for run in self._runs)), None)

    def init(self, context: VideoContext) -> Any:
        """Makes a memory for each set of energies, and a kernel's state for each seed."""

        def lanes(params: Constants, count: int) -> Any:
            attention = params.kernel.init(params.config)
            return jax.tree.map(
                lambda leaf: np.repeat(np.asarray(leaf)[None], count, axis=0), attention
            )

        memories = {energies: energies.init(context) for energies, _, _ in self._runs}
        attentions = [
            [lanes(params, blocks.shape[1])] * len(blocks) for _, params, blocks in self._runs
        ]
        state = np.uint32(context.video_id), None, memories, attentions
        return self.reframed(state, context.camera)

    def reframed(self, state: Any, camera: Camera) -> Any:
        """Measures angles through a new view's lens, as the models do when they run alone."""
        video_id, _, memories, attentions = state
        sizes = {params.config.cells for _, params, _ in self._runs}
        directions = {cells: directions_of(camera, cells) for cells in sizes}
        return video_id, directions, memories, attentions

    def run(self, state: Any, frames: Frames) -> tuple[Any, list[Any]]:
        """Measures a chunk's energies, and runs every block of seeds on them."""
        video_id, directions, memories, attentions = state
        percepts, points = {}, []
        for energies in memories:
            memories[energies], percepts[energies] = energies.run(memories[energies], frames)
        for (energies, params, blocks), carried in zip(self._runs, attentions, strict=True):
            results = [
                _attend(
                    seeds, video_id, a, percepts[energies], directions[params.config.cells], params
                )
                for seeds, a in zip(blocks, carried, strict=True)
            ]
            carried[:] = [attention for attention, _ in results]
            points.append([Gaze(xy, None) for _, xy in results])
        return state, points


@jax.jit
def _attend(
    seeds: jax.Array,
    video_id: jax.Array,
    attentions: Any,
    percepts: Percept,
    directions: Directions,
    params: Constants,
) -> tuple[Any, jax.Array]:
    def scanpath(seed: jax.Array, attention: Any) -> tuple[Any, jax.Array]:
        def step(attention: Any, percept: Percept) -> tuple[Any, jax.Array]:
            attention, info = params.kernel.attend(
                key_of(seed, video_id), attention, percept, directions, params
            )
            return attention, info.gaze_xy

        return jax.lax.scan(step, attention, percepts)

    return jax.vmap(scanpath, out_axes=(0, 1))(seeds, attentions)

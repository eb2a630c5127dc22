"""Trained weights as they are shared: a folder with model.safetensors and model.json."""

import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from flax import nnx
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from gazejax.errors import InputError
from gazejax.files import Output, PathLike, as_json, read_versioned, write_text, writing
from gazejax.networks.config import Config

FORMAT_VERSION = 3
"""Version 1 lacks `input` and `learnt_from`. Version 2 lacks `trust` and `verdict`."""
FOLDER_IN_WORKDIR = "weights"
ARRAYS_FILE, DESCRIPTION_FILE = "model.safetensors", "model.json"
CONTROLS = {"center", "fixed-point", "prior"}
"""The answers that ignore the picture, and that a verdict compares a network with."""

Weights = dict[str, Any]
"""Every array of a network, by its path in it."""


class InputForm(NamedTuple):
    """What a network was fed in training. None stands for what does not apply or is not known."""

    encoder: str | None = None
    size_px: tuple[int, int] | None = None
    """The width and height to which frames were squashed."""
    fps: float | None = None
    """The median frame rate of the training videos."""


class Verdict(NamedTuple):
    """How far a network's training got, and how it then did on gaze that it did not learn from."""

    steps_done: int
    step_kept: int
    """The step whose weights these are."""
    errors_deg: Mapping[str, float]
    """The mean angular error of the model and of each control, by name. It is empty if no recorded
    gaze was held out: a teacher's is never scored against."""
    frames: int = 0
    """How many frames with recorded gaze that is a mean over."""


class Trained(NamedTuple):
    """A network in evaluation mode, with what is known of its training."""

    config: Config
    network: Any
    input: InputForm = InputForm()
    learnt_from: Mapping[str, str] | None = None
    """The names of its training recordings, by their footage's fingerprints, if they are known."""
    trust: float = 1.0
    """How much of the network's correction is applied to its prior, from 0 to 1."""
    verdict: Verdict | None = None

    def summary(self) -> str:
        """Says which weights a gaze network's training kept, and how they scored."""
        assert self.verdict
        _, step_kept, errors_deg, frames = self.verdict
        kept = (
            f"the weights of step {step_kept}" if step_kept else "the weights that it started from"
        )
        kept += "" if self.trust == 1 else f", at {self.trust:.0%} of their correction to the prior"
        scores = ", ".join(f"{name} {error:.1f}°" for name, error in errors_deg.items())
        scored = f"Mean error on {frames} frames that it did not learn from: {scores}."
        unscored = "No recorded gaze was held out, so it has no score."
        return f"It kept {kept if self.trust else 'its prior'}. {scored if scores else unscored}"

    def cautions(self) -> list[str]:
        """Says, a line each, what someone who is about to rely on these weights should know."""
        model, verdict, lines = self.config.model, self.verdict, []
        if verdict and verdict.steps_done < self.config.steps:
            lines.append(
                f"its training stopped at step {verdict.steps_done} of {self.config.steps}"
            )
        if not self.trust:
            lines.append(
                f"{model} answers with its starting prior, whatever the picture shows, because "
                "training did not clearly improve on that; it needs more data or more steps"
            )
        if verdict and (errors_deg := verdict.errors_deg):
            best = min(CONTROLS & errors_deg.keys(), key=errors_deg.__getitem__)
            if errors_deg[best] < errors_deg[model]:
                lines.append(
                    f"the control {best} beat {model} on {verdict.frames} held-out frames, "
                    f"with {errors_deg[best]:.1f}° against {errors_deg[model]:.1f}°"
                )
        return lines


def weights_of(network: nnx.Module) -> Weights:
    """Collects every array of a network, by its path in it."""
    flat = nnx.to_flat_state(nnx.state(network))
    return {".".join(map(str, path)): variable.get_value() for path, variable in flat}


def set_weights(network: nnx.Module, weights: Weights) -> None:
    """Puts arrays from `weights_of` into a network of the same structure."""
    for path, node in nnx.iter_graph(network):
        if isinstance(node, nnx.Variable):
            node.set_value(weights[".".join(map(str, path))])


def save_weights(folder: Output, trained: Trained) -> None:
    """Writes a folder with all that prediction needs of a trained network."""
    arrays = {name: np.asarray(array) for name, array in weights_of(trained.network).items()}
    with writing(folder / ARRAYS_FILE) as scratch:
        scratch.write_bytes(save(arrays))  # `save_file` would let only its owner read it.
    description = {
        "format_version": FORMAT_VERSION,
        "config": trained.config.as_json(),
        "input": trained.input._asdict(),
        "learnt_from": trained.learnt_from,
        "trust": trained.trust,
        "verdict": trained.verdict and trained.verdict._asdict(),
    }
    write_text(folder / DESCRIPTION_FILE, as_json(description))


def stored_model(checkpoint: PathLike) -> str:
    """Names the model that a checkpoint holds."""
    return _describe(_find(checkpoint, "MODEL")).config.model


def load_weights(
    checkpoint: PathLike | None, model: str, build: Callable[[Config, nnx.Rngs], nnx.Module]
) -> Trained:
    """Loads a model from a training workdir or from exported weights.

    Args:
        checkpoint: that folder.
        model: the name of the model that it must hold.
        build: makes the model's network, with any weights.
    """
    folder = _find(checkpoint, model)
    trained = _describe(folder)
    if trained.config.model != model:
        raise InputError(f"{checkpoint}: holds {trained.config.model}, not {model}")
    network = nnx.eval_shape(lambda: build(trained.config, nnx.Rngs(0)))
    wanted = {name: like.shape for name, like in weights_of(network).items()}
    try:
        weights = load_file(folder / ARRAYS_FILE)
    except SafetensorError as error:
        raise InputError(f"{folder}: its weights are damaged") from error
    if {name: array.shape for name, array in weights.items()} != wanted:
        raise InputError(f"{folder}: its weights are not those that {DESCRIPTION_FILE} describes")
    set_weights(network, jax.device_put(weights))
    network.eval()
    return trained._replace(network=network)


def _find(checkpoint: PathLike | None, model: str) -> Path:
    how = f"gazejax train --model {model} --data RECORDINGS --workdir "
    if checkpoint is None:
        raise InputError(f"{model} needs --checkpoint; make one with `{how}DIR`")
    folder = Path(checkpoint)
    for place in (folder, folder / FOLDER_IN_WORKDIR):
        if (place / DESCRIPTION_FILE).is_file():
            return place
    unfinished = (folder / "run.json").exists()
    cause = (
        "its training has not saved any weights yet; rerun"
        if unfinished
        else "holds no weights; try"
    )
    raise InputError(f"{folder}: {cause} `{how}{shlex.quote(str(folder))}`")


def _describe(folder: Path) -> Trained:
    """Everything but the network."""
    content = read_versioned(folder / DESCRIPTION_FILE, FORMAT_VERSION)
    try:
        config, form = Config.from_json(content["config"]), InputForm(**content.get("input", {}))
        verdict = Verdict(**content["verdict"]) if content.get("verdict") else None
        trust = float(content.get("trust", 1))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder / DESCRIPTION_FILE}: is damaged") from error
    form = form._replace(size_px=form.size_px and (form.size_px[0], form.size_px[1]))
    return Trained(config, None, form, content.get("learnt_from"), trust, verdict)

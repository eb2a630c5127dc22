"""What all trained models share: a design that serves training and prediction alike."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from flax import nnx

from gazejax.errors import InputWarning
from gazejax.files import PathLike
from gazejax.models.base import Observer
from gazejax.networks.config import Config
from gazejax.networks.weights import Trained, load_weights


class WeightsWarning(InputWarning):
    """A network's training is unfinished, or did not make it better than a control."""


class Design(NamedTuple):
    """How a model's network is built and fed. How it learns is up to the recipe for its task."""

    model: Callable[..., Any]
    """Wraps the trained network as a model."""
    network: Callable[[Config, nnx.Rngs], nnx.Module]
    inputs: Callable[[Config], Observer]
    """Gives the observer that turns frames into a dictionary of arrays for the network."""
    takes: tuple[str, ...] = ()
    """The fields of `Config` that mean something to this model and not to all."""

    def load(self, name: str, checkpoint: PathLike | None, **options: Any) -> Any:
        """Builds the model of this name and design from its weights, and warns if they are poor."""
        trained = load_weights(checkpoint, name, self.network)
        for caution in trained.cautions():
            warnings.warn(f"{checkpoint}: {caution}", WeightsWarning, stacklevel=2)
        return self.model(trained, **options)


@dataclass(frozen=True)
class TrainedModel:
    """The base of every model that runs a trained network."""

    trained: Trained

    @property
    def learnt_from(self) -> Mapping[str, str] | None:
        """The recordings on which it would be unfair to score it, or None if it does not know."""
        return self.trained.learnt_from

"""How networks learn: a recipe for each task, and a few for single models."""

from typing import Any

from gazejax.errors import InputError, refuse_unused
from gazejax.models import registry
from gazejax.models.tasks import Task
from gazejax.networks.config import PRESETS, Config
from gazejax.training.recipe import Recipe
from gazejax.training.recipes import egonet, future_gaze, gaze, recognition, segmentation, words

_OWN_RECIPES = {"egonet": egonet.RECIPE, "stip": words.RECIPE, "cuboids": words.RECIPE}
_RECIPES: dict[Task, Recipe] = {
    "gaze": gaze.RECIPE,
    "events": segmentation.RECIPE,
    "future": future_gaze.RECIPE,
    "actions": recognition.RECIPE,
}
_OF_SOME_MODELS = ("horizon_weights", "prior", "horizon", "features", "gaze")
_OF_GAZE_NETWORKS = ("start_prior_deg", "augment", "keep", "teacher", "burn_in", "trained_fps")


def recipe_of(model: str) -> Recipe:
    """Gives the recipe by which a trainable model learns."""
    return _OWN_RECIPES.get(model) or _RECIPES[registry.lookup(model).trained_for]


def configure(model: str, preset: str = "tiny", **changes: Any) -> Config:
    """Gives a model's settings under a preset, with any changes that are not None."""
    takes = registry.design_of(model).takes + (_OF_GAZE_NETWORKS if recipe_of(model).gaze else ())
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    given = {name: changes.get(name) for name in (*_OF_SOME_MODELS, *_OF_GAZE_NETWORKS)}
    refuse_unused(given, takes, [model])
    values = {"model": model, "preset": preset, **recipe_of(model).presets(model)[preset]}
    if recipe_of(model).fit:
        refuse_unused(
            {name: changes.get(name) for name in ("learning_rate", "precision")}, (), [model]
        )
    return Config.from_json(values | {k: v for k, v in changes.items() if v is not None})

"""The surprise models that have names."""

import dataclasses

from gazejax.surprise import algorithm1, belief, deep, sampled
from gazejax.surprise.kernel import Constants

_PAPER = algorithm1.Params()

PRESETS: dict[str, Constants] = {
    "surprise": belief.Params(),
    "surprise-deep": deep.Params(),
    "surprise-sampled": sampled.Params(),
    "surprise-paper": _PAPER,
    "surprise-flow": _PAPER._replace(
        config=dataclasses.replace(_PAPER.config, features="rgb+flow")
    ),
    "surprise-saccade": _PAPER._replace(distance_scale=0.0),
}
"""Each model's constants. `_replace` gives a variation, and refuses what the model does not use."""

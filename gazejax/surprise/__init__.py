"""Gaze from energy-based surprise, as pure functions.

The model is that of Aakur and Bagavathi (https://arxiv.org/abs/2001.11580). A step has two halves.
`perception` measures how surprising each cell of a lattice is. One of four kernels then turns
those energies into gaze, and the type of the constants says which:

    belief       the default: a Markov chain's whole distribution (`Params`)
    deep         that chain, with an encoder's cues as well (`deep.Params`)
    sampled      one scanpath drawn from that chain (`sampled.Params`)
    algorithm1   the paper's own acceptors (`algorithm1.Params`)

`anticipate` looks ahead from what a step of the default kernel gave.

`jax.vmap` batches `step` and `run` over keys, videos, cameras or constants.

Example:
    >>> import jax, numpy as np
    >>> from gazejax import Camera, surprise
    >>> params = surprise.Params(prior_below_deg=0.0)
    >>> state = surprise.init(params, Camera(640, 480, fov_deg=60), fps=30)
    >>> grey = surprise.Frame(np.full(surprise.REDUCTION.shape, 128, np.uint8), interval_s=1 / 30)
    >>> state, info = surprise.step(jax.random.key(0), state, grey, params)
    >>> [round(float(share), 3) for share in info.gaze_xy]
    [0.5, 0.5]
"""

from gazejax.surprise.belief import Params
from gazejax.surprise.future import Drift, Forecast, anticipate, no_habit
from gazejax.surprise.kernel import Constants, Info
from gazejax.surprise.observer import State, init, run, step
from gazejax.surprise.params import REDUCTION, Config
from gazejax.surprise.perception import Frame
from gazejax.surprise.presets import PRESETS

__all__ = [
    "PRESETS",
    "REDUCTION",
    "Config",
    "Constants",
    "Drift",
    "Forecast",
    "Frame",
    "Info",
    "Params",
    "State",
    "anticipate",
    "init",
    "no_habit",
    "run",
    "step",
]

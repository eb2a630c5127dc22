"""Image operations that the models share, as pure functions of (..., height, width) pictures.

`colour` converts between colour spaces, `filters` blurs and resamples, `motion` finds the head's
motion and optical flow, and `view` finds the part of a frame that is not a black border.
"""

from gazejax.vision import colour, filters, motion, view

__all__ = ["colour", "filters", "motion", "view"]

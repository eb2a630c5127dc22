"""Image operations that the models share, as pure functions of (..., height, width) pictures.

`colour` converts between colour spaces, `filters` blurs and resamples, `motion` finds the head's
motion and optical flow, `view` finds the part of a frame that is not a black border, and `exposure`
brightens dim footage.
"""

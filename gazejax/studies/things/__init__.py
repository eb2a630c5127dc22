"""Things by example: from a few boxes to the place of each thing in every video.

`boxes` reads the examples, `describers` turns each patch of a picture into a vector, and `patches`
stores those. `lessons` gathers what the boxes show, from which `finder` learns to name patches.
"""

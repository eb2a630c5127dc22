"""Models of what stands out in a picture that need no training, each in a file of its own.

Each has `SIZE`, the (height, width) at which it takes RGB planes from 0 to 1, and a function
`saliency` that gives a map with no negative value. Those with `FRAMES` take that many pictures,
oldest first. `obdl` differs: it has `init` and `step`, and takes the bits that a video coder spent.
All are pure, so `jax.vmap` batches them.

Example:
    >>> import jax, numpy as np
    >>> from gazejax.saliency import imsig
    >>> picture = np.full((3, *imsig.SIZE), 0.5, np.float32)
    >>> picture[0, 9:12, 39:42] = 1.0  # A red spot on grey.
    >>> divmod(int(jax.jit(imsig.saliency)(picture).argmax()), imsig.SIZE[1])
    (10, 40)
"""

from gazejax.saliency import aim, aws, aws_d, gbvs, imsig, itti, obdl

__all__ = ["aim", "aws", "aws_d", "gbvs", "imsig", "itti", "obdl"]

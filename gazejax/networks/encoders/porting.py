"""What the ports of networks that were trained in PyTorch on ImageNet's colours share."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax import Array

_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255


def standardised(pictures: Array) -> Array:
    """Scales RGB from 0 to 255 by the mean and deviation of ImageNet's pictures."""
    return (pictures.astype(jnp.float32) - _MEAN) / _DEVIATION


def assign(parameter: nnx.Param, values: np.ndarray) -> None:
    """Fills a parameter of a module that was built abstractly, keeping its shape and type."""
    blank = parameter.get_value()
    if values.shape != blank.shape:
        raise ValueError(f"expected an array of shape {blank.shape}, not {values.shape}")
    parameter.set_value(jax.device_put(values.astype(blank.dtype, order="C", copy=False)))

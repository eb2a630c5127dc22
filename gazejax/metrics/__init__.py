"""Scores of predicted gaze points, of gaze maps and of segmentations.

Positions are fractions of the frame's width and height, from its top-left corner. The scores of
points and maps are JAX functions that take any batch axes. Those of segmentations use NumPy.

Example:
    >>> import numpy as np
    >>> from gazejax import metrics
    >>> brighter_to_the_right = np.array([[1.0, 2.0, 3.0, 4.0]])
    >>> float(metrics.auc(brighter_to_the_right, np.array([0.9, 0.5])))
    0.875
"""

from gazejax.metrics.gaze import angular_error_deg, point_auc
from gazejax.metrics.maps import auc, cc, f1, information_gain, kl, nss, precision_recall, sim
from gazejax.metrics.radius import radius_deg
from gazejax.metrics.segments import boundary_f1, edit_score, segment_accuracy, segmental_f1

__all__ = [
    "angular_error_deg",
    "auc",
    "boundary_f1",
    "cc",
    "edit_score",
    "f1",
    "information_gain",
    "kl",
    "nss",
    "point_auc",
    "precision_recall",
    "radius_deg",
    "segment_accuracy",
    "segmental_f1",
    "sim",
]

"""The radius around a belief's answer, which must allow for more than the belief's own width."""

from typing import Any

from gazejax.metrics.radius import radius_from_rays
from gazejax.surprise.belief import Params


def belief_radius_deg(rays: Any, beliefs: Any, cells: Any, params: Params) -> Any:
    """Gives the angle from each answer within which true gaze should lie two times in three.

        radius = radius_scale · √(the map's radius² + |answer - place of rest|²)

    A belief takes the head's lead and the picture's energies at their word. When they mislead it,
    it is out by about as far as they moved it. While `surprise-deep` finds the height of rest
    for itself, only the distance across counts. This answers in NumPy or in JAX, as it is asked.

    Args:
        rays: the directions of the answers (..., 3).
        beliefs: the maps (..., rows, columns) that they were read from.
        cells: the directions of the maps' cells (3, rows · columns).
        params: the constants of the model that gave them.
    """
    xp = rays.__array_namespace__()
    angles_deg = xp.degrees(xp.atan2(rays[..., :2], rays[..., 2:]))
    across_deg = angles_deg[..., 0] - params.prior_right_deg
    is_given = 1 - getattr(params, "mount_gain", 0.0)
    down_deg = (angles_deg[..., 1] - params.prior_below_deg) * is_given
    squared = radius_from_rays(rays, beliefs, cells) ** 2 + across_deg**2 + down_deg**2
    return params.radius_scale * xp.sqrt(squared)

"""What the radius of a belief must allow for, beyond the belief's own width."""

from typing import Any

from gazejax.camera import Lens
from gazejax.surprise.belief import Params


def angles_deg(xy: Any, lens: Lens) -> Any:
    """Gives how far each position (..., 2) lies to the right of the optical axis, and below it."""
    xp, rays = xy.__array_namespace__(), lens.rays(xy, rounds=0)
    return xp.degrees(xp.atan2(rays[..., :2], rays[..., 2:]))


def allow_for_false_cues(radius_deg: Any, gaze_deg: Any, params: Params) -> Any:
    """Widens a belief's radius by how far the cues have drawn gaze from its place of rest.

        radius = radius_scale · √(radius² + |gaze - rest|²)

    A belief takes the head's lead and the picture's energies at their word. When they mislead it,
    it is out by about as far as they moved it. This answers in NumPy or in JAX, as it is asked.

    Args:
        radius_deg: from `metrics.radius_deg`.
        gaze_deg: the predicted direction (..., 2), from `angles_deg`.
        params: the constants of the model that predicted it.
    """
    across_deg = gaze_deg[..., 0] - params.prior_right_deg
    down_deg = gaze_deg[..., 1] - params.prior_below_deg
    return params.radius_scale * (radius_deg**2 + across_deg**2 + down_deg**2) ** 0.5

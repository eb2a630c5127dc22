"""The two acceptors of Algorithm 1, which turn energies into one chosen cell."""

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Int, Key

from gazejax.surprise.directions import Directions
from gazejax.surprise.lattice import Lattice
from gazejax.surprise.params import Params


def centre_bias(directions: Directions, head_deg_s: Float[Array, " 2"], params: Params) -> Lattice:
    """c_b: a Gaussian in visual angle, which sums to 1 and runs ahead of a turning head."""
    across_deg, down_deg = directions.angles_deg
    middle = len(across_deg) // 2
    centre_deg = params.lead_s * head_deg_s + jnp.array([0, 1]) * params.prior_below_deg
    across_deg -= jnp.clip(centre_deg[0], across_deg[middle, 0], across_deg[middle, -1])
    down_deg -= jnp.clip(centre_deg[1], down_deg[0, middle], down_deg[-1, middle])
    squared = (across_deg / params.prior_width_deg) ** 2 + (down_deg / params.prior_height_deg) ** 2
    return jax.nn.softmax(-0.5 * squared, axis=None)


def accept_proposal(key: Key[Array, ""], energy: Lattice, bias: Lattice, params: Params) -> Lattice:
    """Lines 4 to 8: the temporal proposal with probability p_c, or else the centre bias."""
    return jnp.where(jax.random.uniform(key) < params.accept_proposal, energy, bias)


def scale_by_distance(energy: Lattice, cell: Int[Array, ""], params: Params) -> Lattice:
    """Line 15: divides by d = 1 + the distance in cells from the last gaze."""
    cells = len(energy)
    rows, columns = jnp.arange(cells) - cell // cells, jnp.arange(cells) - cell % cells
    return energy / (1 + params.distance_scale * jnp.sqrt(rows[:, None] ** 2 + columns**2))


def accept_saccade(
    key: Key[Array, ""], energy: Lattice, cell: Int[Array, ""], params: Params
) -> Int[Array, ""]:
    """Lines 10 to 17: each cell that beats the best so far replaces it with probability p.

    That loop ends on the best of the cells whose coin came up, so all coins are thrown at once.
    """
    scaled = energy.ravel()
    rivals = jnp.where(coins(key, scaled.size, params), scaled, -1)
    best = rivals.max()
    first_best = jnp.where(rivals == best, jnp.arange(scaled.size), scaled.size).min()
    return jnp.where(best > scaled[cell], first_best, cell)


def coins(key: Key[Array, ""], count: int, params: Params) -> Array:
    """Throws with probability p, to the nearest 1/256: a random word serves four of them."""
    words = jax.random.bits(key, (-(-count // 4),), jnp.uint32)
    throws = jax.lax.bitcast_convert_type(words, jnp.uint8).ravel()[:count]
    return throws + 0.5 < 256 * jnp.asarray(params.accept_saccade)

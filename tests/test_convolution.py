import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from jax import lax

from gazejax.networks.convolution import convolve, convolve_transposed, windows, winograd
from gazejax.networks.convolution.geometry import Geometry
from gazejax.networks.layers import Conv, Norm

# space, taps, stride, padding, channels in and out
CASES = [
    ((6, 8, 8), (4, 4, 4), (2, 2, 2), (1, 1, 1), 3, 5),
    ((3, 4, 8), (3, 3, 3), (1, 1, 1), (1, 1, 1), 4, 2),
    ((2, 4, 4), (2, 4, 4), (1, 1, 1), (0, 0, 0), 6, 9),
    ((2, 4, 4), (2, 1, 1), (1, 1, 1), (0, 0, 0), 3, 3),
    ((8, 12), (3, 3), (1, 1), (1, 1), 2, 3),
    ((11, 9), (7, 7), (2, 2), (3, 3), 3, 4),
    ((7, 7), (1, 1), (2, 2), (0, 0), 3, 4),
    ((13,), (5,), (1,), (2,), 4, 4),
]


def reference(x, kernel, stride, padding):
    axes = "DHW"[-len(stride) :]
    layout = (f"N{axes}C", f"{axes}IO", f"N{axes}C")
    return lax.conv_general_dilated(
        x, kernel, stride, [(p, p) for p in padding], dimension_numbers=layout
    )


def agree(ours, theirs, first, second, rng, tolerance=1e-4):
    cotangent = rng.normal(size=jax.eval_shape(theirs, first, second).shape).astype("f")

    @jax.jit
    def results(*operands):
        pairs = (jax.vjp(function, *operands) for function in (ours, theirs))
        return [(value, *gradients(cotangent)) for value, gradients in pairs]

    for value, truth in zip(*jax.device_get(results(first, second)), strict=True):
        np.testing.assert_allclose(value, truth, atol=tolerance * truth.std())


@pytest.fixture(params=["patches", "winograd"])
def form(request, monkeypatch):
    """Forces a form where its shapes allow, and makes the batch go in several groups."""
    monkeypatch.setattr(windows, "_BYTES_AT_ONCE", 1 if request.param == "winograd" else 30_000)
    monkeypatch.setattr(winograd, "_LEAST_CHANNELS", 1 if request.param == "winograd" else 99)
    monkeypatch.setattr(winograd, "_LEAST_POSITIONS", 1)
    winograd._toom_cook.cache_clear()  # What is in it afterwards shows which form ran.
    return request.param


@pytest.mark.parametrize("case", CASES, ids=str)
def test_values_and_gradients_equal_those_of_lax(rng, form, case):
    space, taps, stride, padding, inputs, outputs = case
    x, kernel = (
        jnp.asarray(rng.normal(size=shape), jnp.float32)
        for shape in ((4, *space, inputs), (*taps, inputs, outputs))
    )
    geometry = Geometry.of(space, kernel.shape, stride, padding)
    if form == "winograd" and not winograd.Winograd.suits(geometry, 4):
        assert case not in (CASES[0], CASES[1], CASES[4])
        return
    agree(
        lambda *a: convolve(*a, stride, padding),
        lambda *a: reference(*a, stride, padding),
        x,
        kernel,
        rng,
    )

    def transpose(y, kernel):
        return jax.linear_transpose(lambda x: reference(x, kernel, stride, padding), x)(y)[0]

    y = rng.normal(size=(4, *geometry.coarse[-len(space) :], outputs)).astype("f")
    agree(lambda *a: convolve_transposed(*a, stride, padding), transpose, y, kernel, rng)
    assert (winograd._toom_cook.cache_info().currsize > 0) == (form == "winograd")


def both_ways(convolution, transposed):
    def apply(x, kernel):
        return transposed(jnp.tanh(convolution(x, kernel, (2, 2), (1, 1))), kernel, (2, 2), (1, 1))

    return apply


def reference_transposed(y, kernel, stride, padding):
    options = {"dimension_numbers": ("NHWC", "HWIO", "NHWC"), "transpose_kernel": True}
    return lax.conv_transpose(y, kernel, stride, "SAME", **options)


def energy(apply):
    return lambda *operands: (apply(*operands) ** 2).sum()


def gradient(apply):
    return jax.grad(energy(apply), (0, 1))


TRANSFORMS = {
    "jvp": lambda f, xs, ks: jax.jvp(f, (xs[0], ks[0]), (xs[1], ks[1])),
    "jvp of grad": lambda f, xs, ks: jax.jvp(gradient(f), (xs[0], ks[0]), (xs[1], ks[1])),
    "grad of grad": lambda f, xs, ks: gradient(lambda *a: gradient(f)(*a)[1])(xs[0], ks[0]),
    "vmap of grad": lambda f, xs, ks: jax.vmap(gradient(f), (1, None))(xs, ks[0]),
    "grad of vmap": lambda f, xs, ks: gradient(jax.vmap(f))(xs, ks),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_every_transform_gives_what_it_gives_for_lax(rng, name):
    xs, kernels = (rng.normal(size=s).astype("f") / 3 for s in ((2, 3, 4, 6, 2), (2, 4, 4, 2, 3)))
    ours, theirs = (
        jax.jit(functools.partial(TRANSFORMS[name], both_ways(*pair)))(xs, kernels)
        for pair in ((convolve, convolve_transposed), (reference, reference_transposed))
    )
    for value, truth in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        np.testing.assert_allclose(value, truth, atol=1e-4 * truth.std())


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
def test_accelerators_get_only_the_convolutions_of_lax(platform):
    traced = jax.jit(gradient(both_ways(convolve, convolve_transposed))).trace(
        np.zeros((1, 4, 6, 2), "f"), np.zeros((4, 4, 2, 3), "f")
    )
    program = traced.lower(lowering_platforms=(platform,)).as_text()
    assert program.count("stablehlo.convolution") == 6
    assert "gather" not in program


def test_the_accelerators_form_gives_the_cpus_values(rng, monkeypatch):
    x, kernel = (rng.normal(size=shape).astype("f") for shape in ((2, 4, 6, 2), (4, 4, 2, 3)))
    on_cpu = both_ways(convolve, convolve_transposed)(x, kernel)
    monkeypatch.setattr(lax, "platform_dependent", lambda *a, cpu, default: default(*a))
    elsewhere = both_ways(convolve.__wrapped__, convolve_transposed.__wrapped__)(x, kernel)
    np.testing.assert_allclose(elsewhere, on_cpu, atol=1e-4)


def test_a_seed_gives_the_same_weights_under_jit_and_vmap():
    def build(seed):
        rngs = nnx.Rngs(jax.random.key(seed))
        return Conv(8, 16, (3, 3), rngs=rngs), Norm(16, rngs=rngs)

    def weights(layers):
        return layers[0].kernel[...], layers[1].scale[...]

    eager = [weights(build(seed)) for seed in range(2)]
    assert eager[1][0].std() == pytest.approx(np.sqrt(2 / 72), rel=0.1)
    jitted, mapped = weights(nnx.jit(build)(1)), weights(nnx.vmap(build)(jnp.arange(2)))
    for part in range(2):
        np.testing.assert_array_equal(jitted[part], eager[1][part])
        np.testing.assert_array_equal(mapped[part], [eager[0][part], eager[1][part]])


def test_bfloat16_is_close_to_float32(rng):
    x, kernel = (
        jnp.asarray(rng.normal(size=shape), jnp.float32) for shape in ((2, 8, 8, 16), (4, 4, 16, 8))
    )

    def rounded(*operands):
        return convolve(*(a.astype("bfloat16") for a in operands), (2, 2), (1, 1)).astype("float32")

    agree(rounded, lambda *a: reference(*a, (2, 2), (1, 1)), x, kernel, rng, tolerance=0.03)

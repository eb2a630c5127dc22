from types import SimpleNamespace

import jax
import numpy as np
import pytest
from flax import nnx

from experiments.filter_patches import receptive_field, top_patches
from gazejax.metrics import maps
from gazejax.models.future.dfg import pictures_at_once
from gazejax.models.inputs import unit_range
from gazejax.models.registry import design_of
from gazejax.networks.weights import weights_of
from gazejax.training import steps
from gazejax.training.recipe import Batch
from gazejax.training.recipes import configure, recipe_of


def build(model="dfg", preset="tiny", **changes):
    """Without a prior, so that no layer starts at 0."""
    config = configure(model, preset, **{"start_prior_deg": ()} | changes)
    network = design_of(model).network(config, nnx.Rngs(0))
    network.eval()
    return config, network


def random_batch(rng, size):
    ones = np.ones((size, 32), np.float32)
    pictures = rng.integers(0, 256, (size, 32, 64, 64, 3), np.uint8)
    return Batch(
        {"picture": pictures}, rng.random((size, 32, 2), np.float32), ones, ones, ones, ones
    )


def take_steps(config, network, stage, batch, count):
    mesh = steps.device_mesh(config.batch)
    step, stage = steps.step_of(config, stage, mesh), recipe_of(config.model).stages(config)[stage]
    start = (
        jax.tree.map(np.array, weights_of(network)),
        steps.first_moments(network, stage, config),
    )
    (weights, moments), losses = steps.on_every_device(start, mesh), []
    for _ in range(count):
        weights, moments, found = step(weights, moments, steps.shared_out(batch, mesh))
        losses.append([float(found[name]) for name in stage.losses])
    return weights, losses


def peer_of(network, width):
    pytest.importorskip("torch")
    from experiments.reference.dfg import DFG

    peer = DFG(width)
    peer.copy_from(jax.device_get(weights_of(network)))
    return peer


def test_the_published_size_matches_pytorch(rng):
    torch = pytest.importorskip("torch")
    _, network = build(width=128)  # With scaled weights, so that no layer's output is near 0.
    for _, layer in nnx.iter_graph(network):
        if isinstance(layer, nnx.BatchNorm):
            layer.mean[...], layer.bias[...] = rng.normal(0, 0.1, (2, *layer.mean.shape))
            layer.var[...] = rng.uniform(1, 2, layer.var.shape)
    peer = peer_of(network, 128).eval()
    for ours, theirs in (
        (network.generator, peer.g),
        (network.discriminator, peer.d),
        (network.predictor, peer.gp),
    ):
        sizes = [weight.size for weight in jax.tree.leaves(nnx.state(ours, nnx.Param))]
        assert sum(sizes) == sum(weight.numel() for weight in theirs.parameters())

    @jax.jit
    def outputs(network, picture):
        clip = network.generator(picture).clip
        return clip, network.discriminator(clip), network.predictor(clip)

    picture = rng.uniform(-1, 1, (1, 64, 64, 3)).astype(np.float32)
    with torch.no_grad():
        clip = peer.g(torch.tensor(picture).movedim(-1, 1))
        expected = clip.movedim(1, -1), peer.d(clip), peer.gp(clip)
    for ours, theirs in zip(outputs(network, picture), expected, strict=True):
        assert ours.shape == theirs.shape and theirs.std() > 0.01
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_both_training_steps_follow_pytorchs(rng):
    torch = pytest.importorskip("torch")
    config, _ = build(preset="paper", width=4, batch=2)
    (_, network), batch = build(width=4), random_batch(rng, 2)
    real = torch.tensor(np.array(unit_range(batch.inputs["picture"]))).movedim(-1, 1)
    target = torch.tensor(
        np.array(maps.gaussian(batch.gaze_xy, np.array([50 / 640, 50 / 480]), 64))
    )
    for stage, step in enumerate(
        (lambda p: p.adversarial_step(real), lambda p: [p.gaze_step(real[:, :, 0], target)])
    ):
        peer = peer_of(network, 4)
        ours, theirs = (
            np.array(take_steps(config, network, stage, batch, 3)[1]),
            np.array([step(peer) for _ in range(3)]),
        )
        np.testing.assert_allclose(ours, theirs, rtol=2e-3)
        np.testing.assert_allclose(ours[2] - ours[0], theirs[2] - theirs[0], rtol=0.05, atol=1e-5)


def test_the_first_map_alone_equals_the_first_of_all(rng):
    _, network = build("salfusion", width=2, prior=True)
    picture = rng.uniform(-1, 1, (2, 64, 64, 3)).astype(np.float32)
    first, every = jax.jit(lambda net, x: (net(x, 1), net(x)))(network, picture)
    np.testing.assert_allclose(first[:, 0], every[:, 0], atol=1e-4)
    np.testing.assert_allclose(np.exp(every).sum(axis=(2, 3)), 1, atol=1e-4)


def test_frames_without_gaze_or_weight_teach_nothing(rng):
    config, network = build("saldirect", width=2, batch=1, horizon_weights=(1, 1, 1, 1))
    batch = random_batch(rng, 1)
    batch = batch._replace(gaze_weight=batch.gaze_weight * (np.arange(32) != 2))
    moved = np.where(np.isin(np.arange(32), [0, 1, 3])[:, None], batch.gaze_xy, 0.1)
    one, other = (
        take_steps(config, network, 0, b, 1) for b in (batch, batch._replace(gaze_xy=moved))
    )
    jax.tree.map(np.testing.assert_array_equal, one, other)


@pytest.mark.parametrize("index", [0, 1])
def test_training_steps_lower_to_lax_convolutions_on_accelerators(rng, index):
    config, network = build(width=2, batch=1, start_prior_deg=(6.5, 7, 8), precision="bfloat16")
    stage = recipe_of("dfg").stages(config)[index]
    step = steps.compile_step(network, stage, config, steps.device_mesh(1))
    arguments = (
        weights_of(network),
        steps.first_moments(network, stage, config),
        random_batch(rng, 1),
    )
    traced = step.trace(*arguments)
    for platform in ("cuda", "tpu"):
        program = traced.lower(lowering_platforms=(platform,)).as_text()
        assert program.count("stablehlo.convolution") > 10


def test_an_accelerator_takes_as_many_pictures_as_fit_its_memory(monkeypatch):
    paper, tiny = configure("dfg", "paper"), configure("dfg")
    assert [pictures_at_once(paper, count) for count in (1, 2, 64)] == [1, 4, 4]
    device = SimpleNamespace(memory_stats=lambda: {"bytes_limit": 12e9})
    monkeypatch.setattr(jax, "local_devices", lambda: [device])
    assert [pictures_at_once(paper, 64), pictures_at_once(tiny, 64)] == [8, 64]
    assert pictures_at_once(tiny, 7) == 8


def test_the_small_generator_starts_from_its_input_and_can_move_it(rng):
    generator = build(width=1, start_prior_deg=(6.5, 7, 8))[1].generator
    generator.mask_bias[...] -= 30
    generator.motion.bias[...] = np.array([2, -3]) / (64 * 0.02)
    picture = rng.uniform(-1, 1, (1, 64, 64, 3)).astype(np.float32)
    [clip] = jax.jit(lambda generator: generator(picture).clip)(generator)
    np.testing.assert_allclose(clip[0], picture[0], atol=1e-4)
    np.testing.assert_allclose(clip[31, :-3, 2:], picture[0, 3:, :-2], atol=1e-4)


def test_a_top_patch_is_the_field_that_gave_its_activation(rng):
    predictor = build(width=2)[1].predictor
    assert [receptive_field(predictor, layer) for layer in (1, 4)] == [(3, 1, -1), (14, 2, -6)]
    clips = rng.integers(0, 256, (3, 32, 64, 64, 3), np.uint8)
    clips[:, [0, -1]] = clips[:, :, [0, -1]] = clips[:, :, :, [0, -1]] = 128
    first = predictor.convs[0]
    for index, patches in enumerate(top_patches(predictor, clips, layer=1, count=2)):
        assert len(patches) == 2 and patches[0].activation >= patches[1].activation
        response = (unit_range(patches[0].pixels) * first.kernel[..., index]).sum()
        assert response == pytest.approx(patches[0].activation, abs=0.02)

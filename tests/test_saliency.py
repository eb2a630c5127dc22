import io

import av
import jax
import numpy as np
import pytest
from PIL import Image, ImageDraw

import gazejax
from gazejax.models import registry
from gazejax.saliency import aim, obdl
from gazejax.video import open_video
from gazejax.video.block_bits import BlockCoder
from tests.helpers import reduced

STATIC = ["itti", "gbvs", "aim", "aws", "imsig"]
MOVING = ["aws-d", "obdl"]
ODD_ONES = [(1, 3), (3, 1)]


def search_display(odd, colour="#00b000", upright=True, shift=0, half_px=(4, 14)):
    """Green upright bars on grey, 5 by 5, of which one differs."""
    picture = Image.new("RGB", (256, 256), "#606060")
    for place in np.ndindex(5, 5):
        x, y = 40 + 44 * np.array(place) + (shift * (place == odd), 0)
        half_x, half_y = half_px if upright or place != odd else half_px[::-1]
        ImageDraw.Draw(picture).rectangle(
            (x - half_x, y - half_y, x + half_x, y + half_y), colour if place == odd else "#00b000"
        )
    return np.asarray(picture)


def miss_px(model, frames, odd):
    return np.linalg.norm(
        gazejax.predict(np.array(frames), model, fps=30).xy_px[-1] - (40 + 44 * np.array(odd))
    )


@pytest.mark.parametrize("odd", ODD_ONES)
@pytest.mark.parametrize("model", [*STATIC, "aws-d"])
def test_a_colour_pops_out(model, odd):
    assert miss_px(model, [search_display(odd, colour="#b00000", half_px=(17, 17))], odd) < 22


@pytest.mark.parametrize("odd", ODD_ONES)
@pytest.mark.parametrize("model", ["itti", "aim", "aws"])
def test_an_orientation_pops_out(model, odd):
    assert miss_px(model, [search_display(odd, upright=False)], odd) < 20


@pytest.mark.parametrize("odd", ODD_ONES)
@pytest.mark.parametrize("model", MOVING)
def test_a_motion_pops_out(model, odd):
    assert miss_px(model, [search_display(odd, shift=2 * n) for n in range(-7, 1)], odd) < 20


@pytest.mark.parametrize("model", STATIC + MOVING)
def test_a_blank_picture_gives_the_centre(model):
    track = gazejax.predict(np.full((2, 90, 120, 3), 77, np.uint8), model, fps=30)
    np.testing.assert_allclose(track.xy_px, [[60, 45]] * 2, atol=4)


@pytest.mark.parametrize("model", MOVING)
def test_a_stream_equals_a_whole_video(frames, model):
    stream = gazejax.Stream(model, fps=20)
    live = [stream.push(frame)[:2] for frame in frames[:70]]
    np.testing.assert_allclose(live, gazejax.predict(frames[:70], model, fps=20).xy_px, atol=0.01)


@pytest.mark.parametrize(
    ("model", "least"),
    [
        ("imsig", 0.9999),
        ("aim", 0.999),
        ("aws", 0.999),
        ("aws-d", 0.999),
        ("gbvs", 0.95),
        ("itti", 0.8),
    ],
)
def test_maps_agree_with_a_scipy_or_opencv_transcription(frames, model, least):
    pytest.importorskip("cv2")
    from experiments.reference.saliency import MODELS

    built = registry.build(model)
    clip = reduced(open_video(frames[20:27], fps=20), built.reduction) / np.float32(255)
    given = clip[-built.module.FRAMES :] if model in MOVING else clip[-1]
    ours, theirs = jax.jit(built.module.saliency)(np.moveaxis(given, -1, -3)), MODELS[model](given)
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > least
    if model == "imsig":
        np.testing.assert_allclose(ours, theirs, atol=5e-3)


def test_the_field_of_obdl_agrees_with_a_transcription_that_takes_one_block_at_a_time(rng):
    pytest.importorskip("cv2")
    from experiments.reference import saliency as reference

    bits = rng.exponential(30, (18, *obdl.BLOCKS)).round().astype("f4")
    bits[:9, 3:8, 2:8] += 150
    bits[6:, 8:13, 11:17] += 200
    state, step, maps = obdl.init(), jax.jit(obdl.step), []
    for frame in bits:
        state, saliency = step(state, frame, 1 / 30)
        maps.append(saliency)
    np.testing.assert_allclose(maps, reference.obdl(bits), atol=1e-4)
    assert state.labels[0, 10, 14] and not state.labels[0, 5, 5]


def test_block_bits_are_those_of_a_stream_that_decodes_to_the_video(frames):
    counting, coding = BlockCoder(144, 192), BlockCoder(144, 192)
    bits, packets = zip(*[(counting.bits(f), coding.code(f)) for f in frames[:6]], strict=True)
    with av.open(io.BytesIO(b"".join(packets)), format="h264") as stream:
        decoded = [frame.to_ndarray(format="rgb24") for frame in stream.decode()]
    assert abs(np.array(decoded, float) - frames[:6]).mean() < 4
    assert not bits[0].any()
    for counted, packet in zip(bits[1:], packets[1:], strict=True):
        lengths = []
        for number, unit in enumerate(packet.split(b"\0\0\1")[1:]):
            text = "".join(f"{byte:08b}" for byte in unit[1:].replace(b"\0\0\3", b"\0\0"))
            golomb = 2 * text.index("1") + 1
            assert int(text[:golomb], 2) - 1 == number
            lengths.append(text.rindex("1") - golomb)
        np.testing.assert_array_equal(counted.ravel(), np.subtract(lengths, min(lengths)))


def test_a_texture_costs_far_fewer_bits_when_it_moves_than_when_it_is_new(rng):
    texture = rng.integers(256, size=(2, 16, 32, 1), dtype=np.uint8).repeat(4, 1).repeat(4, 2)
    before, other = texture.repeat(3, axis=3)
    after = before.copy()
    after[16:32, 16:32], after[16:32, 80:96] = before[14:30, 13:29], other[16:32, 80:96]
    coder = BlockCoder(64, 128)
    coder.bits(before)
    bits = coder.bits(after)
    assert 0 == np.median(bits) < 3 * bits[1, 1] < bits[1, 5]


def test_the_filters_of_aim_respond_independently_and_sparsely_to_photographs():
    from scipy.stats import kurtosis, ortho_group

    from experiments.aim_basis import natural_patches

    patches = natural_patches(3000, seed=1)
    responses = patches @ np.moveaxis(aim.basis(), 1, -1).reshape(25, -1).T
    np.testing.assert_allclose(np.corrcoef(responses.T), np.eye(25), atol=0.25)
    turned = responses / responses.std(axis=0) @ ortho_group.rvs(25, random_state=0)
    assert kurtosis(responses).mean() > 1.4 * kurtosis(turned).mean()

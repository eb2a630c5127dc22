import numpy as np
import pytest
from scipy import ndimage, stats

from gazejax import Camera
from gazejax.metrics import gaze, maps


@pytest.fixture
def case(rng):
    predicted = (rng.integers(1, 30, (6, 12, 16)) ** 2).astype(np.float32)  # With many ties.
    xy = rng.uniform(size=(6, 2)).astype(np.float32)
    at = predicted[np.arange(6), (xy[:, 1] * 12).astype(int), (xy[:, 0] * 16).astype(int)]
    return predicted, rng.uniform(size=predicted.shape).astype(np.float32), xy, at


def test_angular_error_has_its_closed_forms():
    lens = Camera(640, 480, 90).lens
    np.testing.assert_allclose(
        gaze.angular_error_deg(np.array([0, 0.5]), np.array([1, 0.5]), lens), 90, rtol=1e-6
    )
    errors = gaze.angular_error_deg(np.array([[0.5, 1], [0.5, 0.5001]]), np.full(2, 0.5), lens)
    np.testing.assert_allclose(errors, np.degrees(np.arctan([0.75, 1.5e-4])), rtol=1e-3)


def test_angular_error_is_the_angle_between_rays(rng):
    lens, points = Camera(16, 9, 110).lens, rng.uniform(size=(2, 50, 2))
    rays = np.concatenate(
        [(points - 0.5) * 2 * np.tan(np.radians(55)) * [1, 9 / 16], np.ones((2, 50, 1))], axis=-1
    )
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    expected = np.degrees(np.arccos((rays[0] * rays[1]).sum(axis=-1)))
    np.testing.assert_allclose(gaze.angular_error_deg(*points, lens), expected, atol=1e-4)


def test_map_scores_agree_with_scipy(case):
    predicted, targets, xy, at = case
    p, q = (each.reshape(6, -1).astype(float) for each in (predicted, targets))
    p_sum, q_sum = p.sum(axis=1, keepdims=True), q.sum(axis=1, keepdims=True)
    pairs = [
        (maps.auc(predicted, xy), stats.mannwhitneyu(at[:, None], p, axis=1).statistic / 192),
        (maps.nss(predicted, xy), stats.zmap(at[:, None], p, axis=1)[:, 0]),
        (maps.kl(predicted, targets), stats.entropy(q, p, axis=1)),
        (maps.cc(predicted, targets), stats.pearsonr(p, q, axis=1).statistic),
        (maps.sim(predicted, targets), 1 - abs(p / p_sum - q / q_sum).sum(axis=1) / 2),
        (maps.information_gain(predicted, np.ones((12, 16)), xy), np.log2(at / p.mean(axis=1))),
    ]
    for ours, theirs in pairs:
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("level", [0.0, 0.1])
def test_a_flat_map_scores_chance(case, level):
    _, targets, xy, _ = case
    flat = np.full_like(targets, level)
    assert (maps.auc(flat, xy) == 0.5).all()
    assert not maps.nss(flat, xy).any() and not maps.cc(flat, targets).any()
    assert np.isfinite(maps.kl(flat, targets)).all()


def test_precision_and_recall_count_pixels():
    predicted, truth = np.array([[4.0, 3, 2, 0]]), np.array([[True, False, True, True]])
    precision, recall = maps.precision_recall(predicted, truth, np.array([0.4, 0.8, 1.0]))
    np.testing.assert_allclose(precision, [2 / 3, 1, 0])
    np.testing.assert_allclose(recall, [2 / 3, 1 / 3, 0])


def test_point_auc_equals_the_blurred_impulse_of_the_published_code(rng):
    points = rng.uniform(size=(8, 2))
    truths = np.clip(points + rng.normal(0, 0.12, (8, 2)), 0, 0.999)
    for point, truth, ours in zip(
        points, truths, gaze.point_auc(points, truths, 64, 3.2), strict=True
    ):
        impulse = np.zeros((64, 64))
        impulse[*(point[::-1] * 64).astype(int)] = 1
        blob = ndimage.gaussian_filter(impulse, 3.2)
        assert ours == pytest.approx(
            1 - (blob > blob[*(truth[::-1] * 64).astype(int)]).mean(), abs=3e-3
        )


def test_the_true_region_is_glcs_177_pixels():
    target = maps.gaussian(np.full(2, 32.5 / 64), np.full(2, 3.2 / 64), 64)
    assert (target > target.max() / 16).sum() == 177

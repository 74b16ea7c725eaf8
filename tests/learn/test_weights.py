import numpy as np
import pytest

from evsel.learn.weights import balanced, without_signs


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("drop", [1.5, 0.5, 0, 5, 0, 0, 0]), ("absolute", [1, 1 / 3, 2 / 3, 5, 0, 0, 0])],
)
def test_each_sample_keeps_its_signed_yield(rule, expected):
    weight, sample = np.array([3.0, 1, -2, 5, 9, 1, -1]), np.array([0, 0, 0, 1, 1, 2, 2])
    rows = np.arange(7) != 4
    result, left_out = without_signs(np.zeros((1, 7), np.float32), weight, sample, rows, rule=rule, seed=0)
    np.testing.assert_allclose(result, expected)
    assert left_out == [2]


def test_reweighting_keeps_the_signed_distribution():
    # 40 % of the weights are negative below 0 and none above: the signed yields are as 0.2 to 1.
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (1, 20_000)).astype(np.float32)
    weight = np.where((x[0] < 0) & (random.random(20_000) < 0.4), -1.0, 1.0)
    result, _ = without_signs(x, weight, np.zeros(20_000, int), weight != 0, rule="reweight", seed=0)
    assert result.min() >= 0
    assert result.sum() == pytest.approx(weight.sum())
    assert result[x[0] < 0].sum() / result[x[0] >= 0].sum() == pytest.approx(0.2, abs=0.03)


def test_classes_are_balanced_at_a_mean_of_one():
    is_signal = np.arange(1000) < 10
    weight = balanced(np.random.default_rng(0).uniform(1e5, 2e5, 1000), is_signal.astype(int), ["b", "s"])
    assert weight.dtype == np.float32
    assert [weight[is_signal].sum(), weight[~is_signal].sum()] == pytest.approx([500, 500], rel=1e-5)

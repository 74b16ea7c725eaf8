import numpy as np
import pytest
from scipy import stats

from evsel.stats.agreement import Binned, compare_pass_fraction, compare_shape, compare_yield


def binned(data, prediction, variance=0.0, shifts=()):
    n = len(data)
    return Binned(
        np.array(data, float),
        np.array(prediction, float),
        np.broadcast_to(variance, n),
        np.reshape(shifts, (-1, n)),
    )


def test_exact_prediction_gives_pearsons_test():
    p_value, effect = compare_shape(binned([130, 90, 80], [50, 50, 50]), np.array([1.0, 2.0]))
    assert p_value == pytest.approx(stats.chisquare([130, 90, 80]).pvalue)
    assert effect.startswith("data/prediction = 1.30 ± 0.11 below 1")


def test_systematic_covers_the_difference_along_it():
    edges = np.array([1.0, 2.0])
    assert compare_shape(binned([1200, 1000, 800], [1000] * 3), edges)[0] < 1e-10
    assert compare_shape(binned([1200, 1000, 800], [1000] * 3, shifts=[200, 0, -200]), edges)[0] > 0.5
    assert compare_shape(binned([1200, 600, 1200], [1000] * 3, shifts=[200, 0, -200]), edges)[0] < 1e-10


def test_thin_and_negative_bins_are_merged():
    merged = compare_shape(binned([1, 0, 59, 38, 2], [2, -1, 49, 53, -3]), np.arange(4.0))
    assert merged[0] == pytest.approx(stats.chisquare([60, 40]).pvalue)
    assert compare_shape(binned([5, 6], [5, 6]), np.zeros(1)) is None


def test_yield_is_a_poisson_test_for_an_exact_prediction():
    assert compare_yield(binned([9], [3]))[0] == pytest.approx(2 * stats.poisson.sf(8, 3))
    assert compare_yield(binned([0], [6]))[0] == pytest.approx(2 * np.exp(-6))


def test_yield_is_gaussian_for_large_counts():
    p_value, _ = compare_yield(binned([1_003_000], [1e6], variance=1e6, shifts=[1000]))
    assert stats.norm.isf(p_value / 2) == pytest.approx(3000 / np.sqrt(3e6), abs=0.01)


def test_pass_fraction_ignores_the_normalisation():
    assert compare_pass_fraction(binned([1800, 200], [900, 100]))[0] == pytest.approx(1)
    assert compare_pass_fraction(binned([1988, 12], [999, 1]))[0] == pytest.approx(
        2 * stats.poisson.sf(11, 2)
    )

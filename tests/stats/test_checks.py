"""The tests behind the checks must be calibrated on toys. Tolerances are three binomial errors."""

import numpy as np
import pytest
from scipy.stats import ks_2samp, kstest
from sklearn.metrics import roc_auc_score

from evsel.stats.comparison import Bootstrap, Resampled
from evsel.stats.flatness import flatness
from evsel.stats.metrics import kolmogorov_smirnov


def test_the_paired_interval_covers_zero_for_two_equally_good_classifiers():
    random, is_signal, bootstrap = np.random.default_rng(0), np.arange(2000) < 700, Bootstrap(2000)

    def merit(score, weight):
        signal, background = (weight * (score > 0.8) * own for own in (is_signal, ~is_signal))
        replicas = bootstrap.sums(signal) / np.sqrt(bootstrap.sums(background))
        return Resampled(signal.sum() / np.sqrt(background.sum()), replicas)

    covered = []
    for _ in range(300):
        first, second = random.normal(is_signal, 0.8) + random.normal(0, 0.6, (2, 2000))
        weight = random.lognormal(0, 0.5, 2000) * random.choice([1, -1], 2000, p=[0.9, 0.1])
        auc = bootstrap.auc(first, is_signal, weight).less(bootstrap.auc(second, is_signal, weight))
        covered.append([auc.sign == 0, merit(first, weight).less(merit(second, weight)).sign == 0])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.038)


def test_the_auc_is_that_of_scikit_learn_and_copies_add_no_precision():
    random, is_signal = np.random.default_rng(0), np.arange(3000) < 1000
    score, weight = random.normal(is_signal, 1).round(1), random.uniform(0.5, 2, 3000)
    once = Bootstrap(3000).auc(score, is_signal, weight)
    assert once.value == pytest.approx(roc_auc_score(is_signal, score, sample_weight=weight))
    events = np.repeat(random.permutation(3000), 4)
    copied = Bootstrap(12_000, events).auc(*(np.repeat(each, 4) for each in (score, is_signal, weight)))
    assert copied.replicas.std() == pytest.approx(once.replicas.std(), rel=0.1)


def test_the_weighted_kolmogorov_smirnov_test_has_flat_p_values():
    random = np.random.default_rng(0)
    first, second = random.normal(size=(2, 500))
    distance, p_value = kolmogorov_smirnov(first, np.ones(500), second, np.full(500, 1e-3))
    assert distance == pytest.approx(ks_2samp(first, second).statistic)
    assert p_value == pytest.approx(ks_2samp(first, second).pvalue, abs=0.02)
    toys = zip(random.normal(size=(400, 2, 1000)), random.lognormal(0, 0.8, (400, 2, 1000)), strict=True)
    p_values = [kolmogorov_smirnov(x[0], w[0], x[1], w[1])[1] for x, w in toys]
    assert kstest(p_values, "uniform").statistic < 0.1


def test_a_flat_efficiency_has_flat_p_values_also_if_heavy_events_pass_less():
    random, p_values = np.random.default_rng(0), []
    for _ in range(300):
        weight = random.choice([1, 5, -1], 3000, p=[0.6, 0.3, 0.1])
        passes = random.random(3000) < np.where(weight == 5, 0.1, 0.4)
        p_values.append(flatness(random.exponential(size=3000), passes, weight.astype(float))[3])
    assert kstest(p_values, "uniform").statistic < 0.1


def test_the_spread_of_a_linear_efficiency():
    random = np.random.default_rng(0)
    mass = random.random(100_000)
    _, efficiency, spread, p_value = flatness(mass, random.random(100_000) < mass, np.ones(100_000))
    assert efficiency.y == pytest.approx(np.arange(0.1, 2, 0.2), abs=0.04)
    assert (spread, p_value) == pytest.approx((np.arange(0.1, 2, 0.2).std(), 0), abs=0.01)


@pytest.mark.parametrize(
    ("values", "edges"),
    [
        ([0] * 19 + [1], [-0.5, 0.5, 1.5]),
        ([0.5] * 19 + [1.5], [0.5, 1.5, 2]),
        ([2.5], None),
        ([np.nan], None),
    ],
)
def test_shared_values_get_bins_of_their_own(values, edges):
    found = flatness(np.resize(np.array(values, float), 2000), np.arange(2000) % 3 == 0, np.ones(2000))
    assert (found and found[0]) == edges

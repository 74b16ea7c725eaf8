"""Intervals, the ROC, bins and correlations against other implementations."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from evsel.config.analysis import Variable
from evsel.stats.binning import bin_numbers, plot_edges
from evsel.stats.correlation import correlation_matrix
from evsel.stats.intervals import efficiency, fraction, poisson_interval
from evsel.stats.roc import roc
from evsel.stats.scan import Ranked, Scored


@pytest.mark.parametrize("passed", [0, 1, 17, 49, 50])
@pytest.mark.parametrize("weight", [1.0, 1e-3, 2e5])
def test_equal_weights_give_clopper_pearson(passed, weight):
    expected = stats.binomtest(passed, 50).proportion_ci(0.6826894921)
    interval = efficiency(passed * weight, passed * weight**2, 50 * weight, 50 * weight**2)
    assert (interval.low, interval.high) == pytest.approx((expected.low, expected.high), abs=1e-7)


def test_weighted_interval_covers():
    rng, covered = np.random.default_rng(0), []
    for _ in range(2000):
        w, passes = rng.exponential(1, 400) * rng.choice([1, -1], 400, p=[0.85, 0.15]), rng.random(400) < 0.3
        interval = fraction(
            w[passes].sum(), (w[passes] ** 2).sum(), w[~passes].sum(), (w[~passes] ** 2).sum()
        )
        covered.append(interval.low <= 0.3 <= interval.high)
    assert 0.66 < np.mean(covered) < 0.78


def test_negative_weights_cannot_push_an_interval_out_of_range():
    interval = fraction(10, 12, -1, 3)
    assert 0 < interval.low < interval.value == interval.high == 1


def test_poisson_interval_matches_the_pdg_table():
    low, high = poisson_interval(np.array([0.0, 1.0, 10.0]))
    assert [*low, *high] == pytest.approx([0, 0.173, 6.891, 1.841, 3.300, 14.267], abs=1e-3)


def ranked(score, weight, event=None):
    return Ranked([Scored(score.astype(np.float32), weight, np.arange(len(score)) % 4, event=event)], 4)


def test_auc_matches_scikit_learn_with_ties_and_weights():
    rng = np.random.default_rng(0)
    score, weight = np.round(rng.random(600) * np.repeat([1, 0.7], 300), 1), rng.exponential(1, 600)
    label = np.arange(600) < 300
    curve = roc(ranked(score[label], weight[label]), ranked(score[~label], weight[~label]))
    assert curve.auc == pytest.approx(roc_auc_score(label, score, sample_weight=weight))
    assert curve.fold_aucs == pytest.approx(
        [roc_auc_score(label[k::4], score[k::4], sample_weight=weight[k::4]) for k in range(4)]
    )


def test_auc_keeps_the_signs_of_weights():
    rng = np.random.default_rng(1)
    s, b, ws, wb = rng.random(50), rng.random(70) * 0.8, rng.normal(1, 1, 50), rng.normal(1, 1, 70)
    expected = ws @ (s[:, None] > b) @ wb / ws.sum() / wb.sum()
    assert roc(ranked(s, ws), ranked(b, wb)).auc == pytest.approx(expected)


@pytest.mark.parametrize("candidates", [1, 4])
def test_auc_error_matches_the_spread_of_toys(candidates):
    rng, curves = np.random.default_rng(2), []
    event = np.repeat(np.arange(300), candidates)
    for _ in range(300):
        classes = [
            ranked(stats.norm.cdf(rng.normal(mu, 1, 300))[event], rng.exponential(1, 300)[event], event)
            for mu in (1, 0)
        ]
        curves.append(roc(*classes))
    assert np.mean([c.auc_error for c in curves]) == pytest.approx(np.std([c.auc for c in curves]), rel=0.12)


def test_roc_curve_matches_two_gaussians():
    rng = np.random.default_rng(3)
    curve = roc(*(ranked(stats.norm.cdf(rng.normal(mu, 1, 100_000)), np.ones(100_000)) for mu in (1, 0)))
    expected = stats.norm.sf(stats.norm.isf(curve.signal_efficiency) + 1)
    assert curve.background_efficiency == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("n_bins", [1, 10, 300])
def test_bins_match_numpy_in_double_precision(n_bins):
    edges = np.linspace(0, 1, n_bins + 1)
    values = np.concatenate([np.random.default_rng(0).normal(0.5, 0.5, 1000), edges, [np.nan]]).astype(
        np.float32
    )
    expected = np.histogram(values[:-1].astype(float).clip(0, 1), edges)[0]
    assert np.bincount(bin_numbers(values, edges[1:-1])).tolist() == [*expected, 1]


def test_automatic_edges():
    assert plot_edges(Variable(), [np.array([2.0, 3, 3, 4])]).tolist() == [1.5, 2.5, 3.5, 4.5]
    assert plot_edges(Variable(), [np.linspace(0.3, 99.2, 10_000)]).tolist() == list(range(0, 101, 4))
    for degenerate in ([], [np.nan], [1e10], [1e30], [0.25, 0.25]):
        assert np.diff(plot_edges(Variable(), [np.array(degenerate, np.float32)])).min() > 0


def test_correlations_match_pandas_on_repeated_rows():
    rng = np.random.default_rng(0)
    x = rng.multivariate_normal([1e4, 0, 0], [[1, 0.6, 0], [0.6, 1, -0.3], [0, -0.3, 1]], 200).T
    x[1, ::3] = np.nan
    repeats = rng.integers(1, 4, 200)
    matrix = correlation_matrix([*x, np.full(200, 0.1)], repeats.astype(float))
    expected = pd.DataFrame(np.repeat(x.T, repeats, axis=0)).corr().to_numpy()
    assert np.array([row[:3] for row in matrix[:3]]) == pytest.approx(expected, abs=1e-6)
    assert matrix[3] == [None] * 4

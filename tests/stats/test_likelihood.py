"""Fits of hand-made templates, against closed forms and pyhf's own inference."""

import math
import warnings

import numpy as np
import pyhf
import pytest
from scipy.optimize import approx_fprime, brentq
from scipy.stats import norm

from evsel.stats.measurement import Experiment, infer
from evsel.stats.templates import Channel, Templates, merged


def templates(signal, *backgrounds, data=None, variance=0.0, shifts=(), guard=0.0, free=()):
    """One channel. `variance` is that of the first background; each of `shifts` is mirrored."""
    sums = np.array([signal, *backgrounds], float).reshape(1 + len(backgrounds), -1)
    variances = np.zeros_like(sums)
    variances[1] = variance
    up = np.reshape(shifts, (len(shifts), *sums.shape))
    counts = np.zeros(sums.shape[1]) + (0 if data is None else data)
    channel = Channel("all", np.arange(sums.shape[1] + 1.0), sums, variances, np.stack([up, -up], 1), counts)
    processes = ["s", *"bcd"[: len(backgrounds)]]
    nuisances = [f"n{number}" for number in range(len(shifts))]
    return Templates(
        [channel], processes, np.arange(len(sums)) == 0, nuisances, guard, data is not None, free
    )


def fit(*arguments, **options):
    return infer(templates(*arguments, **options), [], 2.0)


@pytest.mark.parametrize("n", [0, 3, 100, 160, 10**7])
def test_counting_gives_the_excess_over_the_signal(n):
    observed = fit(40, 100, data=n, variance=9, shifts=[[2, 10]]).observed
    assert observed.signal_strength == pytest.approx((n - 100) / 40, abs=1e-6)
    assert observed.cross_section_pb == pytest.approx(2 * observed.signal_strength)
    # A Poisson interval is wider than sqrt(N) by 1/(36 N).
    assert observed.statistical == pytest.approx(math.sqrt(max(n, 1)) / 40, rel=0.01)


def test_errors_and_impacts_are_those_of_linear_propagation():
    found = fit(4000, 10000, data=16000, variance=50**2, guard=1100, shifts=[[40, 100], [0, -30]])
    impacts = {"n0": -(1.5 * 40 + 100) / 4000, "n1": 30 / 4000, "statistics of the background": 60 / 4000}
    assert {p.name: p.impact for p in found.parameters if p.impact} == pytest.approx(impacts, rel=2e-3)
    assert found.observed.systematic == pytest.approx(math.hypot(*impacts.values()), rel=2e-3)


def test_asimov_significance_is_that_of_cowan_and_others():
    s, b = np.array([3.0, 10, 5]), np.array([100.0, 20, 1])
    exact = math.sqrt(np.sum(2 * ((s + b) * np.log(1 + s / b) - s)))  # Equation 97, summed over bins.
    assert fit(s, b).expected.significance == pytest.approx(exact, rel=1e-6)


def test_asimov_significance_with_an_uncertain_background():
    s, b, v = 200, 1000, 30.0**2
    half = (s + b) * math.log((s + b) * (b + v) / (b * b + (s + b) * v))
    half -= b * b / v * math.log(1 + v * s / (b * (b + v)))
    # The formula has a Poisson constraint where the likelihood has a Gaussian one.
    assert fit(s, b, variance=v).expected.significance == pytest.approx(math.sqrt(2 * half), rel=0.02)


def test_expected_limits_solve_the_closed_form():
    def limit(band):
        z = norm.ppf(1 - 0.05 * norm.cdf(band)) + band
        return brentq(lambda mu: 2 * (10 * mu - 50 * math.log1p(10 * mu / 50)) - z * z, 0, 100)

    expected = fit(10, 50).expected
    assert [expected.limit, *expected.limit_band] == pytest.approx(
        list(map(limit, (0, -2, -1, 1, 2))), rel=5e-4
    )


@pytest.mark.parametrize("data", [[58, 49, 31, 9], [55, 30, 11, 0]], ids=["excess", "deficit"])
def test_limit_and_significance_are_those_of_pyhf(data):
    shifts = [[[0, 1, 1, 0], [5, 2, 0, 0], [0, 0, 1, 0]], [[0, 0, 0, 0], [0, 0, 0, 0], [2, 2, 2, 0.5]]]
    found = fit(
        [1, 8, 9, 2],
        [40, 25, 10, 3],
        [10, 10, 10, 2],
        data=data,
        variance=[4, 3, 2, 1],
        shifts=shifts,
        free=["b"],
    )
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        workspace = pyhf.Workspace(found.workspace)
        model = workspace.model()
    counts = workspace.data(model)
    assert pyhf.infer.hypotest(found.observed.limit, counts, model) == pytest.approx(0.05, abs=5e-4)
    p_value = pyhf.infer.hypotest(0, counts, model, test_stat="q0")
    assert found.observed.significance == pytest.approx(norm.isf(p_value), abs=5e-3)
    assert (found.observed.signal_strength < 0) == (data[-1] == 0)


def test_cost_is_pyhf_s_and_the_gradient_is_its_derivative():
    rng = np.random.default_rng(0)
    one = templates(
        *rng.uniform(5, 20, (3, 4)), data=30, variance=2, shifts=rng.normal(size=(3, 3, 4)), free=["c"]
    )
    first = one.channels[0]
    other = Channel("a", first.edges, 2 * first.sums, first.sums, first.shifts[::-1], first.data)
    one.channels.append(other)
    likelihood = Experiment(one).likelihood
    data = likelihood.dataset(np.full(8, 30.0))
    for strength in (0.0, 1.3):
        values = likelihood.nominal + rng.normal(0, 0.2, len(likelihood.nominal))
        values[likelihood.strength] = strength
        reference = likelihood.model.logpdf(values, [*data.counts, *likelihood.config.auxdata])[0]
        assert likelihood.cost(values, data) == pytest.approx(-2 * reference)
        numerical = approx_fprime(values, likelihood.cost, 1e-7, data)
        assert likelihood.gradient(values, data) == pytest.approx(numerical, abs=1e-3)


def test_free_background_comes_from_the_bin_without_signal():
    found = fit([0, 100], [1000, 1000], data=[1500, 1700], free=["b"])
    assert found.observed.signal_strength == pytest.approx(2, abs=1e-3)
    assert found.observed.statistical == pytest.approx(math.sqrt(1500 + 1700) / 100, rel=1e-3)
    (factor,) = (p for p in found.parameters if p.kind == "normalisation")
    assert (factor.value, factor.error) == pytest.approx((1.5, math.sqrt(1500) / 1000), rel=1e-3)


def test_fit_that_has_no_minimum_is_no_result():
    found = fit([10, 20], [100, 200], data=[120, 230], free=["b"])
    assert (found.expected, found.observed, found.parameters) == (None, None, [])
    assert "there is no measurement: the bins cannot tell the signal and the free" in found.warnings[1]


def test_poor_fit_is_named():
    found = fit([0, 0, 10], [100, 100, 100], data=[150, 50, 110])
    deviance = 2 * (150 * math.log(1.5) + 50 * math.log(0.5))
    assert found.observed.goodness_of_fit == pytest.approx(math.exp(-deviance / 2), rel=1e-3)
    assert "describes the data badly" in found.warnings[0]


@pytest.mark.parametrize("background", [0, -2])
def test_background_that_is_not_positive_keeps_its_error(background):
    observed = fit(100, background, data=400, variance=20, guard=5).observed
    assert observed.signal_strength == pytest.approx((400 - background) / 100)
    assert observed.systematic == pytest.approx(5 / 100, rel=0.01)
    assert observed.significance is observed.limit is None


def test_thin_and_negative_bins_are_merged_and_named():
    thin = templates(
        [1] * 6, [50, -1, 0, 30, 40, 2], data=np.arange(6), variance=[50, 1, 0, 30, 40, 2], guard=1
    )
    found, (note,) = merged(thin, 5)
    (channel,) = found.channels
    assert (channel.edges.tolist(), channel.sums[1].tolist()) == ([0, 1, 4, 6], [50, 29, 42])
    assert channel.data.tolist() == [0, 6, 9]
    assert note.endswith("5 effective events: 1 to 4, 4 to 6.")


def test_a_negative_last_bin_is_merged_until_the_background_is_positive():
    # 6 - 8 is negative; 80 + 6 - 8 has 78^2 / 117 = 52 effective events.
    found, _ = merged(templates([5] * 4, [100, 80, 6, -8], variance=[100, 80, 6, 30], guard=1), 5)
    (channel,) = found.channels
    assert (channel.edges.tolist(), channel.sums[1].tolist()) == ([0, 1, 4], [100, 78])

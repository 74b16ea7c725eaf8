from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

from evsel.config.cut import CutSettings
from evsel.stats.cut import choose_cut
from evsel.stats.merit import asimov_z
from evsel.stats.scan import Change, Scan, Scored


def scored(rng, n, centre, weight):
    """Unit Gaussians, with the score Phi(x - 1.25), so that efficiencies have a closed form."""
    score = stats.norm.cdf(rng.normal(centre, 1, n) - 1.25).astype(np.float32)
    return Scored(score, np.full(n, float(weight)), (np.arange(n) % 5).astype(np.uint8))


def true_efficiency(threshold, centre):
    return stats.norm.sf(stats.norm.ppf(threshold) + 1.25 - centre)


@pytest.mark.parametrize("criterion", ["s_over_sqrt_b", "cross_section", "asimov"])
@pytest.mark.parametrize("backgrounds", [[(5000, 1.0)], [(400, 20.0), (20_000, 0.1)]])
def test_background_after_the_optimised_cut_is_unbiased(criterion, backgrounds):
    rng, total = np.random.default_rng(7), sum(n * weight for n, weight in backgrounds)
    estimated, true = [], []
    for _ in range(300):
        samples = [scored(rng, n, 0.0, weight) for n, weight in backgrounds]
        cut = choose_cut(Scan([scored(rng, 2000, 2.0, 0.05)], samples, 5), CutSettings(criterion=criterion))
        thresholds = np.array(cut.thresholds)
        estimated.append(sum(each.weight[each.score >= thresholds[each.fold]].sum() for each in samples))
        true.append(total * true_efficiency(thresholds, 0.0).mean())
    difference = np.subtract(estimated, true)
    assert abs(difference.mean()) < 3 * stats.sem(difference)
    assert stats.sem(difference) < 0.025 * np.mean(true), "too few toys to see a bias"


def test_one_threshold_for_all_folds_would_be_biased():
    """The check above can fail: the pooled optimum has too little background."""
    rng, ratios = np.random.default_rng(7), []
    for _ in range(300):
        background = scored(rng, 5000, 0.0, 1.0)
        cut = choose_cut(Scan([scored(rng, 2000, 2.0, 0.05)], [background], 5), CutSettings())
        passed = (background.score >= cut.pooled_threshold).sum()
        ratios.append((passed, 5000 * true_efficiency(cut.pooled_threshold, 0.0)))
    estimated, true = np.mean(ratios, axis=0)
    assert estimated < 0.95 * true


def test_scan_equals_a_loop_over_thresholds():
    rng = np.random.default_rng(1)
    signal, background = (
        Scored(
            np.round(rng.beta(a, b, n), 2).astype(np.float32), rng.normal(0.5, 0.5, n), rng.integers(0, 3, n)
        )
        for a, b, n in ((4, 2, 300), (2, 4, 900))
    )
    cut = choose_cut(Scan([signal], [background], 3), CutSettings(min_background_events=5))
    for fold, chosen in enumerate(cut.thresholds):
        merits = {}
        for threshold in np.unique(
            np.concatenate([each.score[each.fold != fold] for each in (signal, background)])
        ):
            s, b = (
                (each.weight * np.abs(each.weight).sum() / np.abs(each.weight[each.fold != fold]).sum())[
                    (each.fold != fold) & (each.score >= threshold)
                ]
                for each in (signal, background)
            )
            variance = (b**2).sum() + 1.5**2 * (background.weight**2).mean()
            if b.sum() >= 1 and b.sum() ** 2 / variance >= 5:
                merits[float(threshold)] = s.sum() / np.sqrt(b.sum())
        best = max(merits, key=merits.get)
        assert chosen == pytest.approx(best - 0.005), "halfway to the next score, since events tie"


@pytest.mark.parametrize("bins", [1, 2])
def test_no_fold_loses_a_leaf_whose_score_differs_between_folds(bins):
    def leaves(high, middle, low):
        fold = np.arange(high + middle + low) % 5
        score = np.repeat([0.9, 0.6, 0.1], [high, middle, low]) + 0.001 * fold
        return Scored(score.astype(np.float32), np.ones(len(fold)), fold)

    # S/sqrt(B) is 10 for the first leaf, 8.5 for the first two, and 10.8 for those as two bins.
    signal, background = leaves(100, 80, 5), leaves(100, 350, 50_000)
    (category,) = choose_cut(Scan([signal], [background], 5), CutSettings(bins=bins)).categories
    passes = signal.score[:, None] >= np.array(category.edges)[signal.fold]
    assert passes.sum(axis=0).tolist() == [180, 100][-bins:]


def test_heavy_background_is_not_cut_away_for_free():
    rng = np.random.default_rng(2)
    signal, light = scored(rng, 5000, 2.5, 0.01), scored(rng, 50_000, 0.0, 0.01)
    free = choose_cut(Scan([signal], [light], 5), CutSettings())
    guarded = choose_cut(Scan([signal], [light, scored(rng, 30, -3.0, 10.0)], 5), CutSettings())
    # Ten effective events with a guard of 10^2 need B > 31.6, of 500.
    assert (light.weight[light.score >= guarded.pooled_threshold].sum()) == pytest.approx(31.7, abs=1.5)
    assert free.pooled_threshold > guarded.pooled_threshold
    assert guarded.floor == "min_background_events"


def test_nothing_is_cut_if_no_threshold_meets_the_floors():
    rng = np.random.default_rng(2)
    cut = choose_cut(Scan([scored(rng, 100, 2.0, 1)], [scored(rng, 8, 0.0, 1)], 5), CutSettings())
    assert (cut.thresholds, cut.reached) == ([0.0] * 5, False)


def test_background_uncertainty_moves_the_cut_to_its_closed_form():
    rng = np.random.default_rng(4)
    signal, background = scored(rng, 200_000, 2.5, 0.005), scored(rng, 990_000, 0.0, 0.1)
    scan = Scan([signal], [background], 5)
    shifts = scan.shifts([Change(False, 0, background, replace(background, weight=1.2 * background.weight))])
    scan.systematics = lambda of: of(shifts) ** 2

    def uncertainty(threshold):
        s, b = 1000 * true_efficiency(threshold, 2.5), 99_000 * true_efficiency(threshold, 0.0)
        return np.sqrt(s + b + 0.005 * s + 0.1 * b + (0.2 * b) ** 2) / s

    best = optimize.minimize_scalar(uncertainty, bounds=(0.9, 0.9999), method="bounded").fun
    chosen = choose_cut(scan, CutSettings(criterion="cross_section")).pooled_threshold
    plain = choose_cut(scan, CutSettings(criterion="cross_section", statistical_only=True)).pooled_threshold
    assert uncertainty(chosen) == pytest.approx(best, rel=0.03)
    assert uncertainty(plain) > 1.4 * best


@pytest.mark.parametrize(("s", "b", "sigma"), [(10, 100, 10), (5, 2, 0.5), (50, 1000, 200)])
def test_asimov_z_equals_the_profile_likelihood_ratio(s, b, sigma):
    tau = b / sigma**2

    def log_likelihood(signal, background):
        return (
            (s + b) * np.log(signal + background)
            - signal
            - background
            + tau * (b * np.log(background) - background)
        )

    null = optimize.minimize_scalar(lambda x: -log_likelihood(0, x), bounds=(b, s + b), method="bounded")
    assert asimov_z(s, b, sigma**2) == pytest.approx(np.sqrt(2 * (log_likelihood(s, b) + null.fun)), rel=1e-6)

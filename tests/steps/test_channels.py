"""Categories, score bins, the comparison of classifiers and the samples that they train on."""

import json

import numpy as np
import pytest
from scipy import optimize, stats

from harness import LOGISTIC, sample

S, B = 200, 20_000


@pytest.fixture
def settings(study):
    """In the half with c = 1 the signal is four times denser."""
    rng, samples = np.random.default_rng(0), {}
    for name, role, n, centre, share, total in [
        ("s", "signal", 40_000, 2, 0.8, S),
        ("b", "background", 200_000, 0, 0.5, B),
    ]:
        columns = {
            "x": rng.normal(centre, 1, n),
            "y": rng.normal(centre / 2, 1, n),
            "c": rng.random(n) < share,
        }
        samples[name] = sample(role, study.table(f"{name}.parquet", **columns), **{"yield": total})
    return {"samples": samples, "features": ["x"], "classifiers": LOGISTIC, "tree": None}


def precision(edges, s=S, b=B):
    """1 / (relative error of the cross section)^2 of bins with these lower edges."""
    signal, background = (
        -n * np.diff(stats.norm.sf([*np.sort(edges), np.inf], mean)) for n, mean in ((s, 2), (b, 0))
    )
    return np.sum(signal**2 / (signal + background + 1e-12))


def best(n_bins, s=S, b=B):
    return -optimize.minimize(lambda edges: -precision(edges, s, b), np.linspace(1.5, 3, n_bins)).fun


STATISTICAL = {"criterion": "cross_section", "statistical_only": True}


def test_score_bins_reach_the_closed_form(study, settings):
    result = study.run(**settings, cut=STATISTICAL | {"bins": 3})
    assert [channel.name for channel in result.channels] == ["bin 1", "bin 2", "bin 3"]
    assert result.selected.figure_of_merit == pytest.approx(best(3) ** -0.5, rel=0.02)
    assert best(3) ** -0.5 < 0.92 * best(1) ** -0.5
    assert sum(c.point.signal.value for c in result.channels) == pytest.approx(result.selected.signal.value)


def test_each_category_has_its_own_cut(study, settings):
    result = study.run(**settings, cut=STATISTICAL, categories={"dense": "c", "other": "true"}, report=True)
    dense, other = result.channels
    assert max(dense.edges) < min(other.edges)
    expected = best(1, 0.8 * S, B / 2) + best(1, 0.2 * S, B / 2)
    assert result.selected.figure_of_merit == pytest.approx(expected**-0.5, rel=0.02)
    assert result.selected.asimov_z == pytest.approx(np.hypot(dense.point.asimov_z, other.point.asimov_z))
    summary = json.loads((study.folder / "results/test/summary.json").read_text())
    assert summary["channels"]["dense"]["thresholds"] == dense.edges


def test_a_shared_systematic_is_correlated_between_channels(study, settings):
    settings |= {"classifiers": {}, "categories": {"dense": "c", "other": "not c"}}
    systematics = {"rate": {"scale": 0.05, "samples": ["b"]}}
    result = study.run(**settings, cut={"criterion": "cross_section"}, systematics=systematics)
    s, b = np.array([0.8, 0.2]) * S, np.array([0.5, 0.5]) * B
    covariance = np.diag(s + 1.1 * b) + 0.05**2 * np.outer(b, b)
    assert result.selected.figure_of_merit == pytest.approx(
        (s @ np.linalg.solve(covariance, s)) ** -0.5, rel=0.03
    )


def test_a_background_uncertainty_of_a_fifth_moves_the_cut_to_the_closed_form(study, settings):
    systematics = {"rate": {"scale": 0.2, "samples": ["b"]}}
    plain, point = (
        study.run(**settings, cut=cut, systematics=systematics).selected
        for cut in (STATISTICAL, {"criterion": "cross_section"})
    )

    def error(edge):
        s, b = S * stats.norm.sf(edge, 2), B * stats.norm.sf(edge)
        return np.sqrt(1.005 * s + 1.1 * b + (0.2 * b) ** 2) / s

    optimum = optimize.minimize_scalar(error, bounds=(1, 4), method="bounded")
    assert error(stats.norm.isf(point.efficiency.value, 2)) == pytest.approx(optimum.fun, rel=0.03)
    assert point.purity.value > 1.5 * plain.purity.value


@pytest.mark.parametrize(
    ("categories", "message"),
    [
        ({"dense": "c"}, "in the signal region are in none"),
        ({"all": "true", "dense": "c"}, "categories.dense: has no signal"),
    ],
)
def test_categories_must_cover_and_be_filled(study, settings, categories, message):
    assert message in study.error(**settings | {"classifiers": {}}, categories=categories)


@pytest.mark.parametrize("criterion", ["s_over_sqrt_b", "cross_section"])
def test_use_best_picks_by_the_figure_of_merit(study, settings, criterion):
    classifiers = {name: {"model": "logistic", "features": [name]} for name in "yx"}
    result = study.run(**settings | {"classifiers": classifiers}, use="best", cut={"criterion": criterion})
    (pair,) = result.pairs
    assert (result.use, pair.first, pair.figure_of_merit.sign) == (
        "x",
        "y",
        1 if criterion == "cross_section" else -1,
    )
    expected = stats.norm.cdf(1 / np.sqrt(2)) - stats.norm.cdf(2 / np.sqrt(2))
    assert pair.auc.value == pytest.approx(expected, abs=3 * pair.auc.error)
    # The features are independent, so the errors of the two add in quadrature.
    errors = [each.roc.auc_error for each in result.classifiers.values()]
    assert pair.auc.error == pytest.approx(np.hypot(*errors), rel=0.1)


def test_a_sample_can_be_only_trained_on_or_never(study, settings):
    """The teacher's signal lies on the wrong side, so the AUC shows what was learnt from."""
    file = study.table("teacher.parquet", x=np.random.default_rng(1).normal(-2, 1, 2000))
    settings["samples"]["teacher"] = sample("signal", file, training="only")
    settings["samples"]["s"]["training"] = "never"
    result = study.run(**settings)
    assert result.classifiers["lr"].roc.auc == pytest.approx(stats.norm.sf(np.sqrt(2)), abs=0.005)
    assert result.regions["signal"].before.signal.value == pytest.approx(S)
    assert "teacher" not in result.regions["signal"].before.samples


def test_training_past_the_memory_budget_takes_a_subsample_and_says_so(study, settings):
    result = study.run(**settings, training_memory_gb=0.0015).classifiers["lr"]
    assert result.training.n_signal + result.training.n_background == pytest.approx(10_000, rel=0.04)
    assert "training_memory_gb" in result.training.notes[0]
    assert result.roc.auc == pytest.approx(stats.norm.cdf(np.sqrt(2)), abs=0.003)

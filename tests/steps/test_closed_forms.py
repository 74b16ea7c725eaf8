"""Whole analyses whose answers are known."""

import numpy as np
import pytest
from scipy import optimize, stats

from evsel.api import analyse
from evsel.toys.gaussian import write_rare_signal
from harness import LOGISTIC, Study, sample

S, B, SEPARATION = 1000, 99_000, 2.5


def yields(efficiency):
    return S * efficiency, B * stats.norm.sf(stats.norm.isf(efficiency) + SEPARATION)


@pytest.fixture(scope="module")
def rare_signal(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("rare"))
    write_rare_signal(study.folder, seed=1, n_signal=100_000, n_background=1_980_000)
    samples = {
        "s": sample("signal", "signal.root", **{"yield": S}),
        "b": sample("background", "background.root", **{"yield": B}),
    }
    study.write(samples=samples, features=["x1", "x2"], classifiers=LOGISTIC)

    def run(**cut):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(study.folder)
            return analyse(study.config, {"cut": cut}, report=False).classifiers["lr"]

    return run


def assert_on_the_curve(point):
    """The simulated background is within three standard errors of the closed form at this efficiency."""
    expected = yields(point.efficiency.value)[1]
    assert point.background.value == pytest.approx(
        expected, abs=3 * np.hypot(point.background.error, 0.01 * expected)
    )


@pytest.mark.xdist_group("rare")
class TestRareSignal:
    def test_cross_section(self, rare_signal):
        result = rare_signal(criterion="cross_section", statistical_only=True)
        assert result.roc.auc == pytest.approx(0.9615, abs=3 * result.roc.auc_error + 5e-5)
        point = result.selected
        assert point.figure_of_merit == pytest.approx(0.0657, abs=3 * point.figure_of_merit_error + 5e-5)
        # The optimum is flat: the uncertainty is within 0.5 % of its least from efficiency 0.37 to 0.47.
        assert point.efficiency.value == pytest.approx(0.420, abs=0.05)
        assert point.purity.value == pytest.approx(0.552, abs=0.06)
        assert_on_the_curve(point)

    def test_asimov(self, rare_signal):
        point = rare_signal(criterion="asimov", statistical_only=True).selected
        assert point.figure_of_merit == pytest.approx(21.4, abs=3 * point.figure_of_merit_error + 0.05)
        assert point.asimov_z == point.figure_of_merit
        assert point.efficiency.value == pytest.approx(0.234, abs=0.06)

    def test_s_over_sqrt_b_is_held_by_a_floor(self, rare_signal):
        result = rare_signal(criterion="s_over_sqrt_b")
        assert result.cut.floor == "min_background_yield"
        assert result.pooled.background.value >= 1
        at_floor = optimize.brentq(lambda efficiency: yields(efficiency)[1] - 1, 0.001, 0.5)
        point = result.selected
        assert point.figure_of_merit == pytest.approx(S * at_floor, abs=3 * point.figure_of_merit_error)

    def test_punzi(self, rare_signal):
        best = optimize.minimize_scalar(
            lambda e: -e / (1.5 + np.sqrt(yields(e)[1])), bounds=(0.01, 0.9), method="bounded"
        )
        point = rare_signal(criterion="punzi").selected
        assert point.figure_of_merit == pytest.approx(-best.fun, abs=3 * point.figure_of_merit_error)

    def test_purity(self, rare_signal):
        point = rare_signal(criterion="purity", value=0.9).selected
        assert point.purity.value == pytest.approx(0.9, abs=5e-4)
        # B = 14.6 +- 0.85, and B/S grows as the square root of the efficiency at least.
        assert point.efficiency.value == pytest.approx(0.131, rel=0.2)
        assert_on_the_curve(point)

    def test_efficiency(self, rare_signal):
        point = rare_signal(criterion="efficiency", value=0.5).selected
        assert point.efficiency.value == pytest.approx(0.5, abs=2e-5)
        assert_on_the_curve(point)

    def test_threshold(self, rare_signal):
        """With balanced classes, a score of one half lies midway between the centres."""
        result = rare_signal(criterion="threshold", value=0.5)
        assert result.cut.thresholds == [0.5] * 5
        assert result.selected.efficiency.value == pytest.approx(stats.norm.cdf(1.25), abs=0.004)
        assert result.selected.background_efficiency.value == pytest.approx(stats.norm.sf(1.25), abs=0.002)


@pytest.mark.parametrize("candidates", [1, 5])
def test_noise_gives_auc_one_half(study, candidates):
    rng, features = np.random.default_rng(5), list("abcd")
    event = np.repeat(np.arange(1500), candidates)
    for name in "sb":
        values = {
            feature: rng.normal(size=1500)[event] + rng.normal(0, 1e-3, len(event)) for feature in features
        }
        study.tree(f"{name}.root", event=event, **values)
    settings = {
        "samples": {"s": sample("signal", "s.root"), "b": sample("background", "b.root")},
        "features": features,
        "classifiers": {model: {"model": model} for model in ("logistic", "forest", "boosting")},
    }
    error = np.sqrt(1 / (6 * 1500))
    for result in study.run(**settings, event_id=["event"]).classifiers.values():
        # Each two folds meet twice, as each trains for the other, which can double the variance.
        assert result.roc.auc == pytest.approx(0.5, abs=3.5 * np.sqrt(2) * error)
        assert result.roc.auc_error == pytest.approx(error, rel=0.1)
    if candidates > 1:
        assert study.run(**settings).classifiers["forest"].roc.auc > 0.6, "without ids, the candidates leak"


def test_unknown_yield_gives_efficiencies_but_no_signal(study):
    settings = study.gaussians()
    settings["samples"]["sig"]["yield"] = "unknown"
    point = study.run(**settings, cut={"criterion": "punzi"}, report=True).selected
    assert point.signal.value is point.purity is point.asimov_z is None
    assert point.figure_of_merit == pytest.approx(
        point.efficiency.value / (1.5 + np.sqrt(point.background.value))
    )


def test_unreachable_purity_says_what_can_be_reached(study):
    message = study.error(
        **study.gaussians() | {"features": ["x > 1"]}, cut={"criterion": "purity", "value": 0.9}
    )
    assert "cut.value: no cut on 'lr' has this purity; within the floors" in message


def test_cut_based_analysis_has_after_equal_to_before(study):
    result = study.run(
        **study.gaussians() | {"classifiers": {}},
        regions={"signal": "c < 0.5", "cr": "c >= 0.5"},
        report=True,
    )
    assert all(region.after == region.before for region in result.regions.values())
    assert result.selected.efficiency.value == 1
    assert result.regions["cr"].verdict == "agrees"

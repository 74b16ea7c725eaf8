"""Backgrounds from sidebands, against the integrals of known densities."""

import numpy as np
import pytest

from evsel.events.extrapolation import Extrapolation
from harness import LOGISTIC, count, sample

RANGES, WINDOW = [[100, 120], [130, 160]], [120, 130]
FACTOR = {"extrapolate": "m", "from": RANGES, "into": WINDOW}
REGIONS = {"signal": "120 < m < 130", "sidebands": "100 < m <= 120 or 130 <= m < 160"}


def falling(rng, n, slope=0.04):
    """`n` events are expected above 100."""
    return 100 + rng.exponential(1 / slope, rng.poisson(n))


def in_window(n, slope=0.04):
    return n * (np.exp(-20 * slope) - np.exp(-30 * slope))


def test_straight_line_by_hand():
    # On [0, 1], the line through one event at m is 1 + 12 (m - 1/2) (x - 1/2); its mean on [1, 2] follows.
    weights = Extrapolation([(0, 1)], (1, 2), degree=1).weights(np.array([0.0, 0.5, 0.75]))
    assert weights == pytest.approx([-5, 1, 4])


@pytest.mark.parametrize("ranges", [RANGES, RANGES[1:]])
def test_pulls_are_standard_normal(ranges):
    rng, pulls = np.random.default_rng(0), []
    for _ in range(600):
        mass = falling(rng, 3000)
        mass = mass[np.any([(low < mass) & (mass < high) for low, high in ranges], axis=0)]
        weights = Extrapolation(ranges, WINDOW, 1).with_fitted_slope(mass.mean()).weights(mass)
        pulls.append((weights.sum() - in_window(3000)) / np.sqrt(np.square(weights).sum()))
    assert (np.mean(pulls), np.std(pulls)) == pytest.approx((0, 1), abs=0.15)


def peak(study, mass=None, **factor):
    """`x` separates the signal, and does not depend on the mass."""
    rng = np.random.default_rng(2)
    mass = falling(rng, 30_000) if mass is None else mass
    signal = study.table("sig.parquet", m=rng.normal(125, 2, 3000), x=rng.normal(1.5, 1, 3000))
    return {
        "samples": {
            "data": sample("data", study.table("data.parquet", m=mass, x=rng.normal(size=len(mass)))),
            "sig": sample("signal", signal, **{"yield": 100}),
            "continuum": {
                "role": "background",
                "from_regions": {"signal": "sidebands"},
                "factor": FACTOR | factor,
            },
        },
        "regions": REGIONS,
    }


def test_sidebands_alone_train_a_classifier_and_predict_what_passes(study):
    from scipy.stats import norm

    settings = peak(study) | {"features": ["x"], "classifiers": LOGISTIC, "plots": {"formats": "png"}}
    result = study.run(**settings, variables={"m / 1000": {}}, report=True)
    before, after = count(result, "continuum"), count(result, "continuum", stage="after")
    assert before.value == pytest.approx(in_window(30_000), abs=3 * before.error)
    # The best cut on two unit Gaussians 1.5 apart.
    best = max(norm.sf(x - 1.5) / np.sqrt(norm.sf(x)) for x in np.linspace(0, 4, 99))
    assert result.selected.figure_of_merit == pytest.approx(
        best * 98.8 / np.sqrt(in_window(30_000)), rel=0.12
    )
    assert after.value < before.value / 5
    assert result.backgrounds.sidebands[0].slope == pytest.approx(0.04, rel=0.04)
    assert not [warning for warning in result.warnings if "sidebands" in warning]
    plotted = {(each.region, each.variable) for each in [*result.survey.distributions, *result.distributions]}
    assert {name for region, name in plotted if region == "signal"} == {"x", "lr"}
    assert ("sidebands", "m") in plotted
    # The data reach from 100 to 160, and the signal's tails only just past the window.
    edges = next(each.edges for each in result.survey.distributions if each.variable == "m")
    assert edges[0] <= 101 and edges[-1] >= 155
    assert (study.folder / "results/test/plots/backgrounds/sidebands/continuum_signal_after.png").exists()


def test_window_data_change_nothing_while_blinded(study):
    mass = falling(np.random.default_rng(1), 3000)
    first = study.run(**peak(study, mass))
    assert study.run(**peak(study, np.concatenate([mass, np.full(500, 125.0)]))) == first


def test_degree_follows_a_curve_and_a_poor_fit_is_named(study):
    # The density is proportional to (m - 100)^2.
    mass = 100 + 60 * np.random.default_rng(4).random(20_000) ** (1 / 3)
    result = study.run(**peak(study, mass, shape="polynomial", degree=2))
    found = count(result, "continuum")
    assert found.value == pytest.approx(20_000 * (30**3 - 20**3) / 60**3, abs=3 * found.error)
    assert result.backgrounds.sidebands[0].p_value > 0.05
    result = study.run(**peak(study, mass, shape="polynomial", degree=1))
    assert any("does not fit the sidebands" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("factor", "more", "message"),
    [
        ({"from": [[105, 120], [130, 160]]}, {}, "'sidebands' has events outside 'from'"),
        ({"from": [[95, 120], [130, 160]]}, {}, "'from' includes m from 95 to 100"),
        ({}, {"preselection": {"low": "m < 150"}}, "'from' includes m from 150 to 160"),
        ({"from": [*RANGES, [170, 180]]}, {}, "'from' includes m from 170 to 180"),
        ({"into": [122, 128]}, {}, "'signal' has events outside 'into'"),
        ({}, {"regions": REGIONS | {"signal": "122 < m < 130"}}, "'into' includes m from 120 to 122"),
        ({"into": [115, 130]}, {}, "the sidebands and the window must be apart"),
        ({"degree": 0}, {}, "an exponential needs 'degree' 1"),
        ({"extrapolate": "mass"}, {}, "factor.extrapolate"),
        ({}, {"features": ["x", "m"], "classifiers": LOGISTIC}, "features[1]: 'm' tells the sidebands"),
        ({}, {"features": ["abs(m - 125)"], "classifiers": LOGISTIC}, "'abs(m - 125)' tells the sidebands"),
        ({}, {"fit": {"variable": "m"}, "variables": {"m": {"range": WINDOW}}}, "fit.variable: 'm' tells"),
        ({}, {"fit": {"variable": "2 * m"}, "variables": {"2 * m": {"range": [240, 260]}}}, "'2 * m' tells"),
        ({}, {"blind": "123 < m < 127"}, "use 'blind: region'"),
    ],
)
def test_settings_that_would_give_a_wrong_estimate_are_refused(study, factor, more, message):
    assert message in study.error(**peak(study, **factor) | more)


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        ("121 < m < 130", "'into' includes m from 120 to 121, which 'signal' cuts away"),
        ("abs(m - 125) < 4 and x > 0", "'into' includes m from 129 to 130"),
        ("m >= 120 and 131 > m", "'signal' has events outside 'into', with m from 130 to 131"),
        ("abs(125 - m) <= 5", None),
        ("m > 110 and m * m > 14400 and m < 130", None),
    ],
)
def test_window_is_checked_where_a_narrow_peak_has_no_events(study, cut, message):
    settings = peak(study, falling(np.random.default_rng(1), 3000))
    study.table("sig.parquet", m=np.linspace(124, 126, 50), x=np.ones(50))
    settings["regions"] = REGIONS | {"signal": cut}
    if message:
        assert message in study.error(**settings)
    else:
        assert count(study.run(**settings), "continuum").value == pytest.approx(in_window(3000), rel=0.1)


def test_unblinding_shows_the_peak_and_changes_no_fit(study):
    mass = np.concatenate([falling(np.random.default_rng(1), 3000), np.full(500, 125.5)])
    (blinded,), (shown,) = (
        study.run(**peak(study, mass), blind=blind).backgrounds.sidebands for blind in ("region", "none")
    )
    assert (shown.fitted, shown.p_value) == (blinded.fitted, blinded.p_value)
    assert [n is None for n in blinded.excess] == [120 <= low < 130 for low, _ in blinded.bins]
    assert shown.excess == [np.count_nonzero((low <= mass) & (mass < high)) for low, high in shown.bins]
    assert sum(shown.signal) == pytest.approx(98.8, abs=1)  # within 2.5 standard deviations of the peak


def test_edited_window_is_checked_though_no_file_is_read_again(study):
    settings = peak(study, falling(np.random.default_rng(1), 3000))
    study.table("sig.parquet", m=np.linspace(124, 126, 50), x=np.ones(50))
    settings["regions"] = REGIONS | {"signal": "121 < m < 130"}
    settings["samples"]["continuum"]["factor"]["into"] = [121, 130]
    study.run(**settings)
    settings["samples"]["continuum"]["factor"]["into"] = [120, 130]
    assert "'into' includes m from 120 to 121" in study.error(**settings)

"""The classic demonstrations of regression, from their configs."""

import json
import shutil

import pytest

from evsel.api import analyse
from harness import ROOT


@pytest.fixture
def lecture(study):
    def run(name, *, report=False):
        study.config = study.folder / "configs/lectures" / f"{name}.yaml"
        study.config.parent.mkdir(parents=True)
        shutil.copy(ROOT / "configs/lectures" / study.config.name, study.config)
        return analyse(study.config, report=report).survey

    return run


def test_calibration_finds_slope_and_offset(lecture, study):
    """The errors of a line through 500 points are 8e-5 and 0.009."""
    found = lecture("calorimeter", report=True).calibrations["calibrated"]
    assert found.coefficients["amplitude"][0] == pytest.approx(0.05, abs=3e-4)
    assert found.coefficients["(intercept)"][0] == pytest.approx(0.3, abs=0.03)
    assert found.accuracy.rmse == pytest.approx(0.1, rel=0.1)
    assert found.resolution.y == pytest.approx([0.1] * 15, abs=0.045)
    summary = json.loads((study.folder / "results/calorimeter/summary.json").read_text())
    assert summary["calibrations"]["calibrated"]["accuracy"]["mean_rmse"] == pytest.approx(
        10 / 12**0.5, rel=0.06
    )
    assert summary["warnings"] == []


def test_collinear_features(lecture):
    survey = lecture("collinear")
    weights = {
        name: [each.coefficients[x][0] for x in ("x1", "x2")] for name, each in survey.calibrations.items()
    }
    assert abs(weights["plain"][0]) > 100
    assert weights["plain"][0] + 2 * weights["plain"][1] == pytest.approx(22, abs=0.15)
    assert weights["ridge"] == pytest.approx([4.4, 8.8], abs=0.1)
    assert weights["lasso"] == pytest.approx([0, 11], abs=0.1)
    assert "'plain', x1, x2 are nearly collinear" in survey.warnings[0]


def test_ridge_on_diabetes(lecture):
    held = lecture("diabetes").calibrations["ridge"].holdout
    assert [round(value, 1) for value in (held.mae, held.rmse, held.mean_mae)] == [46.1, 55.5, 64.0]
    assert round(held.r2, 3) == 0.419


def test_extrapolation_fails_and_is_warned_of(lecture, study):
    survey, beyond = lecture("extrapolation"), study.events().view("beyond", "signal")
    assert beyond.values("law") == pytest.approx(7.2, abs=0.06)
    for name in ("tree", "forest", "boosting", "knn"):
        assert beyond.values(name) == pytest.approx(3.17, abs=0.12)
        (warning,) = [text for text in survey.warnings if f"'{name}'" in text]
        assert "100% of 'beyond'. This model cannot extrapolate" in warning


def test_bias_and_variance(lecture):
    """Over all of [0, 1], the best line misses the sine by 1/2 - 3/pi^2 in the mean square."""
    found = {name: each.bias_variance for name, each in lecture("sine").calibrations.items()}
    assert found["line"].bias_squared_and_noise - 0.09 == pytest.approx(0.196, abs=0.015)
    assert found["line"].variance == pytest.approx(0.013, abs=0.004)
    assert found["tree"].bias_squared_and_noise - 0.09 == pytest.approx(0.001, abs=0.005)
    assert found["tree"].variance == pytest.approx(0.093, abs=0.012)
    assert found["forest"].variance == pytest.approx(0.046, abs=0.012)


def test_one_boosting_step(lecture, study):
    lecture("prices")
    assert study.events().view("houses", "signal").values("estimate") == pytest.approx(
        [700, 700, 700, 350, 350] * 2
    )

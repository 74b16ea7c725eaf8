"""Simulation reweighted to data, where the true ratio of the densities is known."""

import numpy as np
import pytest

from evsel.events.recipe import Variation
from evsel.learn.reweighting import fit_density_ratio
from harness import LOGISTIC, command, count, sample

REGIONS = {"signal": "c < 0.3", "cr": "0.3 <= c < 0.7", "check": "c >= 0.7"}
REWEIGHT = {"region": "cr", "samples": "w", "variables": ["x", "y"]}


def mismodelled(study, n=20_000, **reweight):
    """In data, `w` has x higher by 0.4. `top` lies at x = 1, and a fifth of `w` weighs negative."""
    rng = np.random.default_rng(0)

    def write(name, centres, weight=1.0):
        x, y = rng.normal(centres), rng.normal(size=len(centres))
        return study.table(f"{name}.parquet", x=x, y=y, c=rng.random(len(x)), g=weight * np.ones(len(x)))

    signs = np.where(rng.random(3 * n) < 0.2, -1, 1)
    return {
        "samples": {
            "data": sample("data", write("data", np.repeat([0.4, 1.0], [n, n // 2]))),
            "w": sample("background", write("w", np.zeros(3 * n), signs), **{"yield": n}),
            "top": sample("background", write("top", np.ones(n)), **{"yield": n // 2}),
            "sig": sample("signal", write("sig", np.full(2000, 0.4)), **{"yield": 10}),
        },
        "generator_weight": "g",
        "regions": REGIONS,
        "variables": {"x": {}},
        "reweight": {"shape": REWEIGHT | reweight},
    }


def mean_x(view):
    return np.average(view.values("x"), weights=view.weight)


def test_ratio_of_two_gaussians():
    rng, is_original = np.random.default_rng(0), np.arange(60_000) < 30_000
    model = fit_density_ratio(
        rng.normal(0.4 * ~is_original)[None], is_original, np.where(is_original, 1e-3, 7.0)
    )
    x = np.linspace(-1.5, 1.5, 13)
    assert model(x[None]) == pytest.approx(np.exp(0.4 * x - 0.08), rel=0.1)


def test_negative_excess_does_not_drag_its_neighbour_down():
    # Each value has 1,000 original events but the last; the wanted yields are 1600, 500 and -100.
    x = np.repeat([0.0, 1, 2, 0, 1, 2], [1000, 1000, 100, 1600, 500, 100])
    weight = np.where(np.arange(len(x)) < len(x) - 100, 1.0, -1.0)
    model = fit_density_ratio(x[None], np.arange(len(x)) < 2100, weight)
    assert model(np.array([[0.0, 1, 2]])) == pytest.approx([1.68, 0.525, 0.1], rel=0.1)


def test_reweighting_carries_over_keeps_the_yield_and_is_its_own_uncertainty(study):
    settings = mismodelled(study) | {"systematics": {"shift": {"up": {"x": "x + 1"}, "samples": ["w"]}}}
    plain = study.run(**settings | {"reweight": {}, "systematics": {}})
    assert plain.regions["check"].verdict == "disagrees"
    result = study.run(**settings)
    assert count(result, "w", "cr").value == pytest.approx(count(plain, "w", "cr").value)
    assert count(result, "top") == count(plain, "top")
    events = study.events()
    assert mean_x(events.view("w", "signal")) == pytest.approx(0.4, abs=0.06)
    (undone,) = [variation for variation in events.variations if variation.systematic != "shift"]
    assert events.view("w", "signal", undone).weight.sum() == pytest.approx(count(plain, "w").value)
    # The factors follow the shifted x: the mean of exp(0.4 x - 0.08) becomes exp(0.4), less in the flat tail.
    shifted = events.view("w", "cr", Variation("shift")).weight.sum()
    assert shifted / count(result, "w", "cr").value == pytest.approx(np.exp(0.4), rel=0.1)


def test_no_event_is_weighted_by_a_model_that_saw_it(study):
    rng = np.random.default_rng(1)
    x, weight = rng.normal(size=5000), np.ones(5000)
    data = sample("data", study.table("data.parquet", x=rng.normal(0.5, 1, 5000), event=np.arange(5000)))

    def factors():
        simulated = sample("background", study.table("w.parquet", x=x, g=weight, event=np.arange(5000)))
        study.run(
            samples={"data": data, "w": simulated},
            generator_weight="g",
            event_id="event",
            regions={"cr": "true"},
            reweight={"shape": REWEIGHT | {"variables": "x"}},
        )
        return study.events().view("w", "cr").weight / weight

    first = factors()
    weight[0] = 40
    change = factors() / first
    # In its own fold only the constant that keeps the yield has changed.
    assert np.isclose(change, change[0], rtol=1e-9).mean() == pytest.approx(0.2, abs=0.02)


def test_training_sees_the_weights_and_the_workflow_runs(study):
    settings = mismodelled(study, 8000) | {
        "features": ["x"],
        "classifiers": LOGISTIC,
        "plots": {"formats": "png"},
    }
    settings["samples"]["top"]["training"] = "never"
    finished = command("evsel", "run", study.write(**settings), "--until", "reweight", folder=study.folder)
    assert finished.returncode == 0, finished.stderr
    assert list(study.folder.glob(".evsel/reweighted/*"))
    study.run(**settings, report=True)
    assert (study.folder / "results/test/plots/backgrounds/reweighting/shape/x.png").exists()
    # Reweighted, `w` looks like the signal; as simulated, the scores would spread by 0.1.
    assert study.events().view("sig", "signal").score("lr").std() < 0.04


def test_second_reweighting_sees_the_first(study):
    settings = mismodelled(study, 10_000)
    settings["reweight"]["again"] = REWEIGHT
    study.run(**settings)
    assert mean_x(study.events().view("w", "cr")) == pytest.approx(0.4, abs=0.06)


def peaked(study, in_control, strength=1):
    """Of `w`, a tenth has x = 1. So has all the signal: 2000 events in its region, and some in `cr`."""

    def write(name, signal_region, control):
        counts = [*signal_region, *control]
        return study.table(
            f"{name}.parquet", x=np.repeat([0, 1, 0, 1], counts), c=np.repeat([0, 0, 0.5, 0.5], counts)
        )

    data = write("data", [18_000, 2000 + strength * 2000], [18_000, 2000 + strength * in_control])
    return {
        "samples": {
            "data": sample("data", data),
            "w": sample("background", write("w", [90_000, 10_000], [90_000, 10_000]), generator_weight=0.2),
            "sig": sample("signal", write("sig", [0, 2000], [0, in_control])),
        },
        "regions": {"signal": "c < 0.3 and x == 1", "cr": "c > 0.3"},
        "reweight": {"shape": REWEIGHT | {"variables": "x"}},
        "blind": "none",
    }


@pytest.mark.parametrize("strength", [0, 1, 2])
def test_measurement_allows_for_signal_in_the_region(study, strength):
    result = study.run(**peaked(study, 400, strength))
    # The share of x = 1 is (2000 + 400 mu) / (20,000 + 400 mu), so its 2000 events rise by 360 mu.
    # Half of that is corrected, which leaves 1640 mu events for a template of 1820 +- 180.
    assert result.backgrounds.leak == pytest.approx(180, rel=0.1)
    assert result.measurement.signal_strength == pytest.approx(strength * 1640 / 1820, abs=0.06)
    (doubt,) = [each for each in result.inference.parameters if each.name == "signal absorbed by reweighting"]
    assert abs(doubt.impact) == pytest.approx(strength * 1640 / 1820 * 180 / 1820, rel=0.15, abs=0.005)


def test_region_with_much_signal_is_refused(study):
    assert "reweight.shape.region: the signal in 'cr' would pass for a fault" in study.error(
        **peaked(study, 1000)
    )


def test_values_that_the_control_region_lacks_are_named(study):
    result = study.run(**mismodelled(study, 2000, variables=["c"]))
    assert any("cannot know 100% of its events" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("reweight", "message"),
    [
        ({"region": "signal"}, "reweight.shape.region: no control region 'signal'"),
        ({"samples": ["data"]}, "no simulated sample or process 'data'"),
        ({"variables": ["z"]}, "reweight.shape.variables[0]"),
        ({}, "unweighted events, but 100 are needed"),
    ],
)
def test_impossible_reweighting_is_refused(study, reweight, message):
    assert message in study.error(**mismodelled(study, 100, **reweight))

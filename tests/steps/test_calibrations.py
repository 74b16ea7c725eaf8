"""A calibration's prediction as a variable of the analysis."""

import numpy as np
import pytest

from evsel.config.calibrations import REGRESSORS
from evsel.events.recipe import Variation
from harness import LOGISTIC, count, sample

LINE = {"model": "linear", "target": "truth", "features": ["a"], "bootstrap": {"replicas": 0}}


@pytest.fixture
def made(study):
    """The truth is exactly 2 a + 1, so the calibration can be done by hand. Data have no truth."""
    rng, columns = np.random.default_rng(0), {}
    for name, centre in [("s", 3.0), ("b", 2.0), ("d", 2.0)]:
        own = columns[name] = {"a": rng.normal(centre, 1, 600), "n": rng.integers(4, size=600)}
        study.tree(f"{name}.root", **own, **({} if name == "d" else {"truth": 2 * own["a"] + 1}))
    roles = {"s": "signal", "b": "background", "d": "data"}
    return columns, {
        "samples": {n: sample(r, f"{n}.root") for n, r in roles.items()},
        "calibrations": {"e": LINE},
    }


def test_the_prediction_serves_in_regions_features_data_and_variations(study, made):
    columns, settings = made
    result = study.run(
        **settings,
        define={"scaled": "e / (n + 1)"},
        preselection={"some": "a > 1"},
        regions={"signal": "(e > 5) & (n != 2)", "low": "0 < n < 3 < e <= 5"},
        features=["scaled", "n"],
        classifiers=LOGISTIC,
        systematics={"gain": {"up": {"a": "a * 1.1"}}},
    )
    a, n = columns["d"]["a"], columns["d"]["n"]
    assert count(result, "d", "low").n_events == np.sum((n > 0) & (n < 3) & (a > 1) & (a <= 2))
    for variation, gain in [(None, 1), (Variation("gain"), 1.1)]:
        a, n = gain * columns["b"]["a"], columns["b"]["n"]
        expected = ((2 * a + 1) / (n + 1))[(a > 2) & (n != 2)]
        assert study.events().view("b", "signal", variation).values("scaled") == pytest.approx(
            expected, rel=1e-5
        )


def test_a_window_in_a_calibration_blinds(study, made):
    columns, settings = made
    assert count(study.run(**settings, blind="4 < e < 6"), "d") is None
    a = columns["d"]["a"]
    assert len(study.events().view("d", "signal")) == np.sum((a <= 1.5) | (a >= 2.5))


@pytest.mark.parametrize("model", REGRESSORS)
def test_every_model_learns_a_line(study, made, model):
    found = study.run(
        **made[1] | {"calibrations": {"e": LINE | {"model": model}}}, folds=2
    ).survey.calibrations["e"]
    assert found.accuracy.r2 > 0.97
    assert found.accuracy.mean_rmse == pytest.approx(2 * np.sqrt(1.25), rel=0.06)


def test_predictions_are_out_of_fold(study, made):
    """A full tree would give a target of pure noise back exactly if it had seen the event."""
    tree = LINE | {"model": "tree", "target": "n", "params": {"min_samples_leaf": 1}}
    survey = study.run(**made[1] | {"calibrations": {"e": tree}}).survey
    assert survey.calibrations["e"].accuracy.r2 == pytest.approx(-1, abs=0.2)
    assert "does worse than the target's mean" in survey.warnings[0]


def test_a_search_picks_the_smaller_error(study, made):
    ridge = LINE | {"model": "ridge", "search": {"params": {"alpha": [1000, 0.001]}}}
    search = study.run(**made[1] | {"calibrations": {"e": ridge}}).survey.calibrations["e"].search
    assert (search.metric, {choice.best for choice in search.choices}) == ("rmse", {1})


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"preselection": {"hard": "e > 1"}}, "preselection.hard: the calibration 'e' is trained after"),
        ({"regions": {"signal": "sqr(e) > 1"}}, "regions.signal: no function 'sqr'"),
        ({"regions": {"signal": "e > aa"}}, "regions.signal: no branch or definition 'aa'"),
        ({"calibrations": {"e": LINE | {"features": ["truth + 0"]}}}, "only simulation has it"),
        ({"calibrations": {"e": LINE | {"samples": ["d"]}}}, "no simulated sample or process 'd'"),
        ({"calibrations": {"a b": LINE}}, "needs a new name"),
        ({"define": {"x": "e"}, "systematics": {"v": {"up": {"x": "a"}}}}, "depends on a calibration"),
    ],
)
def test_mistakes(study, made, edit, message):
    assert message in study.error(**made[1] | edit)

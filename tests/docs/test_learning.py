"""The manual's settings of classifiers, their checks, calibrations and exploring."""

import numpy as np
import pytest

from docs.reader import LEARNER, SAMPLES, bands
from snippets import snippet

HALVES = {"signal": "band < 3", "untagged": "band >= 3"}


def test_two_classifiers(toys):
    result = toys.run(snippet("classifiers.md", "use: bdt"), objects={"jets": {"from": "Jet"}})
    assert (result.use, list(result.classifiers)) == ("bdt", ["logistic", "bdt"])
    assert result.selected == result.classifiers["bdt"].selected
    assert all(each.roc.auc > 0.85 for each in result.classifiers.values())


@pytest.mark.parametrize("name", ["light", "odd"])
def test_another_library_and_an_anomaly_score(toys, name):
    texts = {"light": snippet("classifiers.md", "lightgbm"), "odd": snippet("explore.md", "model: anomaly")}
    assert toys.run(texts[name], features=LEARNER["features"]).classifiers[name].roc.auc > 0.8


def test_own_features_and_a_class_for_each_process(toys):
    result = toys.run(snippet("classifiers.md", "categorical:"), features=["ht"])
    training = result.classifiers["small"].training
    assert training.features == ["m_vis", "pt_1", "decay_mode"]
    assert sorted(training.classification.classes) == ["W", "signal", "top"]


def test_a_search_with_a_holdout(toys):
    result = toys.run(
        snippet("classifiers.md", "search:"), features=["m_vis"], folds=3, regions=bands("signal")
    )
    training = result.classifiers["bdt"].training
    assert len(training.search.candidates) == 20
    assert all(0.02 <= each["learning_rate"] <= 0.3 for each in training.search.candidates)
    n = training.n_signal + training.n_background
    assert training.holdout.n_events / n == pytest.approx(0.2, abs=0.02)


def test_the_best_classifier_and_the_costly_checks(toys):
    classifiers = {"guess": {"model": "logistic", "features": ["rate"]}, **LEARNER["classifiers"]}
    result = toys.run(
        snippet("checks.md", "use: best"),
        samples=SAMPLES,
        features=["pt_1", "eta_1"],
        classifiers=classifiers,
        regions=HALVES,
    )
    probes = result.checks.probes
    assert result.use == "lr"
    assert {each.spectator for each in result.checks.flatness} == {"m_vis"}
    assert probes.importances["lr"].droppable == ["eta_1"]
    assert set(probes.learning_curves) == set(classifiers)
    assert probes.separations["untagged"].auc == pytest.approx(0.5, abs=0.06)


def test_a_decorrelated_threshold_keeps_a_tenth_at_any_mass(toys):
    for events in toys.events.values():
        events["m_vis"] += 3 * events["mass"]
    toys.run(snippet("checks.md", "decorrelate"), features=["m_vis", "pt_1"])
    passes = np.concatenate([toys.selected(name).score("bdt") >= 0.9 for name in ("top", "W")])
    is_low = np.concatenate([toys.events[name]["mass"] < 130 for name in ("top", "W")])
    # Three binomial errors of 700 events.
    assert [passes[is_low].mean(), passes[~is_low].mean()] == pytest.approx([0.1, 0.1], abs=0.035)


def test_a_calibration_is_a_variable_in_data_too(toys):
    for events in toys.events.values():
        events |= {"amplitude": 100 * events["rate"], "eta": events["eta_1"]}
    toys.events["signal"]["true_energy"] = toys.events["signal"]["amplitude"]
    result = toys.run(
        snippet("calibrations.md", "calibrations:"), samples=["signal", "top", "data"], blind="none"
    )
    assert result.survey.calibrations["energy"].accuracy.r2 > 0.99
    expected = np.sum(toys.events["data"]["amplitude"] > 20)
    assert result.regions["signal"].before.data.n_events == pytest.approx(expected, rel=0.02)


def test_exploring(toys):
    bdt = {"bdt": {"model": "boosting", "params": {"n_estimators": 10}}}
    regions = bands("signal", "untagged")
    result = toys.run(
        snippet("explore.md", "explore:"), samples=SAMPLES, features=["ht"], classifiers=bdt, regions=regions
    )
    pca, kmeans, faults = result.explorations.values()
    assert len(pca.projection.map.score) == len(pca.projection.map.x)
    assert len(kmeans.clusters.clusters) == 3
    assert (faults.processes, faults.n_events) == (["data"], toys.in_band("data", 1).sum())

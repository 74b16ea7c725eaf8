"""The classic demonstrations. Exact figures are those of scikit-learn 1.10 on the same split."""

import json
import shutil

import numpy as np
import pytest
import uproot
from scipy.stats import norm

from evsel.api import analyse
from evsel.learn.dataset import TrainingSet
from evsel.learn.preprocess import BestColumns
from evsel.toys.puzzles import write_noise
from harness import ROOT


@pytest.fixture
def lecture(study):
    def run(name, *, report=False):
        folder = study.folder / "configs/lectures"
        folder.mkdir(parents=True)
        return analyse(shutil.copy(ROOT / f"configs/lectures/{name}.yaml", folder), report=report)

    return run


def accuracy(result, name):
    """Of two classes of equal size."""
    point = result.classifiers[name].selected
    return (point.efficiency.value + 1 - point.background_efficiency.value) / 2


def test_scaling_and_cross_validation(lecture):
    found = {name: each.training.classification for name, each in lecture("scaling").classifiers.items()}
    on_holdout = [each.fold_accuracy[5] for each in found.values()]
    assert on_holdout == pytest.approx([0.778, 0.806, 0.806, 0.972, 0.972, 1.000], abs=5e-4)
    f1 = found["scaled_5"].fold_f1[:5]
    assert f1 == pytest.approx([0.894, 1.000, 0.967, 0.930, 0.967], abs=5e-4)
    assert (np.mean(f1), np.std(f1)) == pytest.approx((0.951, 0.036), abs=5e-4)


def test_search_reports_its_ties(lecture, study):
    training = lecture("search", report=True).classifiers["knn"].training
    choice = training.search.choices[5]
    assert choice.trials[choice.best].mean == pytest.approx(0.959, abs=5e-4)
    assert training.classification.fold_f1[5] == 1
    folder = study.folder / "results/search"
    listed = json.loads((folder / "summary.json").read_text())["search"]["knn"][5]
    assert listed["best"] == {"n_neighbors": 15, "weights": "uniform"}
    assert {"n_neighbors": 7, "weights": "uniform"} in listed["ties"]
    assert "these tie with the best" in (folder / "report.html").read_text()
    assert all(
        (folder / f"tables/{name}.csv").exists() for name in ("search_knn", "confusion_knn", "holdout")
    )
    assert (folder / "plots/checks/knn/confusion.png").exists()


def test_selecting_among_noise_gives_chance(lecture):
    # Two and a half binomial errors of 100 events, which cross-validation widens by about a third.
    assert accuracy(lecture("leakage"), "logistic") == pytest.approx(0.5, abs=0.17)


def test_selecting_among_10_000_leaks_only_before_the_folds(tmp_path, trained, scores):
    write_noise(tmp_path, seed=1)
    files = [{tmp_path / f"{name}.root": "Events"} for name in ("signal", "background")]
    x, rows = uproot.concatenate(files, library="np")["noise"].T, np.arange(100)
    names, is_signal = [f"noise[{i}]" for i in range(10_000)], rows < 50
    data = TrainingSet(names, x, is_signal, np.ones(100), is_signal.astype(int), rows % 5, 5)
    early = data.with_features(BestColumns(20).fit(x.T, is_signal).get_feature_names_out(names))
    leaky = scores(trained(early, "logistic"), early)
    honest = scores(trained(data, "logistic", own={"preprocess": {"select": 20}}), data)
    assert np.mean((leaky > 0.5) == is_signal) == pytest.approx(0.87, abs=0.09)
    assert np.mean((honest > 0.5) == is_signal) == pytest.approx(0.5, abs=0.17)


def test_xor_needs_two_neurons(lecture):
    result = lecture("xor")
    # A line through the middle can cut off a corner by chance, but never do better than that.
    assert 0.25 < accuracy(result, "logistic") < 0.65
    assert accuracy(result, "one") == pytest.approx(0.75, abs=0.03)
    assert min(accuracy(result, "two"), accuracy(result, "four")) > 0.99


def test_thresholds_under_imbalance_follow_the_closed_form(lecture):
    found = lecture("thresholds").classifiers["logistic"]
    points = {point.threshold: point for point in [*found.table, found.selected]}
    assert 1 - points[0].purity.value == pytest.approx(0.99)
    for threshold in (0.5, 0.2, 0.05):
        place = np.log(99 * threshold / (1 - threshold)) / 2.5 + 1.25
        signal, background = norm.sf(place - 2.5), 99 * norm.sf(place)
        # 20,000 signal events give an error of 0.004; 400 background events that pass, one of 0.01.
        assert points[threshold].efficiency.value == pytest.approx(signal, abs=0.012)
        assert points[threshold].purity.value == pytest.approx(signal / (signal + background), abs=0.03)

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from evsel.config.classifiers import Classifier, Search
from evsel.config.cut import CutSettings
from evsel.learn.fitting import Task
from evsel.learn.search import candidates, run_search
from evsel.learn.turns import Turns

DEPTHS = {"max_depth": [1, 3, 30]}


def searched(data, *, cores=1, **search):
    settings = Classifier(model="tree", search={"params": DEPTHS} | search)
    return run_search(Task(data, settings, "drop", 1, Turns(cores)), CutSettings())


def balanced(data, rows):
    signal, weight = data.is_signal[rows], data.weight[rows]
    return weight / np.where(signal, weight[signal].sum(), weight[~signal].sum())


@pytest.mark.parametrize(("metric", "measure"), [("auc", roc_auc_score), ("log_loss", log_loss)])
def test_the_metric_is_a_weighted_cross_validation_in_the_training_folds(gaussians, metric, measure):
    data, values = gaussians(n_folds=4), []
    for inner in (1, 2, 3):
        fitted, tested = ~np.isin(data.fold, [0, inner]), data.fold == inner
        stump = DecisionTreeClassifier(max_depth=1)
        stump.fit(data.x.T[fitted], data.is_signal[fitted], balanced(data, fitted))
        score = stump.predict_proba(data.x.T[tested])[:, 1]
        values.append(measure(data.is_signal[tested], score, sample_weight=balanced(data, tested)))
    trial = searched(data, metric=metric).choices[0].trials[0]
    assert (trial.mean, trial.spread) == pytest.approx((np.mean(values), np.std(values)), abs=1e-6)


@pytest.mark.parametrize("metric", ["auc", "f1", "cut"])
@pytest.mark.parametrize("n_folds", [2, 4])
def test_a_folds_choice_has_not_seen_that_fold(gaussians, metric, n_folds):
    data = gaussians(900, n_folds=n_folds)
    own = data.fold == 1
    spoilt = replace(data, x=np.where(own, -data.x, data.x), weight=np.where(own, 5, 1) * data.weight)
    before, after = searched(data, metric=metric), searched(spoilt, metric=metric, cores=2)
    if metric != "cut":  # The figure of merit is scaled to the whole yield.
        assert after.choices[1] == before.choices[1]
    assert after.choices[0] != before.choices[0]


def test_the_holdout_is_in_no_search(gaussians):
    data = replace(gaussians(900, n_folds=4), holdout=3)
    assert searched(replace(data, x=np.where(data.fold == 3, -data.x, data.x))) == searched(data)


def test_halving_drops_the_worst_early_and_keeps_a_good_one(gaussians):
    data, grid = (
        gaussians(3000).with_features(["jets[0].pt", "a < b"]),
        {"max_depth": [1, 2, 3, 4, 12, 16, 30]},
    )
    full, halved = (searched(data, params=grid, halving=halving).choices[0] for halving in (False, True))
    assert sum(trial.share == 1 for trial in halved.trials) == 3
    assert halved.trials[-1].share < 1
    assert halved.best in [full.best, *full.ties]


def test_random_candidates_are_distinct_and_in_range():
    params = {"C": {"from": 1e-3, "to": 1e3, "log": True}, "max_iter": {"from": 1, "to": 3}}
    drawn = candidates(Search(params=params, draws=200), seed=1)
    assert len({repr(candidate) for candidate in drawn}) == 200
    assert {candidate["max_iter"] for candidate in drawn} == {1, 2, 3}
    assert np.mean([candidate["C"] < 1 for candidate in drawn]) == pytest.approx(0.5, abs=0.11)

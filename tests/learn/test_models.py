import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from evsel.config.classifiers import Classifier
from evsel.errors import EvselError
from evsel.learn.boosting import Boosting
from evsel.learn.forest import Forest
from evsel.learn.linear import Standardiser
from evsel.learn.models import check_model


@pytest.mark.parametrize(
    ("model", "key", "value", "message"),
    [
        ("boosting", "max_dept", 3, "boosting has no parameter 'max_dept'; did you mean 'max_depth'?"),
        ("boosting", "eta", 0.1, "did you mean 'learning_rate'?"),
        ("boosting", "subsample", 1.5, "found 1.5, but it should be less than or equal to 1"),
        ("boosting", "n_estimators", 2.5, "should be a valid integer"),
        ("boosting", "n_estimators", True, "should be a number"),
        ("boosting", "objective", "binary:logitraw", "should be 'binary:logistic'"),
        ("forest", "n_jobs", -1, "the workflow's cores decide"),
        ("forest", "max_features", "half", "'sqrt' or 'log2'"),
        ("logistic", "c", 1, "did you mean 'C'?"),
        ("logistic", "C", 0, "should be greater than 0"),
    ],
)
def test_a_wrong_parameter_is_named(model, key, value, message):
    (problem,) = check_model(("classifiers", "mine"), Classifier(model=model, params={key: value}))
    assert problem.key == ("classifiers", "mine", "params", key)
    assert message in problem.message


def test_usual_parameters_pass():
    params = {"n_estimators": 300, "learning_rate": "1e-3", "device": "cuda", "row_sampling": False}
    assert check_model((), Classifier(model="boosting", params=params)) == []


def test_checking_parameters_imports_no_learner():
    code = (
        "import sys, evsel.learn.models; sys.exit(bool({'sklearn', 'xgboost', 'numba'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("model", "params", "reason"),
    [
        ("logistic", {"solver": "lbfgs", "l1_ratio": 1}, "Solver lbfgs supports only"),
        ("boosting", {"tree_method": "exact", "max_depth": 0}, "params: .*max_depth"),
        ("boosting", {"monotone_constraints": {"a > b": 1}}, "no feature; did you mean 'a < b'"),
        ("boosting", {"monotone_constraints": [1]}, "has 1 entries, but there are 5 features"),
    ],
)
def test_a_value_that_only_training_finds_is_a_plain_error(gaussians, trained, model, params, reason):
    with pytest.raises(EvselError, match=reason) as caught:
        trained(gaussians(300), model, **params)
    assert "Stack trace" not in str(caught.value)


def leaves(models):
    """The leaves of the first fold's trees, as XGBoost lists them."""
    nodes = models.pipelines[0][-1].get_booster().trees_to_dataframe()
    return nodes[nodes.Feature == "Leaf"]


@pytest.mark.parametrize("model", ["forest", "boosting"])
def test_the_number_and_depth_of_trees_are_honoured(gaussians, trained, model):
    per_tree = leaves(trained(gaussians(), model, n_estimators=23, max_depth=2)).groupby("Tree").size()
    assert (len(per_tree), per_tree.max()) == (23, 4)


def test_the_limits_on_a_forests_leaves_are_honoured(gaussians, trained):
    assert 40 <= leaves(trained(gaussians(), "forest", n_estimators=5, min_samples_leaf=40)).Cover.min() < 50
    assert (
        leaves(trained(gaussians(), "forest", n_estimators=5, max_leaf_nodes=7)).groupby("Tree").size().max()
        == 7
    )


def test_null_is_no_limit_for_a_forest_as_in_scikit_learn(gaussians, trained):
    forest = trained(gaussians(300), "forest", n_estimators=1, max_depth=None, max_features=None).pipelines[
        0
    ][-1]
    assert (forest.max_depth, forest.max_features) == (0, 1.0)


def test_a_monotone_constraint_follows_the_features_name(gaussians, trained):
    models = trained(gaussians(), "boosting", n_estimators=20, monotone_constraints={"a < b": 1})
    x = np.zeros((200, 5), np.float32)
    x[:, 1] = np.linspace(-3, 3, 200)
    steps = np.diff(models.pipelines[0].predict_proba(x)[:, 1])
    assert steps.min() >= 0 < steps.max()


def test_early_stopping_stops(gaussians, trained):
    models = trained(gaussians(), "boosting", n_estimators=500, learning_rate=0.3, early_stopping_rounds=5)
    assert models.pipelines[0][-1].get_booster().num_boosted_rounds() < 50


@pytest.mark.parametrize(
    "estimator", [Boosting({"n_estimators": 10}), Forest(n_estimators=5), Standardiser()], ids=repr
)
def test_estimators_keep_scikit_learns_contract(estimator):
    # Random draws of rows tell a weight of 2 from a repeated row, as in scikit-learn's own forests.
    random = {"check_sample_weight_equivalence_on_dense_data": "rows are drawn at random"}
    check_estimator(estimator, expected_failed_checks=random, on_skip=None)


@pytest.mark.parametrize("n_train", [400, 4000])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(Boosting(), xgboost.XGBClassifier(n_jobs=1)), (Forest(), RandomForestClassifier(random_state=0))],
    ids=["boosting", "forest"],
)
def test_defaults_match_the_librarys_on_the_magic_telescope(real_data, ours, theirs, n_train):
    table = pd.read_csv(real_data / "magic" / "magic04.csv").sample(frac=1, random_state=0)
    y, x = (table.pop("class") == "g").to_numpy(), table.to_numpy()
    mine, peer = (
        roc_auc_score(y[n_train:], model.fit(x[:n_train], y[:n_train]).predict_proba(x[n_train:])[:, 1])
        for model in (ours, theirs)
    )
    assert mine > peer - 0.002

import json

import numpy as np
import pytest
import xgboost

from evsel.learn import ubjson
from evsel.learn.boosting import Boosting
from evsel.learn.ensemble import document_of, trees_of
from evsel.learn.forest import Forest
from evsel.learn.trees import TreeSum, UnsupportedTreeError


@pytest.fixture(scope="module")
def events():
    """Whole numbers put values exactly on thresholds; missing values lean to either class."""
    random = np.random.default_rng(0)
    y = random.random(3001) < 0.5
    x = (random.normal(size=(3001, 5)) + 0.5 * y[:, None]).astype(np.float32)
    x[:, 0] = np.round(3 * x[:, 0])
    x[random.random(3001) < np.where(y, 0.3, 0.1), 1] = np.nan
    x[random.random(3001) < np.where(y, 0.1, 0.3), 2] = np.nan
    return x, y


@pytest.mark.parametrize(
    "model",
    [
        *(Boosting({"n_estimators": 12, "max_depth": depth}) for depth in (1, 3, 4, 5, 6, 10, 11)),
        Boosting({"n_estimators": 5, "gamma": 1e9}),
        Boosting({"n_estimators": 5, "max_depth": 0, "max_leaves": 60, "grow_policy": "lossguide"}),
        Boosting({"n_estimators": 5, "tree_method": "exact", "gamma": 3}),
        Boosting({"n_estimators": 5, "num_parallel_tree": 3, "base_score": 0.2}),
        Boosting({"n_estimators": 8, "booster": "dart", "rate_drop": 0.3}),
        Boosting({"n_estimators": 5, "booster": "gblinear"}),
        Forest(n_estimators=13, max_depth=0, min_samples_leaf=1),
    ],
    ids=repr,
)
def test_scores_are_those_of_xgboost(events, model):
    x, y = events
    model.fit(x[:2000], y[:2000])
    probe = np.where(np.random.default_rng(1).random(x.shape) < 0.05, np.nan, x)
    probe[:2] = [[3e38], [-3e38]]
    booster = model.get_booster()
    is_linear = json.loads(booster.save_config())["learner"]["gradient_booster"]["name"] == "gblinear"
    probe = probe[2:] if is_linear else probe
    expected = booster.predict(xgboost.DMatrix(probe)) if is_linear else booster.inplace_predict(probe)
    # Both add the same float32 leaves, so only the last digits can differ.
    np.testing.assert_allclose(model.score_columns(probe.T), expected, atol=1e-6)


def test_categorical_cuts_are_not_taken_for_plain_ones(events):
    x, y = events
    matrix = xgboost.DMatrix(np.abs(x[:, :1]), y, feature_types=["c"], enable_categorical=True)
    with pytest.raises(UnsupportedTreeError):
        TreeSum.of(trees_of(document_of(xgboost.train({"nthread": 1}, matrix, 1))), 1)


@pytest.mark.parametrize(
    ("key", "value"), [("split_indices", 5), ("left_children", 0), ("right_children", 999)]
)
def test_a_tree_that_points_out_of_bounds_is_refused(events, key, value):
    (tree,) = trees_of(document_of(Boosting({"n_estimators": 1}).fit(*events).get_booster()))
    with pytest.raises(UnsupportedTreeError):
        TreeSum.of([tree | {key: np.r_[value, tree[key][1:]]}], 5)


def test_ubjson_reads_and_writes_what_xgboost_writes_as_json(events):
    model = Boosting({"n_estimators": 3}).fit(*events)
    text = model.get_booster().save_raw("json")
    for read, expected in zip(trees_of(ubjson.decode(model.model_)), trees_of(json.loads(text)), strict=True):
        assert read["left_children"].tolist() == expected["left_children"]
        np.testing.assert_array_equal(read["split_conditions"], np.float32(expected["split_conditions"]))
    written = bytearray(ubjson.encode(ubjson.decode(model.model_)))
    assert xgboost.Booster(model_file=written).save_raw("json") == text

import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import skops.io
import xgboost
from sklearn.linear_model import LinearRegression

from evsel.errors import EvselError
from evsel.learn import store
from evsel.learn.saved import describe, plain_trees

RULE = {"seed": 1, "edges": {"top": [0.25, 0.7]}}


@pytest.fixture
def folder(gaussians, trained, tmp_path):
    store.save(trained(gaussians(300), "logistic"), tmp_path / "models", fold_rule=RULE)
    return tmp_path / "models"


def edit_description(folder, **changes):
    path = folder / "models.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_loaded_models_give_the_same_scores(gaussians, trained, scores, quick, tmp_path):
    data = gaussians(600)
    models = trained(data, **quick)
    store.save(models, tmp_path / "a b", fold_rule=RULE)
    loaded = store.load(tmp_path / "a b")
    assert (loaded.features, loaded.notes) == (data.features, models.notes)
    np.testing.assert_array_equal(scores(loaded, data), scores(models, data))


@pytest.mark.parametrize(
    "params", [{"model": "forest"}, {"model": "boosting"}, {"model": "boosting", "booster": "dart"}]
)
def test_each_fold_is_an_ordinary_xgboost_model(gaussians, trained, scores, params, tmp_path):
    data = gaussians(600)
    models = trained(data, n_estimators=12, **params)
    store.save(models, tmp_path / "models", fold_rule=RULE)
    np.testing.assert_array_equal(scores(plain_trees(tmp_path / "models"), data), scores(models, data))
    for fold in range(3):
        booster, own = xgboost.Booster(model_file=tmp_path / "models" / f"fold_{fold}.ubj"), data.fold == fold
        np.testing.assert_allclose(
            booster.inplace_predict(data.x.T[own]), scores(models, data)[own], atol=1e-6
        )


def test_plain_trees_are_scored_without_the_learning_libraries(gaussians, trained, tmp_path):
    store.save(trained(gaussians(300), "boosting", n_estimators=3), tmp_path / "m", fold_rule=RULE)
    script = """
import pathlib, sys, numpy
from evsel.learn.saved import plain_trees
models = plain_trees(pathlib.Path(sys.argv[1]))
score = models.score(dict.fromkeys(models.features, numpy.ones(2)), numpy.arange(2))
print(len(score), sys.modules.keys() & {"sklearn", "skops", "xgboost"})
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "m"], text=True) == "2 set()\n"


def test_other_models_are_no_plain_trees(folder):
    assert plain_trees(folder) is None


def test_damaged_trees_are_plain_errors(gaussians, trained, tmp_path):
    folder = tmp_path / "m"
    store.save(trained(gaussians(300), "boosting", n_estimators=3), folder, fold_rule=RULE)
    edit_description(folder, features=["x"])
    with pytest.raises(EvselError, match=r"fold_0\.ubj is not the model"):
        plain_trees(folder)
    (folder / "fold_0.ubj").write_bytes((folder / "fold_0.ubj").read_bytes()[:-200])
    with pytest.raises(EvselError, match=r"fold_0\.ubj cannot be read"):
        plain_trees(folder)


def test_the_description_is_plain_json(folder):
    description = json.loads((folder / "models.json").read_text())
    assert (description["format"], description["fold_rule"]) == (1, RULE)
    assert description["features"][:2] == ["jets[0].pt", "a < b"]
    assert description["versions"]["xgboost"] == xgboost.__version__


def test_a_model_that_changes_on_saving_is_not_kept(gaussians, trained, tmp_path):
    models = trained(gaussians(300), "boosting", n_estimators=3)
    models.pipelines[0][-1].model_ = models.pipelines[1][-1].model_
    with pytest.raises(EvselError, match="other scores than the trained ones"):
        store.save(models, tmp_path / "models", fold_rule=RULE)
    assert list(tmp_path.iterdir()) == []


def test_a_foreign_type_is_refused(folder):
    skops.io.dump([Fraction], folder / "pipelines.skops")
    with pytest.raises(EvselError, match=r"it holds fractions\.Fraction, which evsel does not trust"):
        store.load(folder)


def test_other_estimators_are_refused(folder):
    skops.io.dump([LinearRegression()] * 3, folder / "pipelines.skops")
    with pytest.raises(EvselError, match="does not hold the models"):
        store.load(folder)


def test_another_library_version_is_named(folder):
    edit_description(folder, versions=describe(folder).versions | {"xgboost": "0.9"})
    assert store.load(folder).notes == [
        f"The models were saved with xgboost 0.9, and are used with {xgboost.__version__}."
    ]


def test_damaged_folders_are_plain_errors(folder):
    (folder / "pipelines.skops").write_bytes(b"cut short")
    with pytest.raises(EvselError, match="cannot be read as saved models"):
        store.load(folder)
    edit_description(folder, format=2)
    with pytest.raises(EvselError, match="no description of models in format 1"):
        store.load(folder)
    with pytest.raises(EvselError, match="holds no saved models"):
        store.load(folder.parent)

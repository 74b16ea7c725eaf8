"""Each kind of model and of preprocessing, against scikit-learn or a closed form."""

from dataclasses import replace

import numpy as np
import pytest
import skops.io
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from evsel.errors import EvselError
from evsel.learn import store
from evsel.learn.cuts import Cuts
from evsel.learn.dataset import TrainingSet
from evsel.learn.linear import Logistic
from evsel.learn.neighbours import Neighbours
from evsel.learn.preprocess import BestColumns, Components

SMALL_NETWORK = {"model": "mlp", "hidden_layer_sizes": [8], "max_iter": 12, "batch_size": 64}
KINDS = {
    "tree": {"model": "tree"},
    "cuts": {"model": "cuts"},
    "knn": {"model": "knn"},
    "adam": SMALL_NETWORK | {"learning_rate_init": 0.02},
    "nesterov": SMALL_NETWORK | {"solver": "sgd"},
    "lightgbm": {"model": "lightgbm:LGBMClassifier", "n_estimators": 20, "num_leaves": 4},
    "unweighted": {
        "model": "sklearn.neighbors:KNeighborsClassifier",
        "n_neighbors": 20,
        "algorithm": "brute",
    },
    "margin": {"model": "sklearn.linear_model:RidgeClassifier"},
    "products": {"model": "logistic", "own": {"preprocess": {"polynomial": 2, "select": 6, "pca": 3}}},
    "flattened": {"model": "logistic", "own": {"decorrelate": "sometimes"}},
    "processes": {"model": "boosting", "n_estimators": 10, "max_depth": 2, "own": {"classes": "process"}},
}


def events(x, is_signal, weight=None):
    x, rows = np.array(x, np.float32, ndmin=2), np.arange(len(is_signal))
    weight = np.ones(len(rows)) if weight is None else weight
    return TrainingSet(list("abc")[: len(x)], x, is_signal, weight, is_signal.astype(int), rows % 2, 2)


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_it_learns_is_reproducible_and_is_stored(gaussians, trained, scores, kind, tmp_path):
    data, fresh = gaussians(negative=0.2), gaussians(3000, seed=1)
    models = trained(data, **kind)
    # The best AUC is 0.841; a thousand training events cost the cruder models up to 0.1.
    assert 0.73 < roc_auc_score(fresh.is_signal, scores(models, fresh)) < 0.86
    again = trained(replace(data, weight=data.weight * 2e5), cores=3, **kind)
    trust = [kind["model"]] * (":" in kind["model"])
    store.save(again, tmp_path / "models", fold_rule={}, trust=trust)
    loaded = store.load(tmp_path / "models", trust=trust)
    np.testing.assert_array_equal(scores(loaded, fresh), scores(models, fresh))


@pytest.mark.parametrize("name", ["tree", "knn", "adam", "lightgbm", "unweighted"])
def test_weights_are_honoured(trained, scores, name):
    # Both classes are flat, and only the weights make the signal nine times as likely above 0.
    x, is_signal = np.random.default_rng(0).uniform(-1, 1, 2000), np.arange(2000) < 1000
    data = events(x, is_signal, np.where(is_signal == (x > 0), 9.0, 1.0))
    score = scores(trained(data, **KINDS[name]), data)
    assert (score[x < -0.3].mean(), score[x > 0.3].mean()) == pytest.approx((0.1, 0.9), abs=0.07)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_neighbours_are_those_of_scikit_learn(weights):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(300, 3)), random.integers(3, size=300)
    ours, theirs = (
        kind(7, weights=weights).fit(x[:200], y[:200]).predict_proba(x[150:])
        for kind in (Neighbours, KNeighborsClassifier)
    )
    np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize(("l1_ratio", "n_classes"), [(1.0, 2), (0.5, 2), (0.5, 3)])
def test_sparse_penalties_are_those_of_scikit_learn(l1_ratio, n_classes):
    random = np.random.default_rng(0)
    y, weight = random.integers(n_classes, size=400), random.uniform(0.5, 1.5, 400)
    x = random.normal(size=(400, 5)) + np.outer(y, [1, 0.5, 0, 0, 0])
    ours = Logistic(C=0.03, l1_ratio=l1_ratio, solver="auto").fit(x, y, weight)
    theirs = LogisticRegression(C=0.03, l1_ratio=l1_ratio, solver="saga", tol=1e-8, max_iter=9999)
    np.testing.assert_allclose(ours.coef_, theirs.fit(x, y, weight).coef_, atol=1e-3)
    assert (ours.coef_ == 0).any()


def test_selection_and_components_take_a_weight_for_repeated_events():
    random = np.random.default_rng(0)
    y, times = random.integers(3, size=200), random.integers(1, 4, 200)
    x = random.normal(size=(200, 6)) @ random.normal(size=(6, 6)) + y[:, None]
    repeated = np.repeat(x, times, axis=0)
    ranks = np.argsort(f_classif(repeated, np.repeat(y, times))[0])
    assert np.argsort(BestColumns().fit(x, y, times).scores_).tolist() == ranks.tolist()
    np.testing.assert_allclose(
        Components(3).fit(x, None, times).transform(x), PCA(3).fit(repeated).transform(x)
    )


def test_a_code_is_not_taken_for_a_number(trained, scores):
    code = np.arange(300) // 2 % 3
    data = events(code, code == 1)
    as_number, as_code = (
        scores(trained(replace(data, categorical=c), "logistic"), data) for c in ([], ["a"])
    )
    assert roc_auc_score(code == 1, as_number) < 0.6
    assert roc_auc_score(code == 1, as_code) == 1


def test_cuts_find_a_box_and_leave_noise_alone():
    random = np.random.default_rng(0)
    x, y = random.uniform(0, 10, (6000, 3)), np.arange(6000) < 2000
    x[y, 0], x[y, 1] = random.uniform(2, 5, 2000), random.uniform(7, 10, 2000)
    bounds = Cuts().fit(x, y).bounds(["a", "b", "noise"])
    box = {(bound.feature, bound.test): bound.value for bound in bounds if bound.score < 0.5}
    assert box == pytest.approx({("a", ">="): 2, ("a", "<"): 5, ("b", ">="): 7}, abs=0.1)


def test_a_tree_reads_as_rules(trained):
    a = np.repeat([1, 3, np.nan], 40)
    tree = trained(events(a, a == 3), "tree").pipelines[0][-1]
    assert tree.rules(["a"], ["background", "signal"], ["a"]).splitlines() == [
        "if a <= 2 or is missing: signal 0.000 (40 events)",
        "else: signal 1.000 (20 events)",
    ]


def test_a_network_keeps_its_best_epoch(gaussians, trained):
    params = {"hidden_layer_sizes": [64], "learning_rate_init": 0.03, "n_iter_no_change": 3, "tol": 0}
    network = trained(gaussians(300), "mlp", **params).pipelines[0][-1]
    assert len(network.validation_loss_) == np.argmin(network.validation_loss_) + 4


def test_classes_by_process_give_the_score_of_their_yields(trained, scores):
    # One background is the signal's twin and one lies far away. The twin is a tenth of the background.
    sample = np.arange(3000) // 1000
    x = np.random.default_rng(0).normal(8 * (sample == 2), 1)
    data = replace(events(x, sample == 0, np.array([1.0, 1, 9])[sample]), sample=sample)
    score = scores(trained(data, "logistic", own={"classes": "process"}), data)
    assert score[sample == 0].mean() == pytest.approx(1 / 1.1, abs=0.01)


def test_a_third_partys_class_is_trusted_only_if_named(gaussians, trained, tmp_path):
    path = KINDS["lightgbm"]["model"]
    store.save(trained(gaussians(300), path, n_estimators=2), tmp_path / "m", fold_rule={}, trust=[path])
    with pytest.raises(EvselError, match=r"lightgbm\.sklearn\.LGBMClassifier.* which evsel does not trust"):
        store.load(tmp_path / "m")


def test_a_file_that_holds_a_function_is_refused(gaussians, trained, tmp_path):
    from sklearn.preprocessing import FunctionTransformer

    models = trained(gaussians(300), "logistic")
    store.save(models, tmp_path / "m", fold_rule={})
    for pipeline in models.pipelines:
        pipeline.steps.insert(1, ("call", FunctionTransformer(print)))
    skops.io.dump(models.pipelines, tmp_path / "m" / store.PIPELINES)
    with pytest.raises(EvselError, match=r"it holds builtins\.print, which evsel does not trust"):
        store.load(tmp_path / "m")

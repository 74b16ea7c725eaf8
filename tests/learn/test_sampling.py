import numpy as np
import pytest
import xgboost
from sklearn.metrics import roc_auc_score

from evsel.learn import sampling
from evsel.learn.boosting import SAMPLING_FROM, Boosting
from evsel.learn.forest import Forest
from evsel.learn.regressors import BoostedRegression
from evsel.learn.weights import balanced

PARAMS = {"n_estimators": 70, "max_depth": 4, "learning_rate": 0.1}


@pytest.fixture(scope="module")
def many(gaussians):
    data = gaussians(SAMPLING_FROM + 10_000)
    return data.x[:3].T, data.is_signal, balanced(data.weight, data.is_signal.astype(int), ["b", "s"])


@pytest.fixture(scope="module")
def plain(many):
    x, y, weight = many
    return xgboost.XGBClassifier(**PARAMS, n_jobs=1).fit(x, y, sample_weight=weight)


def test_rows_are_drawn_with_their_chance():
    random = np.random.default_rng(0)
    chance = sampling.chances(np.array([0, 1, 2, 3, 4, 1000], np.float32), 3)
    np.testing.assert_allclose(chance, [0, 0.2, 0.4, 0.6, 0.8, 1], rtol=1e-5)
    drawn = np.concatenate([sampling.draw(chance, np.arange(6)[::-1], random) for _ in range(2000)])
    np.testing.assert_allclose(np.bincount(drawn) / 2000, chance, atol=0.035)  # three binomial errors


def test_sampled_boosting_is_as_good_as_plain_xgboost_and_says_so(gaussians, many, plain):
    model, fresh = Boosting(PARAMS).fit(*many), gaussians(100_000, seed=1)
    x, y = fresh.x[:3].T, fresh.is_signal
    score, expected = model.predict_proba(x)[:, 1], plain.predict_proba(x)[:, 1]
    assert roc_auc_score(y, score) > roc_auc_score(y, expected) - 0.001
    # The background that passes at a signal efficiency of 20 %: 900 events, mostly shared.
    passing = [np.sum(s[~y] >= np.quantile(s[y], 0.8)) for s in (score, expected)]
    assert passing[0] == pytest.approx(passing[1], rel=0.05)
    assert "`row_sampling: false`" in model.notes_[-1]
    assert model.get_booster().num_boosted_rounds() == 70
    np.testing.assert_allclose(model.get_booster().inplace_predict(x), score, atol=1e-6)


def test_sampled_boosting_learns_from_missing_values(many):
    # Missing means signal, and the values that are present rise towards signal too.
    x, y, weight = many
    x = np.where(y & (np.arange(len(y)) % 2 == 0), np.nan, x[:, 0])[:, None]
    model = Boosting(PARAMS).fit(x, y, weight)
    missing, low = model.predict_proba([[np.nan], [-1.0]])[:, 1]
    assert missing > 0.95
    assert low == pytest.approx(1 / (1 + 2 * np.exp(1.5)), abs=0.03)  # The likelihood ratio, halved.


def test_a_sampled_calibration_resolves_as_well_as_plain_xgboost():
    random = np.random.default_rng(0)
    energy, eta = 5 + random.exponential(50, 250_000), random.uniform(-2.5, 2.5, 250_000)
    x = np.c_[energy * (1 - 0.05 * eta**2) * random.normal(1, 0.02, len(eta)), eta].astype(np.float32)
    x[np.abs(eta) < 0.15, 1] = np.nan  # The response there is unlike that at the lowest eta.
    weight = random.uniform(0.5, 1.5, 200_000)
    ours, plain = BoostedRegression(params=PARAMS, random_state=0), xgboost.XGBRegressor(**PARAMS, n_jobs=1)
    misses = [
        model.fit(x[:200_000], energy[:200_000], sample_weight=weight).predict(x[200_000:]) - energy[200_000:]
        for model in (ours, plain)
    ]
    assert ours.notes_[-1].startswith("Row sampling")
    assert misses[0].std() < 1.02 * misses[1].std()
    assert misses[0][eta[200_000:] < -2.49].mean() == pytest.approx(0, abs=3)
    assert misses[0].mean() == pytest.approx(0, abs=0.1)


def test_without_sampling_the_model_is_that_of_plain_xgboost(many, plain):
    model, x = Boosting(PARAMS, row_sampling=False).fit(*many), many[0][::100]
    np.testing.assert_allclose(model.predict_proba(x), plain.predict_proba(x), atol=1e-6)
    assert not model.notes_


def test_small_samples_are_not_sampled(many):
    for model in (Boosting(PARAMS), Forest(n_estimators=2)):
        assert not any("Row sampling" in note for note in model.fit(*(a[::20] for a in many)).notes_)


@pytest.mark.parametrize("params", [{"max_depth": 8}, {"learning_rate": 0.3}, {"tree_method": "approx"}])
def test_models_that_sampling_would_harm_see_all_events(many, params):
    assert not Boosting(PARAMS | {"n_estimators": 1} | params).fit(*many).notes_


@pytest.mark.parametrize("model", ["boosting", "forest"])
def test_sampled_training_does_not_depend_on_the_cores(gaussians, trained, scores, model):
    data = gaussians(270_000)
    params = {"n_estimators": 12, "max_depth": 3} | (
        {"subsample": 0.8, "learning_rate": 0.1} if model == "boosting" else {}
    )
    one, two = (trained(data, model, cores=cores, **params) for cores in (1, 2))
    assert sum(note.startswith("Row sampling") for note in one.notes) == 1
    np.testing.assert_array_equal(scores(one, data), scores(two, data))

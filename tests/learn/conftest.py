import numpy as np
import pytest

from evsel.config.classifiers import Classifier
from evsel.learn.dataset import TrainingSet
from evsel.learn.fitting import Task
from evsel.learn.training import train
from evsel.learn.turns import Turns


def _gaussians(n=1500, *, seed=0, n_folds=3, negative=0.0):
    """Unit Gaussians 1 apart in each of two features, so that the best AUC is Phi(1) = 0.8413.

    The other features tell nothing: one is sometimes missing, one constant and one always missing.
    """
    random = np.random.default_rng(seed)
    sample = np.sort(random.choice(3, n, p=[0.4, 0.4, 0.2]))
    x = random.normal(size=(5, n))
    x[:2] += sample == 0
    x[2, random.random(n) < 0.3], x[3], x[4] = np.nan, 7, np.nan
    weight = np.array([0.01, 1, 3])[sample] * random.uniform(0.5, 1.5, n)
    weight[random.random(n) < negative] *= -1
    features = ["jets[0].pt", "a < b", "sometimes", "constant", "never"]
    fold = random.integers(n_folds, size=n)
    return TrainingSet(features, x.astype(np.float32), sample == 0, weight, sample, fold, n_folds)


def _trained(data, model, *, rule="drop", cores=1, seed=1, own=None, **params):
    """`own` holds the classifier's other settings."""
    return train(Task(data, Classifier(model=model, params=params, **own or {}), rule, seed, Turns(cores)))


def _scores(models, data):
    return models.score(dict(zip(data.features, data.x, strict=True)), data.fold)


@pytest.fixture(scope="session")
def gaussians():
    return _gaussians


@pytest.fixture(scope="session")
def trained():
    return _trained


@pytest.fixture(scope="session")
def scores():
    return _scores


@pytest.fixture(params=["logistic", "forest", "boosting"])
def quick(request):
    """Each model, with few trees: the keywords of `trained`."""
    if request.param == "logistic":
        return {"model": "logistic"}
    return {"model": request.param, "n_estimators": 25}

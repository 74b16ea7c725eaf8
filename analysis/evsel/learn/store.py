"""Keep trained models in a folder that holds no pickle.

=================  ==============================================================================
`models.json`      the features in order, the classes, the fold rule and the libraries' versions
`pipelines.skops`  the scikit-learn pipeline of each fold, followed by any maps that decorrelate
`fold_K.ubj`       for tree models, fold K as an ordinary XGBoost model; its columns have no names
=================  ==============================================================================
"""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import skops.io
from sklearn.pipeline import Pipeline

from evsel import storage
from evsel.arrays import Floats, Integers
from evsel.config.calibrations import REGRESSORS
from evsel.config.models import KINDS
from evsel.errors import EvselError, listing
from evsel.learn.ensemble import TreeEnsemble
from evsel.learn.models import imported_class
from evsel.learn.saved import BOOSTER, DESCRIPTION, Description, describe
from evsel.learn.scoring import FoldModels
from evsel.learn.tree_model import score_with_xgboost

PIPELINES = "pipelines.skops"
LIBRARIES = ("evsel", "numpy", "sklearn", "skops", "xgboost")
TRUSTED = [
    *(kind.estimator for kind in [*KINDS.values(), *REGRESSORS.values()]),
    *("evsel.learn.anomaly.Isolation", "evsel.learn.anomaly.LocalOutliers"),
    *("evsel.learn.flattening.Flattener", "evsel.learn.linear.Standardiser"),
    *("evsel.learn.preprocess.BestColumns", "evsel.learn.preprocess.Components"),
    *("evsel.learn.wrappers.OneAgainstRest", "evsel.learn.wrappers.Resampled"),
    *("numpy.dtype", "sklearn.tree._tree.Tree"),
]
"""Beside scikit-learn's estimators and NumPy's arrays, which skops trusts by itself."""
PARTS = {
    "lightgbm": ["lightgbm.basic.Booster", "collections.OrderedDict"],
    "xgboost": ["xgboost.core.Booster"],
}
"""What is trusted along with a class of these packages."""
PROBES = 256
"""The made-up events with which each saved fold is compared."""


def save(models: FoldModels, folder: Path, *, fold_rule: dict[str, Any], trust: Sequence[str] = ()) -> None:
    """Replace `folder` by the models, once they have been read back and have given the same scores."""
    n_folds, versions = len(models.pipelines), _versions(trust)
    description = Description(
        1, models.features, models.decorrelate, models.outputs, n_folds, fold_rule, models.notes, versions
    )
    with storage.atomically(folder) as scratch:
        storage.save(description, scratch / DESCRIPTION)
        try:
            saved = skops.io.dumps([*models.pipelines, *models.flatteners])
        except (TypeError, skops.io.exceptions.UnsupportedTypeException) as error:
            raise EvselError(f"the model cannot be saved without pickle ({error}); choose another") from error
        (scratch / PIPELINES).write_bytes(saved)
        for fold, pipeline in enumerate(models.pipelines):
            if is_plain_xgboost(pipeline):
                (scratch / BOOSTER.format(fold)).write_bytes(pipeline[-1].model_)
        _compare(models, scratch, trust)


def load(folder: Path, *, trust: Sequence[str] = (), folders: Sequence[str] = ()) -> FoldModels:
    """Read the models that `save` wrote. A library that has changed since is named in their notes.

    `trust` names further classes that the file may hold, as `module:Class`, and other types as skops does.
    Such a class is looked for in `folders` too.
    """
    about = describe(folder)
    saved = _read(folder / PIPELINES, _trusted(trust, folders))
    pipelines, flatteners = saved[: about.n_folds], saved[about.n_folds :]
    sizes = [
        getattr(each, "n_features_in_", None) if isinstance(each, Pipeline) else None for each in pipelines
    ]
    if sizes != [len(about.features)] * about.n_folds or len(flatteners) != len(sizes) * bool(
        about.decorrelate
    ):
        raise EvselError(f"{folder}: {PIPELINES} does not hold the models that {DESCRIPTION} describes")
    changes = [
        f"The models were saved with {name} {about.versions[name]}, and are used with {version}."
        for name, version in _versions(trust).items()
        if about.versions.get(name, version) != version
    ]
    notes = [*about.notes, *changes]
    return FoldModels(about.features, pipelines, notes, about.outputs, about.decorrelate, flatteners)


def is_plain_xgboost(pipeline: Pipeline) -> bool:
    """Whether a pipeline is one XGBoost model on the features as they are."""
    return len(pipeline) == 1 and isinstance(pipeline[-1], TreeEnsemble)


def probes(models: FoldModels) -> tuple[dict[str, Floats], Integers]:
    """Made-up events of every magnitude, some with missing values, and their folds."""
    random = np.random.default_rng(0)
    fold = np.arange(PROBES * len(models.pipelines)) % len(models.pipelines)
    shape = (len(models.inputs), len(fold))
    x = (random.normal(0.5, 1, shape) * 10 ** random.uniform(-3, 3, len(fold))).astype(np.float32)
    x[random.random(shape) < 0.1] = np.nan
    return dict(zip(models.inputs, x, strict=True)), fold


def _package(path: str) -> str:
    return path.partition(":")[0].partition(".")[0]


def _versions(trust: Sequence[str]) -> dict[str, str]:
    names = [*LIBRARIES, *(_package(path) for path in trust if ":" in path)]
    return {name: str(getattr(importlib.import_module(name), "__version__", "unknown")) for name in names}


def _trusted(trust: Sequence[str], folders: Sequence[str]) -> list[str]:
    classes = [imported_class(path, folders) for path in trust if ":" in path]
    names = [f"{each.__module__}.{each.__name__}" for each in classes]
    return [*TRUSTED, *trust, *names, *(part for name in names for part in PARTS.get(_package(name), []))]


def _read(path: Path, trusted: list[str]) -> list[Any]:
    try:
        return list(skops.io.load(path, trusted=trusted))
    except skops.io.exceptions.UntrustedTypesFoundException:
        foreign = sorted(set(skops.io.get_untrusted_types(file=path)) - set(trusted))
        raise EvselError(
            f"{path.name} is refused: it holds {listing(foreign, 20)}, which evsel does not trust; "
            "if you do, list them under 'trust'"
        ) from None
    except Exception as error:  # A damaged file fails in as many ways as there are parsers.
        raise EvselError(f"{path} cannot be read as saved models: {error}") from error


def _compare(models: FoldModels, folder: Path, trust: Sequence[str]) -> None:
    """Score made-up events with the models, with their copy and with plain XGBoost."""
    (columns, fold), copy = probes(models), load(folder, trust=trust)
    same = np.array_equal(copy.score(columns, fold), models.score(columns, fold))
    for number, pipeline in enumerate(models.pipelines):
        if is_plain_xgboost(pipeline):
            x = np.array([columns[name][fold == number] for name in models.features])
            plain = score_with_xgboost((folder / BOOSTER.format(number)).read_bytes(), x)
            same &= np.allclose(plain, pipeline[-1].score_columns(x), rtol=0, atol=1e-4)
    if not same:
        raise EvselError("the saved models give other scores than the trained ones, and were not kept")

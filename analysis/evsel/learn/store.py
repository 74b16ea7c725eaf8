"""Keep trained models in a folder that holds no pickle.

=================  ==============================================================================
`models.json`      the features in order, the fold rule, the notes and the libraries' versions
`pipelines.skops`  the scikit-learn pipeline of each fold
`fold_K.ubj`       for tree models, fold K as an ordinary XGBoost model; its columns have no names
=================  ==============================================================================
"""

from __future__ import annotations

import dataclasses
import importlib
from pathlib import Path
from typing import Any, Literal

import numpy as np
import skops.io
from sklearn.pipeline import Pipeline

from evsel import storage
from evsel.errors import EvselError, listing
from evsel.learn.ensemble import TreeEnsemble, score_with_xgboost
from evsel.learn.models import KINDS
from evsel.learn.scoring import FoldModels

DESCRIPTION = "models.json"
PIPELINES = "pipelines.skops"
BOOSTER = "fold_{}.ubj"
LIBRARIES = ("evsel", "numpy", "sklearn", "skops", "xgboost")
TRUSTED = ["numpy.dtype", *(name for kind in KINDS.values() for name in kind.trusted)]
PROBES = 256
"""The made-up events with which each saved fold is compared."""


@dataclasses.dataclass(frozen=True)
class Description:
    """The content of `models.json`."""

    format: Literal[1]
    features: list[str]
    n_folds: int
    fold_rule: dict[str, Any]
    notes: list[str]
    versions: dict[str, str]


def save(models: FoldModels, folder: Path, *, fold_rule: dict[str, Any]) -> None:
    """Replace `folder` by the models, once they have been read back and have given the same scores."""
    description = Description(1, models.features, len(models.pipelines), fold_rule, models.notes, _versions())
    with storage.atomically(folder) as scratch:
        storage.save(description, scratch / DESCRIPTION)
        skops.io.dump(models.pipelines, scratch / PIPELINES)
        for fold, pipeline in enumerate(models.pipelines):
            if isinstance(pipeline[-1], TreeEnsemble):
                (scratch / BOOSTER.format(fold)).write_bytes(pipeline[-1].model_)
        _compare(models, scratch)


def load(folder: Path) -> FoldModels:
    """Read the models that `save` wrote. A library that has changed since is named in their notes."""
    description = describe(folder)
    pipelines = _read_pipelines(folder / PIPELINES)
    if list(map(_n_features, pipelines)) != [len(description.features)] * description.n_folds:
        raise EvselError(f"{folder}: {PIPELINES} does not hold the models that {DESCRIPTION} describes")
    changes = [
        f"The models were saved with {name} {description.versions.get(name)}, and are used with {version}."
        for name, version in _versions().items()
        if description.versions.get(name) != version
    ]
    return FoldModels(description.features, pipelines, [*description.notes, *changes])


def describe(folder: Path) -> Description:
    """Read what is known of saved models, such as their fold rule, without loading them."""
    try:
        return storage.load(Description, folder / DESCRIPTION)
    except OSError as error:
        raise EvselError(f"{folder} holds no saved models: {error}") from None
    except ValueError as error:
        raise EvselError(f"{folder / DESCRIPTION} is no description of models in format 1: {error}") from None


def _versions() -> dict[str, str]:
    return {name: importlib.import_module(name).__version__ for name in LIBRARIES}


def _n_features(pipeline: object) -> int | None:
    """The number of features of a fitted pipeline that evsel can score; None for anything else."""
    if isinstance(pipeline, Pipeline) and hasattr(pipeline[-1], "score_columns"):
        return getattr(pipeline, "n_features_in_", None)
    return None


def _read_pipelines(path: Path) -> list[Pipeline]:
    try:
        if foreign := sorted(set(skops.io.get_untrusted_types(file=path)) - set(TRUSTED)):
            raise EvselError(f"{path} is refused: it holds {listing(foreign)}, which evsel does not trust")
        return list(skops.io.load(path, trusted=TRUSTED))
    except EvselError:
        raise
    except Exception as error:  # A damaged file fails in as many ways as there are parsers.
        raise EvselError(f"{path} cannot be read as saved models: {error}") from error


def _compare(models: FoldModels, folder: Path) -> None:
    """Score made-up events of every magnitude with the models, with their copy and with plain XGBoost."""
    random = np.random.default_rng(0)
    fold = np.arange(PROBES * len(models.pipelines)) % len(models.pipelines)
    shape = (len(models.features), len(fold))
    x = (random.normal(0.5, 1, shape) * 10 ** random.uniform(-3, 3, len(fold))).astype(np.float32)
    x[random.random(shape) < 0.1] = np.nan
    columns = dict(zip(models.features, x, strict=True))
    expected, copy = models.score(columns, fold), load(folder)
    same = np.array_equal(copy.score(columns, fold), expected)
    for number, pipeline in enumerate(copy.pipelines):
        if isinstance(pipeline[-1], TreeEnsemble):
            plain = score_with_xgboost((folder / BOOSTER.format(number)).read_bytes(), x[:, fold == number])
            same &= np.allclose(plain, expected[fold == number], rtol=0, atol=1e-4)
    if not same:
        raise EvselError("the saved models give other scores than the trained ones, and were not kept")

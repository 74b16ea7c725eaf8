"""What can be read of a folder of saved models without scikit-learn, which takes a second to import."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any, Literal

from evsel import storage
from evsel.errors import EvselError
from evsel.learn.scoring import FoldModels, Outputs
from evsel.learn.tree_model import TreeModel

DESCRIPTION = "models.json"
BOOSTER = "fold_{}.ubj"


@dataclasses.dataclass(frozen=True)
class Description:
    """The content of `models.json`."""

    format: Literal[1]
    features: list[str]
    decorrelate: list[str]
    outputs: Outputs
    n_folds: int
    fold_rule: dict[str, Any]
    notes: list[str]
    versions: dict[str, str]


def describe(folder: Path) -> Description:
    """Read what is known of saved models, such as their fold rule, without loading them."""
    try:
        return storage.load(Description, folder / DESCRIPTION)
    except OSError as error:
        raise EvselError(f"{folder} holds no saved models: {error}") from None
    except ValueError as error:
        raise EvselError(f"{folder / DESCRIPTION} is no description of models in format 1: {error}") from None


class _OneStep:
    """As much of a pipeline as scoring needs."""

    def __init__(self, model: TreeModel) -> None:
        self.steps = [("model", model)]

    def __getitem__(self, index: int) -> TreeModel:
        return self.steps[index][1]


def plain_trees(folder: Path) -> FoldModels | None:
    """Models that can only score; None unless each fold's score is that of its XGBoost file."""
    about = describe(folder)
    paths = [folder / BOOSTER.format(fold) for fold in range(about.n_folds)]
    if about.decorrelate or not about.outputs.is_binary or not all(map(Path.exists, paths)):
        return None
    folds = [_OneStep(_read(path, len(about.features))) for path in paths]
    return FoldModels(about.features, folds, about.notes, about.outputs)


def _read(path: Path, n_features: int) -> TreeModel:
    try:
        model = TreeModel(path.read_bytes())
    except Exception as error:  # A damaged file fails in as many ways as it has fields.
        raise EvselError(
            f"{path} cannot be read as a saved model ({error}); run the analysis again"
        ) from error
    if model.n_features != n_features:
        raise EvselError(f"{path} is not the model that {DESCRIPTION} describes; run the analysis again")
    return model

"""What the classifiers that XGBoost grows have in common: an ordinary XGBoost model, and its scores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import xgboost
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from evsel.arrays import Array, Floats
from evsel.learn import ubjson
from evsel.learn.contract import Learner, checked_weights
from evsel.learn.tree_model import TreeModel, booster_of
from evsel.learn.trees import Tree
from evsel.learn.turns import Turns

Document = dict[str, Any]
"""An XGBoost model, as `ubjson.decode` gives it."""


class TreeEnsemble(Learner):
    """A classifier of two classes whose fitted state is an XGBoost model.

    Attributes
    ----------
    model_ : bytes
        The model in XGBoost's UBJ format.
    notes_ : list of str
        Sentences on what was chosen automatically.
    """

    def fit(
        self, X: Array, y: Array, sample_weight: Floats | None = None, turns: Turns | None = None
    ) -> Self:
        """Grow the trees. Weights cannot be negative; `turns` shares the cores and changes no result."""
        X, y = validate_data(self, X, y, dtype=np.float32, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) != 2:
            raise ValueError(f"Only binary classification is supported; found {len(self.classes_)} class(es)")
        weight = checked_weights(sample_weight, len(y)).astype(np.float32)
        self.notes_: list[str] = []
        self.model_ = self._grow(np.ascontiguousarray(X.T), y == self.classes_[1], weight, turns or Turns())
        self._scorer = TreeModel(self.model_)
        return self

    def fit_values(self, x: Floats, values: Floats, weight: Floats, turns: Turns) -> Self:
        """Grow the trees on numbers in place of classes. `x` has the shape (n_features, n_rows)."""
        self.n_features_in_, self.notes_ = len(x), []
        self.model_ = self._grow(np.ascontiguousarray(x), values, weight.astype(np.float32), turns)
        self._scorer = TreeModel(self.model_)
        return self

    def sums(self, x: Floats) -> Floats:
        """The sum of the leaves that each column of `x` reaches; after `fit_values`, the prediction."""
        return self._scorer.sums(x)

    def _grow(self, x: Floats, is_signal: Array, weight: Floats, turns: Turns) -> bytes:
        raise NotImplementedError

    def get_booster(self) -> xgboost.Booster:
        """The fitted model, for plain XGBoost."""
        check_is_fitted(self)
        return booster_of(self.model_)

    def score_columns(self, x: Floats) -> Floats:
        """The probability of signal for `x` of shape (n_features, n_rows)."""
        return self._scorer.score_columns(x)

    def predict_proba(self, X: Array) -> Floats:
        """The probability of each of `classes_`."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float32, ensure_all_finite="allow-nan", reset=False)
        score = self.score_columns(X.T)
        return np.column_stack([1 - score, score])

    def staged_scores(self, x: Floats, n_stages: int) -> dict[int, Floats]:
        """The scores after some numbers of trees; none unless they are boosted and simply add up."""
        return self._scorer.staged_scores(x, n_stages)

    def __getstate__(self) -> dict[str, Any]:
        # The scorer checks no bounds, so its tables are built anew and never taken from a file.
        return {key: value for key, value in self.__dict__.items() if not key.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "model_" in state:
            self._scorer = TreeModel(self.model_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        return tags


def model_of(booster: xgboost.Booster) -> bytes:
    """A booster in the UBJ format."""
    return bytes(booster.save_raw("ubj"))


def document_of(booster: xgboost.Booster) -> Document:
    """A booster's model, opened up."""
    return dict(ubjson.decode(model_of(booster)))


def trees_of(document: Document) -> list[Tree]:
    """The trees of a model."""
    return list(document["learner"]["gradient_booster"]["model"]["trees"])


def joined(documents: Sequence[Document]) -> bytes:
    """One model that sums the trees of several, a tree a round. All else is taken from the first."""
    trees = [tree for document in documents for tree in trees_of(document)]
    model = {
        "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(len(trees))},
        "iteration_indptr": list(range(len(trees) + 1)),
        "tree_info": [0] * len(trees),
        "trees": [tree | {"id": number} for number, tree in enumerate(trees)],
    }
    learner = documents[0]["learner"]
    booster = learner["gradient_booster"]
    booster = booster | {"model": booster["model"] | model}
    return ubjson.encode(documents[0] | {"learner": learner | {"gradient_booster": booster}})

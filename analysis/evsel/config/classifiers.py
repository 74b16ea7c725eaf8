"""Settings of the classifiers and their training."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StrictInt, Tag, model_validator

from evsel.config.base import (
    Count,
    Expression,
    Model,
    Number,
    OneOrMore,
    Positive,
    Share,
    Text,
    Whole,
    first_keys,
    keyed,
    setting,
    variant,
)
from evsel.config.models import KINDS, Kind
from evsel.errors import Key, suggest

MAX_FOLDS = 50
MAX_CANDIDATES = 1000
BEST = "best"

NegativeWeights = Literal["drop", "absolute", "reweight"]
Metric = Literal["auc", "log_loss", "f1", "accuracy", "cut", "rmse", "mae"]


def _import_path(text: str) -> str:
    if not re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*)*[.:][^\W\d]\w*", text):
        raise ValueError(f"an import path is written 'module:Class', but this is {text!r}")
    return text if ":" in text else ":".join(text.rsplit(".", 1))


if TYPE_CHECKING:
    KindName = str
else:
    KindName = Literal[*KINDS]

ModelName = Annotated[
    Annotated[KindName, Tag("<kind")] | Annotated[Text, AfterValidator(_import_path), Tag("<path")],
    variant(lambda value: "path" if isinstance(value, str) and {".", ":"} & set(value) else "kind"),
]


class Preprocess(Model):
    """What is done to the features before the model, in this order. It is fitted on the training folds."""

    scaler: Literal["standard", "robust", "minmax", "none"] | None = setting(
        "Omitted: `standard` where the model, `polynomial` or `pca` needs it.", None
    )
    polynomial: Annotated[Whole, Field(ge=1, le=10)] | None = setting(
        "Adds the powers and products of the features up to this degree.", None
    )
    select: Count | None = setting("Keeps this many columns: those whose class means differ most.", None)
    pca: (
        Annotated[
            Annotated[Count, Tag("<count")] | Annotated[Share, Tag("<share")],
            variant(lambda value: "count" if isinstance(value, int) else "share"),
        ]
        | None
    ) = setting("The number of principal components, or the share of the variance to keep.", None)


class Range(Model):
    """Where a search draws a number from. Whole ends give whole numbers."""

    low: StrictInt | Number = setting("The smallest value.", alias="from")
    high: StrictInt | Number = setting("The largest value.", alias="to")
    log: bool = setting("Draws evenly in the logarithm.", False)

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if not self.low < self.high or (self.log and self.low <= 0):
            raise ValueError("'from' must be below 'to' and, with 'log', above 0")
        return self


Choices = Annotated[
    Annotated[list[Any], Field(min_length=1), Tag("<list")] | Annotated[Range, Tag("<range")],
    variant(lambda value: "range" if isinstance(value, dict) else "list"),
]


class Search(Model):
    """Candidates, of which each fold's model takes the best by cross-validation in its training folds."""

    params: dict[Text, Choices] = setting("The values to try for each parameter of the model.", {})
    preprocess: dict[Text, Choices] = setting("The values to try for each key of `preprocess`.", {})
    draws: Annotated[Whole, Field(ge=2, le=MAX_CANDIDATES)] | None = setting(
        "The number of random candidates. Omitted: the whole grid.", None
    )
    metric: Metric | None = setting(
        "What decides; `cut` is the cut's figure of merit. Omitted: `auc`, or `rmse` for a calibration.", None
    )
    halving: bool | None = setting(
        "Tries candidates on few events first. Omitted: where that saves time.", None
    )

    @property
    def axes(self) -> dict[str, list[Any] | Range]:
        """The choices by name; those of the preprocessing are called `preprocess.KEY`."""
        return self.params | {f"preprocess.{key}": choices for key, choices in self.preprocess.items()}

    @model_validator(mode="after")
    def _has_candidates(self) -> Self:
        if not self.axes:
            raise ValueError("there is nothing to search; add values, as in 'params: {max_depth: [2, 4]}'")
        for key in self.preprocess.keys() - Preprocess.model_fields.keys():
            raise ValueError(f"'preprocess' has no key {key!r}{suggest(key, Preprocess.model_fields)}")
        if self.draws is None:
            sizes = [len(choices) for choices in self.axes.values() if isinstance(choices, list)]
            if len(sizes) < len(self.axes):
                raise ValueError("a range needs 'draws', the number of random candidates; or list its values")
            if (size := math.prod(sizes)) > MAX_CANDIDATES:
                raise ValueError(f"the grid has {size:,} points, over {MAX_CANDIDATES:,}; set 'draws'")
        return self


class Learning(Model):
    """What classifiers and calibrations share."""

    model: str
    params: dict[str, Any] = setting("Parameters that replace the model's defaults.", {})
    features: list[Expression] = setting("Omitted: the analysis's.", [])
    preprocess: Preprocess = setting("Scaling, products, selection and PCA.", Preprocess.model_construct())
    negative_weights: NegativeWeights | None = setting("Replaces the analysis's.", None)
    search: Search | None = setting("Tries several values of parameters.", None)
    trust: Annotated[list[Text], OneOrMore] = setting(
        "Further types that the saved models of an imported class may hold.", []
    )

    @property
    def kind(self) -> Kind | None:
        """None if `model` is an import path."""
        return KINDS.get(self.model)

    @property
    def trusted(self) -> list[str]:
        """What the settings allow in the saved models, beyond evsel's own list."""
        return [] if self.kind else [self.model, *self.trust]

    @model_validator(mode="after")
    def _has_no_repeats(self) -> Self:
        if self.trust and self.kind:
            raise ValueError("'trust' belongs to a model that is an import path; remove it")
        if len(set(self.features)) < len(self.features):
            raise ValueError(f"{max(self.features, key=self.features.count)!r} is listed twice; remove one")
        for key in self.params.keys() & (self.search.params if self.search else {}):
            raise ValueError(f"{key!r} is both under 'params' and searched; remove one")
        return self


class Classifier(Learning):
    """A model that tells signal from background, and how it is trained."""

    model: ModelName = setting("The kind of classifier, or a scikit-learn classifier as `module:Class`.")
    classes: Literal["role", "process"] = setting("`process` trains one class for each process.", "role")
    balance: bool = setting("Gives each class the same weight. False: its expected yield.", True)
    decorrelate: Annotated[list[Expression], OneOrMore] = setting(
        "Variables against which the efficiency of any cut on the score is made flat.", [], max_length=5
    )
    flat_in: Literal["background", "signal"] = setting("Whose efficiency that is.", "background")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.flat_in != "background" and not self.decorrelate:
            raise ValueError("'flat_in' needs 'decorrelate', the variables to be flat in")
        if self.classes == "process" and self.kind and self.kind.classes == "two":
            raise ValueError(f"{self.model} parts only signal from background; remove 'classes'")
        return self


class Checks(Model):
    """The costly checks of the classifiers. The quick ones always run."""

    importance: bool = setting("Permutation, TreeSHAP, and the features that could be dropped.", False)
    learning_curve: bool = setting("Whether more simulation would help.", False)
    data_classifier: bool = setting("Tries to tell data from prediction in each control region.", False)
    max_events: Whole = setting("The size of the subsample that each of them uses.", 50_000, ge=100)
    classifiers: Annotated[list[Text], OneOrMore] = setting(
        "Whose checks are run and shown, beside those of the classifier in use.", []
    )

    @property
    def are_wanted(self) -> bool:
        """Whether any is switched on."""
        return self.importance or self.learning_curve or self.data_classifier


class FoldsBy(Model):
    """Folds that the user assigns."""

    by: Expression = setting("A whole number for each event; each value is one fold.")


class HeldFold(Model):
    """A holdout among folds that the user assigns."""

    fold: Whole = setting("The value of `by` that marks the holdout.")


Folds = Annotated[
    Annotated[Whole, Field(ge=2, le=MAX_FOLDS), Tag("<count")] | Annotated[FoldsBy, Tag("<by")],
    variant(lambda value: "by" if isinstance(value, dict) else "count"),
]
Holdout = Annotated[
    Annotated[Positive, Field(le=0.5), Tag("<share")] | Annotated[HeldFold, Tag("<fold")],
    variant(lambda value: "fold" if isinstance(value, dict) else "share"),
]


class Classifying(Model):
    """The keys of an analysis that say what is trained."""

    features: list[Expression] = setting("The classifiers' inputs: names or expressions.", [])
    categorical: Annotated[list[Expression], OneOrMore] = setting(
        "The features whose values are codes, such as a decay mode.", []
    )
    classifiers: dict[Text, Classifier] = setting("Omitted: the analysis is cut-based.", {})
    use: Text | None = setting(
        "The classifier whose cut the result uses, or `best` by the figure of merit. Omitted: the first.",
        None,
    )
    folds: Folds = setting("The number of folds, or `{by: expression}`.", 5)
    holdout: Holdout | None = setting(
        "The share of the events that no model trains on; with folds `by`, `{fold: value}`.", None
    )
    negative_weights: NegativeWeights = setting("How training treats negative weights.", "drop")
    training_memory_gb: Positive = setting("Training that would need more takes a subsample.", 8.0)

    spectators: Annotated[list[Expression], OneOrMore] = setting(
        "Variables, such as a mass, against which the cut's efficiency is measured.", []
    )
    checks: Checks = setting("Costly checks to run.", Checks.model_construct())

    def features_of(self, classifier: str) -> list[str]:
        """The features of one classifier."""
        return list(self.classifiers[classifier].features or self.features)

    @property
    def feature_keys(self) -> dict[str, Key]:
        """The features of the analysis and of every classifier, each with the setting that lists it."""
        own = (keyed(("classifiers", name, "features"), c.features) for name, c in self.classifiers.items())
        return first_keys(keyed(("features",), self.features), *own)

    @property
    def all_features(self) -> list[str]:
        """The features of the analysis and of every classifier."""
        return list(self.feature_keys)

    @property
    def spectator_keys(self) -> dict[str, Key]:
        """The spectators and the variables of `decorrelate`, each with the setting that lists it."""
        own = (
            keyed(("classifiers", name, "decorrelate"), c.decorrelate) for name, c in self.classifiers.items()
        )
        return first_keys(keyed(("spectators",), self.spectators), *own)

    @property
    def uses_best(self) -> bool:
        """Whether the figure of merit picks the classifier."""
        return self.use == BEST and BEST not in self.classifiers

    @property
    def usable(self) -> list[str]:
        """The classifiers whose cut the result may use: all with `use: best`, and otherwise at most one."""
        names = list(self.classifiers)
        return names if self.uses_best else [self.use] if self.use else names[:1]

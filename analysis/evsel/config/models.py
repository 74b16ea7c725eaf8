"""The kinds of classifier and their parameters. A new kind needs an entry in `KINDS`, and nothing else.

Parameters have the names that XGBoost and scikit-learn give them. None stands for the model's default,
which may depend on the number of training events.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, StrictInt, model_validator

from evsel.config.base import (
    Count,
    CountOrZero,
    Model,
    NotNegative,
    OneOrMore,
    Positive,
    Share,
    ShareOrZero,
    Whole,
    setting,
)
from evsel.errors import EvselError, suggest

Bins = Annotated[Whole, Field(ge=2, le=65536)]
CountOrShare = Annotated[StrictInt, Field(ge=1)] | Share
Device = Annotated[str, Field(pattern=r"^(cpu|(cuda|gpu)(:\d+)?)$")]
Direction = Literal[-1, 0, 1]

RENAMED = {
    "eta": "learning_rate",
    "lambda": "reg_lambda",
    "alpha": "reg_alpha",
    "min_split_loss": "gamma",
    "num_boost_round": "n_estimators",
    "seed": "random_state",
}
"""The names of XGBoost's native interface, and those of its scikit-learn interface that evsel takes."""

DECIDED = {
    "n_jobs": "the workflow's cores decide the number of threads",
    "nthread": "the workflow's cores decide the number of threads",
    "class_weight": "the classifier's own 'balance' decides the weight of each class",
    "missing": "the analysis's own 'missing' lists the values that mean absent",
}
"""Parameters of the libraries that evsel sets itself, with the reason."""


class Params(Model):
    """What every model takes."""

    random_state: CountOrZero | None = setting("Omitted: from the analysis's seed.", None)

    def arguments(self, features: Sequence[str]) -> dict[str, Any]:
        """The keywords of the estimator, whose columns are `features`."""
        return self.model_dump(exclude_none=True)


class LogisticParams(Params):
    """Parameters of scikit-learn's `LogisticRegression`."""

    C: Positive | None = setting("The inverse strength of the penalty.", None)
    penalty: Literal["l2", "l1", "elasticnet", "none"] | None = setting("Omitted: by `l1_ratio`.", None)
    l1_ratio: ShareOrZero | None = setting("0 is an L2 penalty, 1 an L1 penalty.", None)
    solver: Literal["lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga"] | None = setting(
        "Omitted: one that suits the penalty.", None
    )
    max_iter: Count | None = setting("The most iterations of the solver.", None)
    tol: Positive | None = setting("The solver's tolerance.", None)
    fit_intercept: bool | None = setting("Whether to fit a constant term.", None)

    def arguments(self, features: Sequence[str]) -> dict[str, Any]:
        """scikit-learn spells the penalty by `l1_ratio` and `C` alone."""
        given = super().arguments(features)
        penalties = {"l1": {"l1_ratio": 1.0}, "l2": {"l1_ratio": 0.0}, "none": {"C": float("inf")}}
        if (penalty := given.pop("penalty", None)) == "elasticnet":
            return {"solver": "auto", "l1_ratio": 0.5} | given
        implied = penalties.get(penalty, {})
        if clash := [key for key in implied if given.get(key, implied[key]) != implied[key]]:
            raise EvselError(f"the penalty {penalty} fixes {clash[0]}; remove one of the two")
        return {"solver": "auto"} | given | implied


class EnsembleParams(Params):
    """What the models that XGBoost grows share."""

    n_estimators: Count | None = setting("The number of trees.", None)
    max_depth: CountOrZero | None = setting("The most cuts from root to leaf; 0 is no limit.", None)
    max_bin: Bins | None = setting("The most bins of a feature.", None)
    device: Device | None = setting("`cpu`, or `cuda` to train on a GPU.", None)
    row_sampling: bool | None = setting("False trains on all events, also where there are many.", None)


class ForestParams(EnsembleParams):
    """Parameters of a random forest, named as in scikit-learn's `RandomForestClassifier`."""

    min_samples_leaf: CountOrShare | None = setting(
        "The fewest events in a leaf, or their share. Events count by weight, at a mean of 1.", None
    )
    max_features: Literal["sqrt", "log2"] | CountOrShare | None = setting(
        "The number or share of the features that are tried at each cut.", None
    )
    max_leaf_nodes: Annotated[Count, Field(ge=2)] | None = setting("The most leaves of a tree.", None)
    max_samples: CountOrShare | None = setting("The number or share of the events for each tree.", None)

    @model_validator(mode="before")
    @classmethod
    def _null_is_no_limit(cls, given: dict[str, Any]) -> dict[str, Any]:
        """In scikit-learn these two take None for no limit, which is not their default here."""
        unlimited = {"max_depth": 0, "max_features": 1.0}
        return {key: unlimited.get(key) if value is None else value for key, value in given.items()}


class BoostingParams(EnsembleParams):
    """Parameters of XGBoost, named as in its `XGBClassifier`."""

    learning_rate: Positive | None = setting("The factor on each tree.", None)
    min_child_weight: NotNegative | None = setting("The smallest sum of Hessians in a leaf.", None)
    gamma: NotNegative | None = setting("The smallest gain of a cut.", None)
    reg_lambda: NotNegative | None = setting("The L2 penalty on leaf values.", None)
    reg_alpha: NotNegative | None = setting("The L1 penalty on leaf values.", None)
    max_delta_step: NotNegative | None = setting("The largest leaf value; 0 is no limit.", None)
    max_leaves: CountOrZero | None = setting("The most leaves of a tree; 0 is no limit.", None)
    grow_policy: Literal["depthwise", "lossguide"] | None = setting("Which leaf is split next.", None)
    subsample: Share | None = setting("The share of the events for each tree.", None)
    sampling_method: Literal["uniform", "gradient_based"] | None = setting("How `subsample` draws.", None)
    colsample_bytree: Share | None = setting("The share of the features for each tree.", None)
    colsample_bylevel: Share | None = setting("The share of those for each level.", None)
    colsample_bynode: Share | None = setting("The share of those for each cut.", None)
    num_parallel_tree: Count | None = setting("The trees in each round.", None)
    scale_pos_weight: Positive | None = setting("A factor on the signal's balanced weights.", None)
    base_score: Annotated[float, Field(gt=0, lt=1)] | None = setting("The score before any tree.", None)
    objective: Literal["binary:logistic"] | None = setting("The loss; scores must be probabilities.", None)
    tree_method: Literal["auto", "hist", "approx", "exact"] | None = setting("How cuts are found.", None)
    booster: Literal["gbtree", "dart", "gblinear"] | None = setting("The kind of booster.", None)
    rate_drop: ShareOrZero | None = setting("For `dart`: the share of trees to drop.", None)
    skip_drop: ShareOrZero | None = setting("For `dart`: the chance to drop none.", None)
    one_drop: bool | None = setting("For `dart`: drops at least one tree.", None)
    sample_type: Literal["uniform", "weighted"] | None = setting("For `dart`: how trees are drawn.", None)
    normalize_type: Literal["tree", "forest"] | None = setting("For `dart`: how trees are scaled.", None)
    monotone_constraints: dict[str, Direction] | list[Direction] | None = setting(
        "1 where the score must rise with a feature, -1 where it must fall: by name, or for each.", None
    )
    interaction_constraints: list[list[str]] | None = setting(
        "The groups of features that may meet in one branch.", None
    )
    early_stopping_rounds: Count | None = setting(
        "Stops after this many rounds without gain on a held-back part of the training events.", None
    )
    eval_metric: Literal["logloss", "auc", "aucpr", "error"] | None = setting(
        "What early stopping watches.", None
    )

    def arguments(self, features: Sequence[str]) -> dict[str, Any]:
        """Spell constraints by position. XGBoost cannot be told the names, as it refuses `[` and `<`."""
        given = super().arguments(features)
        own: dict[str, Any] = {
            key: given.pop(key) for key in ("row_sampling", "random_state") if key in given
        }
        if directions := self.monotone_constraints:
            if isinstance(directions, dict):
                by_position = {_position(name, features): sign for name, sign in directions.items()}
                directions = [by_position.get(position, 0) for position in range(len(features))]
            if len(directions) != len(features):
                raise EvselError(
                    f"monotone_constraints has {len(directions)} entries, "
                    f"but there are {len(features)} features"
                )
            given["monotone_constraints"] = f"({','.join(map(str, directions))})"
        if groups := self.interaction_constraints:
            positions = [[_position(name, features) for name in group] for group in groups]
            given["interaction_constraints"] = str(positions)
        return {"params": given, **own}


def _position(name: str, features: Sequence[str]) -> int:
    if name not in features:
        raise EvselError(f"a constraint names {name!r}, which is no feature{suggest(name, features)}")
    return features.index(name)


class TreeParams(Params):
    """Parameters of one decision tree, named as in scikit-learn's `DecisionTreeClassifier`."""

    max_depth: Count | None = setting("The most cuts from root to leaf.", None)
    max_leaf_nodes: Annotated[Count, Field(ge=2)] | None = setting("The most leaves.", None)
    min_samples_leaf: CountOrShare | None = setting("The fewest events in a leaf, or their share.", None)
    min_weight_fraction_leaf: Annotated[ShareOrZero, Field(le=0.5)] | None = setting(
        "The smallest share of the weight in a leaf.", None
    )
    criterion: Literal["gini", "entropy"] | None = setting("The impurity that each cut lowers.", None)
    ccp_alpha: NotNegative | None = setting("The cost of a leaf, in pruning.", None)

    def arguments(self, features: Sequence[str]) -> dict[str, Any]:
        """Unless its size is given, the tree is small enough to read."""
        given = super().arguments(features)
        is_sized = given.keys() & {"max_depth", "max_leaf_nodes", "min_samples_leaf", "ccp_alpha"}
        return given if is_sized else {"max_leaf_nodes": 16, "min_samples_leaf": 10} | given


class CutsParams(Params):
    """Parameters of the search for rectangular cuts."""

    significance: NotNegative | None = setting(
        "A feature is first cut on when that gains this many standard deviations.", None
    )
    max_bin: Bins | None = setting("The places at which a feature can be cut.", None)


class NeighboursParams(Params):
    """Parameters of nearest neighbours, named as in scikit-learn's `KNeighborsClassifier`."""

    n_neighbors: Count | None = setting("Omitted: the root of the number of events, at most 200.", None)
    weights: Literal["uniform", "distance"] | None = setting("`distance` favours the nearest.", None)
    p: Annotated[Positive, Field(ge=1)] | None = setting("The power of the Minkowski distance.", None)


class NetworkParams(Params):
    """Parameters of a neural network, named as in scikit-learn's `MLPClassifier`."""

    hidden_layer_sizes: Annotated[list[Annotated[Count, Field(le=10_000)]], OneOrMore] | None = setting(
        "The neurons of each hidden layer.", None
    )
    activation: Literal["relu", "tanh", "logistic", "identity"] | None = setting("Of hidden neurons.", None)
    solver: Literal["adam", "sgd", "lbfgs"] | None = setting("The optimiser.", None)
    alpha: NotNegative | None = setting("The L2 penalty.", None)
    learning_rate_init: Positive | None = setting("The learning rate.", None)
    momentum: ShareOrZero | None = setting("For `sgd`.", None)
    nesterovs_momentum: bool | None = setting("For `sgd`: Nesterov's form of the momentum.", None)
    batch_size: Count | None = setting("The events of one step.", None)
    max_iter: Count | None = setting("The most epochs.", None)
    early_stopping: bool | None = setting("Keeps the epoch that is best on held-back events.", None)
    validation_fraction: Annotated[Share, Field(lt=1)] | None = setting("The share held back.", None)
    n_iter_no_change: Count | None = setting("Stops after this many epochs without gain.", None)
    tol: NotNegative | None = setting("The least fall of the loss that counts as a gain.", None)


class AnomalyParams(Params):
    """Parameters of an anomaly score, which learns the background alone."""

    method: Literal["isolation_forest", "lof"] | None = setting("Omitted: `isolation_forest`.", None)
    n_estimators: Count | None = setting("The trees of the isolation forest.", None)
    max_samples: Count | None = setting("The events for each of them.", None)
    n_neighbors: Count | None = setting("The neighbours of the local outlier factor.", None)
    max_events: Annotated[Count, Field(ge=10)] | None = setting("The most events to learn from.", None)


@dataclass(frozen=True)
class Kind:
    """One value of a classifier's `model`."""

    params: type[Params]
    estimator: str
    """The scikit-learn classifier, as `module.Class`. Its `fit` takes `sample_weight`."""
    needs_scaling: bool = False
    """Whether it needs numbers of one scale, none missing, and categories as one column each."""
    classes: Literal["any", "against rest", "two"] = "any"
    """How it learns more than two classes: by itself, with one model for each, or not at all."""


KINDS = {
    "logistic": Kind(LogisticParams, "evsel.learn.linear.Logistic", needs_scaling=True),
    "forest": Kind(ForestParams, "evsel.learn.forest.Forest", classes="against rest"),
    "boosting": Kind(BoostingParams, "evsel.learn.boosting.Boosting", classes="against rest"),
    "tree": Kind(TreeParams, "evsel.learn.tree.RuleTree"),
    "cuts": Kind(CutsParams, "evsel.learn.cuts.Cuts", classes="two"),
    "knn": Kind(NeighboursParams, "evsel.learn.neighbours.Neighbours", needs_scaling=True),
    "mlp": Kind(NetworkParams, "evsel.learn.network.Network", needs_scaling=True),
    "anomaly": Kind(AnomalyParams, "evsel.learn.anomaly.AnomalyScore", classes="two"),
}

"""The parameters that each model takes, under the names that XGBoost and scikit-learn give them.

None stands for the model's default, which may depend on the number of training events.
"""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictInt, model_validator

from evsel.config.base import Model, setting


def _refuse_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


_Number = BeforeValidator(_refuse_flag)
Count = Annotated[int, Field(ge=1, lt=2**31), _Number]
CountOrZero = Annotated[int, Field(ge=0, lt=2**31), _Number]
Bins = Annotated[int, Field(ge=2, le=65536), _Number]
Positive = Annotated[float, Field(gt=0), _Number]
NotNegative = Annotated[float, Field(ge=0), _Number]
Share = Annotated[float, Field(gt=0, le=1), _Number]
ShareOrZero = Annotated[float, Field(ge=0, le=1), _Number]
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
    "class_weight": "the classes are always balanced",
    "missing": "the analysis's own 'missing' lists the values that mean absent",
}
"""Parameters of the libraries that evsel sets itself, with the reason."""


class Params(Model):
    """What every model takes."""

    random_state: CountOrZero | None = setting("Omitted: from the analysis's seed.", None)


class LogisticParams(Params):
    """Parameters of scikit-learn's `LogisticRegression`."""

    C: Positive | None = setting("The inverse strength of the penalty.", None)
    l1_ratio: ShareOrZero | None = setting("0 is an L2 penalty, 1 an L1 penalty.", None)
    solver: Literal["lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga"] | None = setting(
        "Omitted: one that suits the penalty.", None
    )
    max_iter: Count | None = setting("The most iterations of the solver.", None)
    tol: Positive | None = setting("The solver's tolerance.", None)
    fit_intercept: bool | None = setting("Whether to fit a constant term.", None)


class TreeParams(Params):
    """What the models that XGBoost grows share."""

    n_estimators: Count | None = setting("The number of trees.", None)
    max_depth: CountOrZero | None = setting("The most cuts from root to leaf; 0 is no limit.", None)
    max_bin: Bins | None = setting("The most bins of a feature.", None)
    device: Device | None = setting("`cpu`, or `cuda` to train on a GPU.", None)
    row_sampling: bool | None = setting("False trains on all events, also where there are many.", None)


class ForestParams(TreeParams):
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


class BoostingParams(TreeParams):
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

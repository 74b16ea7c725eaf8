"""Settings of calibrations: regressions whose predictions are new variables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from evsel.config.base import Count, Expression, Model, NotNegative, OneOrMore, Positive, Text, Whole, setting
from evsel.config.classifiers import Learning
from evsel.config.models import (
    BoostingParams,
    ForestParams,
    Kind,
    NeighboursParams,
    NetworkParams,
    Params,
    TreeParams,
)


class LinearParams(Params):
    """Parameters of scikit-learn's `LinearRegression`."""

    fit_intercept: bool | None = setting("Whether to fit a constant term.", None)

    def arguments(self, features: Sequence[str]) -> dict[str, Any]:
        """Nothing is random."""
        return self.model_dump(exclude_none=True, exclude={"random_state"})


class RidgeParams(LinearParams):
    """Parameters of scikit-learn's `Ridge`."""

    alpha: NotNegative = setting("The strength of the L2 penalty.", 1.0)


class LassoParams(LinearParams):
    """Parameters of scikit-learn's `Lasso`."""

    alpha: Positive = setting("The strength of the L1 penalty, in the unit of the target.", 0.001)
    max_iter: Count = setting("The most iterations of the solver.", 10_000)
    tol: Positive | None = setting("The solver's tolerance.", None)


class HuberParams(LinearParams):
    """Parameters of scikit-learn's `HuberRegressor`."""

    epsilon: Annotated[Positive, Field(ge=1)] | None = setting("Where outliers begin, in widths.", None)
    alpha: NotNegative | None = setting("The strength of the L2 penalty.", None)
    max_iter: Count = setting("The most iterations of the solver.", 1000)


class RegressionTreeParams(TreeParams):
    """Parameters of scikit-learn's `DecisionTreeRegressor`."""

    criterion: Literal["squared_error"] | None = setting("What each cut lowers.", None)  # type: ignore[assignment]

    def arguments(self, features: Sequence[str]) -> dict[str, Any]:
        """Unless its size is given, each leaf averages a few events."""
        given = self.model_dump(exclude_none=True)
        return (
            given
            if given.keys() - {"random_state"}
            else {"min_samples_leaf": 5, "max_leaf_nodes": 4096} | given
        )


_OWN = "evsel.learn.regressors"
REGRESSORS = {
    "linear": Kind(LinearParams, "sklearn.linear_model.LinearRegression", needs_scaling=True),
    "ridge": Kind(RidgeParams, "sklearn.linear_model.Ridge", needs_scaling=True),
    "lasso": Kind(LassoParams, "sklearn.linear_model.Lasso", needs_scaling=True),
    "huber": Kind(HuberParams, "sklearn.linear_model.HuberRegressor", needs_scaling=True),
    "knn": Kind(NeighboursParams, f"{_OWN}.NeighbourMean", needs_scaling=True),
    "tree": Kind(RegressionTreeParams, "sklearn.tree.DecisionTreeRegressor"),
    "forest": Kind(ForestParams, f"{_OWN}.ForestRegression"),
    "boosting": Kind(BoostingParams, f"{_OWN}.BoostedRegression"),
    "mlp": Kind(NetworkParams, f"{_OWN}.NetworkRegression", needs_scaling=True),
}

if TYPE_CHECKING:
    RegressorName = str
else:
    RegressorName = Literal[*REGRESSORS]


class Resampling(Model):
    """The bootstrap that parts a calibration's error into bias and variance."""

    replicas: Whole = setting("How many models are trained; 0 turns it off.", 10, ge=0, le=1000)
    events: Whole = setting("The most events that each is trained on.", 10_000, ge=2)


class Calibration(Learning):
    """A regression in simulation. Its name is a variable in features, regions, categories and plots."""

    model: RegressorName = setting("The kind of regression.")
    target: Expression = setting("What is to be predicted, such as the true energy.")
    features: list[Expression] = setting("What it is predicted from.", min_length=1)
    samples: Annotated[list[Text], OneOrMore] = setting(
        "The samples or processes to train on. Omitted: all simulation.", []
    )
    bootstrap: Resampling = setting("For the bias and the variance.", Resampling.model_construct())

    @property
    def kind(self) -> Kind:
        """The row of `REGRESSORS`."""
        return REGRESSORS[self.model]

    @model_validator(mode="after")
    def _is_a_regression(self) -> Self:
        if self.target in self.features:
            raise ValueError(f"the target {self.target!r} is also a feature; remove it there")
        if self.search and self.search.metric not in (None, "rmse", "mae"):
            raise ValueError("the search of a calibration goes by the metric rmse or mae; choose one")
        for key in self.params.keys() & {"objective", "eval_metric", "scale_pos_weight", "base_score"}:
            raise ValueError(f"the parameter {key!r} belongs to classifiers; remove it")
        return self


class Calibrating(Model):
    """The keys of an analysis that say what is regressed."""

    calibrations: dict[Text, Calibration] = setting("Regressions whose predictions are new variables.", {})

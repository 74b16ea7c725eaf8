"""The kinds of classifier. A new one needs an entry in `KINDS`.

Checking parameters imports no learning library: each is imported when its pipeline is built.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from evsel.config.classifiers import Classifier
from evsel.errors import EvselError, Problem, suggest
from evsel.learn.params import DECIDED, RENAMED, BoostingParams, ForestParams, LogisticParams, Params

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

Steps = list[tuple[str, Any]]


@dataclass(frozen=True)
class Kind:
    """One value of a classifier's `model`."""

    params: type[Params]
    steps: Callable[[dict[str, Any], Sequence[str]], Steps]
    """Makes the pipeline's steps from the parameters that were given and the names of the features."""
    trusted: tuple[str, ...] = ()
    """The types in a saved pipeline that skops does not trust by itself."""


def _logistic(params: dict[str, Any], features: Sequence[str]) -> Steps:
    from evsel.learn.linear import Logistic, Standardiser

    solver = "saga" if params.get("l1_ratio") else "newton-cholesky"
    return [("standardise", Standardiser()), ("model", Logistic(**{"solver": solver, **params}))]


def _forest(params: dict[str, Any], features: Sequence[str]) -> Steps:
    from evsel.learn.forest import Forest

    return [("model", Forest(**params))]


def _boosting(params: dict[str, Any], features: Sequence[str]) -> Steps:
    from evsel.learn.boosting import Boosting

    own = {key: params.pop(key) for key in ("row_sampling", "random_state") if key in params}
    return [("model", Boosting(params | _constraints_by_position(params, features), **own))]


KINDS = {
    "logistic": Kind(
        LogisticParams, _logistic, ("evsel.learn.linear.Logistic", "evsel.learn.linear.Standardiser")
    ),
    "forest": Kind(ForestParams, _forest, ("evsel.learn.forest.Forest",)),
    "boosting": Kind(BoostingParams, _boosting, ("evsel.learn.boosting.Boosting",)),
}


def check_params(name: str, classifier: Classifier) -> list[Problem]:
    """Find the unknown parameters and the invalid values of the classifier called `name`."""
    return [
        Problem(("classifiers", name, "params", key), message)
        for key, message in _mistakes(classifier).items()
    ]


def build(classifier: Classifier, features: Sequence[str], *, seed: int) -> Pipeline:
    """Make the unfitted pipeline of a classifier. Its last step is called "model"."""
    from sklearn.pipeline import Pipeline

    if mistakes := _mistakes(classifier):
        raise EvselError("\n".join(f"params.{key}: {message}" for key, message in mistakes.items()))
    kind = KINDS[classifier.model]
    given = kind.params.model_validate(classifier.params).model_dump(exclude_none=True)
    return Pipeline(kind.steps({"random_state": seed, **given}, features))


def _mistakes(classifier: Classifier) -> dict[str, str]:
    try:
        KINDS[classifier.model].params.model_validate(classifier.params)
    except ValidationError as error:
        reasons: dict[str, list[str]] = {}
        for entry in error.errors():
            reasons.setdefault(str(entry["loc"][0]), []).append(entry["msg"])
        return {key: _explain(classifier, key, texts) for key, texts in reasons.items()}
    return {}


def _explain(classifier: Classifier, key: str, reasons: list[str]) -> str:
    known = KINDS[classifier.model].params.model_fields
    if key in DECIDED:
        return f"{key!r} cannot be set here: {DECIDED[key]}"
    if key not in known:
        return f"{classifier.model} has no parameter {key!r}{suggest(RENAMED.get(key, key), known)}"
    wanted = dict.fromkeys(reason.rpartition(" should ")[2].partition(", unable")[0] for reason in reasons)
    return f"found {classifier.params[key]!r}, but it should {', or '.join(wanted)}"


def _constraints_by_position(params: dict[str, Any], features: Sequence[str]) -> dict[str, str]:
    """Spell constraints as XGBoost does. It cannot be told the names, as it refuses `[` and `<`."""
    spelt = {}
    if directions := params.get("monotone_constraints"):
        if isinstance(directions, dict):
            by_position = {_position(name, features): sign for name, sign in directions.items()}
            directions = [by_position.get(position, 0) for position in range(len(features))]
        if len(directions) != len(features):
            raise EvselError(
                f"monotone_constraints has {len(directions)} entries, but there are {len(features)} features"
            )
        spelt["monotone_constraints"] = f"({','.join(map(str, directions))})"
    if groups := params.get("interaction_constraints"):
        positions = [[_position(name, features) for name in group] for group in groups]
        spelt["interaction_constraints"] = str(positions)
    return spelt


def _position(name: str, features: Sequence[str]) -> int:
    if name not in features:
        raise EvselError(f"a constraint names {name!r}, which is no feature{suggest(name, features)}")
    return features.index(name)

"""From the settings of a model to its unfitted pipeline.

Checking the parameters of evsel's own kinds imports no learning library.
"""

from __future__ import annotations

import difflib
import inspect
import math
import pkgutil
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from evsel.config.classifiers import Learning, Preprocess, Range
from evsel.config.models import DECIDED, RENAMED
from evsel.errors import EvselError, Key, Problem, suggest
from evsel.expressions.syntax import ExpressionError

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

MOST_COLUMNS = 5000
_QUIET = {"lightgbm": {"verbose": -1}}


def check_model(key: Key, settings: Learning, folders: Sequence[str] = ()) -> list[Problem]:
    """Find a class that cannot be imported, unknown parameters and invalid values, searched ones too."""
    try:
        mistakes = _mistakes(settings, settings.params, folders)
    except ExpressionError as error:
        return [Problem((*key, "model"), str(error))]
    problems = [Problem((*key, "params", name), message) for name, message in mistakes.items()]
    for axis, choices in settings.search.axes.items() if settings.search else ():
        block, _, name = axis.rpartition(".")
        for value in (choices.low, choices.high) if isinstance(choices, Range) else choices:
            found = (
                _preprocess_mistakes(name, value) if block else _mistakes(settings, {name: value}, folders)
            )
            problems += [Problem((*key, "search", block or "params", name), text) for text in found.values()]
    return problems


def build(
    settings: Learning,
    features: Sequence[str],
    *,
    seed: int,
    categorical: Sequence[str] = (),
    n_classes: int = 2,
    folders: Sequence[str] = (),
) -> Pipeline:
    """Make the unfitted pipeline. Its last step is called "model", and takes weights."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils import get_tags

    from evsel.learn.wrappers import OneAgainstRest, with_weights

    if mistakes := _mistakes(settings, settings.params, folders):
        raise EvselError("\n".join(f"params.{key}: {message}" for key, message in mistakes.items()))
    if kind := settings.kind:
        params = kind.params.model_validate({"random_state": seed} | settings.params)
        model, needs_scaling = (
            pkgutil.resolve_name(kind.estimator)(**params.arguments(features)),
            kind.needs_scaling,
        )
        if n_classes > 2 and kind.classes == "against rest":
            model = OneAgainstRest(model)
    else:
        model = _imported(settings, seed, folders)
        needs_scaling = not get_tags(model).input_tags.allow_nan
    codes = [number for number, name in enumerate(features) if name in categorical]
    steps = list(_preprocessing(settings.preprocess, needs_scaling, codes, len(features)))
    if steps and settings.params.keys() & {"monotone_constraints", "interaction_constraints"}:
        raise EvselError("constraints refer to the features as they are; remove them, or 'preprocess'")
    return Pipeline([*steps, ("model", with_weights(model, seed))])


def _preprocessing(
    settings: Preprocess, needs_scaling: bool, categorical: list[int], n_features: int
) -> Iterator[tuple[str, Any]]:
    from sklearn.preprocessing import PolynomialFeatures

    from evsel.learn.linear import Standardiser
    from evsel.learn.preprocess import BestColumns, Components

    degree = settings.polynomial or 1
    if needs_scaling or degree > 1 or settings.pca or settings.scaler not in (None, "none"):
        yield "standardise", Standardiser(settings.scaler or "standard", categorical)
    if degree > 1:
        if (n_columns := math.comb(n_features + degree, degree) - 1) > MOST_COLUMNS:
            raise EvselError(
                f"this 'polynomial' gives {n_columns:,} columns, over {MOST_COLUMNS:,}; lower it"
            )
        yield "polynomial", PolynomialFeatures(degree, include_bias=False)
    if settings.select:
        yield "select", BestColumns(settings.select)
    if settings.pca:
        yield "pca", Components(settings.pca)


def imported_class(path: str, folders: Sequence[str] = ()) -> Any:
    """The scikit-learn estimator `module:Class`."""
    from evsel.expressions.usercode import import_named

    found = import_named(path, folders)
    if not (inspect.isclass(found) and all(hasattr(found, name) for name in ("fit", "get_params"))):
        raise ExpressionError(f"{path!r} is no scikit-learn estimator: it needs 'fit' and 'get_params'")
    return found


def _imported(settings: Learning, seed: int, folders: Sequence[str]) -> Any:
    try:
        quiet = _QUIET.get(settings.model.partition(":")[0].partition(".")[0], {})
        model = imported_class(settings.model, folders)(**quiet | settings.params)
    except TypeError as error:
        raise EvselError(f"{settings.model} cannot be made with these params: {error}") from error
    own = {"random_state": seed, "n_jobs": 1}
    return model.set_params(**{k: v for k, v in own.items() if model.get_params().get(k, v) is None})


def _mistakes(settings: Learning, params: dict[str, Any], folders: Sequence[str]) -> dict[str, str]:
    if settings.kind is None:
        return dict(_foreign_mistakes(settings.model, params, folders))
    reasons, known = _reasons(settings.kind.params, params), settings.kind.params.model_fields
    return {
        key: _invalid(params[key], texts) if key in known else _unknown(settings.model, key, known)
        for key, texts in reasons.items()
    }


def _foreign_mistakes(path: str, params: dict[str, Any], folders: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A class that takes any keyword would ignore a misspelt one, so near misses are refused too."""
    signatures = [
        inspect.signature(base.__init__).parameters for base in imported_class(path, folders).__mro__
    ]
    is_open = any(each.kind is each.VAR_KEYWORD for each in signatures[0].values())
    known = [name for signature in (signatures if is_open else signatures[:1]) for name in signature]
    for key in params:
        is_wrong = key not in known and (not is_open or difflib.get_close_matches(key, known, cutoff=0.9))
        if is_wrong or key in DECIDED:
            yield key, _unknown(path, key, [name for name in known if name not in ("self", "args", "kwargs")])


def _preprocess_mistakes(name: str, value: Any) -> dict[str, str]:
    return {key: _invalid(value, texts) for key, texts in _reasons(Preprocess, {name: value}).items()}


def _reasons(model: Any, given: dict[str, Any]) -> dict[str, list[str]]:
    reasons: dict[str, list[str]] = {}
    try:
        model.model_validate(given)
    except ValidationError as error:
        for entry in error.errors():
            reasons.setdefault(str(entry["loc"][0]), []).append(entry["msg"])
    return reasons


def _unknown(model: str, key: str, known: Any) -> str:
    if key in DECIDED:
        return f"{key!r} cannot be set here: {DECIDED[key]}"
    return f"{model} has no parameter {key!r}{suggest(RENAMED.get(key, key), known)}"


def _invalid(value: Any, reasons: list[str]) -> str:
    wanted = dict.fromkeys(
        reason.rpartition(" should ")[2].partition(", unable")[0].partition(", but")[0] for reason in reasons
    )
    return f"found {value!r}, but it should {', or '.join(wanted)}"

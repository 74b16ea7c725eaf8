"""From a row of the table of methods to its record."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from sklearn.utils._param_validation import validate_parameter_constraints
from threadpoolctl import threadpool_limits

from evsel.config.explore import FEWEST_EVENTS, Exploration
from evsel.config.methods import METHODS
from evsel.errors import EvselError, Key, Problem
from evsel.explore import tuning
from evsel.explore.anomalies import Register, find_anomalies, suspect_runs
from evsel.explore.cloud import Cloud
from evsel.explore.clusters import cluster
from evsel.explore.projections import project
from evsel.learn.libraries import reason, reproducibly
from evsel.records.exploration import Explored, Tuning


def check_method(key: Key, settings: Exploration) -> Iterator[Problem]:
    """Find a library that is not installed, and values that the method refuses."""
    if settings.method not in METHODS:
        return
    try:
        estimator = pkgutil.resolve_name(settings.kind.estimator)
    except ImportError:
        yield Problem(
            key, f"needs a library that is not installed; run pip install 'evsel[{settings.method}]'"
        )
        return
    constraints = getattr(estimator, "_parameter_constraints", {})
    for name, value in settings.params.items():
        try:
            if not isinstance(value, bool | int | float | str) or value == "precomputed":
                raise ValueError(f"cannot be {value!r}; give one number or word, or remove it")
            validate_parameter_constraints(constraints, {name: value}, settings.kind.title)
        except ValueError as error:
            yield Problem((*key, "params", name), reason(error))


def explore(cloud: Cloud, settings: Exploration, register: Register, *, region: str, seed: int) -> Explored:
    """Run one method, on one thread, so that its sums have one order."""
    kind, size = settings.kind, settings.max_events or settings.kind.max_events
    fitted = cloud.thinned(size) if kind.takes_weights else cloud.unweighted(size)
    if len(fitted) < FEWEST_EVENTS:
        raise EvselError(
            f"the weights of these {len(cloud):,} events are worth only {len(fitted)}, and {FEWEST_EVENTS} "
            "are needed; leave out the sample with the few heavy events"
        )
    if not (fitted.x != fitted.x[0]).any():
        raise EvselError("all events have the same values; choose other features")
    with reproducibly() as warned, threadpool_limits(1):
        try:
            record = _fit(cloud, fitted, settings, register, region, seed)
        except (ValueError, TypeError) as error:
            message = f"{kind.title} cannot be fitted to {len(fitted):,} events: {reason(error)}"
            raise EvselError(message) from error
    return replace(record, notes=[*record.notes, *warned])


def _fit(
    cloud: Cloud, fitted: Cloud, settings: Exploration, register: Register, region: str, seed: int
) -> Explored:
    kind, given = settings.kind, {**settings.kind.defaults, **settings.params}
    chosen, evidence = getattr(tuning, kind.tuner)(fitted, given, seed) if kind.tuner else ({}, Tuning())
    model = _build(kind.estimator, chosen | given, seed)
    weights = {"sample_weight": fitted.weight / fitted.weight.mean()} if kind.takes_weights else {}
    projection = project(model, fitted, **weights) if kind.task == "projection" else None
    clusters = cluster(model, fitted, **weights) if kind.task == "clusters" else None
    anomalies = find_anomalies(model, cloud, fitted, settings, register) if kind.task == "anomalies" else None
    notes = [f"`{key}` was chosen as {value}." for key, value in chosen.items() if key not in given]
    return Explored(
        method=settings.method or "",
        region=region,
        processes=cloud.processes,
        features=cloud.features,
        columns=cloud.columns,
        n_events=len(cloud),
        n_fitted=len(fitted),
        params={key: value for key, value in (chosen | given).items() if key in kind.params},
        tuning=evidence,
        notes=[*notes, *getattr(model, "notes_", [])],
        warnings=list(suspect_runs(anomalies)) if anomalies else [],
        projection=projection,
        clusters=clusters,
        anomalies=anomalies,
    )


def _build(estimator: str, params: Mapping[str, Any], seed: int) -> Any:
    model = pkgutil.resolve_name(estimator)(**params)
    return model.set_params(random_state=seed) if "random_state" in model.get_params() else model

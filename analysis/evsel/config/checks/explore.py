"""Checks of the methods under `explore`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from evsel.config.analysis import Analysis
from evsel.config.explore import Exploration, explored_samples
from evsel.config.methods import METHODS
from evsel.errors import Problem, suggest


def check_explore(analysis: Analysis) -> Iterator[Problem]:
    """Find unknown methods, parameters and names."""
    for name, each in analysis.explorations.items():
        assert analysis.explore and each.method
        key = ("explore", "methods", name)
        if each.method not in METHODS:
            yield Problem(key, f"no method {each.method!r}{suggest(each.method, METHODS)}")
            continue
        for param in (param for param in each.params if param not in each.kind.params):
            message = f"{each.method} has no parameter {param!r}{suggest(param, each.kind.params)}"
            yield Problem((*key, "params", param), message)
        for part, message in _mistakes(analysis, each):
            yield Problem(analysis.explore.key_of(name, part), message)


def _mistakes(analysis: Analysis, each: Exploration) -> Iterator[tuple[str, str]]:
    named: list[tuple[str, str, Sequence[str | None], list[str]]] = [
        ("samples", "sample or process", each.samples, [*analysis.counted, *analysis.processes]),
        ("region", "region", [each.region], list(analysis.all_regions)),
        ("score", "classifier", [each.score], list(analysis.classifiers)),
    ]
    for part, what, names, known in named:
        for name in (name for name in names if name and name not in known):
            yield part, f"no {what} {name!r}{suggest(name, dict.fromkeys(known))}"
    for sample in explored_samples(analysis, each):
        settings = analysis.samples[sample]
        if settings.from_regions:
            yield "samples", f"{sample!r} is built from data; explore the data of its source region"
        elif each.run and settings.role == "data" and each.run not in analysis.ids_of(sample):
            yield "run", f"{each.run!r} is no part of the 'event_id' of {sample!r}; add it there"
    features = each.features or analysis.features
    if len(set(features)) < len(features):
        yield "features", f"{max(features, key=features.count)!r} is listed twice; remove one"
    elif len(features) < (fewest := 2 if each.kind.task == "projection" else 1):
        yield "features", f"{each.method} needs at least {fewest} feature{'s' * (fewest > 1)}; list them"

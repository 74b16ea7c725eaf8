"""Which plots a record has, what each depends on, and where it is published."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evsel.records.counts import Distribution, Shapes
from evsel.records.result import Result, Survey
from evsel.report.look import SCORE, Look
from evsel.report.names import Names, distinct_names
from evsel.storage import code_version, digest


@dataclass(frozen=True)
class Plot:
    """A plot that may not be drawn yet."""

    kind: str
    """The module under `report/plots` and its function, as in "stack.plot_distribution"."""
    arguments: tuple[Any, ...]
    """Of the plot function."""
    path: str
    """Under `plots/`, without a suffix."""
    title: str
    subject: str = ""
    """The region or the classifier that it belongs to."""

    @cached_property
    def key(self) -> str:
        """The name of its files in the cache."""
        return digest(self.kind, self.arguments, code_version())


def catalogue(record: Survey | Result, look: Look) -> list[Plot]:
    """List the plots of a record; those of a result include its survey's."""
    survey = record.survey if isinstance(record, Result) else record
    distributions, shapes = survey.distributions, survey.shapes
    plots: list[Plot] = []
    if isinstance(record, Result):
        distributions, shapes = record.distributions + distributions, record.shapes + shapes
        plots += _of_classifiers(record, look)
    plots += _of_distributions(distributions, look)
    names = Names()
    for shape in shapes:
        arguments = (shape, look.only(variables=[_setting(shape)]))
        plots.append(
            Plot("shapes.plot_shapes", arguments, f"shapes/{names.claim(_name(shape))}", _title(shape))
        )
    for matrix in survey.correlations:
        if len(matrix.features) > 1:
            title = f"Correlations in {matrix.role}"
            narrowed = look.only(variables=matrix.features)
            plots.append(
                Plot(
                    "correlations.plot_correlations", (matrix, narrowed), f"correlations_{matrix.role}", title
                )
            )
    return plots


def _of_classifiers(result: Result, look: Look) -> Iterator[Plot]:
    if result.classifiers:
        rocs = {name: classifier.roc for name, classifier in result.classifiers.items()}
        yield Plot("performance.plot_roc", (rocs, look.only()), "roc", "ROC curves")
    for name, stem in distinct_names(result.classifiers).items():
        for kind in ("figure_of_merit", "efficiency"):
            narrowed = look.only(variables=[SCORE], criterion=kind == "figure_of_merit")
            title = f"{kind.replace('_', ' ').capitalize()} of {name} against the threshold"
            yield Plot(
                f"performance.plot_{kind}",
                (name, result.classifiers[name], narrowed),
                f"cut/{stem}_{kind}",
                title,
                name,
            )


def _of_distributions(distributions: list[Distribution], look: Look) -> Iterator[Plot]:
    folders = distinct_names(
        (record.region for record in distributions), reserved=("shapes", "calibrations", "cut")
    )
    names: defaultdict[str, Names] = defaultdict(Names)
    for record in sorted(distributions, key=lambda record: (not record.is_score, record.stage == "after")):
        is_after = record.stage == "after"
        stem = names[record.region].claim(_name(record), "_after" * is_after)
        narrowed = look.only(variables=[_setting(record)], processes=[*record.processes, "data"])
        path, title = f"{folders[record.region]}/{stem}", _title(record) + " after the cut" * is_after
        yield Plot("stack.plot_distribution", (record, narrowed), path, title, record.region)


def _setting(record: Distribution | Shapes) -> str:
    return SCORE if record.is_score else record.variable


def _name(record: Distribution | Shapes) -> str:
    return f"score_{record.variable}" if record.is_score else record.variable


def _title(record: Distribution | Shapes) -> str:
    return f"Score of {record.variable}" if record.is_score else record.variable

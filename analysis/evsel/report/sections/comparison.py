"""Which classifier is better, by the paired bootstrap."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict

from evsel.config.analysis import Analysis
from evsel.config.criteria import Figure
from evsel.records.comparison import Difference, Pair
from evsel.records.result import Result
from evsel.report.rounding import with_error
from evsel.report.sections.model import Section
from evsel.report.tables.model import Cell, Column, Measured, Table

_AUC = Figure("AUC", "AUC")
_METHOD = (
    "Each difference is taken on the same events, and its error comes from a paired bootstrap. A classifier "
    "is better if the whole 95 % interval lies on its side of zero. The interval covers the finite "
    "simulation, at fixed models and thresholds; among many pairs, one in twenty differs by chance."
)


def sections(result: Result, analysis: Analysis) -> Iterator[Section]:
    """The classifier in use against each other one in words, and every pair in a table."""
    if not result.pairs:
        return
    merit = analysis.cut.merit
    columns = [Column("Classifier", "first"), Column("Against", "second"), Column("In", "figure")]
    columns += [Column("Difference", "difference", "measured"), Column("95 % from", "low", "number")]
    columns += [Column("to", "high", "number"), Column("Verdict", "verdict")]
    rows: list[list[Cell]] = [
        [pair.first, pair.second, figure.name, *_cells(difference), _verdict(difference, figure)]
        for pair in result.pairs
        for figure, difference in _figures(pair, merit)
    ]
    table = Table("comparison", "Each classifier's figures minus another's.", columns, rows, is_grouped=True)
    chosen = [f"`use: best` picked {result.use}, by its {merit.name}."] * analysis.uses_best
    sentences = [_sentence(pair, merit) for pair in result.pairs if result.use in (pair.first, pair.second)]
    summary = [
        asdict(pair)
        | {"auc_verdict": _verdict(pair.auc, _AUC), "merit_verdict": _verdict(pair.figure_of_merit, merit)}
        | {"sentence": _sentence(pair, merit)}
        for pair in result.pairs
    ]
    yield Section("Comparison", [*chosen, *sentences, table, _METHOD], {"comparison": summary})


def _verdict(difference: Difference | None, figure: Figure) -> str:
    """How the first of a pair does against the second."""
    if difference is None:
        return "too few events"
    return ("not distinguishable", "better", "worse")[difference.sign * (-1 if figure.is_minimised else 1)]


def _sentence(pair: Pair, merit: Figure) -> str:
    """The verdicts on a pair, with the size of each difference."""
    parts = []
    for figure, difference in _figures(pair, merit):
        if difference is None:
            parts.append(f"In {figure.name}, too few events allow no comparison.")
            continue
        size = with_error(abs(difference.value), difference.error)
        finding = {
            "better": f"{pair.first} is better than {pair.second}, by {size}",
            "worse": f"{pair.second} is better than {pair.first}, by {size}",
        }.get(
            _verdict(difference, figure),
            f"{pair.first} and {pair.second} are not distinguishable: {size} apart",
        )
        parts.append(f"In {figure.name}, {finding}.")
    return " ".join(parts)


def _figures(pair: Pair, merit: Figure) -> list[tuple[Figure, Difference | None]]:
    return [(_AUC, pair.auc), (merit, pair.figure_of_merit)]


def _cells(difference: Difference | None) -> list[Cell]:
    if difference is None:
        return [None, None, None]
    return [Measured(difference.value, difference.error), difference.low, difference.high]

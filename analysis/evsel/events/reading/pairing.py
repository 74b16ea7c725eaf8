"""A generator weight and a sum of weights that do not belong together."""

from __future__ import annotations

import re
from collections.abc import Iterator

from evsel.config.analysis import Analysis
from evsel.config.samples import HistogramBin, PerFile, TreeSum
from evsel.errors import Problem
from evsel.events.formats.source import Source
from evsel.events.reading.program import Program
from evsel.expressions.graph import branches_of

_SUM = re.compile(r"(?i)sum_?(of)?_?w|weight_?sum|total.*weight")
_COUNT = re.compile(r"genEventCount_?")
_WEIGHT = re.compile(r"(?i)(gen(erator)?|(.*\.)?mc(event)?)_?weights?|weight_mc(_NOSYS)?")


def find_unpaired(analysis: Analysis, name: str, program: Program, source: Source) -> Iterator[Problem]:
    """Judge by the names alone, so that `evsel check` can. A weight that is written as 1 is meant."""
    sample = analysis.samples[name]
    weight = sample.generator_weight or analysis.generator_weight
    match sample.sum_of_weights:
        case TreeSum(branch=total) | PerFile(per_file=total):
            pass
        case HistogramBin(histogram=histogram, bin=place):
            total = place if isinstance(place, str) else histogram
        case _:
            return
    if weight is None and _SUM.search(total):
        stored = list(filter(_WEIGHT.fullmatch, source.names))
        if stored and set(stored).isdisjoint(branches_of(w.node for w in program.nominal.weights.values())):
            yield Problem(
                ("generator_weight",),
                f"is omitted, so each event counts 1, but the sum {total!r} is one of weights, and the "
                f"yields would be wrong; write 'generator_weight: {stored[0]}', or 1 if that is meant",
            )
    elif weight and _WEIGHT.fullmatch(weight) and _COUNT.fullmatch(total):
        yield Problem(
            ("samples", name, "sum_of_weights"),
            f"{total!r} counts events, but they are weighted by {weight!r}, so the yields would be wrong; "
            f"use the branch {total.replace('Count', 'Sumw')}",
        )

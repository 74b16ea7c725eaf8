"""A generator weight and a sum of weights that do not belong together."""

from __future__ import annotations

import re
from collections.abc import Iterator

from evsel.config.analysis import Analysis
from evsel.config.samples import HistogramBin, PerFile, TreeSum
from evsel.errors import Problem
from evsel.events.formats.source import Source
from evsel.events.reading.bookkeeping import COUNTS
from evsel.events.reading.program import Program
from evsel.expressions.graph import branches_of

_SUM = re.compile(r"(?i)sum_?(of)?_?w|weight_?sum|total.*weight")
_WEIGHT = re.compile(r"(?i)(gen(erator)?|(.*\.)?mc(event)?)_?weights?|weight_mc(_NOSYS)?")
_SIGN = re.compile(r"sign\(genWeight\)|genWeight/abs\(genWeight\)|abs\(genWeight\)/genWeight")


def find_unpaired(analysis: Analysis, name: str, program: Program, source: Source) -> Iterator[Problem]:
    """Judge by the names alone, so that `evsel check` can. A weight that is written as 1 is meant."""
    weight, total = analysis.generator_weight_of(name), _name_of(analysis.samples[name].sum_of_weights)
    if weight is None and _SUM.search(total):
        stored = list(filter(_WEIGHT.fullmatch, source.names))
        if stored and set(stored).isdisjoint(branches_of(w.node for w in program.nominal.weights.values())):
            yield Problem(
                ("generator_weight",),
                f"is omitted, so each event counts 1, but the sum {total!r} is one of weights, and the "
                f"yields would be wrong; write 'generator_weight: {stored[0]}', or 1 if that is meant",
            )
    elif weight is None and total in ("all_entries", *COUNTS):
        for key, text in analysis.weights_of(name).values():
            if _WEIGHT.fullmatch(text):
                yield Problem(
                    key,
                    f"{text!r} is a generator weight, but {total!r} counts each event as 1, so the yields "
                    "would be wrong; move it to 'generator_weight', or set that to 1 if this is meant",
                )
    elif weight and _WEIGHT.fullmatch(weight) and total in COUNTS:
        yield Problem(
            ("samples", name, "sum_of_weights"),
            f"{total!r} counts events, but they are weighted by {weight!r}, so the yields would be wrong; "
            f"use the branch {COUNTS[total]}",
        )
    elif weight and _SIGN.fullmatch(weight.replace(" ", "")) and total in (*COUNTS, *COUNTS.values()):
        yield Problem(
            ("samples", name, "sum_of_weights"),
            f"{total!r} is no sum of signs, but events are weighted by {weight!r}, so the yields would be "
            "wrong; use 'generator_weight: genWeight' with the branch genEventSumw",
        )


def _name_of(sum_of_weights: object) -> str:
    """Empty for a number."""
    match sum_of_weights:
        case TreeSum(branch=total) | PerFile(per_file=total) | str(total):
            return total
        case HistogramBin(histogram=histogram, bin=place):
            return place if isinstance(place, str) else histogram
    return ""

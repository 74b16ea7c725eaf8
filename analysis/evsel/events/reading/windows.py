"""The window of a background from sidebands, against the cuts that define its region.

The window's data may be blinded and a narrow peak does not reach its ends, so no events show a mismatch.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from evsel.config.analysis import Analysis
from evsel.config.backgrounds import Sidebands
from evsel.errors import Problem
from evsel.events import columns
from evsel.events.reading.leaks import conjuncts
from evsel.events.reading.program import Program
from evsel.expressions.graph import Node, branches_of

_MEND = "make the ranges and the region's cut the same"


def find_wrong_windows(analysis: Analysis, program: Program) -> Iterator[Problem]:
    """Each end of `into` that the cuts on the mass put elsewhere."""
    nominal = program.nominal
    for name, sample in analysis.samples.items():
        factor = sample.factor
        if not isinstance(factor, Sidebands):
            continue
        mass = nominal.values.get(columns.value(factor.extrapolate))
        if mass is None or mass.node.kind != "float":
            continue
        for region in sample.from_regions:
            if cut := nominal.decisions.get(columns.region(region)):
                conditions = [
                    each for bound in (cut, *nominal.preselection) for each in conjuncts(bound.node)
                ]
                for message in _mismatches(factor, region, mass.node, conditions):
                    yield Problem(("samples", name, "factor", "into"), f"{message}; {_MEND}")


def _mismatches(factor: Sidebands, region: str, mass: Node, conditions: list[Node]) -> Iterator[str]:
    branches = set(branches_of([mass]))
    ranges = [_range(each, mass) for each in conditions if branches & set(branches_of([each]))]
    low = max((each[0] for each in ranges if each), default=-math.inf)
    high = min((each[1] for each in ranges if each), default=math.inf)
    for cut, stated, inwards in ((low, factor.into[0], 1), (high, factor.into[1], -1)):
        if math.isinf(cut) or math.isclose(cut, stated, rel_tol=1e-6):
            continue
        stretch = f"{factor.extrapolate} from {min(cut, stated):g} to {max(cut, stated):g}"
        if (cut - stated) * inwards > 0:
            yield f"'into' includes {stretch}, which {region!r} cuts away"
        elif all(ranges):  # Otherwise a condition of another form may close the gap.
            yield f"{region!r} has events outside 'into', with {stretch}"


def _range(condition: Node, mass: Node) -> tuple[float, float] | None:
    """The masses that `m < a`, `m > a` or `abs(m - a) < b` lets through; None for any other form."""
    if condition.op != "compare" or condition.detail[0] not in "<>":
        return None
    lesser, greater = condition.args if condition.detail[0] == "<" else condition.args[::-1]
    if lesser.is_constant and greater is mass:
        return lesser.detail, math.inf
    if not greater.is_constant:
        return None
    if lesser is mass:
        return -math.inf, greater.detail
    if (lesser.op, lesser.detail) == ("math", "abs"):
        distance = lesser.args[0]
        if (distance.op, distance.detail) == ("arithmetic", "-") and mass in distance.args:
            for centre in (arg.detail for arg in distance.args if arg.is_constant):
                return centre - greater.detail, centre + greater.detail
    return None

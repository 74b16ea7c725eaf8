"""The totals of an envelope's members, which they may be rescaled by."""

from __future__ import annotations

import math
from collections.abc import Sequence

from evsel.config.analysis import Analysis
from evsel.errors import SettingsError
from evsel.events.recipe import Variation
from evsel.events.tables import Sidecar

_LARGEST_RESCALING = 5.0
"""Some NanoAOD files hold totals that were added up in a merge, and are tens of times too large."""
_SKIM_TOLERANCE = 0.01
"""Leaves room for a sum of weights that was typed with three digits."""


def total_of(systematic: str, member: int | None) -> str:
    """The name of a member's total in a sidecar; with None, that of the nominal total."""
    return f"{'nominal' if member is None else member} {systematic}"


def rescalings(
    analysis: Analysis, sample: str, files: Sequence[Sidecar], sum_of_weights: float | None
) -> dict[Variation, float]:
    """For each member with `keep_total`, the nominal total over its own."""

    def total(name: str, member: int | None) -> float:
        is_of_entries = analysis.systematics[name].keep_total is True
        return math.fsum(
            file.member_totals.get(total_of(name, member), 0.0) * (file.scale if is_of_entries else 1)
            for file in files
        )

    factors = {}
    for name, systematic in analysis.systematics.items():
        if not (systematic.keep_total and sample in analysis.touched_by(systematic)):
            continue
        key, nominal = ("systematics", name, "keep_total"), total(name, None)
        is_skim = sum_of_weights and not math.isclose(nominal, sum_of_weights, rel_tol=_SKIM_TOLERANCE)
        if is_skim and systematic.keep_total is True and all(file.scale == 1 for file in files):
            message = (
                f"the entries of {sample!r} hold {nominal:.6g} of its sum of weights, {sum_of_weights:.6g}, "
                "so they do not give the members' totals; take those from before the skim, as with "
                "{tree: Runs, branch: LHEScaleSumw, times: genEventSumw}"
            )
            raise SettingsError.at(key, message)
        for index in systematic.indices if any(file.n_events[0] for file in files) else ():
            own = total(name, index)
            if not (nominal and 1 / _LARGEST_RESCALING < own / nominal < _LARGEST_RESCALING):
                message = (
                    f"member {index} sums to {own:g} in {sample!r}, against a nominal {nominal:g}; members "
                    "and their stored totals must be relative to the nominal weight, so near 1"
                )
                raise SettingsError.at(key, message)
            factors[Variation(name, member=index)] = nominal / own
    return factors

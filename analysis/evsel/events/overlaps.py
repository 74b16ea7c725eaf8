"""Control regions that must share no events with the signal region."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.config.estimates import normalising_regions
from evsel.config.samples import Ratio
from evsel.errors import Key, SettingsError
from evsel.events import columns
from evsel.events.view import View

if TYPE_CHECKING:
    from evsel.events.views import Events


def refuse_unblinding(events: Events) -> None:
    """A control region would show the blinded events that it shares with the signal region."""
    analysis = events.analysis
    if analysis.blinding == "none":
        return
    for sample in events.catalogue.samples:
        signal = events.unblinded(sample, SIGNAL_REGION)
        hidden = signal.where(signal.is_hidden()) if analysis.blinding == "expression" else signal
        for region in analysis.all_regions:
            if region != SIGNAL_REGION and _reaches(hidden, region):
                fix = (
                    "; make them exclusive, as with 'x > 30' and 'x <= 30'"
                    if SIGNAL_REGION in analysis.regions
                    else ", which is all events until you define it; call your signal region 'signal'"
                )
                raise SettingsError.at(
                    ("regions", region), f"shares events with the blinded region 'signal'{fix}"
                )


def refuse_data_used_twice(events: Events) -> None:
    """The prediction would follow the very data that it is compared with, signal and all."""
    analysis = events.analysis
    for key, region in _fixing_regions(analysis) if SIGNAL_REGION in analysis.all_regions else ():
        if _reaches(events.together(analysis.named("data"), SIGNAL_REGION), region):
            message = (
                f"{region!r} shares data with the region 'signal', so they would both fix the background and "
                "be compared with it; make the regions exclusive"
            )
            other = ", or let the fit find the yield with 'fit.free'" if key[-1] == "normalise_in" else ""
            raise SettingsError.at(key, message + other)


def _reaches(view: View, region: str) -> bool:
    return bool((view.column(columns.region(region), np.uint8) == columns.PASSES).any())


def _fixing_regions(analysis: Analysis) -> Iterator[tuple[Key, str]]:
    """The regions on whose data the prediction in the signal region rests, and the settings that say so."""
    matched = {("reweight", name, "region"): each.region for name, each in analysis.reweight.items()}
    yield from matched.items()
    for name, sample in analysis.counted.items():
        if sample.normalise_in:
            yield ("samples", name, "normalise_in"), sample.normalise_in
        for target, source in sample.from_regions.items():
            if target in (SIGNAL_REGION, *normalising_regions(analysis), *matched.values()):
                yield ("samples", name, "from_regions", target), source
        for region in sample.factor.ratio if isinstance(sample.factor, Ratio) else ():
            yield ("samples", name, "factor"), region

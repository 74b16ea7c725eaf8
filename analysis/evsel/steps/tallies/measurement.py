"""The fit of the signal region's templates."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from evsel.config.analysis import Analysis
from evsel.events.normalisation import signal_totals
from evsel.parallel import forked_pool
from evsel.records.measurement import Inference
from evsel.stats.templates import Templates
from evsel.steps.tallies.distributions import distributions
from evsel.steps.tallies.region import Quantity, Region
from evsel.steps.tallies.templates import merged_templates

Pending = Callable[[], Inference | None]
Start = Callable[[Region], Pending]


@contextmanager
def fitter(analysis: Analysis, cores: int) -> Iterator[Start]:
    """Give a function that starts the fits of a region, and returns another that waits for them.

    With a second core, a worker imports pyhf and fits while the caller does other things.
    """
    if not _is_measurable(analysis):
        yield lambda _: lambda: None
    elif cores == 1:
        yield lambda region: _start(region, partial)
    else:
        with forked_pool(1) as pool:
            pool.submit(_import_pyhf)
            yield lambda region: _start(region, lambda *call: pool.submit(*call).result)


def _is_measurable(analysis: Analysis) -> bool:
    signals = [analysis.samples[name] for name in analysis.named("signal")]
    return bool(signals and analysis.named("background")) and not any(s.has_unknown_yield for s in signals)


def _import_pyhf() -> None:
    importlib.import_module("evsel.stats.measurement")


def _infer(templates: Templates, notes: list[str], cross_section_pb: float | None) -> Inference:
    from evsel.stats.measurement import infer

    return infer(templates, notes, cross_section_pb)


def _start(region: Region, defer: Callable[..., Callable[[], Inference]]) -> Pending:
    events, analysis = region.events, region.events.analysis
    templates, notes = merged_templates(region)
    if not templates.total(signal=True) > 0:
        warning = "No signal is left to measure: after the selection, its yield is not positive."
        return lambda: Inference({}, [], None, None, [], [], [warning] if templates.has_data else [])
    total, _ = signal_totals(analysis, events.catalogue, events.normalisations)
    wait = defer(_infer, templates, notes, total)
    before_fit = {
        name: distributions(channel, [Quantity(analysis.fit.variable)])[0][0]
        for name, channel in region.channels().items()
        if analysis.fit
    }
    return lambda: replace(wait(), before_fit=before_fit)

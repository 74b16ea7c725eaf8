"""All that can be said of the events before any classifier."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from evsel.config.analysis import SIGNAL_REGION
from evsel.events import columns
from evsel.events.views import Events
from evsel.records.counts import Correlations
from evsel.records.result import Survey
from evsel.stats.binning import thinned
from evsel.stats.correlation import correlation_matrix
from evsel.steps.inputs import Calibrated, open_events
from evsel.steps.plan import CALIBRATED, Plan
from evsel.steps.tallies import cautions
from evsel.steps.tallies.calibrations import about_calibrations, with_outside
from evsel.steps.tallies.cutflow import cutflow
from evsel.steps.tallies.cutting import set_cuts
from evsel.steps.tallies.distributions import distributions
from evsel.steps.tallies.region import Quantity, Region
from evsel.steps.tallies.repeats import candidates_per_event
from evsel.steps.tallies.validation import compare_shapes, is_tested, tested_variables
from evsel.storage import load, save

_CORRELATED_EVENTS = 100_000


def run(plan: Plan, *, cores: int) -> None:
    """Write the survey. With `blind: above_cut`, what may be shown depends on the cuts."""
    events = open_events(plan, scored=plan.analysis.blinding == "above_cut")
    if events.scores:
        set_cuts(events)
    found = survey(events)
    if plan.calibrated:
        calibrations = with_outside(events, load(Calibrated, plan.calibrated / CALIBRATED).calibrations)
        warnings = [*found.warnings, *about_calibrations(calibrations)]
        found = replace(found, calibrations=calibrations, warnings=warnings)
    save(found, plan.survey)


def survey(events: Events) -> Survey:
    """The cutflow, the distributions and the tests of the features."""
    analysis = events.analysis
    cautions.refuse_separating_features(events)
    regions = [Region(events, name) for name in analysis.all_regions]
    histograms = [distributions(region, [Quantity(name) for name in analysis.plotted]) for region in regions]
    has_ids = any(analysis.ids_of(name) for name in analysis.named("data"))
    return Survey(
        cutflow={name: cutflow(events, name) for name in events.catalogue.samples},
        n_duplicates=events.n_duplicates() if has_ids else None,
        negative_share={
            name: _negative_share(events, name) for name, s in analysis.samples.items() if s.is_simulated
        },
        distributions=[record for records, _ in histograms for record in records],
        shapes=[record for _, records in histograms for record in records],
        correlations=_correlations(events),
        comparisons={r.name: compare_shapes(r, tested_variables(analysis)) for r in regions if is_tested(r)},
        warnings=cautions.about_inputs(events),
        candidates=candidates_per_event(events),
    )


def _negative_share(events: Events, name: str) -> float:
    table = events.table(name)
    weights = table.column(columns.WEIGHT)[table.column(columns.PRESELECTED) == columns.PASSES]
    return float(np.mean(weights < 0)) if len(weights) else 0.0


def _correlations(events: Events) -> list[Correlations]:
    analysis, records = events.analysis, []
    if len(analysis.all_features) < 2 or SIGNAL_REGION not in analysis.all_regions:
        return []
    for role in ("signal", "background"):
        view = events.together(analysis.named(role), SIGNAL_REGION)
        view = view.sliced(thinned(len(view), _CORRELATED_EVENTS))
        if view.weight.sum() > 0:
            matrix = correlation_matrix([view.values(name) for name in analysis.all_features], view.weight)
            records.append(Correlations(role, list(analysis.all_features), matrix))
    return records

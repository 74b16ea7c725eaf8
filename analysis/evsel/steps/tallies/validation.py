"""Control regions: data against prediction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.config.estimates import defined_by, normalising_regions
from evsel.records.validation import Comparison, RegionResult, Verdict
from evsel.stats.agreement import compare_pass_fraction, compare_shape, compare_yield, is_thin, judge
from evsel.stats.binning import comparison_edges
from evsel.steps.tallies.region import Quantity, Region


def is_tested(region: Region) -> bool:
    """Whether this is a control region in which data can be compared with a prediction."""
    analysis = region.events.analysis
    has_both = bool(analysis.named("data") and analysis.named("background"))
    return has_both and region.name != SIGNAL_REGION and not defined_by(analysis, region.name)


def tested_variables(analysis: Analysis) -> list[Quantity]:
    """The features or, in an analysis without any, the plotted variables."""
    return [Quantity(name) for name in analysis.all_features or analysis.plotted]


def compare_shapes(region: Region, quantities: Sequence[Quantity]) -> list[Comparison]:
    """One test for each quantity that has enough events."""
    quantities = [
        q for q in quantities if q.is_score or not region.events.is_extrapolated(q.name, region.name)
    ]
    prediction = region.view(region.predicted)
    axes = [(quantity, comparison_edges(quantity(prediction), prediction.weight)) for quantity in quantities]
    return [
        Comparison("shape", region.stage, quantity.name, quantity.is_score, *outcome)
        for (quantity, edges), filled in zip(axes, region.fill(axes), strict=True)
        if (outcome := compare_shape(filled.as_read, edges))
    ]


def validate(before: Region, classifier: str | None, earlier: Sequence[Comparison]) -> RegionResult:
    """A region's yields and verdict. `earlier` are the tests of the features before the cut."""
    after = replace(before, stage="after", classifier=classifier)
    yields = before.yields()
    signal, total = yields.signal and yields.signal.value, yields.prediction and yields.prediction.value
    verdict: Verdict | None = None
    p_value, comparisons = None, []
    if is_tested(before):
        comparisons = [*earlier, *_compare(before, after, tested_variables(before.events.analysis))]
        if before.name in normalising_regions(before.events.analysis):
            comparisons = [comparison for comparison in comparisons if comparison.kind != "yield"]
        comparisons.sort(key=lambda comparison: comparison.p_value)
        error = (yields.prediction and yields.prediction.error) or 0.0
        scale = before.data_scale() * before.data().inflation
        has_few_events = is_thin((total or 0.0) / scale, (error / scale) ** 2)
        verdict, p_value = judge(comparisons, has_few_events=has_few_events)
    elif defined_by(before.events.analysis, before.name):
        verdict = "defines a background"
    share = signal / total if isinstance(signal, float) and isinstance(total, float) and total > 0 else None
    return RegionResult(
        yields, after.yields() if classifier else yields, share, verdict, p_value, comparisons
    )


def close(before: Region, classifier: str) -> tuple[Verdict, float | None, list[Comparison]]:
    """Test the score and the pass fraction in a region whose yield agrees by construction."""
    tests = _compare(before, replace(before, stage="after", classifier=classifier), [])
    comparisons = sorted((test for test in tests if test.kind != "yield"), key=lambda test: test.p_value)
    return *judge(comparisons, has_few_events=False), comparisons


def _compare(before: Region, after: Region, variables: Sequence[Quantity]) -> list[Comparison]:
    classifier = after.classifier
    (split,) = before.fill(
        [
            (
                lambda view: view.passes(classifier).astype(float) if classifier else np.ones(len(view)),
                np.array([0.5]),
            )
        ]
    )
    comparisons = [
        Comparison("yield", "before", None, False, *o) for o in [compare_yield(split.as_read)] if o
    ]
    if classifier is None:
        return comparisons
    two_bins = split.as_read.merged([0, 1])
    if outcome := compare_pass_fraction(two_bins):
        comparisons.append(Comparison("pass fraction", "after", None, False, *outcome))
    if outcome := compare_yield(two_bins.merged([1])):
        comparisons.append(Comparison("yield", "after", None, False, *outcome))
    score = Quantity(classifier, is_score=True)
    return comparisons + compare_shapes(before, [score]) + compare_shapes(after, [score, *variables])

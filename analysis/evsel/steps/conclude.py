"""Choose the cuts, validate them, and gather the result."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace

from evsel.config.analysis import SIGNAL_REGION, Analysis, Variable
from evsel.events.views import Events
from evsel.records.checks import Probes
from evsel.records.counts import Distribution, Shapes
from evsel.records.exploration import Explored
from evsel.records.result import Result, Survey
from evsel.records.training import Training
from evsel.records.validation import RegionResult
from evsel.steps.inputs import Trained, open_events
from evsel.steps.plan import TRAINED, Plan
from evsel.steps.tallies import cautions, checks, doubts, selection
from evsel.steps.tallies.backgrounds import about_backgrounds, describe_backgrounds
from evsel.steps.tallies.closures import closures, covering
from evsel.steps.tallies.comparing import classifier_in_use, compare
from evsel.steps.tallies.cutting import set_cuts
from evsel.steps.tallies.distributions import distributions
from evsel.steps.tallies.measurement import Start, fitter
from evsel.steps.tallies.region import Quantity, Region
from evsel.steps.tallies.reweighting import set_absorptions
from evsel.steps.tallies.systematics import Shifts
from evsel.steps.tallies.validation import validate
from evsel.storage import load, save


def run(plan: Plan, *, cores: int) -> None:
    """Write the result."""
    trainings = {name: load(Trained, folder / TRAINED).training for name, folder in plan.classifiers.items()}
    probes = load(Probes, plan.probes) if plan.probes else Probes()
    with fitter(plan.analysis, cores) as start_fit:
        result = conclude(
            open_events(plan, scored=True), load(Survey, plan.survey), trainings, probes, start_fit
        )
    explored = {name: load(Explored, path) for name, path in plan.explorations.items()}
    warnings = [f"The method {name} {text}" for name, each in explored.items() for text in each.warnings]
    save(replace(result, explorations=explored, warnings=[*result.warnings, *warnings]), plan.result)


def conclude(
    events: Events, survey: Survey, trainings: Mapping[str, Training], probes: Probes, start_fit: Start
) -> Result:
    """All that depends on the classifiers and the cut."""
    analysis = events.analysis
    cautions.refuse_separating_fit(events)
    classifiers = {
        name: selection.describe_classifier(events, name, trainings[name], scan, cut)
        for name, (scan, cut) in set_cuts(events).items()
    }
    use = classifier_in_use(analysis, classifiers)
    set_absorptions(Region(events, SIGNAL_REGION, "after", use))

    @functools.cache
    def validated(among: Events, name: str) -> RegionResult:
        return validate(Region(among, name), use, survey.comparisons.get(name, []))

    tests = closures(events, use, functools.partial(validated, events))
    # Figures of merit, like the cuts, go without the uncertainty of a failed closure.
    covered = covering(events, use, tests)
    after = Region(covered, SIGNAL_REGION, "after", use)
    finish_fit = start_fit(after)
    before = [Region(covered if name == SIGNAL_REGION else events, name) for name in analysis.all_regions]
    regions = {region.name: validated(region.events, region.name) for region in before}
    plotted, shapes = _plots(before, use) if use else ([], [])
    has_signal_region = SIGNAL_REGION in regions
    selected = classifiers[use].selected if use else None
    if selected is None and analysis.named("signal"):
        selected = selection.selected(events, None)
    found = checks.findings(events, survey, trainings, use, probes)
    backgrounds = describe_backgrounds(events, use, tests)
    shifts = Shifts(after)
    inference = finish_fit()
    return Result(
        survey=survey,
        blinded=analysis.blinding != "none",
        use=use,
        selected=selected,
        classifiers=classifiers,
        regions=regions,
        distributions=plotted,
        shapes=shapes,
        systematics=shifts.by_sample() if has_signal_region else {},
        ranking=shifts.ranking() if has_signal_region else [],
        measurement=inference.observed if inference else None,
        inference=inference,
        warnings=[
            *(inference.warnings if inference else ()),
            *cautions.about_result(after, classifiers, regions),
            *about_backgrounds(events, backgrounds),
            *doubts.about_checks(analysis, trainings, found),
            *survey.warnings,
        ],
        channels=selection.channels(replace(after, events=events)) if selected else [],
        pairs=compare(events, classifiers),
        checks=found,
        backgrounds=backgrounds,
    )


def _plots(regions: Sequence[Region], use: str) -> tuple[list[Distribution], list[Shapes]]:
    """The scores before the cut, and the variables after it."""
    plotted, shapes = [], []
    for before in regions:
        analysis, after = before.events.analysis, replace(before, stage="after", classifier=use)
        scores = analysis.classifiers if before.name == SIGNAL_REGION else [use]
        records, of_scores = distributions(before, [Quantity(score, is_score=True) for score in scores])
        variables, _ = distributions(after, _plotted_after_cut(analysis))
        plotted += [*(record for record in records if record.variable == use), *variables]
        shapes += of_scores
    return plotted, shapes


def _plotted_after_cut(analysis: Analysis) -> list[Quantity]:
    wishes = {name: analysis.variables.get(name, Variable()).after_cut for name in analysis.plotted}
    return [
        Quantity(name)
        for name, wish in wishes.items()
        if wish or (wish is None and name not in analysis.all_features)
    ]

"""What a user should know before trusting the numbers. Nothing here looks at blinded data."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path

import numpy as np

from evsel.arrays import Floats
from evsel.config.analysis import SIGNAL_REGION
from evsel.config.checks.slips import SENTINELS
from evsel.config.cut import CutSettings
from evsel.errors import SettingsError, listing
from evsel.events import columns
from evsel.events.reading.leaks import tells_regions_apart
from evsel.events.view import View
from evsel.events.views import Events
from evsel.records.selection import ClassifierResult
from evsel.records.validation import RegionResult
from evsel.stats.binning import thinned
from evsel.steps.tallies.reading import about_reading
from evsel.steps.tallies.region import Region
from evsel.steps.tallies.repeats import about_repeats
from evsel.steps.tallies.selection import signal_in_sources
from evsel.steps.tallies.trial import about_trial
from evsel.steps.tallies.validation import is_tested
from evsel.steps.tallies.weighting import FAR, about_weights

_ENOUGH_TO_JUDGE = 30
_OVERSTATED = 1.5
"""S/sqrt(B) is this many times the Asimov significance at S/B = 4.5."""
_TRUTH = re.compile(r"(?<![a-z])(gen(?![a-z])|Gen[A-Z]|gen[A-Z]|LHE|(?i:truth|true(id)?(?![a-z])))|Flavour\b")


def about_inputs(events: Events) -> list[str]:
    """Warnings that need no classifier."""
    return [
        *_files(events),
        *about_weights(events),
        *_values(events),
        *_placeholders(events),
        *_backgrounds(events),
        *_leaks(events),
        *about_reading(events),
    ]


def about_result(
    after: Region, classifiers: Mapping[str, ClassifierResult], regions: Mapping[str, RegionResult]
) -> Iterator[str]:
    """Warnings about the cut and the control regions. `after` is the signal region after the cut."""
    analysis = after.events.analysis
    if analysis.max_events:
        yield about_trial(after.events)
    for name, region in regions.items():
        if region.verdict == "disagrees":
            worst = region.comparisons[0]
            yield f"Data and prediction disagree in {name!r}: {worst.name}, {worst.effect}. {_advice(region)}"
    for name, classifier in classifiers.items():
        yield from _about_cut(name, classifier, analysis.cut, is_used=name == after.classifier)
    if SIGNAL_REGION not in analysis.all_regions:
        return
    if few := list(_poorly_known(after)):
        yield (
            f"Fewer than three events are left in the signal region of {listing(few, 12)}, so these "
            "backgrounds are poorly known; simulate more events or loosen the selection."
        )
    signal = float(after.view(analysis.named("signal")).weight.sum())
    if signal > 0 and abs(share := signal_in_sources(after) / signal) > 0.01:
        yield (
            f"Signal in the control regions changes the backgrounds from data by {share:.1%} of the selected "
            "signal. The measurement corrects for it; the figure of merit does not."
        )


def refuse_separating_features(events: Events) -> None:
    """Refuse a feature whose values in a background's source region all lie beside those in its target."""
    analysis = events.analysis
    for name, sample in analysis.samples.items():
        for target, source in sample.from_regions.items() if analysis.classifiers else ():
            if features := _telling(events, analysis.all_features, target, source):
                key = ("samples", name, "from_regions", target)
                raise SettingsError.at(key, tells_regions_apart(set(features), source, target))


def _advice(region: RegionResult) -> str:
    data, predicted = (
        each.value if each else None for each in (region.before.data, region.before.prediction)
    )
    if data is not None and predicted and not predicted / FAR < data < predicted * FAR:
        return (
            "The totals are too far apart for a systematic: check luminosity_inv_fb (in 1/fb), each "
            "cross_section_pb (in pb), the weights and their sums, and that no background or data file "
            "is missing."
        )
    return "Mend the prediction, or add the systematic that covers it."


def _poorly_known(after: Region) -> Iterator[str]:
    """Backgrounds with under three events, unless three more would add under half of sqrt(B)."""
    names = after.events.analysis.named("background")
    for name in names:
        if (n_events := len(after.view([name]).event_weight)) < 3:
            weight = after.events.view(name, SIGNAL_REGION).event_weight
            total = after.view(names).weight.sum()
            if not len(weight) or 3**2 * np.square(weight).mean() > 0.5**2 * total:
                yield f"{name} ({n_events})"


def refuse_separating_fit(events: Events) -> None:
    """The same for the fitted variable, in which the background would have the shape of its source."""
    fit = events.analysis.fit
    for name, sample in events.analysis.counted.items():
        source = sample.from_regions.get(SIGNAL_REGION)
        if fit and source and _telling(events, [fit.variable], SIGNAL_REGION, source):
            message = (
                f"{fit.variable!r} tells {source!r} from 'signal', and the events of {name!r} keep their "
                f"values from {source!r}, so its shape would be wrong; fit another variable"
            )
            raise SettingsError.at(("fit", "variable"), message)


def _telling(events: Events, variables: list[str], target: str, source: str) -> list[str]:
    analysis = events.analysis
    simulated = [name for name, sample in analysis.samples.items() if sample.is_simulated]
    in_source = events.together([*simulated, *analysis.named("data")], source)
    return _separating(variables, events.together(simulated, target), in_source)


def _about_cut(
    name: str, classifier: ClassifierResult, settings: CutSettings, *, is_used: bool
) -> Iterator[str]:
    cut, is_optimised, point = classifier.cut, settings.is_optimised, classifier.selected
    merit, z = point.figure_of_merit, point.asimov_z
    if is_used and settings.criterion == "s_over_sqrt_b" and merit and z and merit > _OVERSTATED * z:
        yield (
            f"S/√B ({merit:.3g}) overstates the significance ({z:.3g}) where S exceeds B, and cuts too hard; "
            "use the criterion cross_section to measure the signal, or asimov to search for it."
        )
    if not cut.reached:
        is_partly = any(fold[-1] > 0 for category in cut.categories for fold in category.edges)
        effect = " in some folds or categories, so those are not cut" if is_partly else ", so nothing is cut"
        yield (
            f"No cut on {name!r} meets the floor {cut.floor}{effect}; simulate more background."
            if is_optimised
            else f"No cut on {name!r} has the purity asked for; its purest cut is shown."
        )
    elif is_used and cut.floor:
        yield (
            f"The floor {cut.floor} decided the cut on {name!r}: a tighter "
            "one would rest on too little background. "
            + (
                "More background events would allow it."
                if cut.floor == "min_background_events"
                else "The criterion punzi suits so little."
            )
        )
    elif is_used and not is_optimised and not classifier.selected.meets_floors:
        yield (
            f"The cut on {name!r} leaves too little simulated background "
            "to trust B; loosen it or simulate more."
        )


def _files(events: Events) -> Iterator[str]:
    analysis = events.analysis
    anonymous = [name for name in analysis.named("data") if not analysis.ids_of(name)]
    if len({file.path for name in anonymous for file in events.catalogue.samples[name].files}) > 1:
        yield "There are several data files and no event_id, so an event that is in two of them counts twice."
    yield from about_repeats(events)
    yield from _shared_files(events)


def _shared_files(events: Events) -> Iterator[str]:
    """Samples that differ in `where`, tree or weights have different cutflows, and may share a file."""
    owners: dict[str, str] = {}
    shared: dict[tuple[str, str], str] = {}
    for name, sample in events.analysis.counted.items():
        for file in events.catalogue.samples[name].files if sample.is_simulated else ():
            content = repr((file.identity, file.tree, sample.where, sample.era, file.sum_w))
            if file.n_entries and (first := owners.setdefault(content, name)) != name:
                shared.setdefault((first, name), Path(file.path).name)
    for (first, second), path in shared.items():
        yield (
            f"The same events of {path} are in both {first!r} and {second!r}, and count twice; "
            "narrow 'files', or part them with 'where'."
        )


def _values(events: Events) -> Iterator[str]:
    analysis = events.analysis
    visible = [
        n for n in events.catalogue.samples if analysis.samples[n].is_simulated or analysis.blinding == "none"
    ]
    for variable in analysis.plotted:
        files = [file for name in visible for file in events.catalogue.samples[name].files]
        if count := sum(file.infinite.get(columns.value(variable), 0) for file in files):
            yield f"{variable!r} is infinite for {count:,} events, and is treated as absent there."
    for region in analysis.all_regions:
        codes = [events.table(name).column(columns.region(region)) for name in visible]
        if count := sum(int(np.count_nonzero(each == columns.UNKNOWN)) for each in codes):
            yield (
                f"The region {region!r} asks for a value that {count:,} "
                "preselected events lack, so they are not "
                "in it; state what you mean with exists() or fill()."
            )


def _placeholders(events: Events) -> Iterator[str]:
    analysis = events.analysis
    tables = [events.table(name) for name, sample in analysis.counted.items() if sample.is_simulated]
    found: dict[int, dict[str, None]] = {}
    for variable, table in product(analysis.plotted, tables):
        if table.n_rows:
            values = table.column(columns.value(variable))[thinned(table.n_rows, 1000)]
            least = np.fmin.reduce(values)
            if least in SENTINELS and not ((values > least) & (values < 0.9 * least)).any():
                found.setdefault(int(least), {})[variable] = None
    for value, variables in found.items():
        yield (
            f"{value} is taken as a real value of {listing(variables)}; "
            f"if it means absent, set missing: [{value}]."
        )


def _backgrounds(events: Events) -> Iterator[str]:
    analysis = events.analysis
    for region in (Region(events, name) for name in analysis.all_regions):
        for name in analysis.named("background"):
            sample = analysis.samples[name]
            if sample.from_regions and region.name not in sample.from_regions:
                if is_tested(region) or region.name == SIGNAL_REGION:
                    yield (
                        f"{name!r} has no source for {region.name!r} under from_regions, so it is zero there."
                    )
            elif sample.from_regions and (total := region.view([name]).weight.sum()) < 0:
                yield (
                    f"{name!r} is negative ({total:.4g}) in {region.name!r}: "
                    "simulation exceeds the data in its source."
                )


def _leaks(events: Events) -> Iterator[str]:
    analysis = events.analysis
    if not analysis.classifiers:
        return
    classes = [events.together(analysis.named(role), SIGNAL_REGION) for role in ("signal", "background")]
    for feature in _separating(analysis.all_features, *classes):
        yield (
            f"The feature {feature!r} alone separates signal from background "
            "completely: it is probably a leak of the label."
        )
    # With data, a branch that only simulation has is refused when the files are checked.
    for feature in [] if analysis.named("data") else analysis.all_features:
        if _TRUTH.search(f"{feature} {analysis.define.get(feature, '')}"):
            yield (
                f"The feature {feature!r} looks like generator truth, which "
                "data will lack: it is probably a leak."
            )


def _separating(features: list[str], first: View, second: View) -> list[str]:
    if min(len(first), len(second)) < _ENOUGH_TO_JUDGE:
        return []
    # Samples that overlap in a few of their events overlap, which is the usual and the quick answer.
    few = [view.sliced(thinned(len(view), 1000)) for view in (first, second)]
    suspects = [name for name in features if _are_apart(few[0].values(name), few[1].values(name))]
    return [name for name in suspects if _are_apart(first.values(name), second.values(name))]


def _are_apart(first: Floats, second: Floats) -> bool:
    gaps = [np.isnan(values) for values in (first, second)]
    if gaps[0].all() or gaps[1].all():
        return not (gaps[0].any() and gaps[1].any())
    return bool(np.nanmax(first) < np.nanmin(second) or np.nanmax(second) < np.nanmin(first))

"""Which regions the background estimates use, and the checks of those settings."""

from __future__ import annotations

import re
from collections.abc import Iterator

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.config.backgrounds import Sidebands
from evsel.config.samples import Ratio
from evsel.errors import Key, Problem, listing, suggest


def normalised_in(analysis: Analysis) -> dict[str, str]:
    """The region that normalises each sample. One sample's `normalise_in` holds for its whole process."""
    return {
        name: region
        for stated, sample in analysis.counted.items()
        if (region := sample.normalise_in)
        for name in analysis.processes[analysis.process_of(stated)]
    }


def normalising_regions(analysis: Analysis) -> list[str]:
    """The regions that each give one factor."""
    return list(dict.fromkeys(normalised_in(analysis).values()))


def reweighted_by(analysis: Analysis, name: str) -> list[str]:
    """The simulated samples that a reweighting acts on, also those only trained on, and alternatives."""
    listed = set(analysis.reweight[name].samples)
    return [
        each
        for each, sample in analysis.samples.items()
        if sample.is_simulated
        and listed & {analysis.source_of(each), analysis.process_of(analysis.source_of(each))}
    ]


def defined_by(analysis: Analysis, region: str) -> list[str]:
    """The backgrounds from data that take their events or their ratio from a region."""
    return [
        name
        for name, sample in analysis.samples.items()
        if region in sample.from_regions.values()
        or (isinstance(sample.factor, Ratio) and region in sample.factor.ratio)
    ]


def check_estimates(analysis: Analysis) -> Iterator[Problem]:
    """Find estimates that cannot be made, or that would be wrong."""
    for name in analysis.reweight:
        yield from _check_reweight(analysis, name)
    for name, sample in analysis.samples.items():
        if sample.normalise_in:
            yield from _check_normalisation(analysis, name, sample.normalise_in)
        used = [SIGNAL_REGION, *normalising_regions(analysis)]
        if sample.closure and (sample.closure[0] in used or defined_by(analysis, sample.closure[0])):
            message = f"{sample.closure[0]!r} cannot test the estimate; name a region that nothing else uses"
            yield Problem(("samples", name, "closure"), message)
        if isinstance(sample.factor, Sidebands):
            yield from _check_sidebands(analysis, name, sample.factor.extrapolate)


def deciding_variables(analysis: Analysis, sample: str) -> dict[str, Key]:
    """The variables on whose values the result rests for a background from data, and their settings."""
    keys = analysis.feature_keys if analysis.classifiers else {}
    if analysis.fit and SIGNAL_REGION in analysis.samples[sample].from_regions:
        keys[analysis.fit.variable] = ("fit", "variable")
    return keys


def follows_mass(variable: str, sample: str) -> str:
    """The message for a variable that means nothing for a background from sidebands."""
    return (
        f"{variable!r} tells the sidebands from the window, and the events of {sample!r} keep "
        "their values from the sidebands; remove it"
    )


def _check_sidebands(analysis: Analysis, name: str, mass: str) -> Iterator[Problem]:
    if key := deciding_variables(analysis, name).get(mass):
        yield Problem(key, follows_mass(mass, name))
    if SIGNAL_REGION not in analysis.samples[name].from_regions:
        return
    if analysis.blinding == "expression" and re.search(rf"(?<![\w.]){re.escape(mass)}(?!\w)", analysis.blind):
        message = f"cannot cut on {mass!r}, since {name!r} fills the window as a whole; use 'blind: region'"
        yield Problem(("blind",), message)


def _check_normalisation(analysis: Analysis, name: str, region: str) -> Iterator[Problem]:
    key, sample = ("samples", name, "normalise_in"), analysis.samples[name]
    if sample.role != "background" or not sample.is_counted:
        yield Problem(key, "only a background that is part of the prediction can be normalised; remove it")
    elif (last := normalised_in(analysis)[name]) != region:
        process = analysis.process_of(name)
        yield Problem(key, f"the process {process!r} is also normalised in {last!r}; keep one region")
    else:
        yield from _check_region(analysis, key, region)


def _check_reweight(analysis: Analysis, name: str) -> Iterator[Problem]:
    reweight = analysis.reweight[name]
    yield from _check_region(analysis, ("reweight", name, "region"), reweight.region)
    simulated = [each for each, sample in analysis.samples.items() if sample.is_simulated]
    known = dict.fromkeys([*simulated, *map(analysis.process_of, simulated)])
    for given in reweight.samples:
        if given not in known:
            message = f"no simulated sample or process {given!r}{suggest(given, known)}"
            yield Problem(("reweight", name, "samples"), message)


def _check_region(analysis: Analysis, key: Key, region: str) -> Iterator[Problem]:
    """Simulation can be matched to the data only where all backgrounds are predicted."""
    controls = [name for name in analysis.all_regions if name != SIGNAL_REGION]
    absent = [
        name for name in defined_by(analysis, region) if region not in analysis.samples[name].from_regions
    ]
    if not analysis.named("data"):
        yield Problem(key, "needs a sample with 'role: data'")
    if region not in controls:
        yield Problem(key, f"no control region {region!r}{suggest(region, controls)}")
    elif absent:
        message = (
            f"{region!r} defines {listing(absent)}, which the simulation would absorb; choose another region"
        )
        yield Problem(key, message)

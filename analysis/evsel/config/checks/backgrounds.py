"""Checks of the backgrounds that data correct or replace."""

from __future__ import annotations

import re
from collections.abc import Iterator

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.config.backgrounds import Sidebands
from evsel.config.checks.names import simulated_names, unknown
from evsel.config.estimates import (
    deciding_variables,
    defined_by,
    follows_mass,
    normalised_in,
    normalising_regions,
)
from evsel.config.samples import Ratio, Sample
from evsel.errors import Key, Problem, listing, suggest


def check_estimates(analysis: Analysis) -> Iterator[Problem]:
    """Find estimates that cannot be made, or that would be wrong."""
    yield from _check_nested(analysis)
    for name in analysis.reweight:
        yield from _check_reweight(analysis, name)
    for name, sample in analysis.samples.items():
        if sample.from_regions:
            yield from _check_derived(analysis, ("samples", name), sample)
        if sample.normalise_in:
            yield from _check_normalisation(analysis, name, sample.normalise_in)
        used = [SIGNAL_REGION, *normalising_regions(analysis)]
        if sample.closure and (sample.closure[0] in used or defined_by(analysis, sample.closure[0])):
            message = f"{sample.closure[0]!r} cannot test the estimate; name a region that nothing else uses"
            yield Problem(("samples", name, "closure"), message)
        if isinstance(sample.factor, Sidebands):
            yield from _check_sidebands(analysis, name, sample.factor.extrapolate)


def _check_derived(analysis: Analysis, key: Key, sample: Sample) -> Iterator[Problem]:
    regions = analysis.all_regions
    if not analysis.named("data"):
        message = "a background from data needs a sample with 'role: data'"
        yield Problem((*key, "from_regions"), message, ("samples",))
    for target, source in sample.from_regions.items():
        at = (*key, "closure") if (target, source) == sample.closure else (*key, "from_regions", target)
        yield from unknown(at, "region", [target, source], regions)
        if source in (SIGNAL_REGION, target):
            message = (
                f"the source cannot be {source!r}; write 'target: source', with a control region as source"
            )
            yield Problem(at, message)
    if isinstance(sample.factor, Ratio):
        controls = [name for name in regions if name != SIGNAL_REGION]
        yield from unknown((*key, "factor"), "control region", sample.factor.ratio, controls)
        if len(set(sample.factor.ratio)) == 1:
            yield Problem((*key, "factor"), "the ratio of a region to itself is 1; name two regions")
    known = simulated_names(analysis, analysis.counted)
    yield from unknown((*key, "subtract"), "simulated sample or process", sample.subtract or [], known)
    for name in analysis.subtracted_from(sample):
        if not analysis.samples[name].is_simulated or analysis.samples[name].has_unknown_yield:
            yield Problem((*key, "subtract"), f"{name!r} is not simulation of known yield; remove it")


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
    known = simulated_names(analysis, analysis.samples)
    yield from unknown(("reweight", name, "samples"), "simulated sample or process", reweight.samples, known)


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


def _check_nested(analysis: Analysis) -> Iterator[Problem]:
    for name, sample in analysis.counted.items():
        for region in sample.from_regions:
            for other in defined_by(analysis, region):
                if other != name and other in analysis.counted:
                    message = (
                        f"{other!r} is taken from the data of {region!r}, less simulation alone, "
                        f"so {name!r} would count twice; make the two one background, or simulate one"
                    )
                    yield Problem(("samples", name, "from_regions", region), message)

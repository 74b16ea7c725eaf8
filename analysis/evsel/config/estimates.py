"""Which regions, samples and variables the background estimates use."""

from __future__ import annotations

from evsel.config.analysis import SIGNAL_REGION, Analysis
from evsel.config.samples import Ratio
from evsel.errors import Key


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

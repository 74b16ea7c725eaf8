"""What each reweighting does in its control region, and the signal that it takes for background."""

from __future__ import annotations

import numpy as np

from evsel.arrays import Floats
from evsel.config.analysis import SIGNAL_REGION, Variable
from evsel.config.estimates import reweighted_by
from evsel.errors import SettingsError
from evsel.events.reweighting import sides, undone
from evsel.events.view import Part, PerRow, View
from evsel.events.views import Events
from evsel.records.backgrounds import Reweighted, ReweightedShape
from evsel.stats.binning import bin_numbers, plot_edges
from evsel.steps.tallies.region import Region

_PROBE = 0.25
"""The signal that is added to find its effect, as a share of the reweighted samples."""
_FOLLOWED = 0.5
"""The fit follows none of a signal that the noise hides, and all of a strong one: so a half, ± a half."""
_MOST_ABSORBED = 0.2
"""Of the selected signal. If the fit could take up more, the correction would be a guess."""


def set_absorptions(after: Region) -> None:
    """Find how signal in its region moves each reweighting. `after` is the signal region after the cut."""
    events, analysis, absorptions = after.events, after.events.analysis, {}
    signals = analysis.known_signals
    for name, settings in analysis.reweight.items():
        own = reweighted_by(analysis, name)
        backgrounds = [each for each in analysis.named("background") if each in own]
        if not (backgrounds and (absorption := _absorption(events, name, signals))):
            continue
        selected, signal = after.view(backgrounds), after.view(signals).weight.sum()
        most = selected.weight @ absorption(selected) / _FOLLOWED
        if signal > 0 and abs(share := most / signal) > _MOST_ABSORBED:
            message = (
                f"the signal in {settings.region!r} would pass for a fault of the simulation, and change the "
                f"selected background by {share:.0%} of the selected signal; choose a region with less "
                "signal, or variables that do not tell it from the background"
            )
            raise SettingsError.at(("reweight", name, "region"), message)
        # A signal that is reweighted too is part of the prediction there, so it is not taken for background.
        others = [each for each in signals if each not in own]
        if absorption := absorption if others == signals else _absorption(events, name, others):
            absorptions[name] = absorption
    events.absorptions = absorptions


def _absorption(events: Events, name: str, signals: list[str]) -> PerRow | None:
    """The ratio of the densities is linear in the signal, so a large probe gives its derivative."""
    settings = events.analysis.reweight[name]
    original, signal = sides(events, name)[0], events.together(signals, settings.region)
    if not (share := signal.weight.sum() / original.weight.sum()) > 0:
        return None
    from evsel.learn.reweighting import fit_density_ratio

    def values(view: View) -> Floats:
        return np.array([view.values(variable) for variable in settings.variables])

    both = View(events, original.parts * 2 + signal.scaled(_PROBE / share).parts)
    ratio = fit_density_ratio(values(both), np.arange(len(both)) < len(original), both.weight)
    mean = np.average(ratio(values(original)), weights=original.weight)
    slope = _FOLLOWED * share * (1 + _PROBE) / _PROBE
    return lambda view: slope * (ratio(values(view)).astype(float) / mean - 1) if len(view) else np.empty(0)


def describe_reweighting(events: Events, name: str) -> Reweighted:
    """The size of the factors, and the shape of each variable with and without them."""
    analysis, settings = events.analysis, events.analysis.reweight[name]
    after, wanted = sides(events, name)
    before = sides(events, name, undone(name))[0]
    own = [sample for sample in reweighted_by(analysis, name) if sample in analysis.counted]
    factors = np.concatenate([_factors(events, name, part) for part in after.parts if len(part.rows)])
    target = events.together(own if SIGNAL_REGION in analysis.all_regions else [], SIGNAL_REGION)
    low, high = np.quantile(factors, [0.01, 0.99]).tolist()
    return Reweighted(
        region=settings.region,
        samples=own,
        low=low,
        high=high,
        shapes=[_shape(variable, wanted, before, after, target) for variable in settings.variables],
    )


def _factors(events: Events, name: str, part: Part) -> Floats:
    return events.reweightings[name].of(part.sample, None)[part.rows]


def _shape(variable: str, wanted: View, before: View, after: View, target: View) -> ReweightedShape:
    seen = after.values(variable)
    edges = plot_edges(wanted.events.analysis.variables.get(variable, Variable()), [seen])

    def filled(view: View) -> Floats:
        bins = bin_numbers(view.values(variable), edges[1:-1]).astype(np.intp)
        return view.scaled(wanted.weight.sum() / view.weight.sum()).histogram(bins, len(edges))[:, :-1]

    counts, variances = filled(wanted)
    values, sizes = target.values(variable), np.abs(target.weight)
    is_known = (values >= np.fmin.reduce(seen)) & (values <= np.fmax.reduce(seen))
    is_known |= np.isnan(values) & np.isnan(seen).any()
    return ReweightedShape(
        variable=variable,
        edges=edges.tolist(),
        wanted=counts.tolist(),
        wanted_error=np.sqrt(variances).tolist(),
        before=filled(before)[0].tolist(),
        after=filled(after)[0].tolist(),
        unseen_share=float(sizes[~is_known].sum() / sizes.sum()) if sizes.sum() > 0 else 0.0,
    )

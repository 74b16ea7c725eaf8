"""What each reweighting does in its control region."""

from __future__ import annotations

import numpy as np

from evsel.arrays import Floats
from evsel.config.analysis import SIGNAL_REGION, Variable
from evsel.config.estimates import reweighted_by
from evsel.events.reweighting import sides, undone
from evsel.events.view import Part, View
from evsel.events.views import Events
from evsel.records.backgrounds import Reweighted, ReweightedShape
from evsel.stats.binning import bin_numbers, plot_edges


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

    values, sizes = target.values(variable), np.abs(target.weight)
    is_known = (values >= np.fmin.reduce(seen)) & (values <= np.fmax.reduce(seen))
    is_known |= np.isnan(values) & np.isnan(seen).any()
    return ReweightedShape(
        variable=variable,
        edges=edges.tolist(),
        wanted=filled(wanted)[0].tolist(),
        wanted_error=np.sqrt(filled(wanted)[1]).tolist(),
        before=filled(before)[0].tolist(),
        after=filled(after)[0].tolist(),
        unseen_share=float(sizes[~is_known].sum() / sizes.sum()) if sizes.sum() > 0 else 0.0,
    )

"""How well each background from sidebands describes them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc

from evsel.arrays import Floats, Mask
from evsel.config.backgrounds import Sidebands
from evsel.events.derived import excess
from evsel.events.view import View
from evsel.events.views import Events
from evsel.records.backgrounds import SidebandFit
from evsel.stats.intervals import yield_of

_MOST_BINS, _EVENTS_IN_A_BIN, _THIN = 24, 25, 5
_LEAST_BINS_IN_WINDOW = 8


def sideband_fits(events: Events, classifier: str | None) -> Iterator[SidebandFit]:
    """One for each target region, before and after the cut. The window's data enter no fit."""
    for name, sample in events.analysis.samples.items():
        if isinstance(sample.factor, Sidebands):
            for region in sample.from_regions:
                for cut in dict.fromkeys([None, classifier]):
                    yield _fit(events, name, sample.factor, region, cut)


def _fit(events: Events, name: str, factor: Sidebands, region: str, classifier: str | None) -> SidebandFit:
    analysis, sample = events.analysis, events.analysis.samples[name]
    source, fit = sample.from_regions[region], events.extrapolation(name, region)
    view = excess(events, source, analysis.subtracted_from(sample)).after_cut(classifier)
    data = events.together(analysis.named("data"), source).after_cut(classifier)
    mass, weight = view.values(factor.extrapolate), view.weight
    bins = _bins(factor, len(data))
    is_sideband = np.array([not factor.into[0] <= low < factor.into[1] for low, _ in bins])

    def histogram(some: View, used: Mask) -> Floats:
        """The sums of weights and their variances."""
        starts = np.array([low for low, _ in bins], np.float32)[used]
        places = np.searchsorted(starts, some.values(factor.extrapolate), side="right").clip(1) - 1
        return some.histogram(np.flatnonzero(used)[places], len(bins))

    counts, squares = histogram(view, is_sideband)
    fitted = np.array(fit.counts(mass, weight, bins))
    # Pearson's variance: the data's is that of the count which the fit expects, not of the one seen.
    seen, seen_variance = histogram(data, is_sideband)
    unit = seen_variance.sum() / seen.sum() if len(data) else 1.0
    variance = squares - seen_variance + unit * (seen + fitted - counts)
    tested = is_sideband & (variance >= _THIN * unit**2)
    freedom = np.count_nonzero(tested) - factor.degree - 1
    chi2 = (np.square(counts - fitted)[tested] / variance[tested]).sum()
    is_shown = is_sideband | (analysis.blinding == "none")
    if is_shown.all():
        window = excess(events, region, analysis.subtracted_from(sample)).after_cut(classifier)
        counts, squares = histogram(window, ~is_sideband) + np.array([counts, squares])
    signals = [each for each in analysis.known_signals if each not in analysis.subtracted_from(sample)]
    signal = events.together(signals, region).after_cut(classifier)
    return SidebandFit(
        sample=name,
        region=region,
        stage="after" if classifier else "before",
        slope=fit.slope if factor.shape == "exponential" else None,
        bins=bins,
        excess=[float(n) if shown else None for n, shown in zip(counts, is_shown, strict=True)],
        excess_error=[math.sqrt(n) if shown else None for n, shown in zip(squares, is_shown, strict=True)],
        fitted=fitted.tolist(),
        fitted_error=[yield_of(weight * fit.weights(mass, each), view.event).error or 0.0 for each in bins],
        p_value=float(chdtrc(freedom, chi2)) if freedom > 0 else None,
        signal=histogram(signal, ~is_sideband)[0].tolist() if len(signal) else None,
    )


def _bins(factor: Sidebands, n_events: int) -> list[tuple[float, float]]:
    """Each within one range, and of nearly equal width, but fine enough in the window to show a peak."""
    count = min(max(n_events // _EVENTS_IN_A_BIN, factor.degree + 3), _MOST_BINS)
    width = sum(high - low for low, high in factor.ranges) / count
    return [
        ends
        for low, high in sorted([*factor.ranges, factor.into])
        for least in [_LEAST_BINS_IN_WINDOW if (low, high) == factor.into else 1]
        for ends in pairwise(
            np.linspace(low, high, 1 + np.clip(round((high - low) / width), least, 100)).tolist()
        )
    ]

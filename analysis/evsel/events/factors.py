"""The factors that make the background equal the data in the regions of `normalise_in`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from evsel.arrays import Floats
from evsel.config.analysis import Analysis
from evsel.config.estimates import normalised_in, normalising_regions
from evsel.errors import SettingsError, listing
from evsel.events.derived import excess
from evsel.events.recipe import Variation
from evsel.events.view import View

if TYPE_CHECKING:
    from evsel.events.views import Events

_STEP = 1e-3
_MOST_STEPS = 30
_SINGULAR = 1e-7


def count_variation(region: str) -> Variation:
    """Raises the count of a normalising region by the statistical error of data less background."""
    return Variation(f" normalisation in {region}")


def count_shares(analysis: Analysis) -> dict[Variation, float]:
    """The statistical error of each normalising region, as one more variation."""
    return {count_variation(region): 1.0 for region in normalising_regions(analysis)}


def solve_factors(events: Events, variation: Variation | None) -> dict[str, float]:
    """The factor of each region, all solved together by Newton's method.

    The equations are linear unless a measured ratio subtracts a normalised process.
    """
    regions, backgrounds = normalising_regions(events.analysis), events.analysis.named("background")
    shift = np.zeros(len(regions))
    for number, region in enumerate(regions):
        if variation == count_variation(region):
            shift = _count_errors([excess(events, each, backgrounds) for each in regions])[number]

    def residuals(factors: Floats) -> Floats:
        trial = events.with_factors(dict(zip(regions, factors.tolist(), strict=True)))
        return np.asarray(shift + [excess(trial, r, backgrounds, variation).weight.sum() for r in regions])

    factors = np.array(list(events.factors(None).values())) if variation else np.zeros(len(regions))
    left = residuals(factors)
    for _ in range(_MOST_STEPS):
        slopes = (
            np.stack([left - residuals(factors + row) for row in _STEP * np.eye(len(regions))], 1) / _STEP
        )
        _refuse_singular(events.analysis, regions, slopes)
        factors = factors + np.linalg.solve(slopes, left)
        left = residuals(factors)
        if (np.abs(np.linalg.solve(slopes, left)) <= 1e-9 * (1 + np.abs(factors))).all():
            factors += np.linalg.solve(slopes, left)
            break
    else:
        raise _error(events.analysis, regions[0], "no factors make the background equal the data")
    for region, factor in zip(regions, factors, strict=True):
        if variation is None and factor <= 0:
            found = f"the factor is {factor:.3g}, as the other backgrounds leave no data in {region!r}"
            raise _error(events.analysis, region, found)
    return dict(zip(regions, factors.tolist(), strict=True))


def _count_errors(excesses: list[View]) -> Floats:
    """The root of the covariance of some sums, which is diagonal unless they share events."""
    if len(excesses) == 1:
        return np.sqrt([[excesses[0].variance]])
    events, event = np.unique(np.concatenate([view.ids() for view in excesses]), return_inverse=True)
    owns = np.split(event, np.cumsum([len(view) for view in excesses[:-1]]))
    sums = [np.bincount(own, view.weight, len(events)) for own, view in zip(owns, excesses, strict=True)]
    values, vectors = np.linalg.eigh([[(first * second).sum() for first in sums] for second in sums])
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T)


def _refuse_singular(analysis: Analysis, regions: list[str], slopes: Floats) -> None:
    for region, own in zip(regions, np.diag(slopes), strict=True):
        if own == 0:
            raise _error(analysis, region, f"the process has no yield in {region!r}")
    shares = slopes / np.abs(slopes).sum(axis=1, keepdims=True)
    if np.linalg.svd(shares / np.abs(shares).max(axis=0), compute_uv=False)[-1] < _SINGULAR:
        found = f"{listing(map(repr, regions))} hold the same mixture, so their factors cannot be told apart"
        raise _error(analysis, regions[-1], found)


def _error(analysis: Analysis, region: str, found: str) -> SettingsError:
    name = next(name for name in normalised_in(analysis) if analysis.samples[name].normalise_in == region)
    message = f"{found}; choose a region that this process dominates"
    return SettingsError.at(("samples", name, "normalise_in"), message)

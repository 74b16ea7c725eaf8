"""Where calibrations are applied beyond what they were trained on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from evsel.config.calibrations import REGRESSORS
from evsel.errors import listing
from evsel.events.views import Events
from evsel.records.calibration import CalibrationResult

_NOTABLE_SHARE = 0.01


def with_outside(events: Events, results: Mapping[str, CalibrationResult]) -> dict[str, CalibrationResult]:
    """Fill in `outside`, from the events of all regions that may be seen."""
    return {name: replace(result, outside=dict(_outside(events, result))) for name, result in results.items()}


def _outside(events: Events, result: CalibrationResult) -> Iterator[tuple[str, float]]:
    for sample in events.catalogue.samples:
        is_seen, is_outside = np.zeros((2, events.table(sample).n_rows), bool)
        for view in (events.view(sample, region) for region in events.analysis.all_regions):
            rows = np.concatenate([part.rows for part in view.parts])
            is_seen[rows] = True
            for feature, (low, high) in result.ranges.items():
                values = view.values(feature)
                is_outside[rows] |= (values < low) | (values > high)
        if is_seen.any():
            yield sample, float(is_outside.sum() / is_seen.sum())


def about_calibrations(results: Mapping[str, CalibrationResult]) -> Iterator[str]:
    """Warnings of extrapolation, collinearity, and models that learn nothing."""
    for name, result in results.items():
        # An event of the same law lies beyond n others with a chance of 2/n in each feature.
        usual = max(_NOTABLE_SHARE, 6 * len(result.ranges) / result.n_events)
        if far := [f"{share:.0%} of {sample!r}" for sample, share in result.outside.items() if share > usual]:
            is_flat = not REGRESSORS[result.model].needs_scaling or result.model == "knn"
            yield (
                f"The calibration {name!r} is applied outside its training range, to {listing(far)}. "
                + ("This model cannot extrapolate" if is_flat else "Its form is untested there")
                + "; simulate that range, or cut it away."
            )
        if result.collinear:
            yield (
                f"In the calibration {name!r}, {listing(result.collinear)} are nearly collinear, so their "
                "single coefficients mean nothing; drop one."
            )
        if (result.accuracy.rmse or 0) > (result.accuracy.mean_rmse or np.inf):
            yield f"The calibration {name!r} does worse than the target's mean alone; check its features."

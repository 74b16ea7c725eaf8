"""Weights that turn the events of sidebands into an estimate of the count in a window."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from evsel.arrays import Floats

Range = tuple[float, float]

_NODES = 64
_STEEPEST = 40.0
"""The largest slope, in e-foldings over half the span of the sidebands."""


@dataclass(frozen=True)
class Extrapolation:
    """A density exp(-slope m) P(m), where P is a polynomial that is projected from the sidebands.

    With p_k orthonormal on the sidebands under exp(-slope m), an event at m has the weight
    sum_k p_k(m) times the integral of p_k exp(-slope m) over the window. The weights sum to an unbiased
    estimate for every density of this form, so also after a cut, and their squares to its variance.

    A flat background in sidebands four times as wide as the window:

    >>> Extrapolation([(0, 4), (6, 10)], (4, 6), degree=0).weights(np.array([1.0, 7.0])).round(6).tolist()
    [0.25, 0.25]
    """

    ranges: Sequence[Range]
    window: Range
    degree: int
    slope: float = 0.0

    def weights(self, mass: Floats, window: Range | None = None) -> Floats:
        """The weight of each sideband event, for the window or for another range."""
        scaled = self._scaled(np.asarray(mass, float))
        return np.asarray(legendre.legval(scaled, self._coefficients(window or self.window)))

    def counts(self, mass: Floats, weight: Floats, ranges: Sequence[Range]) -> list[float]:
        """The estimate in each of some ranges, from weighted sideband events."""
        moments = weight @ legendre.legvander(self._scaled(np.asarray(mass, float)), self.degree)
        return [float(moments @ self._coefficients(each)) for each in ranges]

    def with_fitted_slope(self, mean: float) -> Extrapolation | None:
        """With the slope of the largest likelihood, for events of this mean; None if there is none."""
        half = (self._span[1] - self._span[0]) / 2

        def mean_at(steepness: float) -> float:
            points, measure = Extrapolation(self.ranges, self.window, 0, steepness / half)._grid(self.ranges)
            return float(points @ measure / measure.sum())

        low, high, wanted = -_STEEPEST, _STEEPEST, float(self._scaled(np.array(mean)))
        if not mean_at(high) < wanted < mean_at(low):
            return None
        while high - low > 1e-10:
            middle = (low + high) / 2
            low, high = (middle, high) if mean_at(middle) > wanted else (low, middle)
        return Extrapolation(self.ranges, self.window, self.degree, low / half)

    @property
    def _span(self) -> Range:
        return min(self.ranges)[0], max(self.ranges)[1]

    def _scaled(self, mass: Floats) -> Floats:
        low, high = self._span
        return (2 * mass - low - high) / (high - low)

    def _grid(self, ranges: Sequence[Range]) -> tuple[Floats, Floats]:
        """Scaled points, and weights that integrate under the exponential."""
        ends = np.array(ranges, float)
        half = (ends[:, 1:] - ends[:, :1]) / 2
        mass = (ends[:, :1] + half * (_POINTS + 1)).ravel()
        return self._scaled(mass), (half * _WEIGHTS).ravel() * np.exp(
            -self.slope * (mass - sum(self._span) / 2)
        )

    def _coefficients(self, window: Range) -> Floats:
        points, measure = self._grid(self.ranges)
        basis = legendre.legvander(points, self.degree)
        inside, inside_measure = self._grid([window])
        integrals = inside_measure @ legendre.legvander(inside, self.degree)
        return np.asarray(np.linalg.solve(basis.T * measure @ basis, integrals), float)


_POINTS, _WEIGHTS = legendre.leggauss(_NODES)

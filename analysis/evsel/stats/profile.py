"""The profile likelihood of the signal strength: intervals, significances and limits.

The formulas are those of Cowan, Cranmer, Gross and Vitells, arXiv:1007.1727. They are asymptotic.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from evsel.arrays import Floats, Mask
from evsel.stats.likelihood import Dataset, Fit, FitFailure, Likelihood

_ALPHA = 0.05
_MOST_STEPS = 7
_BELOW_MINIMUM = 0.01
"""A fit that undercuts the best one by more shows that to be a local minimum."""


class Profile:
    """The best fit to a data set, and the best at any fixed signal strength.

    `unit` is the signal strength that one event stands for.
    """

    def __init__(
        self, likelihood: Likelihood, data: Dataset, start: Floats, floating: Mask, unit: float
    ) -> None:
        self.likelihood, self.data, self.unit = likelihood, data, unit
        self.best = likelihood.fit(data, start, floating)
        index = likelihood.strength
        self.strength = float(self.best.values[index])
        self.error = math.sqrt(self.best.covariance[index, index])
        """From the Fisher information."""
        self._others = floating & (np.arange(len(floating)) != index)
        self._fits = {self.strength: self.best}

    def at(self, strength: float) -> Fit:
        """The best fit at a signal strength."""
        if strength not in self._fits:
            self._fits[strength] = self.likelihood.fit(self.data, self._start(strength), self._others)
            self.verify()
        return self._fits[strength]

    def verify(self) -> None:
        """Fail if any fit so far is better than the one that was taken for the best."""
        if min(fit.cost for fit in self._fits.values()) < self.best.cost - _BELOW_MINIMUM:
            raise FitFailure("the likelihood has several minima")

    def deviation(self, strength: float, reference: Fit | None = None) -> float:
        """The root of the test statistic: by how many standard deviations a strength is worse."""
        return math.sqrt(max(self.at(strength).cost - (reference or self.best).cost, 0))

    def reach(self, deviation: float) -> float | None:
        """The strength at so many standard deviations, of either sign; None if it is never reached."""
        sign = math.copysign(1, deviation)
        step = abs(deviation) * max(self.error, self.unit)
        distance = _solve(lambda t: self.deviation(self.strength + sign * t), abs(deviation), step)
        return None if distance is None else self.strength + sign * distance

    def significance(self) -> float:
        """Against no signal; zero for a deficit."""
        return self.deviation(0.0) if self.strength > 0 else 0.0

    def without_signal(self, values: Floats) -> Profile:
        """The profile of the Asimov data of some nuisance parameters, with no signal."""
        values = values.copy()
        values[self.likelihood.strength] = 0.0
        return Profile(
            self.likelihood, self.likelihood.asimov(values), values, self.likelihood.floating, self.unit
        )

    def expected_limit(self, band: float) -> float | None:
        """The CLs limit at so many standard deviations from its median, if these are Asimov data."""
        return self.reach(float(ndtri(1 - _ALPHA * ndtr(band))) + band)

    def limit(self) -> float | None:
        """The upper limit at 95 % by CLs, with the test statistic that keeps the strength positive."""
        asimov = self.without_signal(self.at(0.0).values)
        reference = self.best if self.strength > 0 else self.at(0.0)

        def exclusion(strength: float) -> float:
            """CLs as a number of standard deviations, which rises about in proportion to the strength."""
            seen = self.deviation(strength, reference) if strength > self.strength else 0.0
            expected = max(asimov.deviation(strength), 1e-6)
            shift = seen - expected if seen <= expected else (seen**2 - expected**2) / (2 * expected)
            return -float(ndtri_exp(log_ndtr(-shift - expected) - log_ndtr(-shift) - math.log(2)))

        return _solve(
            exclusion, float(ndtri(1 - _ALPHA / 2)), max(self.strength, 0) + 2 * max(self.error, self.unit)
        )

    def _start(self, strength: float) -> Floats:
        """The nearest fit so far, or the line through the nearest two if that is better."""
        index = self.likelihood.strength
        nearest, *others = sorted(self._fits, key=lambda known: abs(known - strength))
        values = self._fits[nearest].values
        direction = self.best.covariance[index] / self.error**2
        if others:
            direction = (values - self._fits[others[0]].values) / (nearest - others[0])
        starts = [values.copy(), values + direction * (strength - nearest)]
        for start in starts:
            start[index] = strength
        with np.errstate(all="ignore"):
            return min(starts, key=lambda start: self.likelihood.cost(start, self.data))


def _solve(rising: Callable[[float], float], target: float, guess: float) -> float | None:
    """Where a function that is 0 at 0 reaches a target; None if it levels off before."""
    low, high = 0.0, guess
    for _ in range(_MOST_STEPS):
        if (value := rising(high)) >= target:
            return float(
                brentq(lambda t: (t and rising(t)) - target, low, high, xtol=1e-9 * guess, rtol=2e-4)
            )
        low, high = high, high * min(3, 1.1 * (target / max(value, 1e-9)) ** 2)
    return None

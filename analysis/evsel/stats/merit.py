"""Figures of merit. `evsel.config.criteria` says which criterion has which."""

from __future__ import annotations

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evsel.arrays import Floats, Mask
from evsel.config.cut import CutSettings

Numbers = Any
"""A float, or an array with one for each threshold."""


@dataclass(frozen=True)
class Counts:
    """What passes a cut."""

    signal: Numbers
    signal_variance: Numbers
    background: Numbers
    background_variance: Numbers
    signal_before: Numbers
    guard: Numbers = 0.0
    """One more event of each background sample's mean w^2, so that none vanishes for free."""
    systematic_variance: Numbers = 0.0
    """Of the background alone."""
    total_systematic_variance: Numbers = 0.0
    """Of signal and background together."""
    signal_pairs: Numbers = 0.0
    background_pairs: Numbers = 0.0
    """What several candidates in an event add to the Poisson variance of the data's count."""

    def as_poisson(self, *, with_signal: bool = False) -> Counts:
        """In the unit in which the data's count, of the background or of all, has a Poisson's variance."""
        pairs = self.background_pairs + (self.signal_pairs if with_signal else 0.0)
        if not np.any(pairs):
            return self
        total = self.background + (self.signal if with_signal else 0.0)
        unit = 1 + np.maximum(pairs, 0) / np.where(total > 0, total, np.inf)
        return Counts(
            self.signal / unit,
            self.signal_variance / unit**2,
            self.background / unit,
            self.background_variance / unit**2,
            self.signal_before,
            self.guard / unit**2,
            self.systematic_variance / unit**2,
            self.total_systematic_variance / unit**2,
        )

    @property
    def significance(self) -> Numbers:
        """`asimov_z` for a background that is known exactly."""
        counts = self.as_poisson()
        return asimov_z(counts.signal, counts.background)

    @property
    def effective_background(self) -> Numbers:
        """The number of unweighted events with the same relative error, the guard included."""
        return np.square(np.maximum(self.background, 0)) / (self.background_variance + self.guard + 1e-300)


def asimov_z(s: Numbers, b: Numbers, variance: Numbers = 0.0) -> Numbers:
    """The median discovery significance, for a background b with this variance.

    Cowan, Cranmer, Gross and Vitells, arXiv:1007.1727, equation 97, and its form for a background
    measured in a Poisson control region. It is asymptotic: trust it for b above about one event.

    >>> round(float(asimov_z(10, 100)), 4), round(float(asimov_z(10, 100, 100)), 4)
    (0.984, 0.6902)
    """
    s, b, variance = (np.asarray(value, float) for value in (s, b, variance))
    with np.errstate(all="ignore"):
        half = (s + b) * np.log1p(s / b) - s
        if np.any(variance > 0):
            uncertain = (s + b) * np.log1p(s * b / (b * b + (s + b) * variance))
            uncertain -= b * b / variance * np.log1p(variance * s / (b * (b + variance)))
            half = np.where(variance > 0, uncertain, half)
        return np.where(b > 0, np.sign(s) * np.sqrt(2 * np.maximum(half, 0)), np.nan)


def s_over_sqrt_b(counts: Counts, _: CutSettings) -> Numbers:
    """The significance of a small signal over a large, known background."""
    return counts.signal / np.sqrt(counts.background)


def cross_section(counts: Counts, settings: CutSettings) -> Numbers:
    """The relative uncertainty of the signal's yield, sqrt(S + B + V)/S."""
    variance = counts.signal + counts.background
    if not settings.statistical_only:
        simulated = counts.signal_variance + counts.background_variance + counts.guard
        variance = variance + simulated + counts.total_systematic_variance
    return np.where(counts.signal > 0, np.sqrt(variance) / counts.signal, np.nan)


def asimov(counts: Counts, settings: CutSettings) -> Numbers:
    """`asimov_z`, with the background's uncertainty."""
    variance = counts.background_variance + counts.guard + counts.systematic_variance
    return asimov_z(counts.signal, counts.background, 0.0 if settings.statistical_only else variance)


def punzi(counts: Counts, settings: CutSettings) -> Numbers:
    """efficiency/(a/2 + sqrt(B)): Punzi, arXiv:physics/0308063."""
    return counts.signal / counts.signal_before / (settings.sigma / 2 + np.sqrt(counts.background))


def figure_of_merit(counts: Counts, settings: CutSettings) -> Numbers:
    """The criterion's figure; S/sqrt(B) for those that meet a given value. NaN where it has none."""
    with np.errstate(all="ignore"):
        counts = replace(counts, signal=np.asarray(counts.signal), background=np.asarray(counts.background))
        counts = counts.as_poisson(with_signal=settings.merit.signal_fluctuates)
        figure = pkgutil.resolve_name(settings.merit.formula)(counts, settings)
    return np.where(np.isfinite(figure), figure, np.nan)


def figure_of_merit_error(counts: Counts, settings: CutSettings) -> Numbers:
    """The effect of the simulation's statistics, by linear propagation."""
    step, centre = 1e-4, figure_of_merit(counts, settings)
    moved = (
        replace(counts, signal=counts.signal + step * np.sqrt(counts.signal_variance)),
        replace(counts, background=counts.background + step * np.sqrt(counts.background_variance)),
    )
    return np.hypot(*((figure_of_merit(each, settings) - centre) / step for each in moved))


def meets_floors(counts: Counts, settings: CutSettings) -> Mask:
    """Whether enough background is left to trust the estimate."""
    enough = counts.effective_background >= settings.min_background_events
    return np.asarray(enough & (counts.background >= settings.yield_floor) & (counts.background > 0))


def sensitivity(figure: Numbers, settings: CutSettings) -> Numbers:
    """A figure of merit in the form whose squares add over independent channels, and back."""
    with np.errstate(divide="ignore"):
        return np.divide(1, figure) if settings.merit.is_minimised else figure


def in_quadrature(figures: Sequence[Numbers], settings: CutSettings) -> Numbers:
    """The figure of merit of independent channels together. One that has none adds nothing."""
    squares = np.square(np.maximum(sensitivity(np.asarray(figures), settings), 0))
    total = np.where(np.isnan(squares).all(axis=0), np.nan, np.nansum(squares, axis=0))
    return sensitivity(np.sqrt(total), settings)


def dilution(
    channels: Sequence[Counts], shifts: Floats, settings: CutSettings, overlap: float = 1.0
) -> float:
    """The factor by which systematics worsen the channels' combined figure, in the Gaussian limit.

    It is the ratio of the generalised least-squares errors of the signal strength. The sum of the outer
    products of the rows of `shifts` is the channels' systematic covariance. Events that the channels share
    raise all statistical variances by the factor `overlap`.
    """
    signal = np.array([counts.signal for counts in channels])
    variance = np.array(
        [
            max(c.background, 0) + max(c.background_pairs, 0) + c.background_variance + c.guard
            for c in channels
        ]
    )
    if settings.merit.signal_fluctuates:
        variance += [max(c.signal, 0) + max(c.signal_pairs, 0) + c.signal_variance for c in channels]
    statistical = np.diag(overlap * variance + 1e-300)
    alone, together = (
        signal @ np.linalg.solve(statistical + part, signal) for part in (0, shifts.T @ shifts)
    )
    return float(sensitivity(np.sqrt(together / alone), settings)) if alone > 0 else 1.0


def needs_systematics(settings: CutSettings) -> bool:
    """Whether the criterion depends on them."""
    return settings.merit.uses_systematics and not settings.statistical_only

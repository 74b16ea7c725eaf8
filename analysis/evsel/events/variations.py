"""The variations that the systematics stand for, and how their effects combine.

`Events.view(sample, region, variation)` gives the events under any variation. An `Uncertainty` turns the
shifts of any sum of weights, such as a yield or a histogram, into a variance, a covariance or templates.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from evsel.arrays import Floats, Integers
from evsel.config.analysis import Analysis
from evsel.config.systematics import Systematic
from evsel.events import columns
from evsel.events.recipe import Variation

if TYPE_CHECKING:
    from evsel.events.views import Events

ShiftOf = Callable[[Variation], ArrayLike]
"""Varied minus nominal: a number, or an array of one shape for all variations. Called once for each."""

_KEPT_VARIANCE = 0.99
_SAME = 1e-3


@dataclass(frozen=True)
class Uncertainty:
    """One systematic, or one error of a background estimate. Different ones are independent.

    An envelope by `max` is not linear, so `shift_of` must give the very quantity whose error is wanted,
    such as the shift of S + B.

    >>> members = [Variation("scales", member=index) for index in range(3)]
    >>> envelope = Uncertainty("scales", dict.fromkeys(members, 0.5), "max")
    >>> shifts = dict(zip(members, [3.0, 1.0, -4.0]))
    >>> [float(side) for side in envelope.sides(shifts.get)], float(envelope.variance(shifts.get))
    ([3.0, -4.0], 12.5)
    """

    name: str
    shares: dict[Variation, float]
    kind: Literal["sides", "max", "squares"] = "sides"
    """One or two sides; the extremes of many members; or the sum of their squares, each by its share."""

    def sides(self, shift_of: ShiftOf) -> tuple[Floats, Floats]:
        """The shifts up and down, item by item. The variance is the mean of their squares."""
        if self.kind == "squares":
            error = np.sqrt(self.variance(shift_of))
            return error, -error
        shifts = (np.asarray(shift_of(variation), float) for variation in self.shares)
        if self.kind == "max":
            up = down = np.zeros(())
            for shift in shifts:
                up, down = np.maximum(up, shift), np.minimum(down, shift)
            return up, down
        (first, share), *_ = self.shares.items()
        one = next(shifts) * math.sqrt(share * len(self.shares))
        other = next(shifts, -one)
        return (one, other) if first.side == "up" else (other, one)

    def variance(self, shift_of: ShiftOf) -> Floats:
        """The variance, item by item. Only one variation's shifts are held at a time."""
        if self.kind == "max":
            up, down = self.sides(shift_of)
            return np.asarray((up * up + down * down) / 2)
        return np.asarray(sum(share * np.square(shift_of(v)) for v, share in self.shares.items()), float)

    def rows(self, shift_of: ShiftOf) -> Floats:
        """One row for each variation; the sum of their outer products is the covariance.

        Under `max`, the members give the correlations and the envelope gives each item's variance.
        """
        shifts = {variation: np.asarray(shift_of(variation), float) for variation in self.shares}
        rows = np.array([math.sqrt(share) * shifts[variation] for variation, share in self.shares.items()])
        if self.kind != "max":
            return rows
        summed = np.square(rows).sum(axis=0)
        return np.asarray(rows * np.sqrt(self.variance(shifts.__getitem__) / np.where(summed, summed, 1)))

    def nuisances(self, shift_of: ShiftOf) -> dict[str, tuple[Floats, Floats]]:
        """The shifts up and down of each nuisance parameter, for a likelihood.

        `shift_of` must give all of the likelihood's bins, of all samples, at once. A sum of squares becomes
        its leading principal components, as many as keep 99 % of every bin's variance.
        """
        if self.kind != "squares":
            up, down = self.sides(shift_of)
            # Equal sides have no slope at the centre, so a fit would stay there and never feel them.
            is_same = np.abs(up - down).max() <= _SAME * np.abs(up).max()
            return {self.name: (up, -up if is_same else down)}
        rows = self.rows(shift_of)
        components = _principal_components(rows.reshape(len(rows), -1)).reshape(-1, *rows.shape[1:])
        return {f"{self.name} {number}": (up, -up) for number, up in enumerate(components, 1)}


def _principal_components(rows: Floats) -> Floats:
    """Few rows with nearly the same sum of outer products; at least one."""
    variance = np.square(rows).sum(axis=0)
    rotation = np.linalg.svd(rows / np.sqrt(np.where(variance, variance, 1)), full_matrices=False)[0]
    components = rotation.T @ rows
    is_enough = (np.cumsum(np.square(components), axis=0) >= _KEPT_VARIANCE * variance).all(axis=1)
    components = components[: 1 + np.count_nonzero(~is_enough)]
    return np.asarray(components * np.where(components.sum(axis=1, keepdims=True) < 0, -1, 1))


def uncertainties(events: Events) -> list[Uncertainty]:
    """`Events.variations`, grouped by what they belong to."""
    groups: dict[str, dict[Variation, float]] = {}
    for variation, share in events.variations.items():
        groups.setdefault(variation.systematic, {})[variation] = share
    found = []
    for name, shares in groups.items():
        systematic = events.analysis.systematics.get(name)
        if systematic and systematic.combine == "max":
            found.append(Uncertainty(name, shares, "max"))
        else:
            has_members = any(variation.member is not None for variation in shares)
            found.append(Uncertainty(name, shares, "squares" if has_members else "sides"))
    return found


def systematic_variance(events: Events, shift_of: ShiftOf) -> Floats:
    """The variance from all uncertainties together."""
    return np.asarray(sum(each.variance(shift_of) for each in uncertainties(events)), float)


def systematic_shares(analysis: Analysis) -> dict[Variation, float]:
    """Each variation, and the share with which its squared effect enters a variance.

    The two sides of a systematic count half each. A lone side stands for its mirror image too, and
    so does the upper side of a `scale`. Of an envelope by `max` only the two extremes count.
    """
    return {
        variation: share
        for name, systematic in analysis.systematics.items()
        for variation, share in _shares(name, systematic).items()
    }


def _shares(name: str, systematic: Systematic) -> dict[Variation, float]:
    if systematic.combine:
        members = [Variation(name, member=index) for index in systematic.indices]
        shares = {"max": 0.5, "rms": 1 / len(members), "hessian": 1.0, "hessian_pairs": 0.5}
        return dict.fromkeys(members, shares[systematic.combine])
    has_down = systematic.down or systematic.down_sample
    sides = [Variation(name, "up")] if systematic.up or systematic.up_sample or not has_down else []
    sides += [Variation(name, "down")] if has_down else []
    return dict.fromkeys(sides, 1 / len(sides))


def stand_ins(analysis: Analysis, sample: str, variation: Variation | None) -> list[str]:
    """The alternative samples that take a sample's place under a variation."""
    systematic = variation and analysis.systematics.get(variation.systematic)
    if not (variation and systematic):
        return []
    names = systematic.up_sample if variation.side == "up" else systematic.down_sample
    return [name for name in names if analysis.source_of(name) == sample]


def raw_weight(events: Events, sample: str, variation: Variation | None, rows: Integers) -> Floats:
    """The weights of some rows of a simulated sample under a variation, before normalisation."""
    table = events.table(sample)
    weight = table.column(columns.WEIGHT, variation)[rows]
    if variation is None or not table.is_changed(columns.MEMBER, variation):
        return weight
    rescaling = events.normalisations[sample].of_members.get(variation, 1.0)
    return weight * rescaling * table.column(columns.MEMBER, variation)[rows]


def scale_of(analysis: Analysis, sample: str, variation: Variation | None) -> float:
    """The factor by which a variation moves all weights of a sample."""
    systematic = variation and analysis.systematics.get(variation.systematic)
    if not (variation and systematic and systematic.scale and sample in analysis.touched_by(systematic)):
        return 1.0
    return 1 + systematic.scale if variation.side == "up" else 1 - systematic.scale

"""Signal and background above each threshold on the score."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evsel.arrays import Floats, Integers, Mask
from evsel.stats.binning import bin_numbers
from evsel.stats.candidates import by_event, earlier_in_event
from evsel.stats.merit import Counts
from evsel.stats.smoothing import Binned, Migration


@dataclass(frozen=True)
class Scored:
    """The events of one sample."""

    score: Floats
    weight: Floats
    fold: Integers
    row: Integers | None = None
    """Rising numbers that the same events have under a variation; None for independent ones."""
    event: Integers | None = None
    """A number that the candidates of one event share; None in all samples if there are none."""
    is_candidate: Mask | None = None
    """As in `stats.candidates`; None in all samples if each row is one."""


@dataclass(frozen=True)
class Change:
    """Events of one sample, nominal and under a variation."""

    is_signal: bool
    sample: int
    """Its place among the signals, or among the backgrounds."""
    before: Scored
    after: Scored


Combine = Callable[[Callable[[Floats], Floats]], Floats]
"""Gives the variance, from all systematics, of any linear function of a variation's `Scan.shifts`."""


class Ranked:
    """The events of several samples, by falling score."""

    def __init__(self, samples: Sequence[Scored], n_folds: int) -> None:
        score = np.concatenate([sample.score for sample in samples])
        self.order = _by_falling_score(score)
        self.score = score[self.order]
        self.weight = np.concatenate([sample.weight for sample in samples])[self.order]
        cells = [number * n_folds + sample.fold.astype(np.int32) for number, sample in enumerate(samples)]
        self.cell = np.concatenate(cells)[self.order]
        """Each event's sample and fold, as one number."""
        self.shape = (len(samples), n_folds)
        ids = [sample.event for sample in samples if sample.event is not None]
        self.event = np.concatenate(ids)[self.order] if ids else None
        marks = [sample.is_candidate for sample in samples if sample.is_candidate is not None]
        self.is_candidate = np.concatenate(marks)[self.order] if marks else np.broadcast_to(True, len(score))

    def n_above(self, thresholds: Floats) -> Integers:
        """How many events pass each of some falling thresholds."""
        return np.searchsorted(-self.score, -thresholds, side="right")

    @functools.cached_property
    def sizes(self) -> Floats:
        """The sum of the absolute weights of each sample and fold."""
        sums = np.bincount(self.cell, np.abs(self.weight), self.shape[0] * self.shape[1])
        return sums.reshape(self.shape).astype(float)

    def scales(self, left_out: Sequence[int]) -> Floats | None:
        """For each sample and fold, the factor that makes the other folds stand for the whole sample."""
        if not left_out:
            return None
        sizes = self.sizes
        others = np.delete(sizes, left_out, axis=1).sum(axis=1)
        factors = np.divide(sizes.sum(axis=1), others, out=np.ones(len(sizes)), where=others > 0)
        return np.outer(factors, ~np.isin(np.arange(self.shape[1]), left_out))

    def weights(self, scales: Floats | None) -> Floats:
        """The weights, rescaled."""
        return self.weight if scales is None else self.weight * scales.ravel().take(self.cell)

    def variances(self, weight: Floats, n_above: Integers) -> tuple[Floats, Floats | float]:
        """For the first rows: the variance of their summed `weight`, and their `count_pairs`."""
        if self.event is None:
            return running(weight * weight, n_above), 0.0
        earlier, number = earlier_in_event(np.array([weight, self.is_candidate]), self.event)
        variance = running(weight * (weight + 2 * earlier), n_above)
        # An event of n candidates with the summed weight W has W (n - 1), and each row adds its step in that.
        steps = earlier * self.is_candidate + weight * (number + self.is_candidate - 1)
        return np.maximum(variance, 0), running(steps, n_above)


def _by_falling_score(score: Floats) -> Integers:
    """A stable order, so that sums do not depend on the processor's sorting routine."""
    if score.dtype != np.float32 or np.signbit(score).any():
        return np.argsort(-score, kind="stable")
    # Positive floats sort as their bits do, and sorting plain integers is several times faster.
    packed = ((~score.view(np.uint32)).astype(np.uint64) << np.uint64(32)) | np.arange(
        len(score), dtype=np.uint64
    )
    packed.sort()
    return (packed & np.uint64(2**32 - 1)).view(np.int64)


def running(values: Floats, counts: Integers) -> Floats:
    """The sums of the first `counts` values."""
    sums = np.zeros(len(values) + 1)
    np.cumsum(values, out=sums[1:])
    return sums.take(counts)


def guard_of(background: Iterable[Floats]) -> float:
    """The variance of one more event in each background sample, given the weights of their events."""
    return float(sum(np.square(weights).mean() for weights in background if len(weights)))


class Scan:
    """Counts at every distinct score: on all folds (key None), and with each fold left out."""

    def __init__(
        self, signal: Sequence[Scored], background: Sequence[Scored], n_folds: int, holdout: int | None = None
    ) -> None:
        self.n_folds, self.holdout = n_folds, holdout
        self.signal, self.background = Ranked(signal, n_folds), Ranked(background, n_folds)
        rising = np.sort(np.concatenate([self.signal.score, self.background.score]))
        self.thresholds: Floats = rising[np.concatenate([[True], rising[1:] != rising[:-1]])][::-1].copy()
        """Falling."""
        self.n_signal = self.signal.n_above(self.thresholds)
        self.n_background = self.background.n_above(self.thresholds)
        self.guard = guard_of(by_event(sample.weight, sample.event) for sample in background)
        self.systematics: Combine | None = None
        """To be set before the first counts."""

    @functools.cached_property
    def grid(self) -> Integers:
        """About a hundred places in `thresholds`, which follow the signal and the background's tail."""
        wanted = [
            np.searchsorted(self.n_signal, np.linspace(0, 1, 51)[1:] ** 1.5 * self.n_signal[-1]),
            np.searchsorted(self.n_background, np.geomspace(1, max(self.n_background[-1], 1), 50)),
        ]
        return np.unique(np.concatenate([*wanted, [len(self.thresholds)]]).clip(max=len(self.thresholds) - 1))

    def unseen(self, fold: int | None) -> list[int]:
        """The folds that have no say in a fold's threshold."""
        return [] if fold is None else sorted({fold, fold if self.holdout is None else self.holdout})

    def below_ties(self, threshold: float, fold: int) -> float:
        """Move a fold's threshold halfway to the next lower score, if events of the other folds tie at it.

        A tree gives all events of a leaf one score, which differs a little from fold to fold. At the
        lowest of the other folds' scores, the fold whose own is lower still would lose the whole leaf.
        """
        place = int(np.count_nonzero(self.thresholds > threshold))
        if place >= len(self.thresholds) - 1:
            return threshold
        n_tied = sum(n[place] - (n[place - 1] if place else 0) for n in (self.n_signal, self.n_background))
        if n_tied < 2:
            return threshold
        unseen = self.unseen(fold)
        seen = np.concatenate(
            [
                each.score[~np.isin(each.cell % self.n_folds, unseen)]
                for each in (self.signal, self.background)
            ]
        )
        lower = seen[seen < threshold]
        if np.count_nonzero(seen == threshold) < 2 or not len(lower):
            return threshold
        middle = (lower.max() + self.thresholds[place]) / 2
        return float(middle) if middle > lower.max() else threshold

    def counts(self, left_out: int | None = None) -> Counts:
        """What passes each threshold."""
        return self._pooled if left_out is None else self._count(left_out)

    @functools.cached_property
    def _pooled(self) -> Counts:
        return self._count(None)

    def _count(self, left_out: int | None) -> Counts:
        unseen = self.unseen(left_out)
        signal = self.signal.weights(self.signal.scales(unseen))
        background = self.background.weights(self.background.scales(unseen))
        signal_variance, signal_pairs = self.signal.variances(signal, self.n_signal)
        background_variance, background_pairs = self.background.variances(background, self.n_background)
        counts = Counts(
            running(signal, self.n_signal),
            signal_variance,
            running(background, self.n_background),
            background_variance,
            float(signal.sum()),
            self.guard * (self.n_folds / (self.n_folds - len(unseen))) ** 2,
            signal_pairs=signal_pairs,
            background_pairs=background_pairs,
        )
        if self.systematics is None:
            return counts
        # Relative to the size of each class, the variances change slowly between the points of the grid.
        s, b = running(np.abs(signal), self.n_signal), running(np.abs(background), self.n_background)
        subset = self.n_folds if left_out is None else left_out
        of_s, of_b, of_sum = self.systematics(lambda d: np.vstack([d[subset], d[subset].sum(axis=0)]))
        ss, bb, sb = (
            size * np.interp(np.arange(len(s)), self.grid, variance / np.maximum(size[self.grid], 1e-300))
            for variance, size in ((of_s, s * s), (of_b, b * b), (of_sum - of_s - of_b, s * b))
        )
        return replace(counts, systematic_variance=bb, total_systematic_variance=np.maximum(ss + bb + sb, 0))

    def shifts(self, changes: Iterable[Change]) -> Floats:
        """The smoothed effect of a variation on what passes.

        Indexed by the fold that is left out (last: none), signal or background, and place in `grid`.
        """
        edges, subsets = self.thresholds[self.grid], [*range(self.n_folds), None]
        shifts = np.zeros((len(subsets), 2, len(edges)))
        inner = edges[:-1][::-1]
        for change in changes:
            before, after = (
                Binned(
                    len(inner) - bin_numbers(side.score, inner).astype(np.intp),
                    side.weight,
                    side.fold,
                    side.row,
                )
                for side in (change.before, change.after)
            )
            migration = Migration(before, after, len(edges), self.n_folds)
            for shift, fold in zip(shifts, subsets, strict=True):
                scales = (self.signal if change.is_signal else self.background).scales(self.unseen(fold))
                own = np.ones(self.n_folds) if scales is None else scales[change.sample]
                shift[int(not change.is_signal)] += migration.shifts(own).cumsum()
        return shifts

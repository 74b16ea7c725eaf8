"""Signal and background above each threshold on the score."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evsel.arrays import Floats, Integers
from evsel.stats.merit import Counts


@dataclass(frozen=True)
class Scored:
    """The events of one sample."""

    score: Floats
    weight: Floats
    fold: Integers


@dataclass(frozen=True)
class Varied:
    """The same samples, in the same order, under a variation; its squared effect counts by `share`."""

    signal: Sequence[Scored]
    background: Sequence[Scored]
    share: float = 1.0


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

    def n_above(self, thresholds: Floats) -> Integers:
        """How many events pass each of some falling thresholds."""
        return np.searchsorted(-self.score, -thresholds, side="right")

    def by_cell(self, values: Floats | None) -> Floats:
        """Sums for each sample and fold."""
        return np.bincount(self.cell, values, self.shape[0] * self.shape[1]).reshape(self.shape).astype(float)

    def scales(self, left_out: Sequence[int]) -> Floats | None:
        """For each sample and fold, the factor that makes the other folds stand for the whole sample."""
        if not left_out:
            return None
        sizes = self.by_cell(np.abs(self.weight))
        others = np.delete(sizes, left_out, axis=1).sum(axis=1)
        factors = np.divide(sizes.sum(axis=1), others, out=np.ones(len(sizes)), where=others > 0)
        return np.outer(factors, ~np.isin(np.arange(self.shape[1]), left_out))

    def weights(self, scales: Floats | None) -> Floats:
        """The weights, rescaled."""
        return self.weight if scales is None else self.weight * scales.ravel().take(self.cell)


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
    """The variance of one more event in each background sample, given the samples' weights."""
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
        self.guard = guard_of(sample.weight for sample in background)
        self._systematics: dict[int | None, Floats] = {}

    def unseen(self, fold: int | None) -> list[int]:
        """The folds that have no say in a fold's threshold."""
        return [] if fold is None else sorted({fold, fold if self.holdout is None else self.holdout})

    def counts(self, left_out: int | None = None) -> Counts:
        """What passes each threshold."""
        unseen = self.unseen(left_out)
        signal = self.signal.weights(self.signal.scales(unseen))
        background = self.background.weights(self.background.scales(unseen))
        counts = Counts(
            running(signal, self.n_signal),
            running(signal * signal, self.n_signal),
            running(background, self.n_background),
            running(background * background, self.n_background),
            float(signal.sum()),
            self.guard * (self.n_folds / (self.n_folds - len(unseen))) ** 2,
        )
        if left_out not in self._systematics:
            return counts
        of_background, of_total = self._systematics[left_out]
        return replace(counts, systematic_variance=of_background, total_systematic_variance=of_total)

    def add_systematics(self, variations: Iterable[Varied]) -> None:
        """Add the effect of each variation, at every threshold, to the variances."""
        subsets = [None, *range(self.n_folds)]
        scales = {
            k: (self.signal.scales(self.unseen(k)), self.background.scales(self.unseen(k))) for k in subsets
        }
        nominal = {k: (counts.signal, counts.background) for k in subsets for counts in [self.counts(k)]}
        for varied in variations:
            classes = [Ranked(varied.signal, self.n_folds), Ranked(varied.background, self.n_folds)]
            above = [each.n_above(self.thresholds) for each in classes]
            for k in subsets:
                d_signal, d_background = (
                    running(classes[i].weights(scales[k][i]), above[i]) - nominal[k][i] for i in (0, 1)
                )
                variances = self._systematics.setdefault(k, np.zeros((2, len(self.thresholds))))
                variances[0] += varied.share * np.square(d_background)
                variances[1] += varied.share * np.square(d_signal + d_background)

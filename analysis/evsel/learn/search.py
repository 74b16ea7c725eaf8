"""Choose the parameters of each fold's model by cross-validation among its own training folds."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from evsel.arrays import Floats, Integers
from evsel.config.classifiers import Learning, Metric, Preprocess, Range, Search
from evsel.config.cut import CutSettings
from evsel.errors import EvselError
from evsel.learn.fitting import Task
from evsel.learn.libraries import reproducibly
from evsel.learn.scoring import probabilities_of, transformed
from evsel.parallel import in_threads
from evsel.records.training import Choice, SearchResult, Trial
from evsel.stats import metrics
from evsel.stats.cut import best_merit
from evsel.stats.roc import area
from evsel.stats.scan import Scored

FACTOR = 3
"""Each round of successive halving keeps a third of the candidates, and gives them thrice the events."""
FEWEST_PER_CLASS = 500
"""The effective events that each class has at least in the first round, unless `halving` is set."""
_LOSSES = ("log_loss", "rmse", "mae")


def candidates(search: Search, seed: int) -> list[dict[str, Any]]:
    """The whole grid, or distinct random draws."""
    axes = search.axes
    lists = [choices for choices in axes.values() if isinstance(choices, list)]
    if len(lists) == len(axes) and math.prod(map(len, lists)) <= (search.draws or math.inf):
        return [dict(zip(axes, values, strict=True)) for values in itertools.product(*lists)]
    random = np.random.default_rng(seed)
    drawn = [
        {name: _draw(axis, random) for name, axis in axes.items()} for _ in range(10 * (search.draws or 0))
    ]
    return list({repr(candidate): candidate for candidate in drawn}.values())[: search.draws]


def _draw(choices: list[Any] | Range, random: Generator) -> Any:
    if isinstance(choices, list):
        return choices[random.integers(len(choices))]
    is_whole = isinstance(choices.low, int) and isinstance(choices.high, int)
    ends = np.array([choices.low, choices.high + is_whole], float)
    value = math.exp(random.uniform(*np.log(ends))) if choices.log else random.uniform(*ends)
    return math.floor(value) if is_whole else min(max(float(f"{value:.3g}"), choices.low), choices.high)


def settings_of(base: Learning, candidate: dict[str, Any]) -> Learning:
    """The settings with a candidate's values filled in."""
    steps = {
        key.partition(".")[2]: value for key, value in candidate.items() if key.startswith("preprocess.")
    }
    params = {key: value for key, value in candidate.items() if not key.startswith("preprocess.")}
    preprocess = Preprocess.model_validate(base.preprocess.model_dump() | steps)
    return base.model_copy(update={"params": base.params | params, "preprocess": preprocess, "search": None})


def searched(task: Task, cut: CutSettings) -> tuple[SearchResult | None, list[Learning]]:
    """The search, if the task has one, and the settings of each fold's model."""
    if not task.settings.search:
        return None, [task.settings] * task.data.n_folds
    search = run_search(task, cut)
    return search, [settings_of(task.settings, search.candidates[choice.best]) for choice in search.choices]


def run_search(task: Task, cut: CutSettings) -> SearchResult:
    """Rank the candidates once for each fold, on events that are not of that fold."""
    search = task.settings.search
    assert search is not None
    metric = search.metric or ("auc" if task.classes else "rmse")
    listed, searcher = candidates(search, task.seed), _Searcher(task, metric, cut)
    is_loss = metric in _LOSSES or (metric == "cut" and cut.merit.is_minimised)
    alive = [list(range(len(listed)))] * task.data.n_folds
    trials: list[dict[int, Trial]] = [{} for _ in alive]
    with reproducibly():
        for share in searcher.shares(len(listed), search.halving):
            rounds = searcher.cross_validate(
                [settings_of(task.settings, each) for each in listed], alive, share
            )
            ranked = [sorted(own, key=_worst_last(is_loss)) for own in rounds]
            alive = [[trial.candidate for trial in own[: max(2, -(-len(own) // FACTOR))]] for own in ranked]
            trials = [old | {t.candidate: t for t in own} for old, own in zip(trials, ranked, strict=True)]
    choices = [_choice(own, list(tried.values()), metric) for own, tried in zip(ranked, trials, strict=True)]
    return SearchResult(metric, listed, choices, is_loss)


def _worst_last(is_loss: bool) -> Callable[[Trial], tuple[float, int]]:
    return lambda t: (math.inf if t.mean is None else round(t.mean, 12) * (1 if is_loss else -1), t.candidate)


def _choice(ranked: list[Trial], trials: list[Trial], metric: str) -> Choice:
    best, *others = ranked
    if best.mean is None:
        raise EvselError(
            f"the search's metric {metric} has no value in some fold; add events, or choose another"
        )
    ties = [
        t.candidate for t in others if t.mean is not None and abs(t.mean - best.mean) <= (best.spread or 0)
    ]
    return Choice(best.candidate, ties, sorted(trials, key=lambda trial: trial.candidate))


@dataclass(frozen=True)
class _Searcher:
    task: Task
    metric: Metric
    cut: CutSettings

    def shares(self, n_candidates: int, halving: bool | None) -> list[float]:
        """The share of the training events in each round."""
        data = self.task.data
        label = self.task.classes.label if self.task.classes else np.zeros(len(data.weight))
        fewest = min(metrics.effective_size(data.weight[label == number]) for number in np.unique(label))
        room = fewest / (20 if halving else FEWEST_PER_CLASS)
        n_rounds = 0 if halving is False else int(math.log(max(min(n_candidates / 2, room), 1), FACTOR))
        return [FACTOR**-number for number in range(n_rounds, -1, -1)]

    def cross_validate(
        self, settings: Sequence[Learning], alive: list[list[int]], share: float
    ) -> list[list[Trial]]:
        """Try each fold's living candidates.

        The inner folds are the other outer folds, so a model that leaves out two serves the search of both.
        """
        data = self.task.data
        cell, inner = self._cells()
        is_drawn = data.lots(self.task.seed, 2) < share
        held = set(np.unique(cell[data.fold == data.holdout]).tolist())
        wanted: dict[tuple[int, frozenset[int]], list[int]] = {}
        keys = {}
        for fold, tests in enumerate(inner):
            own = set(np.unique(cell[data.fold == fold]).tolist())
            for candidate, test in itertools.product(alive[fold], tests):
                keys[fold, candidate, test] = candidate, frozenset({*own, *held, test})
                wanted.setdefault(keys[fold, candidate, test], []).append(test)

        def judge(key: tuple[int, frozenset[int]]) -> dict[int, float]:
            pipeline = self.task.fit(is_drawn & ~np.isin(cell, list(key[1])), settings[key[0]]).pipeline
            with self.task.turns:
                return {test: self._judge(pipeline, np.flatnonzero(cell == test)) for test in wanted[key]}

        outcomes = in_threads(judge, list(wanted), cores=self.task.turns.cores, title="Searching")
        found = dict(zip(wanted, outcomes, strict=True))
        return [
            [_trial(c, [found[keys[fold, c, test]][test] for test in tests], share) for c in alive[fold]]
            for fold, tests in enumerate(inner)
        ]

    def _cells(self) -> tuple[Integers, list[list[int]]]:
        """Each row's cell, and the cells that test for each fold. Two folds alone are split in three."""
        data = self.task.data
        ordinary = [fold for fold in range(data.n_folds) if fold != data.holdout]
        n_parts = 1 if len(ordinary) > 2 else 3
        part = (data.lots(self.task.seed, 1) * n_parts).astype(int) * (data.fold != data.holdout)
        inner = [
            [other * n_parts + number for other in ordinary if other != fold for number in range(n_parts)]
            for fold in range(data.n_folds)
        ]
        return data.fold.astype(int) * n_parts + part, inner

    def _judge(self, pipeline: Any, rows: Integers) -> float:
        task, data = self.task, self.task.data.subset(rows)
        if len(rows) == 0:
            return math.nan
        if task.classes is None:
            assert data.target is not None
            miss = np.abs(task.outputs.score(pipeline, data.x) - data.target)
            power = 2 if self.metric == "rmse" else 1
            return float(max(metrics.mean(miss**power, data.weight), 0) ** (1 / power))
        if self.metric in ("auc", "cut"):
            return self._judge_ranking(task.outputs.score(pipeline, data.x), rows)
        label, chances = (
            task.classes.label[rows],
            probabilities_of(pipeline[-1], transformed(pipeline, data.x).T),
        )
        weight = metrics.equalised(label, data.weight) if task.is_balanced else data.weight
        if self.metric == "log_loss":
            return metrics.log_loss(chances[np.arange(len(rows)), label], weight)
        return (metrics.f1 if self.metric == "f1" else metrics.accuracy)(
            metrics.confusion(chances, label, weight)
        )

    def _judge_ranking(self, score: Floats, rows: Integers) -> float:
        data = self.task.data
        weight, is_signal, sample = data.weight[rows], data.is_signal[rows], data.sample[rows]
        if not (weight[is_signal].sum() > 0 and weight[~is_signal].sum() > 0):
            return math.nan
        if self.metric == "auc":
            return area(score, is_signal, weight)[0]
        classes: tuple[list[Scored], list[Scored]] = [], []
        for number in np.unique(sample):
            own = sample == number
            scale = np.abs(data.weight[data.sample == number]).sum() / (np.abs(weight[own]).sum() or 1)
            part = Scored(score[own], weight[own] * scale, np.zeros(np.count_nonzero(own), np.uint8))
            classes[not is_signal[own][0]].append(part)
        return best_merit(*classes, self.cut)


def _trial(candidate: int, values: list[float], share: float) -> Trial:
    return Trial(
        candidate, metrics.finite(float(np.mean(values))), metrics.finite(float(np.std(values))), share
    )

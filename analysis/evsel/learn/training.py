"""Train one model for each fold, on the events of the other folds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from evsel.config.classifiers import Classifier, Learning
from evsel.errors import EvselError
from evsel.learn.dataset import TrainingSet
from evsel.learn.fitting import Fitted, Task
from evsel.learn.libraries import reproducibly
from evsel.learn.scoring import FoldModels
from evsel.parallel import in_threads


def train(task: Task, chosen: Sequence[Learning] = ()) -> FoldModels:
    """Fit the model of each fold on the other folds, with the settings that a search chose for it, if any.

    Neither the number of cores nor the overall scale of the weights changes any score.
    """
    data = task.data

    def fit(fold: int) -> Fitted:
        return task.fit(data.trains(fold), chosen[fold] if chosen else None)

    with reproducibly() as warned:
        fitted = _in_waves(fit, data.n_folds, task.turns.cores)
        models = FoldModels(list(data.features), [fold.pipeline for fold in fitted], [], task.outputs)
        if isinstance(task.settings, Classifier) and task.settings.decorrelate:
            models = _decorrelated(models, task, task.settings)
    return replace(models, notes=[*data.notes, *_notes(data, fitted), *warned])


def _in_waves(fit: Callable[[int], Fitted], n_folds: int, cores: int) -> list[Fitted]:
    """Run a fold on each core, and let the folds that would be left over take turns with the last ones."""
    n_alone = max(n_folds // cores - 1, 0) * cores
    alone = in_threads(fit, range(n_alone), cores=cores)
    return alone + in_threads(fit, range(n_alone, n_folds), cores=n_folds)


def _decorrelated(models: FoldModels, task: Task, settings: Classifier) -> FoldModels:
    """Each fold's map is fitted to the out-of-fold scores of the other folds, as its threshold is."""
    from evsel.learn.flattening import Flattener

    data = task.data
    score, columns = models.score(data.columns, data.fold, cores=task.turns.cores), data.columns
    variables = np.array([columns[name] for name in settings.decorrelate], np.float32)
    is_flattened = data.is_signal == (settings.flat_in == "signal")

    def fit(fold: int) -> Flattener:
        rows = np.flatnonzero(data.trains(fold) & is_flattened)
        return Flattener(task.seed).fit(score[rows], variables[:, rows], data.weight[rows])

    try:
        flatteners = in_threads(fit, range(data.n_folds), cores=task.turns.cores)
    except ValueError as error:
        raise EvselError(str(error)) from error
    return replace(models, decorrelate=list(settings.decorrelate), flatteners=flatteners)


def _notes(data: TrainingSet, fitted: list[Fitted]) -> Iterator[str]:
    # The folds' notes differ only in their last digits, unless one fold is just past a limit.
    yield from max((getattr(fold.pipeline[-1], "notes_", []) for fold in fitted), key=len)
    for number, count in sorted(Counter(number for fold in fitted for number in fold.left_out).items()):
        name = repr(data.sample_names[number]) if data.sample_names else f"number {number}"
        yield (
            f"The sample {name} was left out of the training of {count} of the {data.n_folds} models, "
            "as its signed yield in their training events is not positive."
        )

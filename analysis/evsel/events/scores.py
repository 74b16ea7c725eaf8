"""A classifier's score for every row of the event tables, nominal and under each variation."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from evsel.arrays import Floats, Integers
from evsel.events import columns
from evsel.events.catalogue import Catalogue
from evsel.events.folds import FoldRule
from evsel.events.recipe import Variation
from evsel.events.tables import Piece, Table, write_table
from evsel.parallel import in_threads
from evsel.storage import digest

Scorer = Callable[[Mapping[str, Floats], Integers], Floats]

_SCORE = "score"
_BATCH_ROWS = 50_000


class Scores:
    """The scores that `write_scores` left in a folder."""

    def __init__(self, catalogue: Catalogue, folder: Path) -> None:
        self.catalogue, self.folder = catalogue, folder
        self._tables: dict[str, Table] = {}

    def of(self, sample: str, variation: Variation | None) -> Floats:
        """The score of each row. A variation that moves no feature has the nominal ones."""
        if sample not in self._tables:
            batches = _batches(self.catalogue.samples[sample].pieces)
            self._tables[sample] = Table([_path(self.folder, sample, batch) for batch in batches])
        return self._tables[sample].column(_SCORE, variation)


def write_scores(
    scorer: Scorer,
    features: Sequence[str],
    rule: FoldRule,
    catalogue: Catalogue,
    variations: Sequence[Variation],
    *,
    tables: Path,
    folder: Path,
    cores: int,
) -> None:
    """Score the tables a few pieces at a time, so that memory does not grow with the sample."""
    names = [columns.value(feature) for feature in features]

    def score_batch(task: tuple[str, list[Piece]]) -> None:
        sample, batch = task
        table = Table([piece.path(tables) for piece in batch])
        fold = rule.assign(sample, table)
        nominal = [table.column(name) for name in names]
        scores = {_SCORE: scorer(dict(zip(features, nominal, strict=True)), fold)}
        for variation in variations:
            if any(table.is_changed(name, variation) for name in names):
                values = {
                    feature: table.column(name, variation) if table.is_changed(name, variation) else unchanged
                    for feature, name, unchanged in zip(features, names, nominal, strict=True)
                }
                scores[columns.varied(_SCORE, variation)] = scorer(values, fold)
        write_table([scores], _path(folder, sample, batch))

    tasks = [(name, batch) for name, sample in catalogue.samples.items() for batch in _batches(sample.pieces)]
    in_threads(score_batch, tasks, cores=cores, title="Scoring events")


def _batches(pieces: list[Piece]) -> list[list[Piece]]:
    batches: list[list[Piece]] = []
    n_rows = _BATCH_ROWS
    for piece in pieces:
        if n_rows >= _BATCH_ROWS:
            batches.append([])
            n_rows = 0
        batches[-1].append(piece)
        n_rows += piece.n_rows
    return batches


def _path(folder: Path, sample: str, batch: list[Piece]) -> Path:
    return folder / f"{digest(sample, batch[0].name)}.arrow"

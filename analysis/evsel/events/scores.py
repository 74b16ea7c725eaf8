"""Columns that are computed for every row of the event tables and kept beside them, such as scores."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evsel.arrays import Array, Floats, Integers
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


@dataclass(frozen=True)
class Shelf:
    """The event tables of a catalogue, and the folders that `write_beside` has filled for them."""

    catalogue: Catalogue
    folder: Path
    beside: Sequence[Path] = ()

    def table(self, sample: str) -> Table:
        """All rows of a sample."""
        return self._open(sample, _batches(self.catalogue.samples[sample].pieces))

    def write_beside(
        self, compute: Callable[[str, Table], Mapping[str, Array]], folder: Path, *, cores: int, title: str
    ) -> None:
        """Compute columns from a sample's name and rows, a few pieces at a time, so that memory stays low."""

        def write(task: tuple[str, list[Piece]]) -> None:
            sample, batch = task
            write_table([compute(sample, self._open(sample, [batch]))], _path(folder, sample, batch))

        samples = self.catalogue.samples.items()
        tasks = [(name, batch) for name, sample in samples for batch in _batches(sample.pieces)]
        in_threads(write, tasks, cores=cores, title=title)

    def _open(self, sample: str, batches: list[list[Piece]]) -> Table:
        beside = [Table([_path(folder, sample, batch) for batch in batches]) for folder in self.beside]
        return Table([piece.path(self.folder) for batch in batches for piece in batch], beside)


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


def scored_columns(
    name: str,
    scorer: Scorer,
    features: Sequence[str],
    table: Table,
    fold: Integers,
    variations: Sequence[Variation],
) -> dict[str, Floats]:
    """A model's output as the column `name`: nominal, and under each variation that moves a feature."""
    stored = {feature: columns.value(feature) for feature in features}
    nominal = {feature: table.column(column) for feature, column in stored.items()}
    scores = {name: scorer(nominal, fold)}
    for variation in variations:
        if moved := {
            f: table.column(c, variation) for f, c in stored.items() if table.is_changed(c, variation)
        }:
            scores[columns.varied(name, variation)] = scorer(nominal | moved, fold)
    return scores


def write_scores(
    scorer: Scorer,
    features: Sequence[str],
    rule: FoldRule,
    shelf: Shelf,
    variations: Sequence[Variation],
    *,
    folder: Path,
    cores: int,
) -> None:
    """Score every row with the model of its fold."""

    def score(sample: str, table: Table) -> dict[str, Floats]:
        return scored_columns(_SCORE, scorer, features, table, rule.assign(sample, table), variations)

    shelf.write_beside(score, folder, cores=cores, title="Scoring events")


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
